// A preset's arrays, and all that ndgpu does to them in the playground.

import * as nd from "../dist/index.js";
import { compile, Mistake } from "./formula.js";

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

/**
 * Whether a field with these extremes is drawn in one colour.
 * @param {import("./presets.js").Look} look
 * @param {number} low
 * @param {number} high
 */
export function isBlank({ range: [first, last] }, low, high) {
  return Math.min(high, last) - Math.max(low, first) < 0.02 * (last - first);
}

/**
 * Half-typed formulas run too, and may wreck the fields. So an edit starts with a checkpoint, and each formula of that
 * edit starts from there.
 */
export class Simulation {
  #gpu;
  #own;
  #drawn;
  #flow;
  /** @type {{ stepper: nd.Stepper, formula: string, boundary: string } | undefined} */
  #running;
  #checkpointStep = 0;
  #needsCheckpoint = true;

  /**
   * @param {nd.Device} gpu
   * @param {import("./presets.js").Preset} preset
   * @param {[number, number]} shape
   */
  constructor(gpu, preset, shape) {
    this.#gpu = gpu;
    this.preset = preset;
    this.shape = shape;
    const [rows, columns] = shape;
    this.#own = nd.scope(() => ({
      fields: mapValues(preset.fields, () => gpu.zeros(shape, "float32")),
      checkpoint: mapValues(preset.fields, () => gpu.zeros(shape, "float32")),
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
    this.#flow = preset.Flow && new preset.Flow(gpu, shape);
    this.#drawn = /** @type {nd.NDArray} */ (this.#own.fields[preset.look.field]);
    this.buffer = this.#drawn.shareBuffer().buffer;
    this.reset();
  }

  /** @param {import("./presets.js").Seed} seed */
  #sample(seed) {
    const [rows, columns] = this.shape;
    const cells = new Float32Array(rows * columns).map((_, cell) =>
      seed((cell % columns) - (columns - 1) / 2, Math.floor(cell / columns) - (rows - 1) / 2, rows),
    );
    return this.#gpu.array(cells, this.shape);
  }

  /** The next formula starts from the fields as they are then. */
  beginEdit() {
    this.#needsCheckpoint = true;
  }

  /**
   * If the formula has a mistake, it gives that, and the last one that works with this boundary runs in its place.
   * @param {string} formula
   * @param {string} boundary
   */
  async setFormula(formula, boundary) {
    /** @type {Mistake | undefined} */
    let mistake;
    for (const text of new Set([formula, this.#running?.formula ?? formula, this.preset.formula])) {
      try {
        await this.#run(text, boundary);
        break;
      } catch (error) {
        if (!(error instanceof Mistake)) throw error;
        mistake ??= error;
      }
    }
    return mistake;
  }

  /**
   * @param {string} formula
   * @param {string} boundary
   */
  async #run(formula, boundary) {
    const former = this.#running;
    if (former?.formula === formula && former.boundary === boundary) return;
    const { fields, fixed, parameters } = this.#own;
    const names = { ...fields, ...fixed, ...parameters, ...(this.#flow && { dt: this.#flow.dt }) };
    // A software adapter would stall the picture while it compiled the large shader that fuses steps.
    const options = this.#gpu.info.software ? { boundary, fuse: false } : { boundary };
    const stepper = await compile(formula, Object.keys(fields), (text) => nd.createStepper(text, names, options));
    stepper.step = former?.stepper.step ?? 0;
    former?.stepper.dispose();
    this.#running = { stepper, formula, boundary };
    if (!former || former.formula === formula) return;
    if (this.#needsCheckpoint && (await this.#isWorthKeeping())) this.#saveCheckpoint();
    else this.rewind();
    this.#needsCheckpoint = false;
  }

  /** An earlier edit may have been left half done, with the field erased or on its way to infinity. */
  async #isWorthKeeping() {
    const { low, high } = await this.extremes();
    const { look } = this.preset;
    return !isBlank(look, low, high) && high - low < 100 * (look.range[1] - look.range[0]);
  }

  #saveCheckpoint() {
    for (const [name, field] of Object.entries(this.#own.fields)) this.#own.checkpoint[name]?.assign(field);
    this.#checkpointStep = this.#running?.stepper.step ?? 0;
  }

  /** Goes back to the checkpoint. */
  rewind() {
    for (const [name, saved] of Object.entries(this.#own.checkpoint)) this.#own.fields[name]?.assign(saved);
    if (this.#running) this.#running.stepper.step = this.#checkpointStep;
  }

  /** @param {Record<string, number>} values */
  setParameters(values) {
    for (const [name, value] of Object.entries(values)) this.#own.parameters[name]?.assign(value);
  }

  reset() {
    for (const [name, seed] of Object.entries(this.preset.fields)) {
      nd.scope(() => this.#own.fields[name]?.assign(this.#sample(seed)));
    }
    this.#flow?.seed(this.#drawn);
    if (this.#running) this.#running.stepper.step = 0;
    this.#saveCheckpoint();
  }

  /** @param {import("./brush.js").Stroke} stroke */
  paint({ from, to }) {
    const { fields, places, kernels } = this.#own;
    const ends = { x0: from.x, y0: from.y, x1: to.x, y1: to.y, radius: this.shape[0] / 36 };
    kernels.brush.run({ ...fields, ...places, ...ends }, { out: Object.values(fields) });
    this.beginEdit();
  }

  /** @param {number} steps */
  advance(steps) {
    const stepper = this.#running?.stepper;
    if (!this.#flow) return stepper?.queue(steps);
    for (let step = 0; step < steps; step++) {
      this.#flow.advance(this.#drawn, /** @type {nd.NDArray} */ (this.#own.parameters.viscosity));
      stepper?.queue(1);
    }
  }

  /** Those of the drawn field, or NaN if it holds one. Nothing else is ever read back. */
  async extremes() {
    const [low, high] = await Promise.all(nd.scope(() => [this.#drawn.min().item(), this.#drawn.max().item()]));
    return { low: Number(low), high: Number(high) };
  }

  dispose() {
    this.#running?.stepper.dispose();
    this.#flow?.dispose();
    for (const group of Object.values(this.#own)) {
      for (const resource of Object.values(group)) resource.dispose();
    }
  }
}
