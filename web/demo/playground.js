// The stencil playground's controls. They change the settings, and `apply` brings the simulation into line with those.

import { listenForStrokes } from "./brush.js";
import { afterTyping, find, offerChoices, onEdit, replaceText, setText, slider, watchVisibility } from "./dom.js";
import { colourFormula, showFeedback } from "./editor.js";
import { Player } from "./player.js";
import { PRESETS } from "./presets.js";
import { BOUNDARIES, readSettings, SPEED, slidersOf, writeSettings } from "./settings.js";
import { Simulation } from "./simulation.js";
import { announce, createStage, shapeFor } from "./stage.js";
import { onRequest } from "./turns.js";
import { keepWork } from "./work.js";

/** @typedef {import("./settings.js").Settings} Settings */

/** @param {number} doublings */
const describeSpeed = (doublings) => (doublings === SPEED.max ? "max" : `${2 ** doublings}×`);

/** @param {Settings} settings */
const rateOf = ({ preset, sliders: { speed = 0 } }) =>
  speed === SPEED.max ? Number.POSITIVE_INFINITY : preset.rate * 2 ** speed;

/** @param {import("../dist/index.js").Device} gpu */
export async function startPlayground(gpu) {
  const canvas = find("field", HTMLCanvasElement);
  const formula = find("formula", HTMLTextAreaElement);
  const boundary = find("boundary", HTMLSelectElement);
  const pause = find("pause", HTMLButtonElement);
  const hint = find("hint", HTMLElement);
  const stage = await createStage(gpu, canvas);
  const player = new Player(gpu, stage);

  let settings = readSettings(new URLSearchParams());
  let applied = settings;
  let needsReset = false;

  /** It keeps the simulation while the preset is the same. */
  const simulationOf = (/** @type {import("./presets.js").Preset} */ preset) => {
    const former = player.simulation;
    if (former?.preset === preset) {
      if (needsReset) former.reset();
      else if (player.hasFailed) former.rewind();
      return former;
    }
    player.simulation = new Simulation(gpu, preset, shapeFor(gpu, canvas, preset));
    former?.dispose();
    announce(player.simulation);
    return player.simulation;
  };

  const apply = onRequest(async () => {
    const wanted = settings;
    try {
      const simulation = simulationOf(wanted.preset);
      needsReset = player.hasFailed = false;
      setText("field-note", "");
      simulation.setParameters(wanted.sliders);
      player.rate = rateOf(wanted);
      const mistake = await simulation.setFormula(wanted.formula, wanted.boundary);
      if (wanted.formula !== applied.formula || wanted.boundary !== applied.boundary) player.forgetPace();
      if (wanted.formula === settings.formula) showFeedback(wanted, mistake);
      applied = wanted;
    } catch (error) {
      player.hasFailed = true;
      stage.fail(error);
    }
    player.wake();
  });

  /**
   * @param {Partial<Settings>} changes
   * @param {string} [run]
   */
  const change = (changes, run) => {
    settings = { ...settings, ...changes };
    work.record(settings, run);
  };

  /** @type {import("./work.js").Format<Settings>["show"]} */
  const show = (shown, isAfresh) => {
    settings = shown;
    needsReset ||= isAfresh;
    const { preset } = settings;
    tick(preset);
    replaceText(formula, settings.formula);
    colourFormula(settings.formula);
    boundary.value = settings.boundary;
    boundary.disabled = preset.Flow !== undefined;
    setText("field-names", Object.keys(preset.fields).join(", "));
    setText("neighbour", `${preset.look.field}[-1,\u00a00]`);
    const sliders = slidersOf(preset).map(([name, range]) => {
      const move = (/** @type {number} */ value) => {
        change({ sliders: { ...settings.sliders, [name]: value } }, `slider ${name}`);
        apply();
      };
      const value = settings.sliders[name] ?? range.value;
      return slider(name, { ...range, value }, move, range === SPEED ? describeSpeed : String);
    });
    find("parameters", HTMLElement).replaceChildren(...sliders);
    apply();
  };

  boundary.append(...BOUNDARIES.map((mode) => new Option(mode)));
  const tick = offerChoices("presets", PRESETS, ({ name }) =>
    work.choose(readSettings(new URLSearchParams({ stencil: name }))),
  );
  const work = keepWork("stencil", { read: readSettings, write: writeSettings, show });

  onEdit(formula, (run) => {
    change({ formula: formula.value }, run);
    colourFormula(formula.value);
  });
  afterTyping(formula, apply);
  formula.addEventListener("focus", () => player.simulation?.beginEdit());
  boundary.addEventListener("change", () => {
    change({ boundary: boundary.value });
    apply();
  });
  find("reset", HTMLElement).addEventListener("click", () => {
    needsReset = true;
    apply();
  });

  const setPaused = (/** @type {boolean} */ isPaused) => {
    player.isPaused = isPaused;
    pause.textContent = isPaused ? "Run" : "Pause";
    find("paused", HTMLElement).hidden = !isPaused;
    player.wake();
  };
  pause.addEventListener("click", () => setPaused(!player.isPaused));
  setPaused(matchMedia("(prefers-reduced-motion: reduce)").matches);

  listenForStrokes(
    canvas,
    () => player.simulation?.shape ?? [1, 1],
    (stroke) => {
      hint.hidden = true;
      if (!player.hasFailed) setText("field-note", "");
      player.paint(stroke);
    },
  );
  watchVisibility(canvas, (isVisible) => {
    player.isVisible = isVisible;
    player.wake();
  });
  if (matchMedia("(pointer: coarse)").matches) hint.textContent = "Drag sideways to paint";
  hint.hidden = false;
}
