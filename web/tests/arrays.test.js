import { readFileSync } from "node:fs";
import { openSession } from "./session.js";

const { inPage, inChromium } = await openSession({ args: ["--js-flags=--expose-gc"] });

inPage("every typed array comes back as it went in", async () => {
  const signed = [Int8Array, Int16Array, Int32Array, Float16Array, Float32Array, Float64Array];
  const inputs = [
    ...[...signed, Uint8Array, Uint16Array, Uint32Array].map((Data) => Data.of(9, 1, -2, 0.1).subarray(1)),
    BigInt64Array.of(-(2n ** 63n), 2n ** 53n + 1n),
    BigUint64Array.of(2n ** 64n - 1n),
    Float64Array.of(5e-324, -0, Number.NaN, Math.PI),
    new Float32Array(0),
    Uint8Array.from({ length: 9_000_001 }, (_, at) => at % 251),
  ];
  for (const input of inputs) {
    const output = await gpu.array(input).data();
    assert.ok(output.constructor === input.constructor && output.length === input.length);
    assert.ok(output.every((value, at) => Object.is(value, input[at])));
  }
});

inPage("lists, numbers and conversions", async () => {
  const dtypes = [[1], [1n], [true], [{ re: 1, im: 2 }], 1.5].map((list) => gpu.array(list).dtype);
  assert.equal(dtypes, ["float64", "int64", "bool", "complex128", "float64"]);
  await assert.holds(gpu.array([[1.9], [-2]], undefined, "int8"), [[1], [-2]]);
  await assert.holds(gpu.array(Uint8Array.of(0, 7), [2], "bool"), [false, true]);
  await assert.holds(gpu.array(Float32Array.of(1, 2), undefined, "complex64").multiply({ re: 0, im: 1 }), [
    { re: -2, im: 1 },
  ]);
  await assert.holds(gpu.array(Float32Array.of(1, 2), undefined, "complex128"), [{ re: 1, im: 2 }]);
  await assert.holds(gpu.arange(0n, 1n, 0.5), [0, 0.5]);
  const pair = gpu.array([1, -2]);
  await assert.holds(pair.reshape(-1, 1), [[1], [-2]]);
  await assert.holds([pair, pair].map(nd.abs).reduce(nd.add), [2, 4]);
  pair.add(1, { out: pair });
  await assert.holds(pair, [2, -1]);
  await assert.holds(gpu.array([2n ** 62n]).add(1n), [2n ** 62n + 1n]);
  assert.equal(await gpu.array([0.1]).data("float32"), [Math.fround(0.1)]);
  assert.equal(
    [2, 2.5, -0].map((factor) => gpu.zeros([1], "int32").multiply(factor).dtype),
    ["int32", "float64", "float64"],
  );
  await assert.holds(gpu.zeros([2, 0]), [[], []]);
  await assert.holds(gpu.full([], 3, "int8").broadcastTo([2]), [3, 3]);
  await assert.holds(
    nd.concat([gpu.arange(2), gpu.linspace(0, 1, 3), gpu.eye(1).slice(0), gpu.ones([1])]),
    [0, 1, 0, 0.5, 1, 1, 1],
  );
});

inPage("views alias, and reads see the values at the call", async () => {
  const x = gpu.arange(0, 6, 1, "int32").reshape([2, -1]);
  const [before, doubled, found, picked] = [x.tolist(), x.multiply(2), nd.nonzero(x), x.get(nd.greater(x, 3))];
  x.slice("...", "::-2").assign(x.slice(":", { stop: 2 }).add(10));
  assert.equal(await before, [
    [0, 1, 2],
    [3, 4, 5],
  ]);
  await assert.holds(doubled.T, [
    [0, 6],
    [2, 8],
    [4, 10],
  ]);
  await assert.holds((await found)[1], [1n, 2n, 0n, 1n, 2n]);
  await assert.holds(await picked, [4, 5]);
  await assert.holds(x.slice(-1, null), [[14, 4, 13]]);
  await x.set([nd.less(x, 10)], gpu.array(Int32Array.of(-1, -2)));
  assert.ok(nd.negative(x, { out: x }) === x);
  await assert.holds(x, [
    [-11, 1, -10],
    [-14, 2, -13],
  ]);
  assert.equal(
    [x.T.strides, x.ndim, x.size, x.device === gpu, `${x}`],
    [[1, 3], 2, 6, true, "NDArray(shape=[2, 3], dtype=int32)"],
  );
});

inPage("functions pass their arguments on", async () => {
  const x = gpu.array(Float32Array.of(3, 1, 1, 0, 4, 0), [2, 3]);
  const row = x.slice(0);
  const results = [
    [x.sum(1, { keepdims: true }), [[5], [4]]],
    [x.prod(-1, { dtype: "int32" }), [3, 0]],
    [x.mean([0, 1]), 1.5],
    [x.var(0, { correction: 1 }), [4.5, 4.5, 0.5]],
    [x.std(0), [1.5, 1.5, 0.5]],
    [x.all(1), [true, false]],
    [nd.countNonzero(x), 4n],
    [nd.cumprod(x), [3, 3, 3, 0, 0, 0]],
    [nd.matmul(x, row), [11, 4]],
    [nd.take(row, gpu.array([-1n, 0n])), [1, 3]],
    [
      nd.sort(x, 0, { descending: true }),
      [
        [3, 4, 1],
        [0, 1, 0],
      ],
    ],
    [nd.searchsorted(row.slice("::-1"), 1, "right"), 2n],
    [nd.stack([row], 1).reshape(-1), [3, 1, 1]],
    [nd.clip(nd.where(nd.equal(row, 1), -5, row), -1, 2), [2, -1, -1]],
  ];
  for (const [result, expected] of results) await assert.holds(result, expected);
});

inPage("bad arguments are errors that name the cause, and nothing is lost", async () => {
  const x = gpu.array(Float32Array.of(1, 2, 3));
  const cyclic = [];
  cyclic.push(cyclic);
  const mistakes = [
    [() => x.add(gpu.ones([2])), "shape", /add.*\(3,\).*\(2,\)/],
    [() => x.add("1"), "value", /add.*NDArray or a number, not "1"/],
    [() => x.add(null), "value", /not null/],
    [() => x.add(new Float32Array(3)), "value", /Float32Array/],
    [() => x.add(gpu), "value", /Device/],
    [() => x + x, "dtype", /operators/],
    [() => x.add(2n ** 64n), "overflow"],
    [() => nd.sin(1), "value", /at least one/],
    [() => x.slice(1.5), "value", /1\.5/],
    [() => x.slice(undefined), "value"],
    [() => x.slice("1:2:3:4"), "value"],
    [() => x.slice({ begin: 1 }), "value"],
    [() => x.slice([0, 1]), "value"],
    [() => x.slice(2 ** 32), "index"],
    [() => x.sum(1), "axis"],
    [() => x.sum(0, 1), "value", /options/],
    [() => x.std(0, { dof: 1 }), "value", /"dof".*correction/],
    [() => nd.add(x, 1, x), "value", /options/],
    [() => nd.round(x, 2), "value", /options/],
    [() => nd.matmul(x, x, { out: x }), "shape", /out has shape/],
    [() => nd.createStepper("u", { u: x }, { mode: "wrap" }), "value", /"mode"/],
    [() => nd.add(new nd.GpuView(gpu, Float32Array.of(1), nd.MAP), 1), "value", /GpuView/],
    [() => x.astype("complex64").data("float32"), "dtype"],
    [() => x.item(), "shape"],
    [() => x.astype("float128"), "dtype", /float128/],
    [() => x.data("single"), "dtype"],
    [() => gpu.zeros([-1]), "value", /shape/],
    [() => gpu.zeros([2 ** 20, 2 ** 20]), "limit"],
    [() => gpu.zeros([2 ** 30], "complex128").eval(), "limit"],
    [() => gpu.array(new Float32Array(5), [2, 2]), "shape"],
    [() => gpu.array([[1], [2, 3]]), "shape", /ragged/],
    [() => gpu.array(cyclic), "shape"],
    [() => gpu.array(["1"]), "dtype"],
    [() => gpu.array(new DataView(new ArrayBuffer(4))), "dtype"],
    [() => gpu.array([256], [1], "uint8"), "overflow", /256/],
    [() => gpu.array([Number.NaN], [1], "int64"), "overflow"],
    [
      () =>
        nd
          .take(x, gpu.array([3n]))
          .add(1)
          .data(),
      "index",
    ],
    [() => x.set([gpu.array([0n, 3n])], 0), "index"],
    [() => nd.einsum("ij->", [x]), "shape"],
    [async () => x.add((await nd.openDevice()).ones([3])), "device", /different devices/],
    [() => nd.openDevice({ profile: "fast" }), "value", /profile/],
  ];
  for (const mistake of mistakes) await assert.fails(...mistake);
  await assert.holds(x.slice({ start: -(2 ** 40), stop: 2 ** 40 }), [1, 2, 3]);
});

inPage("dispose, using and scope free at once, and views stay valid", async () => {
  const make = () => gpu.array(new Float32Array(1024).fill(2));
  const x = make();
  const [view, pending] = [x.slice(0), x.slice(1).item()];
  x.dispose();
  x.dispose();
  await assert.fails(() => x.add(1), "destroyed");
  assert.equal([await view.item(), await pending], [2, 2]);

  const before = gpu.stats().bytesInUse;
  new Function("make", "using array = make();")(make);
  const { kept } = nd.scope(() => ({ kept: [nd.scope(() => [make(), make()][0]), nd.scope(make) && 1] }));
  await assert.fails(() => nd.scope(() => make().sum(5)), "axis");
  await assert.fails(() => nd.scope(async () => {}), "value", /async/);
  assert.equal([gpu.stats().bytesInUse - before, kept[0].disposed], [4096, false]);
  await assert.holds(await nd.scope(() => make().get(0)), 2);
});

inChromium("the garbage collector frees arrays", async () => {
  for (let count = 0; count < 50; count++) gpu.array(new Float32Array(1024));
  assert.equal(gpu.stats().bytesInUse, 50 * 4096);
  for (let round = 0; round < 100 && gpu.stats().bytesInUse > 0; round++) {
    await gc({ type: "major", execution: "async" });
    await new Promise(setTimeout);
  }
  assert.equal(gpu.stats().bytesInUse, 0);
});

inPage("buffers that leave the pool are destroyed, after the work that reads them", async () => {
  const { destroy } = GPUBuffer.prototype;
  let destroyed = 0;
  GPUBuffer.prototype.destroy = function () {
    destroyed++;
    destroy.call(this);
  };
  // The pool takes back any number of smaller ones.
  const ones = new Float32Array(20_000).fill(1);
  const total = gpu.zeros([ones.length], "float32");
  const parts = Array.from({ length: 600 }, () => gpu.array(ones));
  for (const part of parts) nd.add(total, part, { out: total });
  for (const part of parts) part.dispose();
  GPUBuffer.prototype.destroy = destroy;
  assert.ok(destroyed >= 600 - 512, `${destroyed} were destroyed`);
  await assert.holds(total.min(), 600);
});

inPage("small limits split the work", async () => {
  const small = await nd.openDevice({ limits: { maxBindingSize: 2048, maxWorkgroups: 2 } });
  const x = small.arange(0, 4096, 1, "int32").eval();
  x.slice(":2048").assign(x.slice("2048:").add(x.slice(":2048")));
  assert.equal(
    await x.slice(":2048").data(),
    Array.from({ length: 2048 }, (_, at) => 2 * at + 2048),
  );
  const ones = small.ones([64, 64], "float32").eval();
  await assert.holds(nd.matmul(ones, ones).sum(), 64 ** 3);
});

inPage("counts beyond 32 bits are planned and launched", async () => {
  const plan = nd.einsumPath("ij,jk,kl->il", [
    [10000, 10000],
    [10000, 10000],
    [10000, 10000],
  ]);
  assert.equal(plan.flops, 4e12);
  // The work is only planned and recorded: nothing is compiled or submitted.
  const { submit } = GPUQueue.prototype;
  GPUQueue.prototype.submit = () => {};
  try {
    for (const profile of ["auto", "gpu"]) {
      const device = await nd.openDevice({ profile });
      const compile = device.gpuDevice.createShaderModule.bind(device.gpuDevice);
      device.gpuDevice.createShaderModule = () => compile({ code: "@compute @workgroup_size(1) fn main() {}" });
      const x = device.zeros([4096, 4096], "float32").eval();
      const u = x.copy();
      const stepper = await nd.createStepper("u + 0.1 * laplacian(u)", { u }, { boundary: "wrap" });
      stepper.queue(40);
      const tall = x.reshape([-1, 16]);
      for (const result of [nd.matmul(x, x), nd.matmul(tall.T, tall), nd.sort(x.reshape(-1)), nd.cumsum(x), x.var(0)]) {
        result.eval();
      }
      nd.pow(x.astype("float64"), x).sum().eval();
      assert.ok(device.stats().submissions > 10);
      device.dispose();
    }
  } finally {
    GPUQueue.prototype.submit = submit;
  }
});

inPage("it runs in a worker", async () => {
  const script = `import * as nd from "${location.origin}/web/dist/index.js";
    nd.openDevice().then((gpu) => gpu.arange(5).sum().item()).then(postMessage, (error) => postMessage(String(error)));`;
  const worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })), { type: "module" });
  assert.equal((await new Promise((resolve) => worker.addEventListener("message", resolve))).data, 10);
});

inPage(
  "the manual's examples print what they say",
  async (manual) => {
    const code = [...manual.matchAll(/```js\n(.*?)```/gs)].map((match) => match[1]).join("");
    const printed = [];
    const console = { log: (...values) => printed.push(values.join(" ")) };
    await new (async () => {}).constructor("nd", "console", code.replace(/^import .*/, ""))(nd, console);
    assert.equal(
      printed,
      [...code.matchAll(/console\.log.* \/\/ (.*)/g)].map((match) => match[1]),
    );
  },
  readFileSync(new URL("../../docs/javascript.md", import.meta.url), "utf8"),
);
