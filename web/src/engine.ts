// The wasm module. Its functions check every argument, and throw NdgpuError.

import { type ErrorKind, NdgpuError } from "./errors.js";
import type * as Module from "./wasm/ndgpu.js";

/** Where the wasm module comes from, if not from beside the package's scripts. */
export type WasmSource = string | URL | Response | BufferSource | WebAssembly.Module;

let wasm: typeof Module;
let loading: Promise<void> | undefined;
let obstacle: NdgpuError | undefined = new NdgpuError("value", "ndgpu is not loaded yet: await openDevice() or init()");

/** @internal Each entry names its own module. The small one lacks the exports that only the full entry calls. */
export function link(module: Partial<typeof Module>): void {
  wasm = module as typeof Module;
}

/** @internal */
export function engine(): typeof Module {
  if (obstacle) throw obstacle;
  return wasm;
}

/** @internal */
export function release(handle: number): void {
  if (!obstacle) wasm.release(handle);
}

/** @internal */
export function loadEngine(
  source: WasmSource | undefined,
  wrapArray: (handle: number) => object,
  handleOf: (value: unknown) => number | undefined,
): Promise<void> {
  const makeError = (kind: ErrorKind, message: string): NdgpuError => {
    const error = new NdgpuError(kind, message);
    // A panic doesn't unwind, so the engine's locks stay taken.
    if (kind === "internal") obstacle = error;
    return error;
  };
  loading ??= wasm.default(source === undefined ? undefined : { module_or_path: source }).then(
    () => {
      wasm.start(wrapArray, makeError, handleOf);
      obstacle = undefined;
    },
    (cause) => {
      loading = undefined;
      throw new NdgpuError("unsupported", `ndgpu's wasm module did not load: ${cause}`, { cause });
    },
  );
  return loading;
}
