// The einsum explorer's controls.

import { describe, labelsOf, measure } from "./contraction.js";
import { abbreviate, afterTyping, create, find, offerChoices, setText, showFault, watchVisibility } from "./dom.js";
import { highlight, WGSL } from "./highlight.js";
import { onRequest } from "./turns.js";

/** @type {{ name: string, subscripts: string, sizes: Record<string, number> }[]} */
const EXAMPLES = [
  { name: "MP2", subscripts: "pqrs,pi,qa,rj,sb->iajb", sizes: { pqrs: 32, ij: 8, ab: 24 } },
  { name: "Matrix chain", subscripts: "ij,jk,kl->il", sizes: { ik: 512, j: 256, l: 16 } },
  { name: "Trace", subscripts: "ij,jk,ki->", sizes: { ij: 256, k: 64 } },
  { name: "DMRG", subscripts: "awb,bsd,wstv,atc->cvd", sizes: { abcd: 64, wv: 5, st: 2 } },
];
const DEFAULT_SIZE = "16";

/** @param {import("./contraction.js").Contraction} contraction */
function showPlan({ steps, flops, loopFlops }) {
  setText("flops", abbreviate(flops));
  const saving = loopFlops / flops;
  const times = saving < 1e6 ? saving.toLocaleString("en", { maximumSignificantDigits: 3 }) : saving.toExponential(1);
  setText("saving", Number.isFinite(saving) ? `${times.replace("+", "")}×` : "–");
  const dearest = Math.max(1, ...steps.map((step) => step.flops));
  const rows = steps.map((step) => {
    const bar = create("span", { className: "bar" });
    bar.style.width = `${(100 * step.flops) / dearest}%`;
    const subscripts = create("span", { title: step.kind }, step.subscripts);
    return create("li", {}, subscripts, bar, create("span", {}, abbreviate(step.flops)));
  });
  find("order", HTMLElement).replaceChildren(...rows);
}

/** @param {import("../dist/index.js").GeneratedShader[]} shaders */
function showShaders(shaders, otherwise = "// No kernel runs: the result is a view of the operand.") {
  const [choice, listing] = [find("shaders", HTMLSelectElement), find("wgsl", HTMLElement)];
  const options = shaders.map(({ name }, index) => new Option(`${index + 1} of ${shaders.length}: ${name}`));
  choice.replaceChildren(...options);
  choice.hidden = shaders.length === 0;
  const showChosen = () => {
    highlight(listing, shaders[choice.selectedIndex]?.source ?? otherwise, WGSL);
    const entryPoint = [...listing.querySelectorAll("span")].find((token) => token.textContent === "@compute");
    listing.scrollTop = (entryPoint?.offsetTop ?? 0) - 4;
  };
  choice.onchange = showChosen;
  showChosen();
}

/** @param {import("../dist/index.js").Device} gpu */
export function startExplorer(gpu) {
  const subscripts = find("subscripts", HTMLInputElement);
  const sizes = find("sizes", HTMLElement);
  /** A label keeps its size while it is absent, as it may be in the middle of an edit. */
  const inputs = /** @type {Map<string, HTMLInputElement>} */ (new Map());
  /** @type {import("./contraction.js").Contraction | undefined} */
  let planned;
  let [isVisible, isMeasured] = [false, false];

  const inputFor = (/** @type {string} */ label) => {
    const input = inputs.get(label) ?? create("input", { type: "number", min: "1", value: DEFAULT_SIZE });
    inputs.set(label, input);
    return input;
  };
  const currentLabels = () => [...new Set(labelsOf(subscripts.value).flat())];
  const showSizes = () =>
    sizes.replaceChildren(...currentLabels().map((label) => create("label", {}, label, inputFor(label))));

  const requestTiming = onRequest(async () => {
    const contraction = planned;
    if (!contraction || !isVisible || isMeasured) return;
    isMeasured = true;
    try {
      const milliseconds = await measure(gpu, contraction, showShaders);
      if (contraction !== planned) return;
      setText("time", `${Number(milliseconds.toPrecision(3))} ms`);
      setText("time-label", `float32, ${abbreviate((1000 * contraction.flops) / milliseconds, "FLOP/s")}`);
    } catch (error) {
      if (contraction !== planned) return;
      setText("time", "–");
      showShaders([], "");
      showFault("einsum-message", error);
    }
  });

  const update = () => {
    let fault;
    [planned, isMeasured] = [undefined, false];
    try {
      const lengths = new Map(currentLabels().map((label) => [label, inputFor(label).valueAsNumber]));
      planned = describe(subscripts.value, lengths);
      showPlan(planned);
      requestTiming();
    } catch (error) {
      fault = error;
    }
    setText("time", planned ? "…" : "–");
    setText("time-label", "float32");
    showFault("einsum-message", fault, subscripts);
    for (const id of ["plan", "wgsl"]) find(id, HTMLElement).classList.toggle("stale", !planned);
  };

  offerChoices("examples", EXAMPLES, (example) => {
    subscripts.value = example.subscripts;
    for (const [labels, size] of Object.entries(example.sizes)) {
      for (const label of labels) inputFor(label).valueAsNumber = size;
    }
    showSizes();
    update();
  });
  subscripts.addEventListener("input", showSizes);
  afterTyping(subscripts, update);
  afterTyping(sizes, update);
  watchVisibility(find("plan", HTMLElement), (visible) => {
    isVisible = visible;
    requestTiming();
  });
}
