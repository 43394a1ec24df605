// Runs in the page: does what native/answers.py did, and lists the results that differ.

import * as nd from "/web/dist/index.js";

const FLOATS = {
  float16: { Data: Float16Array, epsilon: 2 ** -10, flushed: 0 },
  float32: { Data: Float32Array, epsilon: 2 ** -23, flushed: 2 ** -123 },
  float64: { Data: Float64Array, epsilon: 2 ** -52, flushed: 2 ** -1019 },
};
FLOATS.complex64 = { ...FLOATS.float32, parts: 2 };
FLOATS.complex128 = { ...FLOATS.float64, parts: 2 };

const bytesOf = (encoded) => Uint8Array.fromBase64(encoded.bytes);
const itemsize = (dtype) => (dtype === "bool" ? 1 : dtype.match(/\d+/)[0] / 8);

export function upload(gpu, encoded) {
  return gpu.array(bytesOf(encoded)).view(encoded.dtype).reshape(encoded.shape);
}

/** Integers must be equal. Floats may be `ulps` apart, counted at the larger of the expected value and `scale`. */
function difference(ours, theirs, dtype, { ulps, scale = 0 }) {
  if (ours.length !== theirs.length) return `${ours.length} bytes, not ${theirs.length}`;
  if (!FLOATS[dtype]) {
    const at = ours.findIndex((byte, place) => byte !== theirs[place]);
    return at < 0 ? undefined : `element ${Math.floor(at / itemsize(dtype))} differs`;
  }
  const { Data, epsilon, flushed, parts = 1 } = FLOATS[dtype];
  const [found, expected] = [ours, theirs].map((bytes) => new Data(bytes.buffer));
  const size = (value) => (Number.isFinite(value) ? Math.abs(value) : 0);
  const floor = scale === "largest" ? Math.max(...expected.map(size)) : scale;
  const at = found.findIndex((value, place) => {
    const wanted = expected[place];
    if (Object.is(value, wanted)) return false;
    if (value === 0 && wanted === 0) return parts === 1;
    const unit = epsilon * Math.max(floor, size(wanted), parts === 2 ? size(expected[place ^ 1]) : 0);
    return !(Math.abs(value - wanted) <= ulps * unit + flushed);
  });
  return at < 0 ? undefined : `element ${Math.floor(at / parts)} is ${found[at]}, not ${expected[at]}`;
}

/** Twice the bounds of docs/numerics.md, since either side may be off by that much. */
function tolerance(name) {
  if (/^(add|subtract|multiply|divide|sqrt)_f\d+$|^cast_/.test(name)) return { ulps: 0 };
  if (/^fast_.*_f32$/.test(name)) return { ulps: 2 ** 14, scale: 1 };
  if (name.endsWith("f16")) return { ulps: 2 };
  if (/^(lgamma|j0|j1|logaddexp)_/.test(name)) return { ulps: 20, scale: 1 };
  // Those of docs/scipy.md. A sampler's errors add up over a few functions.
  if (/^(betaln|beta|binom|gammaincc?|random_\w+)_f\d+$/.test(name)) return { ulps: 200, scale: 1 };
  if (/^(digamma|[ijky]ve?|y[01])_f/.test(name)) return { ulps: 50, scale: 1 };
  if (/^(erf(c|inv)\w*|\w*ndtri?|gamma|[ik][01]e?)_f/.test(name)) return { ulps: 20 };
  return { ulps: /_c\d+$/.test(name) ? 16 : 8 };
}

/** Gives the mistakes, and the names of the generators and functions in the shaders that ran. */
async function observed(check) {
  const [mistakes, generators, functions] = [[], new Set(), new Set()];
  const watch = (work) => {
    let result;
    for (const { name, source } of nd.captureShaders(() => (result = work()))) {
      generators.add(name);
      for (const match of source.matchAll(/^\s*fn (\w+)/gm)) functions.add(match[1]);
    }
    return result;
  };
  await check(watch, (name, mistake) => mistake && mistakes.push(`${name}: ${mistake}`));
  return { mistakes, generators: [...generators], functions: [...functions] };
}

export function checkLibrary(gpu, cases) {
  return observed(async (watch, report) => {
    for (const { source, operands, results, bits } of cases) {
      const count = operands.shape[1];
      const names = { operands: upload(gpu, operands), bits: gpu.zeros(bits.shape, "uint32") };
      const kernel = new nd.RawKernel(source, { inputs: ["operands"], outputs: ["bits"] });
      watch(() => kernel.launch([count, results.length], names));
      const sides = [new Uint8Array((await names.bits.data()).buffer), bytesOf(bits)];
      for (const [row, { name, dtype }] of results.entries()) {
        const packed = (all) =>
          all.slice(16 * count * row, 16 * count * (row + 1)).filter((_, at) => at % 16 < itemsize(dtype));
        report(name, difference(...sides.map(packed), dtype, tolerance(name)));
      }
    }
  });
}

// native/answers.py has the same table. Those that must wait for something give the work that is left.
const GENERATORS = {
  map: (x) => () => x.multiply(x).add(x),
  "transposing map": (x) => () => x.T.copy(),
  "strided map": (x) => () => x.slice("1:", "::-3").add(x.slice(":-1", "1::3")),
  sum: (x) => () => x.sum(),
  "column maxima": (x) => () => x.max(0),
  "row argmin": (x) => () => x.argmin(1),
  scan: (x) => () => nd.cumsum(x, 1),
  "long scan": (x) => () => nd.cumsum(x.reshape([-1])),
  argsort: (x) => () => nd.argsort(x, 1),
  "long argsort": (x) => () => nd.argsort(nd.tile(x.reshape([-1]), 20)),
  selection: (x) => () => nd.topK(nd.tile(x.reshape([-1]), 2), 101)[1],
  search: (x) => () => nd.searchsorted(nd.sort(x.slice(0)), x),
  gather: (x, indices) => () => nd.take(x, indices, 1),
  scatter: (x, indices) => () => x.copy().put([indices], x.slice({ stop: indices.size })),
  async expansion(x) {
    const [y, mask] = [x.copy(), nd.greater(nd.real(x), 0)];
    await y.set([mask], (await x.get(mask)).slice("::-1"));
    return () => y;
  },
  counts: (x, indices) => () => nd.histogram(nd.real(x), nd.sort(indices).astype("float32").divide(8))[0],
  weights: (x, indices) => () =>
    nd.histogram(indices, 4, { range: [-32, 32], weights: x.slice(0, { stop: indices.size }) })[0],
  async fold(x, indices) {
    const maxima = await nd.ufunc.reduceat("maximum", x, nd.abs(indices));
    return () => maxima;
  },
  async update(x, indices) {
    const y = x.slice(0).copy();
    await nd.ufunc.at("equal", y, [indices], x.slice(1, { stop: indices.size }));
    return () => y;
  },
  contraction: (x) => () => nd.einsum("ik,jk->ij", [x, x]),
  async stencil(u) {
    const stencil = await nd.createStencil("u[-1, 0] * u[0, 1] + u[1, -1]", { u });
    return () => stencil.execute();
  },
  async stepper(x) {
    const u = x.copy();
    const stepper = await nd.createStepper("u[0, 1] + u[-1, 0]", { u }, { boundary: "wrap", fuse: true });
    return () => {
      stepper.queue(6);
      return u;
    };
  },
};

/** `terms` is the size of what was added up, where that may be far larger than the results. */
async function compare(result, expected, terms = "largest") {
  const [ours, theirs] = [result, expected].map(({ dtype, shape }) => `${dtype}[${shape}]`);
  if (ours !== theirs) return `${ours}, not ${theirs}`;
  const bytes = new Uint8Array((await result.data()).buffer);
  return difference(bytes, bytesOf(expected), expected.dtype, {
    ulps: expected.dtype === "float16" ? 2 : 16,
    scale: terms,
  });
}

export async function checkGenerators(gpu, { x, indices, answers }) {
  // `captureShaders` misses what is launched after a wait.
  const [compiled, compile] = [[], gpu.gpuDevice.createShaderModule.bind(gpu.gpuDevice)];
  gpu.gpuDevice.createShaderModule = (module) => {
    compiled.push(module.label);
    return compile(module);
  };
  const found = await observed(async (watch, report) => {
    for (const [name, expected] of Object.entries(answers)) {
      const work = await GENERATORS[name](upload(gpu, x), upload(gpu, indices));
      report(
        name,
        await compare(
          watch(() => work().eval()),
          expected,
          name === "sum" ? Math.sqrt(x.shape[0] * x.shape[1]) : undefined,
        ).catch(String),
      );
    }
  });
  return { ...found, generators: [...found.generators, ...compiled] };
}

export function checkNormal(gpu, expected) {
  return compare(gpu.generator(7).normal(0, 1, expected.shape), expected);
}
