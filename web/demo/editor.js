// The formula's colours, and what the page has to say about it.

import { create, find, setText, showFault } from "./dom.js";
import { resultsOf } from "./formula.js";
import { FORMULA, highlight } from "./highlight.js";

/**
 * Draws the text under its transparent text area. A mark in it wraps with the line that it is in.
 * @param {string} text
 * @param {import("./formula.js").Span} [marked]
 */
export function colourFormula(text, marked) {
  const piece = (/** @type {number} */ start, end = text.length) => highlight(text.slice(start, end), FORMULA);
  const pieces = marked
    ? [piece(0, marked.start), create("mark", {}, text.slice(marked.start, marked.end)), piece(marked.end)]
    : [piece(0)];
  // The last line break would otherwise take no room.
  find("formula-colours", HTMLElement).replaceChildren(...pieces, "\n");
}

/**
 * A formula may leave out the last fields, which is seldom meant.
 * @param {import("./settings.js").Settings} settings
 */
function adviceOn({ preset, formula }) {
  const fields = Object.keys(preset.fields);
  const leftOut = fields.slice(resultsOf(formula).length);
  if (leftOut.length === 0) return "";
  const names = leftOut.join(" and ");
  const effect = leftOut.includes(preset.look.field)
    ? `The picture shows ${preset.look.field}, so it stands still. `
    : "";
  return `The last line gives no new ${names}. ${effect}Add a comma, and then the new ${names}.`;
}

/**
 * @param {import("./settings.js").Settings} settings
 * @param {import("./formula.js").Mistake} [mistake]
 */
export function showFeedback(settings, mistake) {
  colourFormula(settings.formula, mistake?.span);
  showFault("formula-message", mistake, find("formula", HTMLElement));
  setText("formula-note", mistake ? "The last formula that worked is still in use." : adviceOn(settings));
}
