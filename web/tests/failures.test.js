// What a browser reports late, or lacks. The result must be an error, and never zeros.

import assert from "node:assert/strict";
import { test } from "node:test";
import { IN_FIREFOX, launch } from "./browser.js";
import { openSession } from "./session.js";

const { inPage, server } = await openSession();

inPage("a refused batch poisons what it should have written, however much work follows", async () => {
  const x = gpu.array(Float32Array.of(1, 2));
  const { buffer } = gpu.array(Float32Array.of(1, 2)).shareBuffer();
  const victim = x.add(1).eval();
  const { finish } = GPUCommandEncoder.prototype;
  GPUCommandEncoder.prototype.finish = function () {
    GPUCommandEncoder.prototype.finish = finish;
    this.clearBuffer(buffer, 1);
    return finish.call(this);
  };
  const refused = gpu.synchronize();
  for (let step = 0; step < 2000; step++) nd.add(victim, x, { out: victim });
  await assert.fails(() => refused, "device", /refused/);
  await assert.fails(() => victim.sum().item(), "device", /refused/);
  await assert.fails(() => victim.shareBuffer(), "device");
  await assert.holds(x, [1, 2]);
  await assert.holds(victim.assign(7), [7, 7]);
});

inPage("a buffer that the browser refuses gives an error, and is never reused", async () => {
  const { gpuDevice } = gpu;
  gpuDevice.createBuffer = (descriptor) => {
    delete gpuDevice.createBuffer;
    return gpuDevice.createBuffer({ ...descriptor, usage: 0 });
  };
  const x = gpu.array(Float32Array.of(1, 2));
  await assert.fails(() => x.data(), "device", /usage/i);
  x.dispose();
  await assert.holds(gpu.array(Float32Array.of(3, 4)), [3, 4]);
});

inPage("running out of memory is an error of its own", async () => {
  const { gpuDevice } = gpu;
  gpuDevice.popErrorScope = () => {
    delete gpuDevice.popErrorScope;
    return gpuDevice.popErrorScope().then(() => new GPUOutOfMemoryError("no room"));
  };
  const x = gpu.ones([100], "float32").eval();
  await assert.fails(() => x.add(1).data(), "outOfMemory");
  await assert.holds(gpu.ones([2], "float32"), [1, 1]);
});

inPage("a lost device fails pending and later work, and a new one opens", async () => {
  const u = gpu.array(Float32Array.of(1, 2));
  const stepper = await nd.createStepper("u + 1", { u }, { fuse: false });
  const pending = [u.add(1).data(), stepper.run(1e9)];
  gpu.gpuDevice.destroy();
  // These start before the page is told of the loss.
  pending.push(u.multiply(2).data(), gpu.array([1]).data(), gpu.synchronize(), nd.nonzero(u));
  const failures = await Promise.all(pending.map((promise) => promise.then(String, (error) => error)));
  // Firefox refuses the work before it tells of the loss.
  const kinds = navigator.userAgent.includes("Firefox") ? ["deviceLost", "device"] : ["deviceLost"];
  for (const { kind, message } of failures) assert.ok(kinds.includes(kind) && /lost|refused/.test(message), message);
  assert.equal((await gpu.lost).kind, "deviceLost");
  for (const work of [() => u.data(), () => u.sum(), () => gpu.array([1]), () => stepper.run(1)]) {
    await assert.fails(work, "deviceLost");
  }
  await assert.holds((await nd.openDevice()).ones([1]), [1]);
});

test("a crash of the GPU process is a lost device", { skip: IN_FIREFOX }, async (context) => {
  const browser = await launch();
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`${server.url}blank`);
  await page.evaluate(async () => {
    const gpu = await (await import("/web/dist/index.js")).openDevice();
    globalThis.x = gpu.array(Float32Array.of(1, 2));
    await x.data();
  });
  await (await browser.newBrowserCDPSession()).send("Browser.crashGpuProcess");
  const read = () => x.device.lost.then(() => x.add(1).data()).then(String, (error) => error.kind);
  assert.equal(await page.evaluate(read), "deviceLost");
});

test("without WebGPU, an adapter or the module, opening says why", { skip: IN_FIREFOX }, async (context) => {
  const browser = await launch({ webgpu: false });
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`${server.url}blank`);
  const [early, module, adapter, webgpu, flops] = await page.evaluate(async () => {
    const nd = await import("/web/dist/index.js");
    const outcome = (work) => (async () => work())().then(String, (error) => `${error.kind}: ${error.message}`);
    const outcomes = [
      await outcome(() => nd.einsumPath("i", [[1]])),
      await outcome(() => nd.init("/missing.wasm")),
      await outcome(() => nd.openDevice()),
    ];
    delete Navigator.prototype.gpu;
    return [
      ...outcomes,
      await outcome(() => nd.openDevice()),
      nd.einsumPath("ij,jk", [
        [2, 2],
        [2, 2],
      ]).flops,
    ];
  });
  assert.match(early, /^value: .*await openDevice/);
  assert.match(module, /^unsupported: .*did not load/);
  assert.match(adapter, /^unsupported: .*no adapter/);
  assert.match(webgpu, /^unsupported: ndgpu needs WebGPU/);
  assert.equal(flops, 16);
});

inPage("a device opens where the browser knows fewer limits than wgpu", async () => {
  const unknown = "maxStorageBuffersInVertexStage";
  const [limit, { requestDevice }] = [
    Object.getOwnPropertyDescriptor(GPUSupportedLimits.prototype, unknown),
    GPUAdapter.prototype,
  ];
  delete GPUSupportedLimits.prototype[unknown];
  function strict(descriptor) {
    const refusal = new DOMException(`unknown limit ${unknown}`, "OperationError");
    return unknown in descriptor.requiredLimits ? Promise.reject(refusal) : requestDevice.call(this, descriptor);
  }
  GPUAdapter.prototype.requestDevice = strict;
  try {
    const devices = await Promise.all([nd.openDevice(), nd.openDevice()]);
    await assert.holds(devices[1].ones([1], "float32"), [1]);
    assert.equal(GPUAdapter.prototype.requestDevice === strict, true);
  } finally {
    GPUAdapter.prototype.requestDevice = requestDevice;
    Object.defineProperty(GPUSupportedLimits.prototype, unknown, limit);
  }
});

inPage("a failure spoils only what it wrote, and synchronize reports one that nobody reads", async () => {
  const x = gpu.array(Int32Array.of(1, 2, 3));
  const bad = gpu.array(Int32Array.of(9));
  x.slice(":1").assign(nd.take(x, bad, 0));
  await assert.holds(x.slice("1:").multiply(2), [4, 6]);
  await assert.fails(() => x.data(), "index");
  x.slice(0).assign(0);
  x.put([bad], 7);
  await assert.fails(() => x.data(), "index");
  await assert.holds(x, [0, 2, 3]);
  await gpu.synchronize();
  nd.take(x, bad, 0);
  await assert.fails(() => gpu.synchronize(), "index");
  await gpu.synchronize();
});

inPage("a large array is read in chunks, and unused memory is freed on request", async () => {
  const x = gpu.arange(0, 9e6, 1, "int32");
  const reading = x.data();
  x.slice(-1).assign(0);
  assert.equal(
    (await reading).every((value, place) => value === place),
    true,
  );
  x.dispose();
  gpu.freeUnusedMemory();
  assert.equal(gpu.stats().bytesPooled, 0);
});
