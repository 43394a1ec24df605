// Times ndgpu beside jax-js, in one headless Chromium on its software adapter:
//
//     scripts/build-web && node web/bench/run.js [--rounds 9] [--profile auto]
//
// The inputs are the same float32 values, already on the device. A round computes the whole result and reads its last
// element back, which is checked. jax-js runs under `jit`. The two take turns; the figure is the median after two warm
// rounds. It exits with 1 if ndgpu is the slower in any row.

import { parseArgs } from "node:util";
import { launch, serve } from "../tests/browser.js";

const options = { rounds: { type: "string", default: "9" }, profile: { type: "string", default: "auto" } };
const { rounds, profile } = parseArgs({ options }).values;
const [server, browser] = await Promise.all([serve(), launch()]);
try {
  const page = await browser.newPage();
  await page.goto(`${server.url}blank`);
  const measure = async (settings) => (await import("/web/bench/page.js")).measure(settings);
  const { adapter, rows } = await page.evaluate(measure, { rounds: Number(rounds), profile });
  console.log(`Chromium ${browser.version()} on ${adapter}\n`);
  console.log("| Work | ndgpu (ms) | jax-js (ms) | Times as fast |\n|---|---|---|---|");
  for (const { name, ndgpu, jax } of rows) {
    console.log(`| ${name} | ${ndgpu.toFixed(1)} | ${jax.toFixed(1)} | ${(jax / ndgpu).toFixed(2)} |`);
    if (ndgpu > jax) process.exitCode = 1;
  }
} finally {
  await Promise.all([browser.close(), server.close()]);
}
