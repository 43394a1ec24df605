// The turbulence preset's solver, against flows whose course is known.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startSite } from "./demo-page.js";

const { browser, server } = await startSite();
const page = await browser.newPage();
await page.goto(`${server.url}blank`);

const [ROWS, COLUMNS] = [32, 48];
const DT = 2 / ROWS;
await page.evaluate(
  async (shape) => {
    const [nd, { Flow }] = await Promise.all([import("/dist/index.js"), import("/demo/turbulence.js")]);
    const gpu = await nd.openDevice();
    const flow = new Flow(gpu, shape);
    window.advance = async ({ start, steps, viscosity }) => {
      const w = gpu.array(Float32Array.from(start), shape);
      for (let step = 0; step < steps; step++) flow.advance(w, gpu.array(viscosity, [], "float32"));
      return [...(await w.data())];
    };
  },
  [ROWS, COLUMNS],
);

const advance = (start, steps, viscosity) => page.evaluate((run) => window.advance(run), { start, steps, viscosity });
const sample = (formula) =>
  Array.from({ length: ROWS * COLUMNS }, (_, cell) =>
    formula(((cell % COLUMNS) * 2 * Math.PI) / ROWS, (Math.floor(cell / COLUMNS) * 2 * Math.PI) / ROWS),
  );
const gap = (a, b) => Math.max(...a.map((value, cell) => Math.abs(value - b[cell])));
const enstrophy = (w) => w.reduce((sum, value) => sum + value ** 2, 0);

test("a Taylor-Green vortex keeps its shape, and decays at the viscous rate", async () => {
  const start = sample((x, y) => Math.sin(2 * x) * Math.sin(3 * y));
  const decay = Math.exp(-((2 * 40) / ROWS ** 2) * 13 * 10 * DT);
  const error = gap(
    await advance(start, 10, 2),
    start.map((value) => decay * value),
  );
  assert.ok(error < 1e-4, `${error}`);
});

test("two waves carry each other at the rate that the equation gives", async () => {
  // u = -sin(y) / 10 and v = sin(2x) / 20, so dw/dt = -0.015 sin(2x) sin(y).
  const waves = (x, y) => (Math.cos(2 * x) + Math.cos(y)) / 10;
  const expected = sample((x, y) => waves(x, y) - DT * 0.015 * Math.sin(2 * x) * Math.sin(y));
  const error = gap(await advance(sample(waves), 1, 0), expected);
  assert.ok(error < 0.02 * DT * 0.015, `${error}`);
});

test("without viscosity it keeps the enstrophy, and no speed makes it grow", async () => {
  const eddies = (x, y) => Math.cos(2 * x) + Math.cos(y) + Math.sin((4 * x) / 3 + 2 * y);
  for (const [strength, loss] of [
    [1, 1e-3],
    [1000, 0.1],
  ]) {
    const start = sample((x, y) => strength * eddies(x, y));
    const end = await advance(start, 30, 0);
    const kept = enstrophy(end) / enstrophy(start);
    assert.ok(kept < 1.0001 && kept > 1 - loss, `${kept}`);
    assert.ok(gap(start, end) > strength);
  }
});
