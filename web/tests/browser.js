// A static server on loopback, and headless Chromium with WebGPU on its software adapter.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** The project's folder. */
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const TYPES = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".json": "application/json",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** With fewer of these, drawing to a WebGPU canvas loses the device. */
const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

/** Serves the files under `folder`, and an empty page at /blank. Gives `{ url, close }`; the url ends with a slash. */
export async function serve(folder = ROOT, port = 0) {
  const root = path.resolve(folder);
  const server = createServer(async (request, response) => {
    try {
      const name = decodeURIComponent(new URL(request.url, "http://localhost").pathname).replace(/\/$/, "/index.html");
      const file = path.join(root, name);
      if (!file.startsWith(root + path.sep)) throw new Error("outside the folder");
      const isBlank = name === "/blank";
      const body = isBlank ? '<!doctype html><link rel="icon" href="data:,">' : await readFile(file);
      const type = TYPES[isBlank ? ".html" : path.extname(file)] ?? "application/octet-stream";
      response.writeHead(200, { "content-type": type, "cache-control": "no-store" }).end(body);
    } catch {
      response.writeHead(404).end("not found");
    }
  });
  await new Promise((resolve, reject) => server.once("error", reject).listen(port, "127.0.0.1", resolve));
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  return { url: `http://127.0.0.1:${server.address().port}/`, close };
}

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
