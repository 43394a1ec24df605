// The small entry, `ndgpu/small`.

import { link } from "./engine.js";
import * as wasm from "./wasm/ndgpu_small.js";

link(wasm as object);

export * from "./common.js";
export * from "./generated/small.js";
