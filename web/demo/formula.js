// Compiles a visitor's formula. Every mistake gets plain words, and a place in the text.

import * as nd from "../dist/index.js";

/** A longer one could keep the browser's shader compiler busy for minutes. */
const MAX_LENGTH = 4000;
/** The errors that a text can cause. */
const KINDS_OF_MISTAKE = ["value", "dtype", "shape", "index", "axis", "overflow", "limit"];

/** @typedef {{ start: number, end: number }} Span */

export class Mistake extends Error {
  /**
   * @param {string} text
   * @param {Span} span
   * @param {string} cause
   */
  constructor(text, span, cause) {
    const lines = text.slice(0, span.start).split("\n");
    super(`line ${lines.length}, column ${[...(lines.at(-1) ?? "")].length + 1}: ${cause}`);
    this.span = span;
  }
}

/**
 * Where the new values are: the parts of the last statement, between the commas that no bracket holds.
 * @param {string} text
 * @returns {Span[]}
 */
export function resultsOf(text) {
  const code = text.replace(/#.*|\\\n/g, (skipped) => " ".repeat(skipped.length)).replace(/[\s;]+$/, "");
  let [starts, depth] = [[0], 0];
  for (const { 0: sign, index } of code.matchAll(/[()[\],;\n]/g)) {
    if ("([".includes(sign)) depth++;
    else if (")]".includes(sign)) depth--;
    else if (depth === 0) starts = sign === "," ? [...starts, index + 1] : [index + 1];
  }
  return starts.map((start, number) => {
    const part = code.slice(start, (starts[number + 1] ?? code.length + 1) - 1);
    const indent = part.length - part.trimStart().length;
    return { start: start + indent, end: start + indent + part.trim().length };
  });
}

/**
 * The word or sign at the engine's line and column, which count from 1 and in code points.
 * @param {string} text
 * @param {number} line
 * @param {number} column
 */
function tokenAt(text, line, column) {
  const lines = text.split("\n");
  const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")];
  const start = before.join("\n").length;
  return { start, end: start + (text.slice(start).match(/^(?:\w+|\S)/u)?.[0].length ?? 0) };
}

/**
 * @param {string} text
 * @param {string[]} fields the names that the last line gives new values
 * @param {(text: string) => Promise<nd.Stepper>} create
 */
export async function compile(text, fields, create) {
  if (text.length > MAX_LENGTH) {
    throw new Mistake(text, { start: MAX_LENGTH, end: text.length }, `a formula has at most ${MAX_LENGTH} characters`);
  }
  /** Gives a stepper, or the engine's complaint without the call's name and the excerpt. */
  const attempt = (/** @type {string} */ part) =>
    create(part).catch((error) => {
      if (!(error instanceof nd.NdgpuError && KINDS_OF_MISTAKE.includes(error.kind))) throw error;
      return error.message.replace(/^create_stepper: |\n.*/gs, "");
    });
  const whole = await attempt(text);
  if (typeof whole !== "string") return whole;
  const [, line, column, cause] = whole.match(/^line (\d+), column (\d+): (.*)/) ?? [];
  if (cause) throw new Mistake(text, tokenAt(text, Number(line), Number(column)), cause);

  // What is wrong with a whole result has no place. So the results are added one by one, until one fails.
  const results = resultsOf(text);
  for (const [number, span] of results.entries()) {
    const field = fields[number];
    if (!field) {
      const room = `${fields.length === 1 ? "the only field is" : "the fields are"} ${fields.join(" and ")}`;
      throw new Mistake(text, span, `the last line gives ${results.length} values, but ${room}`);
    }
    const part = await attempt(text.slice(0, span.end));
    if (typeof part !== "string") part.dispose();
    else if (!part.includes("cannot store a complex")) throw new Mistake(text, span, `in the new ${field}, ${part}`);
    else throw new Mistake(text, span, `the new ${field} is complex, but the field is real. Use real, imag or abs`);
  }
  throw new Mistake(text, { start: 0, end: text.length }, whole);
}
