// Headless Chromium or Firefox, with WebGPU on a software adapter.

import { existsSync } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";

export { ROOT, serve } from "../server.js";

/** With fewer of these, drawing to a WebGPU canvas loses the device. */
const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

function find(variable, names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const found = process.env[variable] ?? candidates.find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on the PATH: install it, or set ${variable} to its path`);
  return found;
}

/** Starts Chromium, and gives Playwright's browser. With `webgpu: false` it finds no adapter. */
export function launch({ webgpu = true, args = [] } = {}) {
  return chromium.launch({
    executablePath: find("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
    // Chromium won't start as root with its sandbox.
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-quic", ...(webgpu ? SOFTWARE_WEBGPU : ["--disable-gpu"]), ...args],
  });
}

/** Whether sessions run in Firefox. Tests that start a browser of their own are about Chromium, and are then skipped. */
export const IN_FIREFOX = process.env.NDGPU_BROWSER === "firefox";

/** Starts Firefox, and gives Puppeteer's browser, since Playwright cannot drive an ESR build. It uses Vulkan. */
export function launchFirefox() {
  return puppeteer.launch({
    browser: "firefox",
    executablePath: find("FIREFOX", ["firefox-esr", "firefox"]),
    extraPrefsFirefox: { "dom.webgpu.enabled": true, "gfx.webgpu.ignore-blocklist": true },
    protocolTimeout: 0,
  });
}
