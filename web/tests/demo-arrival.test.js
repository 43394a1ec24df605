// A visitor's first moments: the address, the download, and a small screen.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openDemo, STILL, startSite, until } from "./demo-page.js";

const site = await startSite();

async function visit(t, options) {
  const demo = await openDemo(site, { ...STILL, ...options });
  t.after(() => demo.page.close());
  return demo;
}

test("/ and /demo lead to the page, with the link's work", async (t) => {
  for (const start of ["/", "/demo"]) {
    const prepare = () => delete Navigator.prototype.gpu;
    const demo = await visit(t, { address: `${start}#stencil=Heat`, prepare });
    // Only the page's scripts can say this, so its relative addresses work.
    await demo.waitForText("#notice-title", /needs WebGPU/);
    assert.equal(demo.page.url(), `${site.server.url}demo/#stencil=Heat`);
  }
});

for (const [part, pattern] of [
  ["the wasm module", "**/*.wasm"],
  ["a script", "**/dist/index.js"],
]) {
  test(`if ${part} fails to arrive, the page says so, and does not blame WebGPU`, async (t) => {
    const demo = await visit(t, { route: (page) => page.route(pattern, (route) => route.abort()) });
    await demo.waitForText("#notice-title", /did not arrive/);
    assert.match(await demo.text("#notice-advice"), /load the page again/);
    assert.ok(await demo.page.locator("#reload").isVisible());
    assert.ok(await demo.page.locator("#loading").isHidden());
  });
}

test("a download that hangs shows a sign of loading, and then offers a reload that keeps the link", async (t) => {
  let requests = 0;
  const hang = (page) => page.route("**/*.wasm", (route) => requests++ > 0 && route.continue());
  const demo = await visit(t, { address: "demo/#stencil=Heat", route: hang });
  const { page } = demo;
  await until("the download began", () => requests > 0);
  await page.locator("#loading").waitFor();
  await page.$eval("#slow", (slow) => slow.getAnimations()[0]?.finish());
  assert.match(await page.locator("#loading").innerText(), /Loading the engine…\s+This is taking long/);
  await page.getByRole("link", { name: "load the page again" }).click();
  await demo.ready();
  assert.match(await page.inputValue("#formula"), /five-point/);
  await until("the first frame was shown", async () => (await page.locator(".waiting:not([hidden])").count()) === 0);
});

test("on a phone on its side, a swipe up the canvas scrolls, and one across it paints", async (t) => {
  const demo = await visit(t, { viewport: { width: 740, height: 340 }, hasTouch: true, isMobile: true });
  const { page } = demo;
  await demo.ready();
  await demo.watch();
  await demo.scrollTo("header");
  const touch = await page.context().newCDPSession(page);
  const swipe = async (x, y, right, down) => {
    for (let step = 0; step <= 4; step++) {
      const touchPoints = [{ x: x + (step * right) / 4, y: y + (step * down) / 4 }];
      await touch.send("Input.dispatchTouchEvent", { type: step === 0 ? "touchStart" : "touchMove", touchPoints });
    }
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  };
  const canvas = await page.locator("#field").boundingBox();
  assert.ok(canvas.height <= 340 && canvas.width < 400 && canvas.y < 250, JSON.stringify(canvas));

  const seed = await demo.field();
  await swipe(100, 300, 120, 0);
  await until("it painted", async () => (await demo.field()).some((value, cell) => value !== seed[cell]));
  await demo.rest();
  const painted = await demo.field();
  assert.equal(await page.evaluate(() => scrollY), 0);
  await swipe(150, 320, 0, -100);
  await until("it scrolled", () => page.evaluate(() => scrollY > 40));
  assert.deepEqual(await demo.field(), painted);
  await demo.assertClean();
});
