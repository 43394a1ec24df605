// The playground, with the slips and half-finished edits of someone who types a formula.

import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import { openDemo, STILL, startSite, until } from "./demo-page.js";

// A narrow page has a small canvas, which is quick to draw.
const demo = await openDemo(await startSite(), { ...STILL, viewport: { width: 360, height: 1100 } });
const { page } = demo;
await demo.ready();
await demo.watch();
afterEach(() => demo.assertClean());

const [ROWS, COLUMNS] = [192, 288];
const largest = (field) => field.reduce((most, value) => Math.max(most, value));
const total = (field) => field.reduce((sum, value) => sum + value);
const waitForField = (claim, holds) =>
  until(claim, async () => {
    const field = await demo.field();
    return holds(field) && field;
  });
/** Opens a preset and waits for its first frame. */
async function open(fields) {
  await demo.follow(fields);
  await page.waitForFunction((name) => probes.simulation.preset.name === name, fields.stencil);
}
async function whileRunning(work) {
  await demo.press("Run");
  try {
    await work();
  } finally {
    await demo.press("Pause");
  }
}

test("a half-typed formula that erases the field does no harm to the finished one", async () => {
  const dots = await demo.field();
  await whileRunning(async () => {
    await page.fill("#formula", "u, v * 0.");
    await demo.waitForText("#field-note", /Nothing to see: v is 0 everywhere/);
    // Nor does it matter that the visitor looked elsewhere in between.
    await page.locator("#formula").blur();
    await page.locator("#formula").press("End");
    await page.keyboard.insertText("9999 + 0.1 * laplacian(v)");
    const isDiffused = (field) => largest(field) < 0.9 * largest(dots) && total(field) > 0.5 * total(dots);
    await waitForField("the dots diffused", isDiffused);
    assert.equal(await demo.text("#field-note"), "");
  });
});

test("each formula of an edit starts from the picture that the visitor had, with what they painted", async () => {
  await open({ stencil: "Heat" });
  const seed = await demo.field();
  await page.click("#field");
  const painted = await waitForField("the click painted", (field) => total(field) > total(seed));
  // A slider's move makes the formula take effect at once, so the preset's own never takes a step.
  await page.fill("#formula", "x");
  await page.getByRole("slider", { name: "alpha" }).evaluate((input) => input.dispatchEvent(new Event("input")));
  // A click would take the focus, and so end the edit.
  await page.dispatchEvent("#pause", "click");
  await waitForField("a ramp replaced it", (field) => field[0] === -1);
  await page.dispatchEvent("#pause", "click");
  await page.keyboard.type(" * 0 + u");
  await waitForField("the painting came back", (field) => field.every((value, cell) => value === painted[cell]));
});

test("a formula that leaves the drawn field alone gets a hint", async () => {
  await open({ stencil: "Gray-Scott" });
  assert.equal(await demo.text("#drawn-field"), "v");
  await page.fill("#formula", "u + 0.2*laplacian(u)");
  await demo.waitForText("#formula-note", /no new v\. The picture shows v, so it stands still/);
  await page.fill("#formula", "u + 0.2*laplacian(u, 2), v # both, now");
  await demo.waitForText("#formula-note", /^$/);
});

test("a mistake in a line that wraps is marked where it is", async () => {
  const formula = `# 🌊\nu + ${"0.001 * v + ".repeat(6)}wrong * 2, v`;
  await page.fill("#formula", formula);
  await demo.waitForText("#formula-message", /^line 2, column 77: there is no array named `wrong`/);
  const mark = page.locator("#formula-colours mark");
  assert.equal(await mark.textContent(), "wrong");
  // A click on the mark lands in that word of the text area, so the two copies have wrapped alike.
  const [box, editor] = [await mark.boundingBox(), await page.locator("#formula").boundingBox()];
  assert.ok(box.y - editor.y > 3 * box.height);
  await page.mouse.click(box.x + 1, box.y + box.height / 2);
  assert.equal(await page.$eval("#formula", (input) => input.selectionStart), formula.indexOf("wrong"));
});

test("Reset and the sliders leave a mistake on show, even after a blow-up", async () => {
  await open({ stencil: "Heat", formula: "1e30 * u + 1" });
  await whileRunning(() => demo.waitForText("#field-note", /no longer finite/));
  await page.fill("#formula", "u + (");
  const [message] = await demo.waitForText("#formula-message", /^line 1, column 6: .*/);
  for (const act of [() => demo.press("Reset"), () => page.getByRole("slider", { name: "alpha" }).fill("0.1")]) {
    await whileRunning(() => demo.waitForText("#field-note", /no longer finite/));
    await act();
    await demo.waitForText("#field-note", /^$/);
    assert.equal(await demo.text("#formula-message"), message);
    assert.match(await demo.text("#formula-note"), /last formula that worked is still in use/);
    assert.ok((await page.locator("#formula-colours mark").boundingBox()).width > 0);
  }
});

test("the boundary in the menu is the one that runs, even while the formula is broken", async () => {
  await open({ stencil: "Heat", formula: "where(x > 0, 1, u[0, -150])" });
  const leftEdge = (field) => field[(ROWS / 2) * COLUMNS + 10];
  await whileRunning(async () => {
    await waitForField("zeros came in", (field) => field.at(-1) === 1 && leftEdge(field) === 0);
    await page.fill("#formula", "u + (");
    await demo.waitForText("#formula-message", /column 6/);
    await page.selectOption("#boundary", "wrap");
    await demo.press("Reset");
    await waitForField("the right side came round", (field) => field.every((value) => value === 1));
  });
});

test("mistakes that the engine finds late have plain words and a place", async () => {
  for (const [stencil, formula, message, marked] of [
    ["Heat", "u, u", "line 1, column 4: the last line gives 2 values, but the only field is u", "u"],
    ["Heat", "u + 1j", "line 1, column 1: the new u is complex, but the field is real", "u + 1j"],
    ["Heat", "u, 1, 2, 3, 4", "line 1, column 4: the last line gives 5 values", "1"],
    ["Heat", "u^2", "line 1, column 2: bitwise_xor: not defined", "^"],
    ["Heat", `u${" ".repeat(4000)}`, "line 1, column 4001: a formula has at most 4000 characters", " "],
    ["Gray-Scott", "a = 1j; b = 2\nmaximum(u, b), a * v # c, d", "line 2, column 16: the new v is complex", "a * v"],
    ["Gray-Scott", "u, float64(v)", "line 1, column 4: in the new v, ", "float64(v)"],
  ]) {
    await open({ stencil, formula });
    await until(message, async () => (await demo.text("#formula-message")).startsWith(message));
    assert.equal(await demo.text("#formula-colours mark"), marked);
    assert.doesNotMatch(await demo.text("#formula-message"), /create_stepper|\n/);
  }
});

test("Spirals runs at its highest rate and twist", async () => {
  await open({ stencil: "Spirals", speed: 6 });
  await page.getByRole("slider", { name: "rate" }).fill("0.14");
  await page.getByRole("slider", { name: "twist" }).fill("2.5");
  const start = await demo.steps();
  await whileRunning(() => until("it took 60 steps", async () => (await demo.steps()) > start + 60));
  const peak = largest(await demo.field());
  assert.ok(peak > 0.5 && peak < 1.2, `${peak}`);
  assert.equal(await demo.text("#field-note"), "");
});

test("no stencil blows up at the ends of its sliders, painted or not", async () => {
  const peaks = await page.evaluate(async () => {
    const [nd, { PRESETS }, { Simulation }] = await Promise.all(
      ["../dist/index.js", "./presets.js", "./simulation.js"].map((name) => import(name)),
    );
    const gpu = await nd.openDevice();
    const peaks = [];
    for (const preset of PRESETS.filter(({ Flow }) => !Flow)) {
      const simulation = new Simulation(gpu, preset, [36, 54]);
      await simulation.setFormula(preset.formula, preset.boundary);
      const ranges = Object.entries(preset.parameters);
      for (let corner = 0; corner < 2 ** ranges.length; corner++) {
        const values = ranges.map(([name, { min, max }], axis) => [name, (corner >> axis) & 1 ? max : min]);
        simulation.setParameters(Object.fromEntries(values));
        simulation.reset();
        simulation.paint({ from: { x: 5, y: 5 }, to: { x: 40, y: 20 } });
        simulation.advance(120);
        const { low, high } = await simulation.extremes();
        peaks.push([`${preset.name} at ${values}`, Math.max(-low, high)]);
      }
    }
    gpu.dispose();
    return peaks;
  });
  assert.equal(peaks.length, 14);
  for (const [name, peak] of peaks) assert.ok(peak < 20, `${name}: ${peak}`);
});
