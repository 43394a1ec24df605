// Fourier transforms, by each kind of shader, against their definition.

import { openSession } from "./session.js";

const { inPage } = await openSession();

/** Checks `rfft` of a few lines against direct sums, and that `irfft` and the complex transforms agree with it. */
async function checkLengths({ profile, dtype, lengths, axis = 1 }) {
  const device = profile ? await nd.openDevice({ profile }) : gpu;
  const Floats = dtype === "float32" ? Float32Array : Float64Array;
  const near = async (what, found, expected, scale) => {
    const values = await found.data();
    const error = Math.max(...Array.from(expected, (value, at) => Math.abs(values[at] - value)));
    const isNear = values.length === expected.length && error < scale * (dtype === "float32" ? 2e-6 : 1e-13);
    assert.ok(isNear, `${what} is off by ${error}`);
  };
  for (const { n, both } of lengths) {
    const points = Floats.from({ length: 2 * n }, (_, at) => Math.sin(at * at));
    const terms = [0, n].flatMap((first) =>
      Array.from({ length: Math.floor(n / 2) + 1 }, (_, k) =>
        [Math.cos, (angle) => -Math.sin(angle)].map((wave) =>
          points.slice(first, first + n).reduce((sum, x, j) => sum + x * wave((2 * Math.PI * ((j * k) % n)) / n), 0),
        ),
      ).flat(),
    );
    const rows = device.array(points, [2, n]);
    const x = axis === 1 ? rows : nd.stack([rows.slice(0), rows.slice(1)], 1);
    const asRows = (array) => (axis === 1 ? array : array.T);
    const half = nd.fft.rfft(x, { axis });
    await near(`rfft of ${n}`, asRows(half), terms, Math.sqrt(n));
    await near(`irfft of ${n}`, asRows(nd.fft.irfft(half, n, { axis })), points, 1);
    if (both) await near(`fft of ${n}`, asRows(nd.real(nd.fft.ifft(nd.fft.fft(x, { axis }), { axis }))), points, 1);
  }
}

inPage("a software adapter's transforms", checkLengths, {
  dtype: "float32",
  lengths: [{ n: 8, both: true }, { n: 60 }, { n: 21 }, { n: 74 }],
});

inPage("a GPU's transforms", checkLengths, {
  profile: "portable",
  dtype: "float32",
  lengths: [{ n: 60, both: true }, { n: 37 }],
});

inPage("a GPU's transforms of columns, in several passes", checkLengths, {
  profile: "portable",
  dtype: "float32",
  lengths: [{ n: 1125 }],
  axis: 0,
});

inPage("transforms in emulated float64", checkLengths, { dtype: "float64", lengths: [{ n: 24 }] });

inPage("frequencies, shifts and errors", async () => {
  await assert.holds(nd.fft.fftshift(nd.fft.fftfreq(gpu, 4, 0.25)), [-2, -1, 0, 1]);
  await assert.fails(() => nd.fft.fft(gpu.zeros([0], "float32")), "value", /at least 1 point/);
});
