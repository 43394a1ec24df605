// What `npm pack` makes: its size, and its use from TypeScript in a new Vite project.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { launch, ROOT, serve } from "./browser.js";

const WEB = path.join(ROOT, "web");

test("the small entry and its wasm module are under 500 KB gzipped", (context) => {
  const files = ["small.js", "ndgpu_small_bg.wasm"];
  const sizes = files.map((name) => gzipSync(readFileSync(path.join(WEB, "dist", name)), { level: 9 }).length);
  const total = sizes.reduce((sum, size) => sum + size);
  context.diagnostic(`${total} bytes`);
  assert.ok(total < 500_000, `they take ${total} bytes`);
});

test("the packed package works in a new Vite project, built and in development", async (context) => {
  const project = mkdtempSync(path.join(tmpdir(), "ndgpu-vite-"));
  context.after(() => rmSync(project, { recursive: true }));
  const run = (command, ...args) => execFileSync(command, args, { cwd: project, encoding: "utf8" }).trim();
  const write = (name, text) => writeFileSync(path.join(project, name), text);
  mkdirSync(path.join(project, "src"));
  write("package.json", '{ "private": true, "type": "module" }');
  write("index.html", '<!doctype html><body><script type="module" src="/src/main.ts"></script>');
  write(
    "src/main.ts",
    `import * as nd from "ndgpu";
    import * as small from "ndgpu/small";
    const gpu = await nd.openDevice();
    using a = gpu.array(new Float64Array([1, 2, 3, 4]), [2, 2]);
    const square: Float64Array = await nd.einsum("ik,kj->ij", [a, a]).data("float64");
    const { counts } = await nd.uniqueCounts(a);
    const total = (await small.openDevice()).arange(5).sum({ keepdims: true });
    const printed = [...square, await nd.linalg.norm(counts).item(), await total.item()];
    document.body.innerHTML = "<output>" + printed.join() + "</output>";`,
  );
  run("npm", "install", "--offline", "--no-audit", `./${run("npm", "pack", "--silent", WEB)}`);
  run(path.join(WEB, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "preserve", "src/main.ts");

  const vite = await import("vite");
  const settings = { root: project, logLevel: "error", server: { host: "127.0.0.1", port: 0 } };
  await vite.build(settings);
  const development = await (await vite.createServer(settings)).listen();
  const [built, browser] = await Promise.all([serve(path.join(project, "dist")), launch()]);
  try {
    for (const url of [built.url, development.resolvedUrls.local[0]]) {
      const page = await browser.newPage();
      const failure = new Promise((_, reject) => page.on("pageerror", reject));
      await page.goto(url);
      assert.equal(await Promise.race([page.textContent("output"), failure]), "7,10,15,22,2,10");
    }
  } finally {
    await Promise.all([browser.close(), built.close(), development.close()]);
  }
});
