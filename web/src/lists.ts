// Between nested lists and typed arrays.

import type { TypedArray } from "./dtypes.js";
import { type Complex, classOf, type DType, type Nested, partsOf, type Scalar, type Shape } from "./dtypes.js";
import { NdgpuError } from "./errors.js";

const MAX_RANK = 32;

/** @internal */
export function isComplex(value: unknown): value is Complex {
  const { re, im } = Object(value);
  return typeof re === "number" && typeof im === "number";
}

function isScalar(value: unknown): value is Scalar {
  return typeof value === "number" || typeof value === "bigint" || typeof value === "boolean" || isComplex(value);
}

/** @internal */
export function flatten(nested: Nested): { values: Scalar[]; shape: Shape } {
  const shape: number[] = [];
  for (let first = nested; Array.isArray(first); first = first[0]) {
    if (shape.push(first.length) > MAX_RANK) throw new NdgpuError("shape", `array: lists nest over ${MAX_RANK} deep`);
  }
  const values: Scalar[] = [];
  const visit = (item: unknown, axis: number): void => {
    if ((Array.isArray(item) ? item.length : undefined) !== shape[axis]) {
      throw new NdgpuError("shape", `array: the lists are ragged along axis ${axis}`);
    }
    if (Array.isArray(item)) for (const inner of item) visit(inner, axis + 1);
    else if (isScalar(item)) values.push(item);
    else throw new NdgpuError("dtype", `array: expected a number, not ${item === null ? "null" : typeof item}`);
  };
  visit(nested, 0);
  return { values, shape };
}

/** @internal */
export function commonDtype(values: readonly Scalar[]): DType {
  if (values.some((value) => typeof value === "object")) return "complex128";
  if (values.length === 0 || values.some((value) => typeof value === "number")) return "float64";
  return values.some((value) => typeof value === "bigint") ? "int64" : "bool";
}

/** @internal Floats are truncated to integers, and what doesn't fit is an error. */
export function encode(values: ArrayLike<Scalar>, dtype: DType): TypedArray {
  const parts = partsOf(dtype);
  const data = new (classOf(dtype))(values.length * parts);
  const isInteger = dtype.includes("int");
  const holdsBigInts = dtype.endsWith("int64");
  for (let at = 0; at < values.length; at++) {
    const value = values[at] as Scalar;
    if (typeof value === "object") {
      if (parts === 1) throw new NdgpuError("dtype", `array: cannot convert a complex number to ${dtype}`);
      data[2 * at] = value.re;
      data[2 * at + 1] = value.im;
    } else if (isInteger) {
      const real = Math.trunc(Number(value));
      const whole = holdsBigInts && Number.isFinite(real) ? BigInt(typeof value === "bigint" ? value : real) : real;
      if (Number.isFinite(real)) data[at] = whole;
      if (data[at] !== whole) throw new NdgpuError("overflow", `array: ${value} is out of bounds for ${dtype}`);
    } else {
      data[at * parts] = dtype === "bool" ? Number(Number(value) !== 0) : Number(value);
    }
  }
  return data;
}

/** @internal */
export function nest(data: TypedArray, dtype: DType, shape: Shape): Nested {
  let at = 0;
  const build = (axis: number): Nested => {
    const length = shape[axis];
    if (length !== undefined) return Array.from({ length }, () => build(axis + 1));
    const value = data[at++] as number | bigint;
    if (partsOf(dtype) === 2) return { re: Number(value), im: Number(data[at++]) };
    return dtype === "bool" ? value !== 0 : value;
  };
  return build(0);
}
