// Plans and times an einsum for the explorer.

import * as nd from "../dist/index.js";
import { abbreviate } from "./dom.js";

/** What keeps a run to about a second, and a tab's memory modest. */
const LIMITS = {
  software: { elements: 2 ** 23, flops: 2e9 },
  hardware: { elements: 2 ** 26, flops: 2e11 },
};
const TIMING_MILLISECONDS = 100;
const MAX_REPEATS = 64;

/**
 * The labels of each operand. `...` stands for one axis here. The engine is left to find mistakes.
 * @param {string} subscripts
 * @returns {string[][]}
 */
export function labelsOf(subscripts) {
  const [inputs = ""] = subscripts.split("->");
  return inputs.split(",").map((term) => term.match(/\.\.\.|[A-Za-z]|[^\p{ASCII}\s]/gu) ?? []);
}

/** @param {readonly number[]} lengths */
const product = (lengths) => lengths.reduce((size, length) => size * length, 1);

/**
 * The order and its cost, which need no device.
 * @param {string} subscripts
 * @param {Map<string, number>} sizes of every label in it, and no others
 */
export function describe(subscripts, sizes) {
  for (const [label, size] of sizes) {
    if (!Number.isInteger(size) || size < 1 || size > 1e6) {
      throw new RangeError(`The size of ${label} must be a whole number from 1 to 1,000,000.`);
    }
  }
  const shapes = labelsOf(subscripts).map((labels) => labels.map((label) => sizes.get(label) ?? 1));
  const plan = nd.einsumPath(subscripts, shapes);
  const { steps, flops, peakMemory, outputShape } = plan;
  plan.dispose();
  const elements = [...shapes, outputShape].reduce((total, shape) => total + product(shape), peakMemory);
  // One loop over every label multiplies the operands together and adds the product.
  const loopFlops = product([...sizes.values()]) * shapes.length;
  return { subscripts, shapes, steps, flops, elements, loopFlops };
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
 * Runs it on random float32 operands. It gives the milliseconds of a run whose shaders are already compiled.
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
    // Work that the device refuses would pass for very quick work, unless its result is read.
    await nd.scope(() => run().any().item());
    for (let repeats = 1; ; repeats *= 4) {
      const start = performance.now();
      for (let count = 0; count < repeats; count++) run().dispose();
      await gpu.synchronize();
      const elapsed = performance.now() - start;
      if (elapsed > TIMING_MILLISECONDS || repeats >= MAX_REPEATS) return elapsed / repeats;
    }
  } finally {
    for (const operand of operands) operand.dispose();
  }
}
