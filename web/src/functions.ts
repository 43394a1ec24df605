// NumPy's functions that are not elementwise. Those whose shape depends on the data give a promise.

import type { Axes, NDArray, Operand, ReduceOptions } from "./array.js";
import type { DType, Scalar } from "./dtypes.js";
import { engine } from "./engine.js";

export type Reduction = (x: NDArray, axes?: Axes, options?: ReduceOptions) => NDArray;

function reduction(name: string): Reduction {
  return (x, axes, options) => engine().reduce(name, x, axes, options?.keepdims);
}

export const countNonzero = reduction("count_nonzero");
export const nansum = reduction("nansum");
export const nanprod = reduction("nanprod");
export const nanmean = reduction("nanmean");
export const nanmin = reduction("nanmin");
export const nanmax = reduction("nanmax");
export const nanargmin = reduction("nanargmin");
export const nanargmax = reduction("nanargmax");

/** NumPy's `linalg.norm`. */
export function norm(x: NDArray, axes?: Axes, options: ReduceOptions & { order?: number } = {}): NDArray {
  return engine().norm(x, options.order, axes, options.keepdims);
}

/** Running totals along an axis, or over the flattened array. */
export function cumsum(x: NDArray, axis?: number, dtype?: DType): NDArray {
  return engine().cumsum(x, axis, dtype);
}

/** Running products along an axis, or over the flattened array. */
export function cumprod(x: NDArray, axis?: number, dtype?: DType): NDArray {
  return engine().cumprod(x, axis, dtype);
}

export function matmul(a: NDArray, b: NDArray): NDArray {
  return engine().matmul(a, b);
}

export function dot(a: NDArray, b: NDArray): NDArray {
  return engine().dot(a, b);
}

export function outer(a: NDArray, b: NDArray): NDArray {
  return engine().outer(a, b);
}

/** A stable sort. NaN comes last. */
export function sort(x: NDArray, axis = -1, options: { descending?: boolean } = {}): NDArray {
  return engine().sort(x, axis, options.descending);
}

export function argsort(x: NDArray, axis = -1, options: { descending?: boolean } = {}): NDArray {
  return engine().argsort(x, axis, options.descending);
}

export function searchsorted(sorted: NDArray, values: Operand, side: "left" | "right" = "left"): NDArray {
  return engine().searchsorted(sorted, values, side);
}

/** The elements at these positions along an axis, or in the flattened array. */
export function take(x: NDArray, indices: NDArray, axis?: number): NDArray {
  return engine().take(x, indices, axis);
}

export function takeAlongAxis(x: NDArray, indices: NDArray, axis = -1): NDArray {
  return engine().take_along_axis(x, indices, axis);
}

/** The indices of the nonzero elements, as an array for each axis. */
export async function nonzero(x: NDArray): Promise<NDArray[]> {
  return engine().nonzero(x);
}

/** The distinct values, sorted. */
export async function uniqueValues(x: NDArray): Promise<NDArray> {
  return engine().unique_values(x);
}

/** The distinct values, sorted, and how often each occurs. */
export async function uniqueCounts(x: NDArray): Promise<[values: NDArray, counts: NDArray]> {
  return engine().unique_counts(x);
}

export async function bincount(x: NDArray, options: { weights?: NDArray; minLength?: number } = {}): Promise<NDArray> {
  return engine().bincount(x, options.weights, options.minLength ?? 0);
}

export interface HistogramOptions {
  range?: readonly [low: number, high: number];
  weights?: NDArray;
  density?: boolean;
}

/** `bins` is their number, or an array of their edges. */
export function histogram(
  x: NDArray,
  bins: number | NDArray = 10,
  options: HistogramOptions = {},
): [counts: NDArray, edges: NDArray] {
  const [count, edges] = typeof bins === "number" ? [bins, undefined] : [0, bins];
  return engine().histogram(x, count, edges, options.range, options.weights, options.density);
}

export function concat(arrays: readonly NDArray[], axis = 0): NDArray {
  return engine().concat(arrays, axis);
}

export function stack(arrays: readonly NDArray[], axis = 0): NDArray {
  return engine().stack(arrays, axis);
}

export function roll(x: NDArray, shifts: number | readonly number[], axes?: Axes): NDArray {
  return engine().roll(x, shifts, axes);
}

export function tile(x: NDArray, counts: number | readonly number[]): NDArray {
  return engine().tile(x, counts);
}

export function repeat(x: NDArray, count: number, axis?: number): NDArray {
  return engine().repeat(x, count, axis);
}

/** `widths` has a pair for each axis, or one for all. `mode` is a constant, or names a way to continue the array. */
export function pad(
  x: NDArray,
  widths: readonly (readonly [before: number, after: number])[],
  mode: Scalar | "edge" | "wrap" | "reflect" | "symmetric" = 0,
): NDArray {
  return engine().pad(x, widths, mode);
}

export function diff(x: NDArray, n = 1, axis = -1): NDArray {
  return engine().diff(x, n, axis);
}

export function tril(x: NDArray, k = 0): NDArray {
  return engine().tril(x, k);
}

export function triu(x: NDArray, k = 0): NDArray {
  return engine().triu(x, k);
}

/** A view with these axes reversed. */
export function flip(x: NDArray, axes?: Axes): NDArray {
  return engine().flip(x, axes);
}

/** A view without axes of length 1. */
export function squeeze(x: NDArray, axes?: Axes): NDArray {
  return engine().squeeze(x, axes);
}

/** A view of a diagonal of the last two axes. */
export function diagonal(x: NDArray, k = 0): NDArray {
  return engine().diagonal(x, k);
}
