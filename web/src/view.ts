import type { NDArray } from "./array.js";
import type { Device } from "./device.js";
import { classOf, type DType, dtypeOf, partsOf, type Shape, type TypedArray } from "./dtypes.js";
import { engine } from "./engine.js";
import { NdgpuError } from "./errors.js";
import { known } from "./options.js";
import { Resource, scope, unscoped } from "./resource.js";

/** The view uploads at creation, and afterwards transfers only on `updateH2D` and `updateD2H`. */
export const COPY = "copy";
/** The view synchronises by itself: kernels see the host's writes, and results are on the host after `write`. */
export const MAP = "map";
export type ViewMode = typeof COPY | typeof MAP;

export interface ViewOptions {
  /** One axis over all of the host's elements, by default. */
  shape?: Shape;
  /** The first element, and the distances between neighbours, in elements. C order from 0, by default. */
  offset?: number;
  strides?: readonly number[];
  /** For bool and the complex dtypes, which have no typed array of their own. */
  dtype?: DType;
}

/** A typed array, or a strided part of it, and the array that stands for it on a device. */
export class GpuView<Host extends TypedArray = TypedArray> extends Resource {
  readonly device: Device;
  readonly host: Host;
  readonly mode: ViewMode;
  readonly dtype: DType;
  readonly shape: Shape;
  readonly #strides: readonly number[];
  readonly #offset: number;
  /** Writes whose results have not reached the host yet. The device is ahead of it while there are any. */
  #writes = 0;
  /** Results must reach the host in the order that they were asked for. */
  #landed: Promise<unknown> = Promise.resolve();

  constructor(device: Device, host: Host, mode: ViewMode, options: ViewOptions = {}) {
    if (mode !== COPY && mode !== MAP) throw new NdgpuError("value", `a view's mode is COPY or MAP, not ${mode}`);
    const dtype = dtypeOf(host, known(options, "shape", "offset", "strides", "dtype").dtype);
    if (dtype !== (options.dtype ?? dtype)) {
      throw new NdgpuError("dtype", `the host memory holds ${dtype}, not ${options.dtype}`);
    }
    const length = Math.floor(host.length / partsOf(dtype));
    const { offset = 0, shape = [length - offset] } = options;
    const strides = options.strides ?? shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
    ensureWithin(length, offset, shape, strides);
    super(engine().view_storage(device, shape, dtype));
    this.device = device;
    this.host = host;
    this.mode = mode;
    this.dtype = dtype;
    this.shape = Object.freeze([...shape]);
    this.#strides = [...strides];
    this.#offset = offset;
    this.updateH2D();
  }

  /** The elements on the device. Under MAP it is a read-only snapshot: change them through `write`. */
  array(): NDArray {
    if (this.mode === COPY) return this.#stored();
    return scope(() => {
      const snapshot = this.#current();
      return snapshot.broadcastTo(snapshot.shape);
    });
  }

  /** What a write works on: the stored array under COPY, and a copy of it under MAP. */
  #current(): NDArray {
    if (this.mode === COPY) return this.#stored();
    if (this.#writes === 0) this.updateH2D();
    return scope(() => this.#stored().copy());
  }

  /**
   * Lets `work` change the elements on the device. Under MAP they are on the host when the promise resolves, and the
   * host must leave them alone until then. If it rejects, the host keeps what it had.
   */
  async write(work: (array: NDArray) => unknown): Promise<void> {
    this.#ensureWritable();
    const target = unscoped(() => this.#current());
    try {
      if (work(target) instanceof Promise) throw new NdgpuError("value", "write: the function cannot be async");
      if (this.mode === MAP) scope(() => void this.#stored().assign(target));
    } finally {
      target.dispose();
    }
    if (this.mode === COPY) return;
    this.#writes++;
    await this.#download().finally(() => this.#writes--);
  }

  /** Copies the host's elements to the device. */
  updateH2D(): void {
    const packed = new (classOf(this.dtype))(this.shape.reduce((a, b) => a * b, partsOf(this.dtype)));
    this.#forEachRun((hostAt, packedAt, length) => copy(this.host, hostAt, packed, packedAt, length));
    scope(() => void this.#stored().assign(this.device.array(packed, this.shape, this.dtype)));
  }

  /** Copies the device's elements to the host, and leaves the gaps of a strided view alone. */
  async updateD2H(): Promise<void> {
    this.#ensureWritable();
    await (this.mode === COPY ? this.#download() : this.#landed);
  }

  #stored(): NDArray {
    return engine().view_array(this);
  }

  #ensureWritable(): void {
    const axes = this.shape.map((length, axis) => ({ length, step: Math.abs(this.#strides[axis] as number) }));
    let span = 1;
    for (const { length, step } of axes.filter(({ length }) => length > 1).sort((a, b) => a.step - b.step)) {
      if (step < span) throw new NdgpuError("value", "the view is read-only: its elements may overlap on the host");
      span += (length - 1) * step;
    }
  }

  async #download(): Promise<void> {
    const reading: Promise<TypedArray> = scope(() => this.#stored().data());
    const landing = Promise.allSettled([reading, this.#landed]).then(async () => {
      const packed = await reading;
      this.#forEachRun((hostAt, packedAt, length) => copy(packed, packedAt, this.host, hostAt, length));
    });
    this.#landed = landing.catch(() => {});
    await landing;
  }

  /** Goes through the stretches that lie side by side on the host, in C order. It counts the typed array's items. */
  #forEachRun(visit: (hostAt: number, packedAt: number, length: number) => void): void {
    const parts = partsOf(this.dtype);
    let [rank, run, packedAt] = [this.shape.length, 1, 0];
    while (rank > 0 && this.#strides[rank - 1] === run) run *= this.shape[--rank] as number;
    const walk = (axis: number, at: number): void => {
      if (axis < rank) {
        const [length, stride] = [this.shape[axis] as number, this.#strides[axis] as number];
        for (let index = 0; index < length; index++) walk(axis + 1, at + index * stride);
        return;
      }
      if ((at + run) * parts > this.host.length) {
        throw new NdgpuError("destroyed", "the view's host memory has been detached or has shrunk");
      }
      visit(at * parts, packedAt, run * parts);
      packedAt += run * parts;
    };
    if (!this.shape.includes(0)) walk(0, this.#offset);
  }
}

function ensureWithin(length: number, offset: number, shape: Shape, strides: readonly number[]): void {
  const layout = `shape [${shape}] with strides [${strides}] from element ${offset}`;
  if (shape.length !== strides.length || ![offset, ...shape, ...strides].every(Number.isSafeInteger)) {
    throw new NdgpuError("shape", `${layout} is no layout`);
  }
  const reaches = shape.map((extent, axis) => (extent - 1) * (strides[axis] as number));
  const low = reaches.reduce((sum, reach) => sum + Math.min(reach, 0), offset);
  const high = reaches.reduce((sum, reach) => sum + Math.max(reach, 0), offset);
  if (!shape.includes(0) && (low < 0 || high >= length)) {
    throw new NdgpuError("index", `${layout} reaches elements ${low} to ${high}, of ${length}`);
  }
}

function copy(from: TypedArray, fromAt: number, to: TypedArray, toAt: number, length: number): void {
  // Both are of one class, whichever that is.
  if (length > 16) (to as Uint8Array).set((from as Uint8Array).subarray(fromAt, fromAt + length), toAt);
  else for (let at = 0; at < length; at++) to[toAt + at] = from[fromAt + at] as number;
}
