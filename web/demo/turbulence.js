// Two-dimensional flow by a spectral method, as in examples/turbulence.py. The box is 2π high, and wraps.
//
// The vorticity w obeys dw/dt + u dw/dx + v dw/dy = ν laplacian(w). Derivatives are taken in Fourier space, and
// products on the grid.

import * as nd from "../dist/index.js";

/** The wavenumber of the first eddies. */
const EDDY_WAVENUMBER = 7;
/** Runge and Kutta's rule is stable up to a speed of 4.2, with this time step and these wavenumbers. */
const MAX_SPEED = 3.5;

export class Flow {
  #shape;
  #own;

  /**
   * @param {nd.Device} gpu
   * @param {[number, number]} shape
   */
  constructor(gpu, shape) {
    const [rows, columns] = shape;
    this.#shape = shape;
    /** The finer the grid, the shorter the step that is stable. */
    this.dt = 2 / rows;
    this.#own = nd.scope(() => {
      const kx = nd.fft.rfftfreq(gpu, columns, 1 / rows, { dtype: "float32" });
      const ky = nd.fft.fftfreq(gpu, rows, 1 / rows, { dtype: "float32" }).reshape(rows, 1);
      const k2 = kx.multiply(kx).add(ky.multiply(ky)).eval();
      const inverseK2 = nd.greater(k2, 0).divide(nd.maximum(k2, 0.1));
      const factors = [ky.multiply(inverseK2), kx.multiply(inverseK2).multiply(-1), kx, ky];
      return {
        k2,
        // Products of waves under two thirds of the highest wavenumber alias only into those above it.
        isResolved: nd
          .less(k2, (rows / 3) ** 2)
          .astype("float32")
          .eval(),
        // These turn w's spectrum into those of u, v, dw/dx and dw/dy, so that one call transforms all four.
        derivatives: nd
          .stack(factors.map((factor) => factor.broadcastTo(k2.shape)))
          .multiply({ re: 0, im: 1 })
          .eval(),
      };
    });
  }

  /**
   * The speed at each point, and what advection alone adds to the spectrum in unit time.
   * @param {nd.NDArray} spectrum
   */
  #advect(spectrum) {
    const all = nd.fft.irfft2(this.#own.derivatives.multiply(spectrum), this.#shape);
    const [u, v, alongX, alongY] = [all.slice(0), all.slice(1), all.slice(2), all.slice(3)];
    const carried = nd.fft.rfft2(u.multiply(alongX).add(v.multiply(alongY)));
    return { speed: nd.hypot(u, v), rate: carried.multiply(this.#own.isResolved).multiply(-1) };
  }

  /**
   * Fills `w` with random eddies of about one size, which move at a speed of 1.
   * @param {nd.NDArray} w
   */
  seed(w) {
    nd.scope(() => {
      const { k2, isResolved } = this.#own;
      const noise = w.device.generator(1).normal(0, 1, this.#shape, "float32");
      const filter = k2.multiply(nd.exp(k2.divide(-(EDDY_WAVENUMBER ** 2)))).multiply(isResolved);
      const spectrum = nd.fft.rfft2(noise).multiply(filter).eval();
      const { speed } = this.#advect(spectrum);
      w.assign(nd.fft.irfft2(spectrum, this.#shape).divide(nd.sqrt(speed.multiply(speed).mean())));
    });
  }

  /**
   * One step of Runge and Kutta's fourth-order rule for advection, with the viscous decay taken exactly.
   * @param {nd.NDArray} field the vorticity on the grid
   * @param {nd.NDArray} viscosity in units of 40 / rows², which keeps filaments a few cells wide
   */
  advance(field, viscosity) {
    nd.scope(() => {
      const { k2, isResolved } = this.#own;
      const w = nd.fft.rfft2(field).multiply(isResolved).eval();
      const { speed, rate: first } = this.#advect(w);
      // A visitor can stir as hard as they like: a faster flow takes a shorter step, and the host need not know.
      const dt = nd.divide(this.dt * MAX_SPEED, nd.maximum(speed.max(), MAX_SPEED)).eval();
      const decay = nd.exp(k2.multiply(viscosity).multiply(dt.multiply(-20 / this.#shape[0] ** 2))).eval();
      const moved = (/** @type {nd.NDArray} */ from, /** @type {nd.NDArray} */ rate, /** @type {number} */ share) =>
        from.add(rate.multiply(dt.multiply(share)));

      const second = this.#advect(moved(w, first, 1 / 2).multiply(decay)).rate;
      const third = this.#advect(moved(w.multiply(decay), second, 1 / 2)).rate;
      const fourth = this.#advect(moved(w.multiply(decay), third, 1).multiply(decay)).rate;
      const halfway = moved(moved(w, first, 1 / 6).multiply(decay), second.add(third), 1 / 3);
      field.assign(nd.fft.irfft2(moved(halfway.multiply(decay), fourth, 1 / 6), this.#shape));
    });
  }

  dispose() {
    for (const array of Object.values(this.#own)) array.dispose();
  }
}
