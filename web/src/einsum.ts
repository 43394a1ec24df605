import type { NDArray } from "./array.js";
import type { Scalar, Shape } from "./dtypes.js";
import { engine } from "./engine.js";
import { known } from "./options.js";
import { Resource, scope } from "./resource.js";
import { GpuView } from "./view.js";

export interface EinsumOptions {
  /** How the order is found, or the order itself as in `EinsumPlan.path`. */
  optimize?: "auto" | "greedy" | "optimal" | "none" | readonly (readonly number[])[];
  /** The most elements that temporaries may hold at once. Where no order fits, labels are sliced. */
  memoryLimit?: number;
}

/** One contraction of a plan. */
export interface EinsumStep {
  subscripts: string;
  /** What it amounts to, such as `gemm`. */
  kind: string;
  flops: number;
  /** The size of its result. */
  elements: number;
}

/** NumPy's `einsum`, in a good order. */
export function einsum(
  subscripts: string,
  operands: readonly NDArray[],
  options: EinsumOptions & { out?: NDArray } = {},
): NDArray {
  const { optimize, memoryLimit, out } = known(options, "optimize", "memoryLimit", "out");
  return engine().einsum(subscripts, operands, optimize, memoryLimit, out) ?? out;
}

/** The plan that `einsum` would follow for these arrays, or for arrays of these shapes. */
export function einsumPath(
  subscripts: string,
  operands: readonly NDArray[] | readonly Shape[],
  options: EinsumOptions = {},
): EinsumPlan {
  const { optimize, memoryLimit } = known(options, "optimize", "memoryLimit");
  return new EinsumPlan(engine().einsum_path(subscripts, operands, optimize, memoryLimit));
}

/** The steps that evaluate an einsum for operands of certain shapes. It serves any dtype and strides. */
export class EinsumPlan extends Resource {
  readonly steps: readonly EinsumStep[];
  /** The order as NumPy gives it. */
  readonly path: readonly (readonly number[])[];
  readonly outputShape: Shape;
  /** The multiplications and additions of all the steps. */
  readonly flops: number;
  /** The most elements that intermediate results hold at once. */
  readonly peakMemory: number;

  /** @internal */
  constructor(handle: number) {
    super(handle);
    let steps: [string, string, number, number][];
    [steps, this.path, this.outputShape, this.flops, this.peakMemory] = engine().describe_plan(this);
    this.steps = steps.map(([subscripts, kind, flops, elements]) => ({ subscripts, kind, flops, elements }));
  }

  run(operands: readonly NDArray[], options: { out?: NDArray } = {}): NDArray {
    return engine().run_plan(this, operands, known(options, "out").out) ?? options.out;
  }

  /** A line for each step. */
  override toString(): string {
    return this.steps.map(({ subscripts, kind, flops }) => `${subscripts}: ${kind}, ${flops} FLOPs`).join("\n");
  }
}

/** A contraction of two operands into a third, from the labels of each: `compilePlan("ij", "ik", "kj")`. */
export function compilePlan(c: string, a: string, b: string): Plan {
  return new Plan(engine().compile_plan(c, a, b));
}

export class Plan extends Resource {
  /** Queues `c = alpha * c + beta * a * b`. If `c` is a MAP view, the host has the result when the promise resolves. */
  async execute(
    alpha: Scalar,
    c: NDArray | GpuView,
    beta: Scalar,
    a: NDArray | GpuView,
    b: NDArray | GpuView,
  ): Promise<void> {
    const read = (operand: NDArray | GpuView) => (operand instanceof GpuView ? operand.array() : operand);
    const work = (target: NDArray) => scope(() => engine().execute_plan(this, alpha, target, beta, read(a), read(b)));
    return c instanceof GpuView ? c.write(work) : work(c);
  }
}
