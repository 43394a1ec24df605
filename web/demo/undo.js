const MAX_ENTRIES = 200;

/** The versions of a panel's work, as text. A change after an undo keeps the undone ones too, further back. */
export class UndoHistory {
  #entries;
  #index;
  /** @type {string | undefined} */
  #run;

  /**
   * @param {string} first the only entry, unless `saved` is sound
   * @param {any} [saved] what `toJSON` once gave
   */
  constructor(first, saved) {
    const isSound =
      Array.isArray(saved?.entries) &&
      saved.entries.every((/** @type {unknown} */ entry) => typeof entry === "string") &&
      Number.isInteger(saved.index) &&
      saved.index in saved.entries;
    this.#entries = /** @type {string[]} */ (isSound ? saved.entries : [first]);
    this.#index = /** @type {number} */ (isSound ? saved.index : 0);
  }

  get current() {
    return /** @type {string} */ (this.#entries[this.#index]);
  }

  /**
   * @param {string} entry
   * @param {string} [run] changes that follow each other in the same run make one entry, as a slider's drag does
   */
  record(entry, run) {
    const { current } = this;
    if (entry === current) return;
    if (this.canMove(1)) this.#entries.push(current);
    else if (run !== undefined && run === this.#run) this.#entries.pop();
    this.#entries = [...this.#entries, entry].slice(-MAX_ENTRIES);
    this.#index = this.#entries.length - 1;
    this.#run = run;
  }

  /**
   * Takes in an entry from elsewhere, far enough back that it is in no undo's way.
   * @param {string} entry
   */
  adopt(entry) {
    if (this.#entries.includes(entry)) return;
    this.#entries.splice(Math.max(0, this.#index - MAX_ENTRIES / 2), 0, entry);
    this.#index++;
  }

  /** @param {number} way -1 undoes, and 1 redoes */
  canMove(way) {
    return this.#index + way in this.#entries;
  }

  /** @param {number} way */
  move(way) {
    if (this.canMove(way)) this.#index += way;
    this.#run = undefined;
  }

  toJSON() {
    return { entries: this.#entries, index: this.#index };
  }
}
