// What a software adapter never reaches: the page's path for real GPUs, and the loss of the device.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openDemo, STILL, startSite } from "./demo-page.js";

/** The adapter passes for a real one. By the page's clock its work takes no time, and frames come at 60 Hz. */
function passForQuickHardware() {
  Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
  let [now, ticks] = [0, 0];
  performance.now = () => ++ticks / 1000;
  const request = requestAnimationFrame;
  window.requestAnimationFrame = (callback) =>
    request(() => {
      now += 1000 / 60;
      callback(now);
    });
}

const [ROWS, COLUMNS] = [288, 432];
const demo = await openDemo(await startSite(), {
  ...STILL,
  viewport: { width: 540, height: 1100 },
  // MP2 would take this adapter long, in kernels that are tiled for a real GPU.
  address: "demo/#stencil=Heat&speed=5&einsum=ij",
  prepare: passForQuickHardware,
});
const { page } = demo;
await demo.ready();
await demo.watch();

/** Runs, and pauses at the first frame of which `isLast` holds. */
async function runUntil(isLast) {
  await page.evaluate(`probes.onFrame = (frame) => (${isLast})(frame) && document.querySelector("#pause").click(); 0`);
  await demo.press("Run");
  await demo.waitForText("#pause", /Run/);
  await page.evaluate(() => delete probes.onFrame);
}

/** The preset Heat, with zeros beyond the edges. */
function heat(start, steps) {
  const width = COLUMNS + 2;
  const inPadded = (cell) => (Math.floor(cell / COLUMNS) + 1) * width + (cell % COLUMNS) + 1;
  let [u, next] = [new Float64Array((ROWS + 2) * width), new Float64Array((ROWS + 2) * width)];
  for (const [cell, value] of start.entries()) u[inPadded(cell)] = value;
  for (let step = 0; step < steps; step++) {
    for (let row = 1; row <= ROWS; row++) {
      for (let at = row * width + 1; at <= row * width + COLUMNS; at++) {
        next[at] = u[at] + 0.2 * (u[at - 1] + u[at + 1] + u[at - width] + u[at + width] - 4 * u[at]);
      }
    }
    [u, next] = [next, u];
  }
  return start.map((_, cell) => u[inPadded(cell)]);
}

test("a real GPU gets the larger grid and fused steps, which agree with a plain loop", async () => {
  assert.doesNotMatch(await demo.text("#adapter"), /software/);
  assert.equal(await demo.text("#grid-size"), `${COLUMNS} × ${ROWS}`);
  const start = await demo.field();
  // Only fusing can take more steps than dispatches.
  await runUntil(({ steps, dispatches }) => dispatches > 0 && dispatches < steps);
  const [field, expected] = [await demo.field(), heat(start, await demo.steps())];
  const error = field.reduce((most, value, cell) => Math.max(most, Math.abs(value - expected[cell])), 0);
  assert.ok(error < 1e-4, `${error}`);
  await demo.assertClean();
});

test("a real GPU runs the turbulence on the larger grid, and frees its arrays", async () => {
  const held = () => page.evaluate(() => probes.resources.size);
  await demo.rest();
  const before = await held();
  await demo.follow({ stencil: "Turbulence", speed: -1 });
  await page.waitForFunction(() => probes.simulation.preset.name === "Turbulence");
  const start = await demo.field();
  assert.equal(start.length, ROWS * COLUMNS);
  await runUntil(({ steps }) => steps > 0);
  const norm = (field) => Math.sqrt(field.reduce((sum, value) => sum + value ** 2, 0));
  const field = await demo.field();
  assert.ok(Math.abs(norm(field) / norm(start) - 1) < 0.1);
  assert.ok(norm(field.map((value, cell) => value - start[cell])) > 0.01 * norm(start));
  await demo.follow({ stencil: "Heat" });
  await page.waitForFunction(() => probes.simulation.preset.name === "Heat");
  await demo.rest();
  assert.equal(await held(), before);
  await demo.assertClean();
});

test("a device that is lost in mid-run stops the page, and a reload goes on with the work", async () => {
  const formula = "u + alpha * laplacian(u) - 0.001 * u";
  await page.fill("#formula", formula);
  await page.evaluate(() => {
    // The loss comes between a frame's steps and its drawing, while the steps are still queued.
    probes.onFrame = ({ steps }) => steps > 0 && probes.device.destroy();
  });
  await demo.press("Run");
  await demo.waitForText("#notice", /GPU stopped answering[\s\S]*are kept[\s\S]*device was lost/);
  assert.ok(await page.locator("#formula").isDisabled());
  assert.equal(await demo.text("#formula-message"), "");
  assert.equal(await page.locator(".stage p:visible").count(), 0);
  await demo.waitForText("#step-rate", /^0$/);
  await demo.assertClean();

  await Promise.all([page.waitForEvent("load"), demo.press("Load the page again")]);
  await demo.ready();
  assert.equal(await page.inputValue("#formula"), formula);
  await demo.watch();
  await runUntil(({ steps }) => steps > 0);
  assert.ok(await page.locator("#notice").isHidden());
  await demo.assertClean();
});
