/** The milliseconds that steps may take in a frame that is quick to draw. */
const MIN_BUDGET = 12;
/** Slow frames are not stretched by more than this. */
const MAX_BUDGET = 80;

/** Chooses how many steps a frame takes: those that the clock asks for, but no more than keep the page responsive. */
export class Pacer {
  #limit = 0;
  #due = 0;
  /** What a frame costs without its steps. */
  #overhead = Number.POSITIVE_INFINITY;

  /**
   * @param {number} elapsed milliseconds since the last frame
   * @param {number} rate steps a second, which may be infinite
   */
  steps(elapsed, rate) {
    const due = Math.min(this.#due + (Math.max(elapsed, 1) * rate) / 1000, this.#limit);
    this.#due = due % 1;
    return Math.floor(due);
  }

  /**
   * @param {number} steps
   * @param {number} duration milliseconds from the frame's first call to the end of its work on the GPU
   */
  record(steps, duration) {
    // The limit may fall below 1, since only a frame with no steps can show that drawing has become slower.
    this.#overhead = steps === 0 ? duration : Math.min(duration, this.#overhead);
    const budget = this.#overhead + Math.min(Math.max(this.#overhead, MIN_BUDGET), MAX_BUDGET);
    if (duration > budget) this.#limit = steps * Math.max(budget / duration, 0.5);
    else this.#limit = Math.max(this.#limit, (steps + 1) * Math.min(budget / duration, 1.5));
  }
}
