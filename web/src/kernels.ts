// Users' own kernels. Each belongs to no device, and is compiled when it first meets some dtypes and layouts.

import type { Axes, NDArray, Operand, ReduceOptions } from "./array.js";
import type { DType, Scalar } from "./dtypes.js";
import { engine } from "./engine.js";
import { known } from "./options.js";
import { Resource } from "./resource.js";

/** Arrays and numbers, by the names that a text gives them. */
export type Arguments = Readonly<Record<string, Operand>>;

/** Expressions such as `r = sqrt(x**2 + y**2); x / r, y / r`, computed in one pass. */
export class ElementwiseKernel extends Resource {
  constructor(text: string) {
    super(engine().elementwise_kernel(text));
  }

  /** Gives an array for each result: those in `out`, or new ones. */
  run(names: Arguments, options: { out?: readonly NDArray[] } = {}): NDArray[] {
    return engine().run_elementwise(this, names, known(options, "out").out) ?? options.out;
  }
}

/** An associative and commutative expression of `a` and `b`, and the value that it leaves alone. */
export interface Rule {
  merge: string;
  identity: Scalar;
}

/** How partial results merge. A list has a rule for each result, over `a0`, `a1`, ... and `b0`, `b1`, .... */
export type Combine = "sum" | "product" | "max" | "min" | "any" | "all" | Rule | readonly Rule[];

/** Expressions that are computed and folded in the same pass. A list of texts gives one result for each. */
export class MapReduceKernel extends Resource {
  constructor(text: string | readonly string[], combine: Combine = "sum", options: { accumulator?: DType } = {}) {
    super(engine().map_reduce_kernel(text, combine, known(options, "accumulator").accumulator));
  }

  run(names: Arguments, axes?: Axes, options: ReduceOptions = {}): NDArray[] {
    return engine().run_map_reduce(this, names, axes, known(options, "keepdims").keepdims);
  }
}

export interface RawKernelOptions {
  /** Arrays that are only read. */
  inputs?: readonly string[];
  /** Arrays that are written, and may be read. */
  outputs?: readonly string[];
  /** int32 or uint32 outputs, as WGSL arrays of atomics. */
  atomics?: readonly string[];
  /** Numbers that are given at each launch, with their dtypes. */
  parameters?: Readonly<Record<string, DType>>;
  /** Whether `x[n]` works, beside the accessors. */
  contiguous?: boolean;
  /** Fixes the workgroup's shape, for barriers and workgroup memory. */
  workgroup?: readonly [x: number, y: number, z: number];
  /** Roughly how many operations an invocation does, so that long launches are cut. 4096 is assumed. */
  workPerInvocation?: number;
}

/** A WGSL function, `fn kernel(id: vec3u)`, that runs once for each index of a launch. */
export class RawKernel extends Resource {
  constructor(source: string, options: RawKernelOptions) {
    known(options, "inputs", "outputs", "atomics", "parameters", "contiguous", "workgroup", "workPerInvocation");
    const { inputs = [], outputs = [], atomics = [], parameters = {}, contiguous, workgroup } = options;
    const arrays = [inputs, outputs, atomics];
    super(engine().raw_kernel(source, arrays, parameters, contiguous, workgroup, options.workPerInvocation));
  }

  /** Compiles it for these arguments and writes nothing. It rejects with the line of any mistake in the source. */
  async check(names: Arguments): Promise<void> {
    return engine().check(this, names);
  }

  /**
   * Queues the kernel for each `id` below `size`: x, then y, then z. The browser compiles in the background, so
   * without `check` a mistake in the source shows only when an output is read. Other arrays are unaffected.
   */
  launch(size: number | readonly number[], names: Arguments): void {
    engine().launch(this, size, names);
  }
}
