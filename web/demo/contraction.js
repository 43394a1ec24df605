// Plans, checks and times an einsum for the explorer.

import * as nd from "../dist/index.js";
import { abbreviate } from "./dom.js";
import { planSum, sumAll, volumeOf } from "./reference.js";
import { ensurePlain, labelsOf } from "./subscripts.js";

/** What keeps a run to about a second, and a tab's memory modest. */
const LIMITS = {
  software: { elements: 2 ** 23, flops: 2e9 },
  hardware: { elements: 2 ** 26, flops: 2e11 },
};
const TIMING_MILLISECONDS = 100;
const MAX_REPEATS = 64;
/** The check runs on the page's own thread, and reads this many factors in a few tenths of a second. */
const MAX_CHECK_COST = 2 ** 25;

/** @param {readonly number[]} lengths */
const product = (lengths) => lengths.reduce((size, length) => size * length, 1);

/**
 * The plan counts an operation for each element of a transpose or a diagonal, but those do no arithmetic.
 * @param {nd.EinsumStep} step
 */
function withTrueFlops(step) {
  const [from = "", to = ""] = step.subscripts.split("->");
  return from.length === to.length && !from.includes(",") ? { ...step, flops: 0 } : step;
}

/**
 * The order and its cost, which need no device.
 * @param {string} subscripts
 * @param {Map<string, number>} sizes of every label in it, and no others
 */
export function describe(subscripts, sizes) {
  ensurePlain(subscripts);
  for (const [label, size] of sizes) {
    if (!Number.isInteger(size) || size < 1 || size > 1e6) {
      throw new RangeError(`The size of ${label} must be a whole number from 1 to 1,000,000.`);
    }
  }
  const { inputs, output } = labelsOf(subscripts);
  const shapes = inputs.map((labels) => labels.map((label) => sizes.get(label) ?? 1));
  const plan = nd.einsumPath(subscripts, shapes);
  const { peakMemory, outputShape } = plan;
  const steps = plan.steps.map(withTrueFlops);
  plan.dispose();
  const flops = steps.reduce((total, step) => total + step.flops, 0);
  const elements = [...shapes, outputShape].reduce((total, shape) => total + product(shape), peakMemory);
  // One loop over every label multiplies the operands together, and adds the product if any label is summed.
  const isSum = [...sizes].some(([label, size]) => size > 1 && !output.includes(label));
  const loopFlops = volumeOf(sizes.keys(), sizes) * (shapes.length - 1 + Number(isSum));
  return { subscripts, inputs, output, sizes, shapes, outputShape, steps, flops, elements, loopFlops };
}

/** @typedef {ReturnType<typeof describe>} Contraction */

/**
 * @param {nd.Device} gpu
 * @param {Contraction} contraction
 */
function ensureFits(gpu, { elements, flops }) {
  const limit = gpu.info.software ? LIMITS.software : LIMITS.hardware;
  for (const [unit, needed, allowed] of /** @type {const} */ ([
    ["elements", elements, limit.elements],
    ["FLOPs", flops, limit.flops],
  ])) {
    if (needed > allowed) {
      const amounts = `${abbreviate(needed)} ${unit}, and the page allows ${abbreviate(allowed)}`;
      throw new RangeError(`Too large to run here: it needs ${amounts} on this adapter.`);
    }
  }
}

/**
 * The indices of the elements that are shown: the first three, and the last.
 * @param {readonly number[]} shape
 */
function indicesToShow(shape) {
  const size = product(shape);
  return [...new Set([0, 1, 2, size - 1])]
    .filter((place) => place < size)
    .map((place) => shape.map((length, axis) => Math.floor(place / product(shape.slice(axis + 1))) % length));
}

/**
 * The result's elements at `indices`, worked out on the host. It gives undefined if that would take too long.
 * @param {Contraction} contraction
 * @param {nd.NDArray[]} operands
 * @param {number[][]} indices
 */
async function expectedAt({ inputs, output, sizes }, operands, indices) {
  const terms = inputs.map((labels) => labels.filter((label) => !output.includes(label)));
  const { order, cost } = planSum(terms, sizes);
  if (cost * indices.length > MAX_CHECK_COST) return undefined;
  const values = [];
  for (const index of indices) {
    const tensors = operands.map(async (operand, number) => {
      const cut = (inputs[number] ?? []).map((label) => index[output.indexOf(label)] ?? ":");
      return { labels: terms[number] ?? [], data: await nd.scope(() => operand.slice(...cut).data("float32")) };
    });
    values.push(sumAll(await Promise.all(tensors), order, sizes));
  }
  return values;
}

/**
 * Runs it on random float32 operands. It gives some of the result's elements, what the host expects them to be, and
 * the milliseconds of a run whose shaders are already compiled.
 * @param {nd.Device} gpu
 * @param {Contraction} contraction
 * @param {(shaders: nd.GeneratedShader[]) => void} showShaders hears of them before the browser has compiled them
 */
export async function measure(gpu, contraction, showShaders) {
  ensureFits(gpu, contraction);
  const operands = nd.scope(() => {
    const generator = gpu.generator(7);
    return contraction.shapes.map((shape) => generator.uniform(-1, 1, shape, "float32").eval());
  });
  try {
    const run = () => nd.einsum(contraction.subscripts, operands).eval();
    showShaders(nd.captureShaders(() => run().dispose()));
    const indices = indicesToShow(contraction.outputShape);
    const reads = nd.scope(() => {
      const result = run();
      return indices.map((index) => result.slice(...index).item());
    });
    const values = (await Promise.all(reads)).map(Number);
    const expected = await expectedAt(contraction, operands, indices);
    for (let repeats = 1; ; repeats *= 4) {
      const start = performance.now();
      for (let count = 0; count < repeats; count++) run().dispose();
      await gpu.synchronize();
      const elapsed = performance.now() - start;
      if (elapsed > TIMING_MILLISECONDS || repeats >= MAX_REPEATS) {
        return { values, expected, milliseconds: elapsed / repeats };
      }
    }
  } finally {
    for (const operand of operands) operand.dispose();
  }
}
