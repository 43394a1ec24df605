// Opens the demo page, and looks at it as a visitor does: through its text and its pixels.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { PNG } from "pngjs";

const PATIENCE = 120_000;

/** Runs in the page before its own scripts. */
function installProbes() {
  const probes = { submissions: 0, resources: new Set(), faults: [], device: undefined };
  window.probes = probes;
  // With this in its place, only `dispose` frees anything, so the collector can't hide a leak.
  window.FinalizationRegistry = class {
    register(_target, _held, token) {
      probes.resources.add(token);
    }
    unregister(token) {
      probes.resources.delete(token);
    }
  };
  addEventListener("securitypolicyviolation", (event) => probes.faults.push(`blocked ${event.blockedURI}`));
  if (!navigator.gpu) return;
  const { submit } = GPUQueue.prototype;
  GPUQueue.prototype.submit = function (buffers) {
    probes.submissions++;
    return submit.call(this, buffers);
  };
  const { configure } = GPUCanvasContext.prototype;
  GPUCanvasContext.prototype.configure = function (configuration) {
    probes.device = configuration.device;
    probes.device.onuncapturederror = (event) => probes.faults.push(event.error.message);
    return configure.call(this, configuration);
  };
}

/** Polls until `check` gives something truthy, and returns that. */
export async function until(claim, check) {
  for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await sleep(50)) {
    const result = await check();
    if (result) return result;
  }
  assert.fail(`it never happened that ${claim}`);
}

export class Picture {
  constructor(png) {
    ({ width: this.width, height: this.height, data: this.data } = PNG.sync.read(png));
  }

  /** Red, green and blue, at fractions of the width and height. */
  at(across, down) {
    const start = 4 * (Math.floor(down * this.height) * this.width + Math.floor(across * this.width));
    return [...this.data.subarray(start, start + 3)];
  }

  brightness(across, down) {
    return this.at(across, down).reduce((sum, channel) => sum + channel) / 3;
  }

  /** The fraction of places at which `test` holds, away from the corners and the labels that lie on a canvas. */
  share(test) {
    const places = Array.from({ length: 60 }, (_, index) => 0.2 + (0.6 * index) / 60);
    return places.flatMap((down) => places.filter((across) => test(across, down))).length / places.length ** 2;
  }

  differenceFrom(other) {
    return this.share((across, down) => distance(this.at(across, down), other.at(across, down)) > 30);
  }
}

export const distance = (a, b) => Math.hypot(...a.map((channel, index) => channel - b[index]));

export async function openDemo(browser, server, options = {}, prepare = () => {}) {
  const page = await browser.newPage({ viewport: { width: 1000, height: 640 }, ...options });
  page.setDefaultTimeout(PATIENCE);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(server.url) || faults.push(`asked for ${request.url()}`));
  await page.addInitScript(installProbes);
  await page.addInitScript(prepare);
  await page.goto(`${server.url}demo/`);

  const text = (selector) => page.locator(selector).textContent();
  const picture = async (selector) => {
    const clip = await page.locator(selector).boundingBox();
    return new Picture(await page.screenshot({ clip }));
  };
  return {
    page,
    text,
    picture,
    waitForText: (selector, pattern) =>
      until(`${selector} matched ${pattern}`, async () => (await text(selector)).match(pattern)),
    waitForPicture: (selector, claim, test) =>
      until(claim, async () => {
        const shot = await picture(selector);
        return test(shot) && shot;
      }),
    scrollTo: (selector) => page.locator(selector).evaluate((element) => element.scrollIntoView()),
    /** Resolves once the page has stopped using the GPU. */
    rest: () =>
      until("the GPU was left alone", () =>
        page.evaluate(async () => {
          const before = probes.submissions;
          await probes.device.queue.onSubmittedWorkDone();
          await new Promise((resolve) => setTimeout(resolve, 400));
          return probes.submissions === before;
        }),
      ),
    /** No script failed, WebGPU refused nothing, and nothing was asked of another host. */
    async assertClean() {
      assert.deepEqual([...faults, ...(await page.evaluate(() => probes.faults))], []);
    },
  };
}
