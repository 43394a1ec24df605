// One browser for a test file, with a page in which the package is loaded.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { IN_FIREFOX, launch, launchFirefox, serve } from "./browser.js";

/** In the page, `nd` is the package, `gpu` a device and `assert` the module page/assert.js. */
export async function openSession(options) {
  const [server, browser] = await Promise.all([serve(), IN_FIREFOX ? launchFirefox() : launch(options)]);
  after(() => Promise.all([browser.close(), server.close()]));
  const page = await browser.newPage();
  await page.goto(`${server.url}blank`);
  await page.evaluate(async () => {
    globalThis.nd = await import("/web/dist/index.js");
    globalThis.assert = await import("/web/tests/page/assert.js");
  });
  const uncaught = [];
  page.on("pageerror", (error) => uncaught.push(error.message));

  /** A test whose body runs in the page, with a new device. */
  const inPage = (name, body, argument) =>
    test(name, async () => {
      await page.evaluate(async () => {
        globalThis.gpu?.dispose();
        globalThis.gpu = await nd.openDevice();
      });
      await page.evaluate(body, argument);
      assert.deepEqual(uncaught.splice(0), []);
    });
  const inChromium = IN_FIREFOX ? (name) => test.skip(name) : inPage;
  return { page, server, browser, inPage, inChromium };
}
