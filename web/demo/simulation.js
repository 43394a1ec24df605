// A preset's arrays, and all that ndgpu does to them in the playground.

import * as nd from "../dist/index.js";

const STROKE = `dx = x1 - x0; dy = y1 - y0
along = clip(((column - x0) * dx + (row - y0) * dy) / (dx * dx + dy * dy + 1e-6), 0, 1)
stroke = ((column - x0 - along * dx) ** 2 + (row - y0 - along * dy) ** 2) / radius ** 2
tip = ((column - x1) ** 2 + (row - y1) ** 2) / radius ** 2`;

/**
 * @template T, U
 * @param {Record<string, T>} record
 * @param {(value: T) => U} change
 */
const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

export class Simulation {
  #gpu;
  #preset;
  #shape;
  #own;
  /** @type {nd.Stepper | undefined} */
  #stepper;

  /**
   * @param {nd.Device} gpu
   * @param {import("./presets.js").Preset} preset
   * @param {[number, number]} shape
   */
  constructor(gpu, preset, shape) {
    this.#gpu = gpu;
    this.#preset = preset;
    this.#shape = shape;
    const [rows, columns] = shape;
    this.#own = nd.scope(() => ({
      fields: mapValues(preset.fields, (seed) => this.#sample(seed)),
      fixed: {
        // These are read-only, so a formula that lists too many new values is refused.
        x: gpu.linspace(-1, 1, columns, "float32").broadcastTo(shape),
        y: gpu.linspace(-1, 1, rows, "float32").reshape([rows, 1]).broadcastTo(shape),
        ...mapValues(preset.fixed ?? {}, (seed) => this.#sample(seed)),
      },
      // A 0-d array is read at each run, so moving a slider compiles nothing.
      parameters: mapValues(preset.parameters, ({ value }) => gpu.array(value, [], "float32")),
      kernels: { brush: new nd.ElementwiseKernel(`${STROKE}\n${preset.brush}`) },
      places: {
        row: gpu.arange(0.5, rows, 1, "float32").reshape([rows, 1]),
        column: gpu.arange(0.5, columns, 1, "float32"),
      },
    }));
    const drawn = /** @type {nd.NDArray} */ (this.#own.fields[preset.look.field]);
    this.buffer = drawn.shareBuffer().buffer;
    this.look = preset.look;
  }

  /** @param {import("./presets.js").Seed} seed */
  #sample(seed) {
    const [rows, columns] = this.#shape;
    const cells = new Float32Array(rows * columns).map((_, cell) =>
      seed((cell % columns) - (columns - 1) / 2, Math.floor(cell / columns) - (rows - 1) / 2, rows),
    );
    return this.#gpu.array(cells, this.#shape);
  }

  /**
   * If it throws, the formula from before stays in force.
   * @param {string} formula
   * @param {string} boundary
   */
  async setFormula(formula, boundary) {
    const { fields, fixed, parameters } = this.#own;
    // A software adapter would stall the picture while it compiled the large shader that fuses steps.
    const options = this.#gpu.info.software ? { boundary, fuse: false } : { boundary };
    const stepper = await nd.createStepper(formula, { ...fields, ...fixed, ...parameters }, options);
    stepper.step = this.#stepper?.step ?? 0;
    this.#stepper?.dispose();
    this.#stepper = stepper;
  }

  /**
   * @param {string} name
   * @param {number} value
   */
  setParameter(name, value) {
    this.#own.parameters[name]?.assign(value);
  }

  reset() {
    for (const [name, seed] of Object.entries(this.#preset.fields)) {
      nd.scope(() => this.#own.fields[name]?.assign(this.#sample(seed)));
    }
    if (this.#stepper) this.#stepper.step = 0;
  }

  /** @param {import("./brush.js").Stroke} stroke */
  paint({ from, to }) {
    const { fields, places, kernels } = this.#own;
    const ends = { x0: from.x, y0: from.y, x1: to.x, y1: to.y, radius: this.#shape[0] / 36 };
    kernels.brush.run({ ...fields, ...places, ...ends }, { out: Object.values(fields) });
  }

  /** @param {number} steps */
  advance(steps) {
    this.#stepper?.queue(steps);
  }

  /** Nothing else is ever read back. */
  async isFinite() {
    const verdicts = nd.scope(() => Object.values(this.#own.fields).map((field) => nd.isfinite(field).all().item()));
    return (await Promise.all(verdicts)).every(Boolean);
  }

  dispose() {
    this.#stepper?.dispose();
    for (const group of Object.values(this.#own)) {
      for (const resource of Object.values(group)) resource.dispose();
    }
  }
}
