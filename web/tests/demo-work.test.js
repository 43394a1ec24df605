// A visitor's work outlives presets, reloads and links, and a link carries it.

import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import { MARKUP, openDemo, STILL, startSite, until } from "./demo-page.js";

const site = await startSite();
const NARROW = { ...STILL, viewport: { width: 360, height: 1100 } };
const demo = await openDemo(site, { ...NARROW, permissions: ["clipboard-read", "clipboard-write"] });
const { page } = demo;
await demo.ready();
afterEach(() => demo.assertClean());

const FORMULA = "# 50% & more, ±\nu + alpha * laplacian(u, 4) / 2";

/** What the controls of all three panels hold. */
const controlsOf = (page) =>
  page.evaluate(() => {
    const values = (selector) => [...document.querySelectorAll(selector)].map(({ value }) => value);
    return {
      preset: document.querySelector("#presets label:has(:checked)").textContent,
      stencil: values("#formula, #parameters input, #boundary"),
      einsum: values("#subscripts, #sizes input"),
      precision: values("#radius input"),
    };
  });

async function visit(t, options) {
  const other = await openDemo(site, options);
  t.after(() => other.page.close());
  await other.ready();
  return other;
}

test("Ctrl+Z brings a formula back after any number of presets, and undoes typing a run at a time", async () => {
  await page.fill("#formula", "u, v");
  await page.keyboard.type(" * 0.5");
  for (const name of ["Gray-Scott", "Waves", "Heat"]) await demo.choose(name);
  const heat = await controlsOf(page);
  await page.keyboard.press("Control+z");
  assert.equal(await page.inputValue("#formula"), "u, v * 0.5");
  assert.equal((await controlsOf(page)).preset, "Gray-Scott");
  await page.locator("#formula").press("Control+z");
  assert.equal(await page.inputValue("#formula"), "u, v");
  await page.keyboard.press("Control+Shift+z");
  await demo.press("Redo", "#stencil");
  assert.deepEqual(await controlsOf(page), heat);
});

test("Undo brings a contraction and its sizes back after an example", async () => {
  await page.fill("#subscripts", "xy,y");
  await page.getByRole("spinbutton", { name: "y" }).fill("7");
  assert.equal(await page.locator("#examples :checked").count(), 0);
  await demo.choose("Trace");
  await demo.press("Undo", "#einsum");
  assert.deepEqual((await controlsOf(page)).einsum, ["xy,y", "16", "7"]);
});

test("the work and its history are there after a reload, and in a new tab", async (t) => {
  await demo.choose("Heat");
  await page.selectOption("#boundary", "mirror");
  await page.getByRole("slider", { name: "alpha" }).fill("0.105");
  await page.getByRole("slider", { name: "r", exact: true }).evaluate((input) => {
    input.value = "1.5";
    input.dispatchEvent(new Event("input"));
  });
  await page.fill("#formula", FORMULA);
  const work = await controlsOf(page);
  assert.deepEqual([work.stencil, work.precision], [[FORMULA, "0.105", "0", "mirror"], ["1.5"]]);
  await page.reload();
  await demo.ready();
  assert.deepEqual(await controlsOf(page), work);

  const later = await visit(t, { context: page.context() });
  assert.deepEqual(await controlsOf(later.page), work);
  await later.press("Undo", "#stencil");
  assert.match(await later.page.inputValue("#formula"), /five-point/);

  // Both tabs write to one store, and neither wipes out the other's work.
  await later.page.fill("#formula", "u / 3");
  await page.waitForFunction(() => localStorage["ndgpu-demo:stencil"].includes("%2F+3"), null, { polling: 50 });
  await page.fill("#formula", "u / 4");
  assert.match(await page.evaluate(() => localStorage["ndgpu-demo:stencil"]), /u\+%2F\+3.*u\+%2F\+4/);
  await demo.press("Undo", "#stencil");
  assert.equal(await page.inputValue("#formula"), FORMULA);
});

test("the address carries every panel to someone else, even if their storage is blocked", async (t) => {
  await page.getByRole("link", { name: "Stencils" }).click();
  const [address] = await until("the address held the work", () => page.url().match(/.*formula=.*/));
  const blockStorage = () => {
    for (const area of ["localStorage", "sessionStorage"]) {
      Object.defineProperty(window, area, {
        get() {
          throw new DOMException("denied", "SecurityError");
        },
      });
    }
  };
  const friend = await visit(t, { ...NARROW, address, prepare: blockStorage });
  assert.deepEqual(await controlsOf(friend.page), await controlsOf(page));
  await friend.assertClean();
});

test("a copied link leads to its own panel, and the work that it replaces is one undo away", async () => {
  await page.bringToFront();
  await demo.press("Copy link", "#einsum");
  await demo.waitForText("#einsum-tools span", /Copied/);
  const link = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(link, `${site.server.url}demo/#einsum=xy%2Cy&sizes=x%3A16%2Cy%3A7`);
  await page.fill("#subscripts", "ii");
  await page.goto(`${site.server.url}blank`);
  await page.goto(link);
  await demo.ready();
  assert.equal(await page.inputValue("#subscripts"), "xy,y");
  assert.equal(await page.inputValue("#formula"), FORMULA);
  assert.ok(Math.abs((await page.locator("#einsum").boundingBox()).y) < 1);
  await demo.press("Undo", "#einsum");
  assert.equal(await page.inputValue("#subscripts"), "ii");
});

test("text from a link stays text, and its numbers stay within the sliders", async () => {
  const fields = { formula: MARKUP, boundary: MARKUP, feed: "1e999", kill: MARKUP, speed: "-2.4" };
  await demo.follow({ stencil: MARKUP, ...fields, einsum: MARKUP, sizes: `i:${MARKUP},__proto__:1`, precision: "-9" });
  await demo.waitForText("#formula-message", /column 1: .*`<`/);
  await demo.waitForText("#einsum-message", /size of i must be/);
  const { preset, stencil, einsum, precision } = await controlsOf(page);
  assert.deepEqual([preset, stencil], ["Gray-Scott", [MARKUP, "0.07", "0.0585", "-2", "reflect"]]);
  assert.deepEqual([einsum[0], precision], [MARKUP, ["0"]]);
  assert.equal(await demo.text("#formula-colours"), `${MARKUP}\n`);
  await demo.assertNoMarkup();
});
