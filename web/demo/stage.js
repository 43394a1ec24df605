// The playground's picture, and the labels that lie on it.

import { abbreviate, brief, find, messageOf, setText } from "./dom.js";
import { createScreen } from "./screen.js";
import { isBlank } from "./simulation.js";

/** Shading costs a software adapter more than stepping does, so it gets fewer pixels. */
const MAX_WIDTH = { software: 576, hardware: 2048 };

/**
 * The grid's rows and columns. A step of a flow costs as much as a hundred of a stencil.
 * @param {import("../dist/index.js").Device} gpu
 * @param {HTMLCanvasElement} canvas
 * @param {import("./presets.js").Preset} preset
 * @returns {[number, number]}
 */
export function shapeFor(gpu, canvas, preset) {
  if (gpu.info.software) return preset.Flow ? [96, 144] : [192, 288];
  return canvas.clientWidth < 500 ? [192, 288] : [288, 432];
}

/**
 * The uniforms of field.wgsl.
 * @param {import("./presets.js").Look} look
 * @param {[number, number]} shape
 */
function uniformsOf({ range, colours, relief, contours }, [rows, columns]) {
  const channels = colours.flatMap((colour) => [16, 8, 0, 0].map((shift) => ((colour >> shift) & 255) / 255));
  return [columns, rows, ...range, ...channels, relief, contours];
}

/**
 * Labels a new simulation, whose first frame may be seconds away.
 * @param {import("./simulation.js").Simulation} simulation
 */
export function announce({ preset, shape }) {
  setText("drawn-field", preset.look.field);
  setText("grid-size", `${shape[1]} × ${shape[0]}`);
  find("loading", HTMLElement).hidden = true;
  find("compiling", HTMLElement).hidden = find("readout", HTMLElement).hidden = false;
}

/**
 * @param {import("../dist/index.js").Device} gpu
 * @param {HTMLCanvasElement} canvas
 * @returns {Promise<import("./player.js").Audience>}
 */
export async function createStage(gpu, canvas) {
  const draw = await createScreen(gpu.gpuDevice, canvas, "field.wgsl");
  const endWait = () => {
    find("loading", HTMLElement).hidden = find("compiling", HTMLElement).hidden = true;
  };
  return {
    draw({ buffer, preset, shape }) {
      const sharpest = gpu.info.software ? MAX_WIDTH.software : MAX_WIDTH.hardware;
      const width = Math.max(1, Math.min(Math.round(canvas.clientWidth * devicePixelRatio), sharpest));
      if (canvas.width !== width) Object.assign(canvas, { width, height: Math.ceil((width * shape[0]) / shape[1]) });
      draw(buffer, uniformsOf(preset.look, shape));
    },
    shown: endWait,
    survey({ preset: { look } }, low, high) {
      const [least, most] = [brief(low, 2), brief(high, 2)];
      const values = least === most ? `is ${least} everywhere` : `lies between ${least} and ${most}`;
      const note = `Nothing to see: ${look.field} ${values}, and the colours run from ${look.range.join(" to ")}.`;
      setText("field-note", isBlank(look, low, high) ? note : "");
    },
    report(steps, cells) {
      setText("step-rate", Math.round(steps).toLocaleString("en"));
      setText("cell-rate", abbreviate(cells));
    },
    fail(error) {
      endWait();
      setText("field-note", messageOf(error));
    },
  };
}
