// Factorisations and solvers, whose shaders Chromium's compiler must accept with each set of parameters.

import { openSession } from "./session.js";

const { inPage } = await openSession();

// One kernel, or blocks of several. Sides of 3 are solved in registers.
const cases = [
  ["auto", "float32", 3],
  ["auto", "float32", 26],
  ["portable", "float32", 35],
  ["portable", "complex64", 5],
  ["portable", "float64", 3],
];

for (const [profile, dtype, side] of cases) {
  inPage(
    `residuals of ${side} rows of ${dtype} are small, with the ${profile} profile`,
    async ([profile, dtype, side]) => {
      const device = await nd.openDevice({ profile });
      const parts = dtype === "complex64" ? 2 : 1;
      const Typed = dtype === "float64" ? Float64Array : Float32Array;
      const tolerance = 4 * (side + 2) * (dtype === "float64" ? 2 ** -52 : 2 ** -23);

      // On the host, a matrix is rows of [re, im].
      const matrix = (element) =>
        Array.from({ length: side }, (_, i) => Array.from({ length: side }, (_, j) => element(i, j)));
      const adjoint = (a) => matrix((i, j) => [a[j][i][0], -a[j][i][1]]);
      const times = (a, b) =>
        matrix((i, j) =>
          a[i].reduce(
            ([re, im], [p, q], k) => [re + p * b[k][j][0] - q * b[k][j][1], im + p * b[k][j][1] + q * b[k][j][0]],
            [0, 0],
          ),
        );
      const peak = (a) => Math.max(...a.flat(2).map(Math.abs));
      const near = (found, expected, scale, what) => {
        const error = peak(matrix((i, j) => found[i][j].map((part, n) => part - expected[i][j][n])));
        assert.ok(error <= tolerance * scale, `${what} is off by ${error}`);
      };
      const upload = (a) => {
        const numbers = Typed.from(a.flat().flatMap((z) => z.slice(0, parts)));
        return device.array(numbers, [side, side * parts]).view(dtype);
      };
      const download = async (x) => {
        const numbers = (await x.view(parts === 2 ? "float32" : dtype).tolist()).flat();
        return matrix((i, j) => [numbers[(i * side + j) * parts], parts === 2 ? numbers[(i * side + j) * 2 + 1] : 0]);
      };

      const identity = matrix((i, j) => [Number(i === j), 0]);
      const noise = (n) => Math.round(64 * Math.sin(n * n)) / 64;
      const a = matrix((i, j) => (i === j ? [0, 0] : [noise(i * side + j), (parts - 1) * noise(j * side + i + 0.5)]));
      const inverse = await download(nd.linalg.inv(upload(a)));
      near(times(a, inverse), identity, peak(inverse), "the inverse");

      const deficient = matrix((i, j) => a[i][j - (j % 2)].map((part) => part * 2 ** 80));
      const [q, r] = await Promise.all(nd.linalg.qr(upload(deficient)).map(download));
      near(times(q, r), deficient, 2 ** 80, "Q R");
      near(times(adjoint(q), q), identity, 1, "Q's orthogonality");

      const gram = times(a, adjoint(a));
      const definite = matrix((i, j) => [gram[i][j][0] + Number(i === j), gram[i][j][1]]);
      const lower = await download(nd.linalg.cholesky(upload(definite)));
      near(times(lower, adjoint(lower)), definite, peak(definite), "Cholesky's factor");
      await assert.fails(() => nd.linalg.cholesky(upload(a)).tolist(), "linAlg", /positive definite/);
      await assert.fails(() => nd.linalg.inv(upload(matrix(() => [1, 0]))).tolist(), "linAlg", /Singular/);
    },
    [profile, dtype, side],
  );
}

inPage("a vector is solved for in blocks, and expm waits without blocking", async () => {
  const device = await nd.openDevice({ profile: "portable" });
  const steps = nd.tril(device.ones([40, 40], "float32"));
  await assert.holds(nd.linalg.solveTriangular(steps, nd.sum(steps, 1), { lower: true }), Array(40).fill(1));
  const shear = await nd.linalg.expm(device.array(Float32Array.of(0, 64, 0, 0), [2, 2]));
  await assert.holds(shear.ravel(), [1, 64, 0, 1]);
});
