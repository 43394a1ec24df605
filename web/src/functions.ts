// NumPy's functions that are not elementwise. Those whose shape depends on the data give a promise.

import type { Axes, NDArray, Operand, ReduceOptions } from "./array.js";
import type { DType } from "./dtypes.js";
import { engine } from "./engine.js";
import { known } from "./options.js";

export type Reduction = (x: NDArray, axes?: Axes, options?: ReduceOptions) => NDArray;

function reduction(name: string): Reduction {
  return (x, axes, options) => engine().reduce(name, x, axes, known(options, "keepdims").keepdims);
}

export const countNonzero = reduction("count_nonzero");
export const nansum = reduction("nansum");
export const nanprod = reduction("nanprod");
export const nanmean = reduction("nanmean");
export const nanmin = reduction("nanmin");
export const nanmax = reduction("nanmax");
export const nanargmin = reduction("nanargmin");
export const nanargmax = reduction("nanargmax");

/** Running totals along an axis, or over the flattened array. */
export function cumsum(x: NDArray, axis?: number, dtype?: DType): NDArray {
  return engine().cumsum(x, axis, dtype);
}

/** Running products along an axis, or over the flattened array. */
export function cumprod(x: NDArray, axis?: number, dtype?: DType): NDArray {
  return engine().cumprod(x, axis, dtype);
}

export function matmul(a: NDArray, b: NDArray, ...rest: never[]): NDArray {
  // `reduce` passes an index and its list.
  if (!Array.isArray(rest[1])) known(rest[0]);
  return engine().matmul(a, b);
}

/** A stable sort. NaN comes last. */
export function sort(x: NDArray, axis = -1, options: { descending?: boolean } = {}): NDArray {
  return engine().sort(x, axis, known(options, "descending").descending);
}

export function argsort(x: NDArray, axis = -1, options: { descending?: boolean } = {}): NDArray {
  return engine().argsort(x, axis, known(options, "descending").descending);
}

export function searchsorted(sorted: NDArray, values: Operand, side: "left" | "right" = "left"): NDArray {
  return engine().searchsorted(sorted, values, side);
}

/** The elements at these positions along an axis, or in the flattened array. */
export function take(x: NDArray, indices: NDArray, axis?: number): NDArray {
  return engine().take(x, indices, axis);
}

/** The indices of the nonzero elements, as an array for each axis. */
export async function nonzero(x: NDArray): Promise<NDArray[]> {
  return engine().nonzero(x);
}

export function concat(arrays: readonly NDArray[], axis = 0): NDArray {
  return engine().concat(arrays, axis);
}

export function stack(arrays: readonly NDArray[], axis = 0): NDArray {
  return engine().stack(arrays, axis);
}
