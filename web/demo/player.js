// The playground's frames: paint, step, draw. It asks for none while there is nothing new to see.

import { Pacer } from "./pacer.js";
import { inTurn } from "./turns.js";

const REPORT_MILLISECONDS = 500;
const MAX_STROKES_PER_FRAME = 8;
const BLOWN_UP = "The field is no longer finite. Change the formula or a slider, or press Reset.";

/** @typedef {import("./simulation.js").Simulation} Simulation */

/**
 * @typedef {object} Audience
 * @property {(simulation: Simulation) => void} draw
 * @property {() => void} shown hears that a frame is on the screen, with nothing left to wait for
 * @property {(simulation: Simulation, low: number, high: number) => void} survey hears of the drawn field's extremes
 * @property {(stepsPerSecond: number, cellsPerSecond: number) => void} report
 * @property {(error: unknown) => void} fail
 */

export class Player {
  /** Steps a second, if the adapter can keep up. */
  rate = 0;
  isPaused = false;
  isVisible = false;
  hasFailed = false;
  /** @type {Simulation | undefined} */
  simulation;

  #gpu;
  #audience;
  #pacer = new Pacer();
  /** @type {import("./brush.js").Stroke[]} */
  #strokes = [];
  #isLooping = false;
  #isLost = false;
  #needsFrame = false;
  #tally = { steps: 0, milliseconds: 0 };

  /**
   * @param {import("../dist/index.js").Device} gpu
   * @param {Audience} audience
   */
  constructor(gpu, audience) {
    this.#gpu = gpu;
    this.#audience = audience;
    gpu.lost.then(() => {
      this.#isLost = true;
    });
  }

  get #isStepping() {
    return !this.isPaused && !this.hasFailed;
  }

  /** Call it when a step's cost may have changed. */
  forgetPace() {
    this.#pacer = new Pacer();
  }

  /** @param {import("./brush.js").Stroke} stroke */
  paint(stroke) {
    const last = this.#strokes.at(-1);
    if (last && this.#strokes.length >= MAX_STROKES_PER_FRAME) last.to = stroke.to;
    else this.#strokes.push(stroke);
    this.wake();
  }

  /** Call it after any change. */
  async wake() {
    this.#needsFrame = true;
    if (this.#isLooping) return;
    this.#isLooping = true;
    let previous;
    while (this.isVisible && !this.#isLost && (this.#needsFrame || this.#isStepping)) {
      const now = await new Promise(requestAnimationFrame);
      const elapsed = now - (previous ?? now);
      previous = now;
      this.#needsFrame = false;
      await inTurn(() => this.#frame(elapsed)).catch((error) => {
        this.hasFailed = true;
        this.#audience.fail(error);
      });
    }
    this.#isLooping = false;
    this.#tally = { steps: 0, milliseconds: 0 };
    this.#audience.report(0, 0);
  }

  /** @param {number} elapsed milliseconds since the last frame */
  async #frame(elapsed) {
    const { simulation } = this;
    if (!simulation) return;
    const start = performance.now();
    const steps = this.#isStepping ? this.#pacer.steps(elapsed, this.rate) : 0;
    for (const stroke of this.#strokes.splice(0)) simulation.paint(stroke);
    simulation.advance(steps);
    this.#audience.draw(simulation);
    await this.#gpu.gpuDevice.queue.onSubmittedWorkDone();
    // The first step compiles shaders of its own.
    if (steps > 0 || !this.#isStepping) this.#audience.shown();
    if (!this.#isStepping) return this.#audience.report(0, 0);
    this.#pacer.record(steps, performance.now() - start);

    this.#tally.steps += steps;
    this.#tally.milliseconds += elapsed;
    if (this.#tally.milliseconds < REPORT_MILLISECONDS) return;
    const rate = (1000 * this.#tally.steps) / this.#tally.milliseconds;
    this.#audience.report(rate, rate * simulation.shape[0] * simulation.shape[1]);
    this.#tally = { steps: 0, milliseconds: 0 };
    const { low, high } = await simulation.extremes();
    if (!Number.isFinite(high - low)) throw new Error(BLOWN_UP);
    this.#audience.survey(simulation, low, high);
  }
}
