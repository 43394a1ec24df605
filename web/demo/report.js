// What the explorer shows of a contraction: its plan, its shaders and its result.

import { abbreviate, brief, create, find, setText } from "./dom.js";
import { highlight, WGSL } from "./highlight.js";

/** @typedef {import("./contraction.js").Contraction} Contraction */
/** @typedef {Awaited<ReturnType<typeof import("./contraction.js").measure>>} Measurement */

/** float32 holds no more. */
const MAX_DIGITS = 7;
/** Rounding leaves more than this, even in a long sum. */
const MIN_DIGITS = 2;

/** @param {Contraction} contraction */
export function showPlan({ steps, flops, loopFlops, outputShape }) {
  setText("flops", abbreviate(flops));
  const saving = flops === 0 ? 1 : Number((loopFlops / flops).toPrecision(3));
  const times = saving < 1e6 ? saving.toLocaleString("en") : brief(saving, 2);
  setText("saving", saving > 1 ? `${times}×` : "none");
  setText("saving-label", saving > 1 ? "fewer than a naive loop" : "saved over a naive loop");
  setText("result-shape", `(${outputShape.join(", ")}${outputShape.length === 1 ? "," : ""})`);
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
export function showShaders(shaders, otherwise = "// No kernel runs: the result is a view of the operand.") {
  const [choice, listing] = [find("shaders", HTMLSelectElement), find("wgsl", HTMLElement)];
  const options = shaders.map(({ name }, index) => new Option(`${index + 1} of ${shaders.length}: ${name}`));
  choice.replaceChildren(...options);
  choice.hidden = shaders.length === 0;
  const showChosen = () => {
    listing.replaceChildren(highlight(shaders[choice.selectedIndex]?.source ?? otherwise, WGSL));
    const entryPoint = [...listing.querySelectorAll("span")].find((token) => token.textContent === "@compute");
    listing.scrollTop = (entryPoint?.offsetTop ?? 0) - 4;
  };
  choice.onchange = showChosen;
  showChosen();
}

/**
 * @param {number[]} values
 * @param {number[] | undefined} expected
 */
function describeCheck(values, expected) {
  if (!expected) return "Not checked: plain loops on the CPU would take too long.";
  const largest = Math.max(...expected.map(Math.abs));
  if (!Number.isFinite(Math.fround(largest))) return "The result is too large for float32.";
  const error = Math.max(...expected.map((value, place) => Math.abs(value - (values[place] ?? Number.NaN))));
  const digits = error === 0 ? MAX_DIGITS : Math.min(Math.floor(-Math.log10(error / largest)), MAX_DIGITS);
  if (digits >= MIN_DIGITS) return `✓ Plain float64 loops on the CPU agree to ${digits} digits.`;
  return `✗ Plain float64 loops on the CPU give ${expected.map((value) => brief(value, 5)).join(", ")}.`;
}

/**
 * @param {Contraction} contraction
 * @param {Measurement} measurement
 */
export function showResult({ flops, outputShape }, { values, expected, milliseconds }) {
  setText("time", `${brief(milliseconds)} ms`);
  // A browser's clock is coarse, so quick work may seem to take no time.
  const speed = (1000 * flops) / milliseconds;
  setText("time-label", speed > 0 && Number.isFinite(speed) ? `float32, ${abbreviate(speed, "FLOP/s")}` : "float32");
  const shown = values.map((value) => brief(value, 5));
  if (outputShape.reduce((size, length) => size * length, 1) > values.length) shown.splice(-1, 0, "…");
  setText("result-values", shown.join(", "));
  setText("result-check", describeCheck(values, expected));
}

/** @param {string} sign what stands in the place of the time and the values */
export function showNoResult(sign) {
  for (const id of ["time", "result-values"]) setText(id, sign);
  setText("time-label", "float32");
  setText("result-check", "");
}
