// Elements of an einsum, by plain loops in float64, to check the GPU's against. It shares no code with the engine.

/** @typedef {{ labels: string[], data: ArrayLike<number> }} Tensor in C order. A label may repeat */
/** @typedef {Map<string, number>} Sizes */

/**
 * @param {Iterable<string>} labels
 * @param {Sizes} sizes
 */
export const volumeOf = (labels, sizes) => [...labels].reduce((volume, label) => volume * (sizes.get(label) ?? 1), 1);

/**
 * An order in which to sum every label away, the cheapest first, and the number of factors that it reads.
 * @param {string[][]} terms
 * @param {Sizes} sizes
 */
export function planSum(terms, sizes) {
  /** @type {string[]} */
  const order = [];
  let [left, cost] = [terms, 0];
  while (left.some((term) => term.length > 0)) {
    const options = [...new Set(left.flat())].map((label) => {
      const joined = left.filter((term) => term.includes(label));
      const labels = new Set(joined.flat());
      return { label, labels, reads: joined.length * volumeOf(labels, sizes) };
    });
    const { label, labels, reads } = options.reduce((best, option) => (option.reads < best.reads ? option : best));
    labels.delete(label);
    left = [...left.filter((term) => !term.includes(label)), [...labels]];
    order.push(label);
    cost += reads;
  }
  return { order, cost };
}

/**
 * Multiplies the tensors, and sums over one label.
 * @param {Tensor[]} tensors
 * @param {string} summed
 * @param {Sizes} sizes
 * @returns {Tensor}
 */
function sumOver(tensors, summed, sizes) {
  const labels = [...new Set(tensors.flatMap((tensor) => tensor.labels))].filter((label) => label !== summed);
  const strideOf = (/** @type {string[]} */ axes, /** @type {string} */ label) =>
    axes.reduce((sum, axis, place) => sum + (axis === label ? volumeOf(axes.slice(place + 1), sizes) : 0), 0);
  const factors = tensors.map(({ labels: axes, data }) => ({
    data,
    start: 0,
    step: strideOf(axes, summed),
    axes: labels.map((label) => ({
      period: strideOf(labels, label),
      size: volumeOf([label], sizes),
      stride: strideOf(axes, label),
    })),
  }));
  const terms = volumeOf([summed], sizes);
  const data = new Float64Array(volumeOf(labels, sizes)).map((_, element) => {
    for (const factor of factors) {
      factor.start = 0;
      for (const { period, size, stride } of factor.axes)
        factor.start += (Math.floor(element / period) % size) * stride;
    }
    let sum = 0;
    for (let term = 0; term < terms; term++) {
      let product = 1;
      for (const { data, start, step } of factors) product *= data[start + term * step] ?? Number.NaN;
      sum += product;
    }
    return sum;
  });
  return { labels, data };
}

/**
 * The product of the tensors, summed over all their labels.
 * @param {Tensor[]} tensors
 * @param {string[]} order from `planSum`
 * @param {Sizes} sizes
 */
export function sumAll(tensors, order, sizes) {
  let left = tensors;
  for (const label of order) {
    const joined = left.filter(({ labels }) => labels.includes(label));
    left = [...left.filter((tensor) => !joined.includes(tensor)), sumOver(joined, label, sizes)];
  }
  return left.reduce((product, { data }) => product * (data[0] ?? Number.NaN), 1);
}
