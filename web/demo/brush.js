// Turns the pointer and the keyboard into strokes.

import { find } from "./dom.js";

/** @typedef {{ x: number, y: number }} Point a place in the grid, counted in cells from its top left corner */
/** @typedef {{ from: Point, to: Point }} Stroke */

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PIXELS_PER_KEY = 16;

/**
 * @param {HTMLCanvasElement} canvas it shows the grid, cropped to cover it
 * @param {() => [number, number]} shape the grid's rows and columns
 * @param {(stroke: Stroke) => void} paint
 */
export function listenForStrokes(canvas, shape, paint) {
  /** Takes pixels from the canvas's centre. */
  const inGrid = (/** @type {number} */ right, /** @type {number} */ down) => {
    const [rows, columns] = shape();
    const scale = Math.max(canvas.clientWidth / columns, canvas.clientHeight / rows);
    return { x: columns / 2 + right / scale, y: rows / 2 + down / scale };
  };

  /** @type {Map<number, Point>} */
  const pressed = new Map();
  /** @type {Set<number>} */
  const sideways = new Set();
  const placeOf = (/** @type {PointerEvent} */ event) =>
    inGrid(event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2);
  const follow = (/** @type {PointerEvent} */ event) => {
    const to = placeOf(event);
    paint({ from: pressed.get(event.pointerId) ?? to, to });
    pressed.set(event.pointerId, to);
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, placeOf(event));
    if (event.pointerType !== "touch") follow(event);
  });
  // A finger that moves up or down may be about to scroll the page, which cancels it. So it paints only once it has
  // gone sideways, or is lifted.
  canvas.addEventListener("pointermove", (event) => {
    const from = pressed.get(event.pointerId);
    if (!from) return;
    const to = placeOf(event);
    if (Math.abs(to.x - from.x) > Math.abs(to.y - from.y)) sideways.add(event.pointerId);
    if (event.pointerType !== "touch" || sideways.has(event.pointerId)) follow(event);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    canvas.addEventListener(type, (event) => {
      if (type === "pointerup" && event.pointerType === "touch" && pressed.has(event.pointerId)) follow(event);
      pressed.delete(event.pointerId);
      sideways.delete(event.pointerId);
    });
  }

  let [right, down] = [0, 0];
  const within = (/** @type {number} */ offset, /** @type {number} */ length) =>
    Math.max(-length / 2, Math.min(offset, length / 2));
  canvas.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey || !(arrow || event.key === " ")) return;
    event.preventDefault();
    const from = inGrid(right, down);
    if (arrow) {
      right = within(right + PIXELS_PER_KEY * arrow[0], canvas.clientWidth);
      down = within(down + PIXELS_PER_KEY * arrow[1], canvas.clientHeight);
      find("brush", HTMLElement).style.margin = `${down}px ${right}px`;
    }
    if (!arrow || event.shiftKey) paint({ from, to: inGrid(right, down) });
  });
}
