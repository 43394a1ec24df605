// The stencil playground's controls.

import { listenForStrokes } from "./brush.js";
import { abbreviate, afterTyping, find, offerChoices, setText, showFault, slider, watchVisibility } from "./dom.js";
import { FORMULA, highlight } from "./highlight.js";
import { Player } from "./player.js";
import { PRESETS } from "./presets.js";
import { createScreen } from "./screen.js";
import { Simulation } from "./simulation.js";
import { inTurn } from "./turns.js";

/** The speed slider counts doublings of a preset's own rate. Its far end is as fast as the adapter can go. */
const SPEED = { min: -3, max: 6, step: 1, value: 0 };

/**
 * The uniforms of field.wgsl.
 * @param {import("./presets.js").Look} look
 * @param {[number, number]} shape
 */
function settingsOf({ range, colours, relief, contours }, [rows, columns]) {
  const channels = colours.flatMap((colour) => [16, 8, 0, 0].map((shift) => ((colour >> shift) & 255) / 255));
  return [columns, rows, ...range, ...channels, relief, contours];
}

/** @param {import("../dist/index.js").Device} gpu */
export async function startPlayground(gpu) {
  const canvas = find("field", HTMLCanvasElement);
  const formula = find("formula", HTMLTextAreaElement);
  const boundary = find("boundary", HTMLSelectElement);
  const pause = find("pause", HTMLButtonElement);

  /** @type {[number, number]} */
  const shape = gpu.info.software || canvas.clientWidth < 500 ? [192, 288] : [288, 432];
  const draw = await createScreen(gpu.gpuDevice, canvas, "field.wgsl");
  const showMessage = (/** @type {unknown} */ error) => showFault("formula-message", error, formula);
  const player = new Player(gpu, {
    draw(simulation) {
      // Shading costs a software adapter more than stepping does, so it gets fewer pixels.
      const sharpest = gpu.info.software ? 2 * shape[1] : 2048;
      const width = Math.max(1, Math.min(Math.round(canvas.clientWidth * devicePixelRatio), sharpest));
      if (canvas.width !== width) Object.assign(canvas, { width, height: Math.ceil((width * shape[0]) / shape[1]) });
      draw(simulation.buffer, settingsOf(simulation.look, shape));
    },
    report(rate) {
      setText("step-rate", Math.round(rate).toLocaleString("en"));
      setText("cell-rate", abbreviate(rate * shape[0] * shape[1]));
    },
    fail: showMessage,
  });

  /** Makes a change between two frames. It also revives a simulation that has failed. */
  const change = (/** @type {(simulation: Simulation) => unknown} */ action) =>
    inTurn(async () => {
      if (!player.simulation) return;
      await action(player.simulation);
      if (player.hasFailed) {
        player.simulation.reset();
        player.hasFailed = false;
        showMessage(undefined);
      }
      player.wake();
    }).catch(showMessage);

  const applyFormula = () =>
    change(async (simulation) => {
      await simulation.setFormula(formula.value, boundary.value);
      player.forgetPace();
      showMessage(undefined);
    });
  // The last line break would otherwise take no room.
  const colourFormula = () => highlight(find("formula-colours", HTMLElement), `${formula.value}\n`, FORMULA);

  offerChoices("presets", PRESETS, (preset) => {
    formula.value = preset.formula;
    boundary.value = preset.boundary;
    colourFormula();
    setText("field-names", Object.keys(preset.fields).join(", "));
    const setSpeed = (/** @type {number} */ doublings) => {
      player.rate = doublings === SPEED.max ? Number.POSITIVE_INFINITY : preset.rate * 2 ** doublings;
    };
    setSpeed(SPEED.value);
    find("parameters", HTMLElement).replaceChildren(
      ...Object.entries(preset.parameters).map(([name, range]) =>
        slider(name, range, (value) => change((simulation) => simulation.setParameter(name, value))),
      ),
      slider("speed", SPEED, setSpeed, (doublings) => (doublings === SPEED.max ? "max" : `${2 ** doublings}×`)),
    );
    inTurn(() => {
      const simulation = new Simulation(gpu, preset, shape);
      player.simulation?.dispose();
      player.simulation = simulation;
    }).then(applyFormula, showMessage);
  });

  formula.addEventListener("input", colourFormula);
  afterTyping(formula, applyFormula);
  boundary.addEventListener("change", applyFormula);
  find("reset", HTMLElement).addEventListener("click", () => change((simulation) => simulation.reset()));

  const setPaused = (/** @type {boolean} */ isPaused) => {
    player.isPaused = isPaused;
    pause.textContent = isPaused ? "Run" : "Pause";
    player.wake();
  };
  pause.addEventListener("click", () => setPaused(!player.isPaused));
  setPaused(matchMedia("(prefers-reduced-motion: reduce)").matches);

  const hint = find("hint", HTMLElement);
  listenForStrokes(canvas, shape, (stroke) => {
    hint.hidden = true;
    player.paint(stroke);
  });
  watchVisibility(canvas, (isVisible) => {
    player.isVisible = isVisible;
    player.wake();
  });
  setText("grid-size", `${shape[1]} × ${shape[0]}`);
  hint.hidden = find("readout", HTMLElement).hidden = false;
}
