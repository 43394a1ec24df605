// Dtypes, and the typed arrays that stand for them.

import { NdgpuError } from "./errors.js";

/** The typed array of each dtype. Complex numbers are pairs of a real and an imaginary part. */
export interface DataOf {
  bool: Uint8Array<ArrayBuffer>;
  int8: Int8Array<ArrayBuffer>;
  int16: Int16Array<ArrayBuffer>;
  int32: Int32Array<ArrayBuffer>;
  int64: BigInt64Array<ArrayBuffer>;
  uint8: Uint8Array<ArrayBuffer>;
  uint16: Uint16Array<ArrayBuffer>;
  uint32: Uint32Array<ArrayBuffer>;
  uint64: BigUint64Array<ArrayBuffer>;
  float16: Float16Array<ArrayBuffer>;
  float32: Float32Array<ArrayBuffer>;
  float64: Float64Array<ArrayBuffer>;
  complex64: Float32Array<ArrayBuffer>;
  complex128: Float64Array<ArrayBuffer>;
}

export type DType = keyof DataOf;
export type TypedArray = ArrayBufferView & { length: number; [index: number]: number | bigint };
export type Shape = readonly number[];

export interface Complex {
  re: number;
  im: number;
}

/** A host number. It has no width: it takes the dtype of the arrays that it meets, unless it is of a higher kind. */
export type Scalar = number | bigint | boolean | Complex;
export type Nested = Scalar | readonly Nested[];

const CLASS_NAMES: Record<DType, string> = {
  int8: "Int8Array",
  int16: "Int16Array",
  int32: "Int32Array",
  int64: "BigInt64Array",
  uint8: "Uint8Array",
  uint16: "Uint16Array",
  uint32: "Uint32Array",
  uint64: "BigUint64Array",
  float16: "Float16Array",
  float32: "Float32Array",
  float64: "Float64Array",
  bool: "Uint8Array",
  complex64: "Float32Array",
  complex128: "Float64Array",
};

/** Every dtype. */
export const DTYPES = Object.freeze(Object.keys(CLASS_NAMES)) as readonly DType[];

/** @internal How many items of a typed array make one element. */
export function partsOf(dtype: DType): number {
  return dtype === "complex64" || dtype === "complex128" ? 2 : 1;
}

/** @internal */
export function classOf(dtype: DType): new (source: number | ArrayBufferLike) => TypedArray {
  if (!DTYPES.includes(dtype)) {
    throw new NdgpuError("dtype", `there is no dtype ${String(dtype)}; the dtypes are ${DTYPES.join(", ")}`);
  }
  const found = Reflect.get(globalThis, CLASS_NAMES[dtype]);
  if (!found) throw new NdgpuError("unsupported", `this browser has no ${CLASS_NAMES[dtype]}; convert with astype`);
  return found;
}

/** @internal The dtype that a typed array holds as it is: `wanted` if that fits, and otherwise its own. */
export function dtypeOf(data: TypedArray, wanted?: DType): DType {
  const name = String(Reflect.get(Object(data), Symbol.toStringTag)).replace("Clamped", "");
  const found = wanted && CLASS_NAMES[wanted] === name ? wanted : DTYPES.find((dtype) => CLASS_NAMES[dtype] === name);
  if (!found) throw new NdgpuError("dtype", `expected a typed array, not ${Object.prototype.toString.call(data)}`);
  return found;
}

/** @internal */
export function bytesOf(data: TypedArray): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}
