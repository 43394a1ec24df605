import type { NDArray } from "./array.js";
import type { DType, Shape } from "./dtypes.js";
import { engine } from "./engine.js";
import { Resource } from "./resource.js";

/** A stream of random numbers, from `Device.generator`. */
export class Generator extends Resource {
  /** Uniform from `low` up to `high`. */
  uniform(low: number, high: number, shape: Shape, dtype: DType = "float64"): NDArray {
    return engine().uniform(this, low, high, shape, dtype);
  }

  normal(mean: number, deviation: number, shape: Shape, dtype: DType = "float64"): NDArray {
    return engine().normal(this, mean, deviation, shape, dtype);
  }

  /** Whole numbers from `low` up to `high`. */
  integers(low: number | bigint, high: number | bigint, shape: Shape, dtype: DType = "int64"): NDArray {
    return engine().integers(this, low, high, shape, dtype);
  }
}
