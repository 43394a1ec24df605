// A static server on loopback, for the tests and the demo page.

import { readFile, stat } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** The project's folder. */
export const ROOT = fileURLToPath(new URL("..", import.meta.url));

const TYPES = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".json": "application/json",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
  ".webp": "image/webp",
};

/**
 * Serves the files under `folder`, and an empty page at /blank. With `home`, the root leads there.
 * Gives `{ url, close }`; the url ends with a slash.
 */
export async function serve(folder = ROOT, port = 0, home = "") {
  const root = path.resolve(folder);
  const server = createServer(async (request, response) => {
    try {
      const { pathname, search } = new URL(request.url, "http://localhost");
      const redirect = (place) => void response.writeHead(302, { location: `./${place}${search}` }).end();
      if (home && pathname === "/") return redirect(home);
      const name = decodeURIComponent(pathname).replace(/\/$/, "/index.html");
      const file = path.join(root, name);
      if (!file.startsWith(root + path.sep)) throw new Error("outside the folder");
      const isBlank = name === "/blank";
      // A page's relative addresses need the slash.
      if (!isBlank && (await stat(file)).isDirectory()) return redirect(`${path.posix.basename(pathname)}/`);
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
