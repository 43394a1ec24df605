// The einsum explorer's controls.

import { describe, measure } from "./contraction.js";
import { afterTyping, create, find, offerChoices, onEdit, replaceText, showFault, watchVisibility } from "./dom.js";
import { showNoResult, showPlan, showResult, showShaders } from "./report.js";
import { inAscii, labelsOf } from "./subscripts.js";
import { onRequest } from "./turns.js";
import { keepWork } from "./work.js";

/** @typedef {{ subscripts: string, sizes: Map<string, string> }} Problem as it is typed, mistakes and all */

/** @typedef {{ name: string, subscripts: string, sizes: Record<string, number> }} Example */

/** @type {[Example, ...Example[]]} */
const EXAMPLES = [
  { name: "MP2", subscripts: "pqrs,pi,qa,rj,sb->iajb", sizes: { pqrs: 32, ij: 8, ab: 24 } },
  { name: "Matrix chain", subscripts: "ij,jk,kl->il", sizes: { ik: 512, j: 256, l: 16 } },
  { name: "Trace", subscripts: "ij,jk,ki->", sizes: { ij: 256, k: 64 } },
  { name: "DMRG", subscripts: "awb,bsd,wstv,atc->cvd", sizes: { abcd: 64, wv: 5, st: 2 } },
];
const DEFAULT_SIZE = "16";

/** @param {string} typed */
const distinctLabels = (typed) => [...new Set(labelsOf(inAscii(typed)).inputs.flat())];

/**
 * @param {Example} example
 * @returns {Problem}
 */
function problemOf({ subscripts, sizes }) {
  const sizeOf = (/** @type {string} */ label) => Object.entries(sizes).find(([group]) => group.includes(label))?.[1];
  return { subscripts, sizes: new Map(distinctLabels(subscripts).map((label) => [label, `${sizeOf(label)}`])) };
}

/**
 * @param {URLSearchParams} link such as `einsum=ij,j&sizes=i:8,j:32`
 * @returns {Problem}
 */
function readProblem(link) {
  const subscripts = link.get("einsum")?.replace(/[\r\n]/g, "");
  if (subscripts === undefined) return problemOf(EXAMPLES[0]);
  const pairs = (link.get("sizes") ?? "").split(",").map((pair) => pair.split(":"));
  const sizeOf = (/** @type {string} */ label) => pairs.find(([name]) => name === label)?.[1] ?? DEFAULT_SIZE;
  return { subscripts, sizes: new Map(distinctLabels(subscripts).map((label) => [label, sizeOf(label)])) };
}

/** @param {Problem} problem */
const writeProblem = ({ subscripts, sizes }) => ({
  einsum: subscripts,
  sizes: [...sizes].map((pair) => pair.join(":")).join(),
});

/** @param {import("../dist/index.js").Device} gpu */
export function startExplorer(gpu) {
  const subscripts = find("subscripts", HTMLInputElement);
  const sizes = find("sizes", HTMLElement);
  /** A label keeps its size while it is absent, as it may be in the middle of an edit. */
  const inputs = /** @type {Map<string, HTMLInputElement>} */ (new Map());
  /** @type {import("./contraction.js").Contraction | undefined} */
  let planned;
  let [isVisible, isMeasured] = [false, false];

  /** @returns {Problem} */
  const typedProblem = () => ({
    subscripts: subscripts.value,
    sizes: new Map(distinctLabels(subscripts.value).map((label) => [label, inputFor(label).value])),
  });
  const inputFor = (/** @type {string} */ label) => {
    const oninput = () => work.record(typedProblem(), `size ${label}`);
    const input = inputs.get(label) ?? create("input", { type: "number", min: "1", value: DEFAULT_SIZE, oninput });
    inputs.set(label, input);
    return input;
  };
  const showSizes = () => {
    const labels = distinctLabels(subscripts.value);
    sizes.replaceChildren(...labels.map((label) => create("label", {}, label, inputFor(label))));
    tick(EXAMPLES.find((example) => example.subscripts === subscripts.value));
  };

  const requestRun = onRequest(async () => {
    const contraction = planned;
    if (!contraction || !isVisible || isMeasured) return;
    isMeasured = true;
    try {
      const measurement = await measure(gpu, contraction, showShaders);
      if (contraction === planned) showResult(contraction, measurement);
    } catch (error) {
      if (contraction !== planned) return;
      showNoResult("–");
      showShaders([], "");
      showFault("einsum-message", error);
    }
  });

  const update = () => {
    let fault;
    [planned, isMeasured] = [undefined, false];
    try {
      const lengths = new Map([...typedProblem().sizes].map(([label, size]) => [label, Number(size)]));
      planned = describe(inAscii(subscripts.value), lengths);
      showPlan(planned);
      requestRun();
    } catch (error) {
      fault = error;
    }
    showNoResult(planned ? "…" : "–");
    showFault("einsum-message", fault, subscripts);
    for (const id of ["plan", "wgsl"]) find(id, HTMLElement).classList.toggle("stale", !planned);
  };

  const show = (/** @type {Problem} */ problem) => {
    replaceText(subscripts, problem.subscripts);
    for (const [label, size] of problem.sizes) inputFor(label).value = size;
    showSizes();
    update();
  };

  const tick = offerChoices("examples", EXAMPLES, (example) => work.choose(problemOf(example)));
  /** @type {import("./work.js").Keeper<Problem>} */
  const work = keepWork("einsum", { read: readProblem, write: writeProblem, show });
  onEdit(subscripts, (run) => {
    showSizes();
    work.record(typedProblem(), run);
  });
  afterTyping(subscripts, update);
  afterTyping(sizes, update);
  watchVisibility(find("plan", HTMLElement), (visible) => {
    isVisible = visible;
    requestRun();
  });
}
