// The full entry, `ndgpu`.

import { link } from "./engine.js";
import * as wasm from "./wasm/ndgpu.js";

link(wasm);

export * from "./common.js";
export * from "./generated/functions.js";
export * from "./kernels.js";
export * from "./stencil.js";
