// Eigenvalues and singular values: every kernel passes the browser's compiler, and gives small residuals.

import { openSession } from "./session.js";

const { inPage } = await openSession();

/** Decomposes a stack of awkward symmetric matrices, and checks the factors on the host. */
async function decomposes({ side, dtype, copies }) {
  const device = await nd.openDevice({ profile: "portable" });
  const elements = [
    (i, j) => Math.sin((i + 1) * (j + 1)),
    (i, j) => 1e30 / (i + j + 1),
    (i, j) => 1e-30 * Math.cos(i * j) * 0.7 ** (i + j),
    (i, j) => Number(i === j) - 2 / side,
    () => 1,
  ];
  const places = Array.from({ length: side }, (_, place) => place);
  const stack = Array(copies).fill(elements).flat();
  const data = stack.flatMap((element) => places.flatMap((i) => places.map((j) => element(i, j))));
  const a = device.array(Float64Array.from(data), [stack.length, side, side]).astype(dtype);
  const tolerance = 4 * side * (dtype === "float32" ? 2 ** -23 : 2 ** -52);
  const sum = (term) => places.reduce((total, k) => total + term(k), 0);

  const [w, v] = nd.linalg.eigh(a);
  for (const factors of [[v, w, nd.matrixTranspose(v)], nd.linalg.svd(a)]) {
    const [lefts, values, rights] = await Promise.all(factors.map((factor) => factor.tolist()));
    for (const [number, element] of stack.entries()) {
      const [u, s, vh] = [lefts[number], values[number], rights[number]];
      const norm = Math.max(...s.map(Math.abs));
      for (const i of places) {
        for (const j of places) {
          const errors = [
            (sum((k) => u[i][k] * s[k] * vh[k][j]) - element(i, j)) / norm,
            sum((k) => u[k][i] * u[k][j]) - Number(i === j),
            sum((k) => vh[i][k] * vh[j][k]) - Number(i === j),
          ];
          assert.ok(Math.max(...errors.map(Math.abs)) <= tolerance, `matrix ${number} at ${i}, ${j}: ${errors}`);
        }
      }
    }
  }
}

inPage("an invocation decomposes each of many tiny matrices", decomposes, { side: 3, dtype: "float32", copies: 60 });
inPage("a workgroup decomposes a small matrix in float64", decomposes, { side: 7, dtype: "float64", copies: 1 });
inPage("a large matrix is reduced, divided and conquered", decomposes, { side: 35, dtype: "float32", copies: 1 });

inPage("what is not finite is an error when a result is read", async () => {
  const values = nd.linalg.eigvalsh(gpu.array(Float32Array.of(1, 0, Number.NaN, 1), [2, 2]));
  await assert.fails(() => values.tolist(), "linAlg", /NaN or infinity/);
});

inPage("the functions that wait for the device give promises", async () => {
  const a = gpu.array(Float32Array.of(2, 0, 0, 4, 0, 0), [3, 2]);
  const { x, residuals, rank } = await nd.linalg.lstsq(a, gpu.array(Float32Array.of(2, 8, 3)));
  await assert.holds(x, [1, 2]);
  await assert.holds(residuals, [9]);
  await assert.holds(rank, 2);
  await assert.holds(nd.sort(await nd.linalg.eigvals(gpu.array(Float32Array.of(3, 5, 0, 1), [2, 2]))), [1, 3]);
});
