// Serves the demo page until it is interrupted. `scripts/run web` builds the package and then runs this with a port.

import path from "node:path";
import { ROOT, serve } from "./server.js";

try {
  const { url } = await serve(path.join(ROOT, "web"), Number(process.argv[2] ?? 0), "demo/");
  console.log(`The demo is at ${url}demo/ (Ctrl-C stops it)`);
} catch (error) {
  console.error(`error: ${error.message}; choose another port, as in scripts/run web 8001`);
  process.exitCode = 1;
}
