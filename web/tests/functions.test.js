// The functions that come from the engine's table, in the package's two entries.

import { openSession } from "./session.js";

const { inPage } = await openSession();

inPage("optional arguments go by place or by name", async () => {
  const x = gpu.array(Float32Array.of(3, 1, 1, 0, 4, 0), [2, 3]);
  const row = x.slice(0);
  const results = [
    [x.sum({ axis: 1, initial: 10, where: nd.greater(x, 1) }), [13, 14]],
    [nd.var(row, { ddof: 2 }).multiply(3), 8],
    [nd.median(x, 0, { keepdims: true }), [[1.5, 2.5, 0.5]]],
    [nd.sort(x, null), [0, 0, 1, 1, 3, 4]],
    [nd.pad(row, [1, 0], "wrap"), [1, 3, 1, 1]],
    [nd.pad(row, 1, { constantValues: 7 }), [7, 3, 1, 1, 7]],
    [nd.tril(x, -0).ravel(), [3, 0, 0, 0, 4, 0]],
    [nd.linalg.norm(x, Number.POSITIVE_INFINITY), 5],
    [[x, x.T, x].reduce(nd.linalg.matmul).slice(0), [33, 27, 11]],
    [gpu.eye(1, { nCols: 2, k: 1 }), [[0, 1]]],
    [nd.sort(gpu.generator(1).permutation(3)), [0n, 1n, 2n]],
  ];
  for (const [result, expected] of results) await assert.holds(result, expected);
  assert.ok(nd.cumsum(row, { out: row }) === row);
  await assert.holds(row, [3, 4, 5]);
});

inPage("several results are a list, and have NumPy's names", async () => {
  const x = gpu.array(Int32Array.of(5, 2, 5));
  const pending = nd.uniqueCounts(x);
  x.assign(0);
  const found = await pending;
  assert.ok(found.length === 2 && found.values === found[0]);
  await assert.holds(found.values, [2, 5]);
  await assert.holds(found.counts, [1n, 2n]);
  await assert.holds(await nd.unique(x), [0]);
  assert.equal([(await nd.unique(x, { returnCounts: true })).length, nd.split(x, 3).length], [2, 3]);
});

inPage("bad arguments of a row are named", async () => {
  const x = gpu.array(Float32Array.of(1, 2, 3));
  const cyclic = [];
  cyclic.push(cyclic);
  const mistakes = [
    [() => nd.sort(), "value", /sort: x: it must be given/],
    [() => nd.sort([3, 1]), "value", /sort: x: expected an NDArray/],
    [() => nd.sort(x, 0.5), "value", /axis.*0\.5/],
    [() => nd.sort(x, 0, { axis: 0 }), "value", /no option "axis"/],
    [() => nd.sort(x, {}, 0), "value", /last/],
    [() => nd.pad(x, cyclic), "value", /nest/],
    [() => nd.pad(x, 1, "around"), "value", /"wrap"/],
    [() => nd.isclose(1, 2), "device"],
  ];
  for (const mistake of mistakes) await assert.fails(...mistake);
  assert.equal(await nd.unique(x, { ordered: true }).catch((error) => error.kind), "value");
});

inPage("the small entry works alone, and says what it lacks", async () => {
  const small = await import("/web/dist/small.js");
  const device = await small.openDevice();
  const a = device.array(Float32Array.of(1, 2, 3, 4), [2, 2]);
  assert.equal(await small.einsum("ik,kj->ij", [a, a]).add(small.abs(a)).sum(0).tolist(), [26, 38]);
  assert.equal([small.linalg, small.unique], [undefined, undefined]);
  const kindOf = (work) => (async () => work())().catch((error) => error.kind);
  assert.equal([await kindOf(() => a.trace()), await kindOf(() => a.add(gpu.ones([2])))], ["unsupported", "value"]);
  device.dispose();
});
