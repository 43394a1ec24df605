// Opens the demo page, and looks at it as a visitor does: through its text and its pixels.

import assert from "node:assert/strict";
import path from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { PNG } from "pngjs";
import { launch, ROOT, serve } from "./browser.js";

const PATIENCE = 120_000;

export const MARKUP = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;
/** The page then starts paused, and costs nothing between a test's actions. */
export const STILL = { reducedMotion: "reduce" };

/** A browser and the demo's server, for one test file. */
export async function startSite() {
  const [browser, server] = await Promise.all([launch(), serve(path.join(ROOT, "web"), 0, "demo/")]);
  after(() => Promise.all([browser.close(), server.close()]));
  return { browser, server };
}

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

/** Runs in the page. From then on `probes.frames` lists the steps that each frame took, and their dispatches. */
async function watchFrames() {
  const { Simulation } = await import("./simulation.js");
  const { advance } = Simulation.prototype;
  const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
  let dispatches = 0;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = function (...groups) {
    dispatches++;
    return dispatchWorkgroups.apply(this, groups);
  };
  probes.frames = [];
  Simulation.prototype.advance = function (steps) {
    const before = dispatches;
    advance.call(this, steps);
    probes.simulation = this;
    probes.frames.push({ steps, dispatches: dispatches - before });
    probes.onFrame?.(probes.frames.at(-1));
  };
}

/** Runs in the page, and gives the bytes of the field that was drawn last. */
async function readField() {
  const { buffer, shape } = probes.simulation;
  const size = 4 * shape[0] * shape[1];
  const copy = probes.device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = probes.device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, copy, 0, size);
  probes.device.queue.submit([encoder.finish()]);
  await copy.mapAsync(GPUMapMode.READ);
  const bytes = new Uint8Array(copy.getMappedRange()).toBase64();
  copy.destroy();
  return bytes;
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

/**
 * `prepare` runs in the page before its scripts, and `route` is given the page before it loads. With a `context`, the
 * page is another tab of that visitor's. Other options are Playwright's.
 */
export async function openDemo({ browser, server }, { address = "demo/", prepare, route, context, ...options } = {}) {
  const visitor = context ?? (await browser.newContext({ viewport: { width: 1000, height: 640 }, ...options }));
  const page = await visitor.newPage();
  page.setDefaultTimeout(PATIENCE);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(server.url) || faults.push(`asked for ${request.url()}`));
  await page.addInitScript(installProbes);
  if (prepare) await page.addInitScript(prepare);
  await route?.(page);
  await page.goto(new URL(address, server.url).href, { waitUntil: "commit" });

  const text = (selector) => page.locator(selector).textContent();
  const picture = async (selector) => {
    // These come and go in the middle of the canvas.
    await page.$$eval(".note, .waiting", (labels) => labels.map((label) => label.style.setProperty("opacity", "0")));
    const clip = await page.locator(selector).boundingBox();
    return new Picture(await page.screenshot({ clip }));
  };
  return {
    page,
    text,
    picture,
    /** Resolves when every panel has started, and shows its work. */
    ready: () => page.locator("#einsum-tools button").first().waitFor(),
    choose: (name) => page.getByRole("radio", { name }).click(),
    press: (name, panel = "main") => page.locator(panel).getByRole("button", { name }).click(),
    /** Follows a link without loading the page again. */
    follow: (fields) =>
      page.evaluate(
        (fragment) => {
          const followed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
          // The last key, which no panel reads, makes it differ from the address that is there.
          location.hash = `${fragment}&new`;
          return followed.then(() => {});
        },
        `${new URLSearchParams(fields)}`,
      ),
    /** Lets `field` and `steps` work. The page must be paused. */
    async watch() {
      await page.evaluate(watchFrames);
      await page.click("#reset");
      await page.waitForFunction(() => probes.simulation);
    },
    field: async () => new Float32Array(Uint8Array.from(Buffer.from(await page.evaluate(readField), "base64")).buffer),
    steps: () => page.evaluate(() => probes.frames.reduce((total, { steps }) => total + steps, 0)),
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
    async assertNoMarkup() {
      assert.equal(await page.locator("fieldset img, fieldset script").count(), 0);
      assert.notEqual(await page.title(), "ran");
    },
    /** No script failed, WebGPU refused nothing, and nothing was asked of another host. */
    async assertClean() {
      assert.deepEqual([...faults, ...(await page.evaluate(() => probes.faults))], []);
    },
  };
}
