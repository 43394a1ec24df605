// Einsums, stencils, users' kernels, host views and drawing.

import { openSession } from "./session.js";

const { inPage } = await openSession();

inPage("an einsum follows its options, and shows its shaders even when they are cached", async () => {
  const a = gpu.array(Float32Array.of(1, 2, 3, 4), [2, 2]);
  const plan = nd.einsumPath("ij,jk,kl->il", [a, a, a], {
    optimize: [
      [1, 2],
      [0, 1],
    ],
  });
  assert.equal(
    [plan.path, plan.outputShape, plan.steps[0].kind, plan.flops],
    [
      [
        [1, 2],
        [0, 1],
      ],
      [2, 2],
      "gemm",
      32,
    ],
  );
  assert.ok(String(plan).includes("jk,kl->jl"));
  const [first, second] = [0, 1].map(() => nd.captureShaders(() => plan.run([a, a, a]).eval()));
  assert.ok(first.length > 0);
  assert.equal(first, second);
  assert.ok(nd.einsum("ij,jk,kl->il", [a, a, a], { out: a, optimize: "none", memoryLimit: 2 }) === a);
  await assert.holds(a, [
    [37, 54],
    [81, 118],
  ]);
  await assert.fails(
    () =>
      nd.einsumPath("ij,jk", [
        [2, 3],
        [4, 5],
      ]),
    "shape",
    /j/,
  );
});

inPage("a stepper with two fields matches a plain loop, around a change of a parameter", async () => {
  const size = 64;
  let [now, before] = [0, 1].map(() => Float64Array.from({ length: size }, (_, at) => Math.exp(-((at - 9) ** 2))));
  const [u, old, c] = [gpu.array(now), gpu.array(before), gpu.full([], 0.5)];
  const stepper = await nd.createStepper("2 * u - old + c * laplacian(u), u", { u, old, c }, { boundary: "wrap" });
  const heard = [];
  for (const rate of [0.5, 0.25]) {
    c.assign(rate);
    await stepper.run(300, { progress: (steps) => heard.push(steps) });
    for (let step = 0; step < 300; step++) {
      const next = (value, at) => 2 * value - before[at] + rate * (now.at(at - 1) - 2 * value + now[(at + 1) % size]);
      [now, before] = [now.map(next), now];
    }
  }
  const found = await u.data();
  assert.ok(found.every((value, at) => Math.abs(value - now[at]) < 1e-11));
  assert.equal([stepper.step, heard.at(-1)], [600, 300]);
  assert.ok(heard.length > 2, "a long run goes in parts");
});

inPage("a run can be stopped, and a queue of thousands of steps is right", async () => {
  const u = gpu.zeros([8], "int32");
  const stepper = await nd.createStepper("u + 1", { u }, { fuse: false });
  const stop = new AbortController();
  const stopped = await stepper.run(1e9, { signal: stop.signal, progress: () => stop.abort() }).catch((error) => error);
  assert.equal(stopped.name, "AbortError");
  stepper.queue(5000);
  await assert.holds(u.slice(0), stepper.step);
  await assert.fails(() => stepper.run(-1), "value");
});

inPage("stencils read weights from the device, and mistakes give their place", async () => {
  const [u, w, out] = [
    [1, 2, 4],
    [1, 10, 100],
    [0, 0, 0],
  ].map((values) => gpu.array(Int32Array.from(values)));
  const stencil = await nd.createStencil("correlate(u, w)", { u, w }, { boundary: "constant", cval: 7, out });
  stencil.execute();
  await assert.holds(out, [217, 421, 742]);
  const fractional = await nd.createStencil("correlate(u, w)", { u, w }, { boundary: "constant", cval: 0.5 });
  await assert.holds(fractional.execute(), [210.5, 421, 92]);
  await assert.fails(() => nd.createStepper("u +\n<b>", { u }), "value", /line \d/);
  await assert.fails(() => nd.createStepper("u", { u }, { boundary: "bounce" }), "value", /bounce/);
});

inPage("an application's own pass sees every step in the one buffer", async () => {
  const { gpuDevice } = gpu;
  const u = gpu.zeros([4, 4], "float32");
  const { buffer, byteOffset, byteStrides } = u.slice(2, "::-1").shareBuffer();
  assert.equal([buffer instanceof GPUBuffer, byteOffset, byteStrides], [true, 44, [-4]]);
  const stepper = await nd.createStepper("u[0, 1] + 1", { u }, { boundary: "wrap" });
  const seen = gpuDevice.createBuffer({ size: 8, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  for (const frame of [0, 1]) {
    stepper.queue(3);
    u.assign(u.multiply(2));
    const encoder = gpuDevice.createCommandEncoder();
    encoder.copyBufferToBuffer(buffer, byteOffset, seen, 4 * frame, 4);
    gpuDevice.queue.submit([encoder.finish()]);
  }
  await seen.mapAsync(GPUMapMode.READ);
  assert.equal(new Float32Array(seen.getMappedRange()), [6, 18]);
  gpuDevice.queue.writeBuffer(buffer, byteOffset, Float32Array.of(5));
  await assert.holds(u.slice(2, 3), 5);

  const counter = await nd.createStepper("u + 1", { u });
  const before = gpu.stats().submissions;
  counter.queue(40);
  assert.equal(gpu.stats().submissions - before, 1);
});

inPage("kernels from expressions", async () => {
  const x = gpu.array(Float32Array.of(1, 2, 6));
  const cost = "(x - mean)**2";
  const totals = new nd.MapReduceKernel([cost, "2 * (mean - x)"]).run({ x, mean: 2.5 });
  await assert.holds(nd.stack(totals), [14.75, -3]);
  const largest = new nd.MapReduceKernel("x", { merge: "maximum(a, b)", identity: 0 });
  await assert.holds(largest.run({ x }, 0, { keepdims: true })[0], [6]);
  const rules = [
    { merge: "a0 + b0", identity: 0 },
    { merge: "a1 * b1", identity: 1 },
  ];
  await assert.holds(nd.stack(new nd.MapReduceKernel("x, x", rules).run({ x })), [9, 12]);
  new nd.ElementwiseKernel("x * k").run({ x, k: 2 }, { out: [x] });
  await assert.holds(x, [2, 4, 12]);
  await assert.fails(() => new nd.ElementwiseKernel("x +"), "value", /column/);
});

inPage("a raw kernel with a barrier and atomics", async () => {
  const source = `var<workgroup> tile: array<u32, 8>;
    fn kernel(id: vec3u, local: vec3u, group: vec3u) {
      tile[local.x] = x[id.x];
      workgroupBarrier();
      atomicAdd(&totals[group.x], tile[7u - local.x] * local.x);
    }`;
  const kernel = new nd.RawKernel(source, {
    inputs: ["x"],
    atomics: ["totals"],
    contiguous: true,
    workgroup: [8, 1, 1],
  });
  const totals = gpu.zeros([2], "uint32");
  kernel.launch(16, { x: gpu.arange(0, 16, 1, "uint32"), totals });
  await assert.holds(totals, [56, 280]);
});

inPage("a mistake in WGSL shows the user's line, and loses no other work", async () => {
  const kernel = new nd.RawKernel("// größer ≥ 😀\nfn kernel(id: vec3u) {\n  y_set(id.x, nonsense);\n}", {
    outputs: ["y"],
  });
  const [y, other] = [0, 1].map(() => gpu.array(Float32Array.of(1, 2)));
  other.assign(other.add(1));
  kernel.launch(2, { y });
  other.assign(other.multiply(10));
  const place = /nonsense.*line 3, column 15|line 3, column 15.*nonsense/s;
  await assert.fails(() => y.sum().item(), "shader", place);
  await assert.holds(other, [20, 30]);
  await assert.fails(() => kernel.launch(2, { y: other }), "shader", place);

  const mixed = new nd.RawKernel("fn kernel(id: vec3u) {\n  y_set(id.x & 1u | 2u, 0.0);\n}", { outputs: ["y"] });
  // Firefox's compiler accepts it.
  if (!navigator.userAgent.includes("Firefox")) await assert.fails(() => mixed.check({ y: other }), "shader", /line 2/);
  await assert.fails(() => new nd.RawKernel("", { outputs: ["y"] }).check({ y: other }), "shader", /must define/);
  await assert.holds(other, [20, 30]);
  await assert.holds(y.assign(0), [0, 0]);

  new nd.RawKernel("fn kernel(id: vec3u) { y_set(id.x, 1.0); }", { outputs: ["y"] }).launch(3, { y });
  await assert.fails(() => y.data(), "index", /`y`/);
});

inPage("a COPY view transfers only when it is told, and leaves gaps alone", async () => {
  const host = BigInt64Array.of(0n, 1n, 2n, 3n, 4n, 5n);
  const view = new nd.GpuView(gpu, host, nd.COPY, { shape: [2, 2], offset: 4, strides: [-3, 1] });
  host[4] = 9n;
  await assert.holds(view.array(), [
    [4n, 5n],
    [1n, 2n],
  ]);
  view.updateH2D();
  await view.write((array) => array.assign(array.multiply(10)));
  assert.equal(host[4], 9n);
  await view.updateD2H();
  assert.equal(host, [0n, 10n, 20n, 3n, 90n, 50n]);
  await assert.fails(() => new nd.GpuView(gpu, host, nd.COPY, { shape: [7] }), "index");
  await assert.fails(() => new nd.GpuView(gpu, host, nd.COPY, { shape: [2], strides: [0] }).updateD2H(), "value");
  structuredClone(host.buffer, { transfer: [host.buffer] });
  await assert.fails(() => view.updateD2H(), "destroyed");
});

inPage("a MAP view keeps itself in step, and a failed write leaves the host as it was", async () => {
  const host = Float32Array.of(1, 2);
  const view = new nd.GpuView(gpu, host, nd.MAP);
  host[0] = 3;
  await assert.holds(view.array(), [3, 2]);
  await assert.fails(() => view.array().assign(0), "value", /read-only/);
  await Promise.all([1, 10].map((term) => view.write((array) => array.assign(array.add(term)))));
  assert.equal(host, [14, 13]);
  await assert.fails(() => view.write((array) => array.assign(nd.take(array, gpu.array([5n])))), "index");
  await assert.holds(view.array(), [14, 13]);
  await nd.compilePlan("i", "i", "i").execute(1, view, 1, view, view);
  assert.equal(host, [210, 182]);
});
