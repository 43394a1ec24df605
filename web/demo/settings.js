// What a visitor has chosen in the playground, and its form in a link.

import { positionIn } from "./dom.js";
import { PRESETS } from "./presets.js";

export const BOUNDARIES = ["wrap", "nearest", "reflect", "mirror", "constant", "interior"];
/** The speed slider counts doublings of a preset's own rate. Its far end is as fast as the adapter can go. */
export const SPEED = { min: -3, max: 6, step: 1, value: 0 };

/**
 * @typedef {object} Settings
 * @property {import("./presets.js").Preset} preset
 * @property {string} formula
 * @property {string} boundary
 * @property {Record<string, number>} sliders the preset's parameters, and `speed`
 */

/** @param {import("./presets.js").Preset} preset */
export const slidersOf = (preset) => Object.entries({ ...preset.parameters, speed: SPEED });

/**
 * @param {URLSearchParams} link
 * @returns {Settings}
 */
export function readSettings(link) {
  const named = PRESETS.find(({ name }) => name === link.get("stencil"));
  const preset = /** @type {import("./presets.js").Preset} */ (named ?? PRESETS[0]);
  const boundary = BOUNDARIES.find((mode) => mode === link.get("boundary") && !preset.Flow);
  return {
    preset,
    // A text area has only one kind of line break.
    formula: link.get("formula")?.replace(/\r\n?/g, "\n") ?? preset.formula,
    boundary: boundary ?? preset.boundary,
    sliders: Object.fromEntries(slidersOf(preset).map(([name, range]) => [name, positionIn(range, link.get(name))])),
  };
}

/**
 * Leaves out what the preset says anyway.
 * @param {Settings} settings
 */
export function writeSettings({ preset, formula, boundary, sliders }) {
  /** @type {Record<string, string>} */
  const link = { stencil: preset.name };
  if (boundary !== preset.boundary) link.boundary = boundary;
  for (const [name, { value }] of slidersOf(preset)) {
    if (sliders[name] !== value) link[name] = `${sliders[name]}`;
  }
  if (formula !== preset.formula) link.formula = formula;
  return link;
}
