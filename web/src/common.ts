// What both entries export.

/// <reference lib="esnext.disposable" preserve="true" />
/// <reference lib="esnext.float16" preserve="true" />

export * from "./array.js";
export type { Destination } from "./call.js";
export type { DeviceInfo, DeviceOptions, GeneratedShader, Limits, Stats } from "./device.js";
export { captureShaders, Device, init, openDevice } from "./device.js";
export type { Complex, DataOf, DType, Nested, Scalar, Shape, TypedArray } from "./dtypes.js";
export { DTYPES } from "./dtypes.js";
export * from "./einsum.js";
export type { WasmSource } from "./engine.js";
export * from "./errors.js";
export * from "./generated/elementwise.js";
export { Generator } from "./generated/methods.js";
export { Resource, scope } from "./resource.js";
export * from "./view.js";
