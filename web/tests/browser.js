// Headless Chromium with WebGPU on its software adapter.

import { existsSync } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

export { ROOT, serve } from "../server.js";

/** With fewer of these, drawing to a WebGPU canvas loses the device. */
const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

function findChromium() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const found = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!found) throw new Error("chromium is not on the PATH: install it, or set CHROMIUM to its path");
  return found;
}

/** Starts Chromium, and gives Playwright's browser. With `webgpu: false` it finds no adapter. */
export function launch({ webgpu = true, args = [] } = {}) {
  return chromium.launch({
    executablePath: findChromium(),
    // Chromium won't start as root with its sandbox.
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-quic", ...(webgpu ? SOFTWARE_WEBGPU : ["--disable-gpu"]), ...args],
  });
}
