// Arrays that span several buffers.

import { openSession } from "./session.js";

const { inPage } = await openSession();

inPage("an array spans buffers of a few kilobytes", async () => {
  const small = await nd.openDevice({ limits: { maxBufferSize: 4096 } });
  const values = Int32Array.from({ length: 6000 }, (_, at) => at % 251);
  const x = small.array(values, [60, 100]);
  x.slice("1:").assign(x.slice(":-1").add(1));
  const expected = Array.from(values, (value, at) => (at < 100 ? value : values[at - 100] + 1));
  assert.equal(await x.data(), expected);
  assert.equal(
    await x.T.data(),
    expected.map((_, at) => expected[(at % 60) * 100 + Math.floor(at / 60)]),
  );
  await assert.fails(() => x.shareBuffer(), "limit", /several buffers/);
  small.dispose();
});

inPage("600 MiB work under WebGPU's default limits", async () => {
  const portable = await nd.openDevice({ profile: "portable" });
  const [rows, columns] = [12_800, 12_288];
  const values = new Int32Array(rows * columns);
  for (let at = 0; at < values.length; at++) values[at] = at % 1021;
  const x = portable.array(values, [rows, columns]);
  nd.add(x, 1, { out: x });
  const totals = new Int32Array(columns);
  for (let at = 0; at < values.length; at++) totals[at % columns] += values[at] + 1;
  assert.equal(await x.sum(0).data("int32"), Array.from(totals));
  assert.equal(
    (await x.data()).findIndex((value, at) => value !== values[at] + 1),
    -1,
  );
  portable.dispose();
});

inPage("shapes pass 2²⁷ elements, and a plan takes any extents", async () => {
  const x = gpu.arange(0, 17_000, 1, "int32").eval();
  const distances = nd.abs(x.reshape([17_000, 1]).subtract(x));
  await assert.holds(distances.slice(-1).max(), 16_999);
  const side = [2 ** 30, 2 ** 30];
  assert.equal(nd.einsumPath("ij,jk->ik", [side, side]).flops, 2 ** 91);
  await assert.fails(() => gpu.zeros([2 ** 16, 2 ** 15], "uint8"), "limit", /2000000000/);
});
