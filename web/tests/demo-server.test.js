import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { test } from "node:test";
import { ROOT } from "../server.js";

const SERVER = path.join(ROOT, "web/serve-demo.js");

test("the demo is served on loopback at the address that is printed, and a taken port is an error", async (t) => {
  const server = spawn(process.execPath, [SERVER, "0"]);
  t.after(() => server.kill());
  const [greeting] = await once(server.stdout, "data");
  const [url, port] = `${greeting}`.match(/http:\/\/127\.0\.0\.1:(\d+)\/demo\//);
  assert.match(await (await fetch(url)).text(), /<title>ndgpu/);
  for (const start of ["/", "/demo"]) assert.equal((await fetch(new URL(start, url))).url, url);
  assert.equal((await fetch(`${url}../dist/index.js`)).headers.get("content-type"), "text/javascript");
  assert.equal((await fetch(`${url}..%2f..%2fCargo.toml`)).status, 404);

  const second = spawnSync(process.execPath, [SERVER, port], { encoding: "utf8" });
  assert.equal(second.status, 1);
  assert.match(second.stderr, /EADDRINUSE.*choose another port/);
});

test("scripts/run refuses a bad port before it builds anything", () => {
  for (const port of ["http", "65536", "-1"]) {
    const { status, stderr } = spawnSync(path.join(ROOT, "scripts/run"), ["web", port], { encoding: "utf8" });
    assert.equal(status, 1);
    assert.match(stderr, /^error: usage: scripts\/run web/);
  }
});
