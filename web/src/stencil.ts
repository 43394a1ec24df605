import type { NDArray } from "./array.js";
import { type Device, deviceOver } from "./device.js";
import type { Scalar } from "./dtypes.js";
import { engine } from "./engine.js";
import type { Arguments } from "./kernels.js";
import { known } from "./options.js";
import { Resource } from "./resource.js";

export interface BoundaryOptions {
  /**
   * `interior` (the default), `constant`, `nearest`, `wrap`, `reflect` or `mirror`. Commas separate axes and a colon
   * an axis's two sides: `constant=1:reflect,wrap`.
   */
  boundary?: string;
  /** The value of a bare `constant`. */
  cval?: Scalar;
}

export interface RunOptions {
  /** Ends the run early, with every field at the same step. The promise rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Hears how many of the steps are queued. */
  progress?: (steps: number) => void;
}

/** Binds a stencil such as `u[-1] + u[0] + u[1]` to its arrays. Without `out`, one zeroed array is made for it. */
export async function createStencil(
  text: string,
  names: Arguments,
  options: BoundaryOptions & { out?: NDArray } = {},
): Promise<Stencil> {
  const { boundary, cval, out } = known(options, "boundary", "cval", "out");
  return new Stencil(await engine().create_stencil(text, names, boundary, cval, out));
}

export class Stencil extends Resource {
  /** Queues one run, and gives the output array. */
  execute(): NDArray {
    return engine().execute_stencil(this);
  }
}

/**
 * Makes a stepper. The text's last line lists the new values of the first arrays in `names`, in order:
 * `2 * u - old + c * laplacian(u), u` updates `u` and `old`. A number is compiled in; a 0-d array is read at each run.
 */
export async function createStepper(
  text: string,
  names: Arguments,
  options: BoundaryOptions & { fuse?: boolean } = {},
): Promise<Stepper> {
  const { boundary, cval, fuse } = known(options, "boundary", "cval", "fuse");
  const [handle, gpu] = await engine().create_stepper(text, names, boundary, cval, fuse);
  return new Stepper(handle, deviceOver(gpu));
}

/** Updates fields in place, step after step, without leaving the device. Between runs they are ordinary arrays. */
export class Stepper extends Resource {
  readonly device: Device;

  /** @internal */
  constructor(handle: number, device: Device) {
    super(handle);
    this.device = device;
  }

  /** The number of steps queued so far, which is `step` in the text at the next one. */
  get step(): number {
    return engine().step(this);
  }

  set step(step: number) {
    engine().set_step(this, step);
  }

  /** Queues all of `steps` steps at once. */
  queue(steps: number): void {
    engine().run_stepper(this, steps, false);
  }

  /** Takes `steps` steps, and resolves when the device has done them. The queue stays short and the page alive. */
  async run(steps: number, options: RunOptions = {}): Promise<void> {
    const { signal, progress } = known(options, "signal", "progress");
    let running: Promise<void> | undefined;
    let queued = 0;
    do {
      signal?.throwIfAborted();
      queued += engine().run_stepper(this, steps - queued, true);
      // The device works on this part while the one before it is awaited.
      const previous = running;
      running = this.device.synchronize();
      running.catch(() => {});
      progress?.(queued);
      await previous;
    } while (queued < steps);
    await running;
  }
}
