import { apply, call, type Destination } from "./call.js";
import { type Device, deviceOver } from "./device.js";
import { classOf, type DataOf, type DType, type Nested, partsOf, type Scalar, type Shape } from "./dtypes.js";
import { engine } from "./engine.js";
import { NdgpuError } from "./errors.js";
import { ArrayMethods } from "./generated/methods.js";
import { nest } from "./lists.js";

export type Operand = NDArray | Scalar;

/** Python's `start:stop:step`. */
export interface Slice {
  start?: number;
  stop?: number;
  step?: number;
}

/** One item of an index: a position, a slice such as `"1:-1"` or `"::2"`, `"..."`, or `null` for a new axis. */
export type Index = number | string | Slice | null;

/** One axis, several, or all if it is left out. Negative ones count from the end. */
export type Axes = number | readonly number[] | null | undefined;

export interface ReduceOptions {
  /** Whether the reduced axes stay, with length 1. */
  keepdims?: boolean;
}

/** Where an array's elements lie in a GPUBuffer. */
export interface SharedBuffer {
  /** It can be bound as storage, vertices or indices, and copied to and from. It may be longer than the array. */
  buffer: GPUBuffer;
  byteOffset: number;
  byteStrides: number[];
}

interface Facts {
  dtype: DType;
  shape: Shape;
  strides: Shape;
  gpu: GPUDevice;
}

/** An n-dimensional array on a device, with NumPy's meanings. Views alias their base. */
export class NDArray extends ArrayMethods {
  #known: Facts | undefined;

  get #facts(): Facts {
    if (!this.#known) {
      const [dtype, shape, strides, gpu] = engine().describe(this);
      this.#known = { dtype, shape: Object.freeze(shape), strides: Object.freeze(strides), gpu };
    }
    return this.#known;
  }

  get dtype(): DType {
    return this.#facts.dtype;
  }

  get shape(): Shape {
    return this.#facts.shape;
  }

  /** The distance between neighbours along each axis, in elements. */
  get strides(): Shape {
    return this.#facts.strides;
  }

  get ndim(): number {
    return this.shape.length;
  }

  get size(): number {
    return this.shape.reduce((size, length) => size * length, 1);
  }

  get device(): Device {
    return deviceOver(this.#facts.gpu);
  }

  /** The elements in C order, as they are at the call. With a dtype, they are converted to it first. */
  async data<D extends DType = DType>(dtype?: D): Promise<DataOf[D]> {
    const Data = classOf(dtype ?? this.dtype);
    if (partsOf(dtype ?? this.dtype) < partsOf(this.dtype)) {
      throw new NdgpuError("dtype", `data: cannot convert ${this.dtype} to ${dtype}; use real or abs`);
    }
    const bytes: Uint8Array = await engine().data(this, dtype);
    return new Data(bytes.buffer) as DataOf[D];
  }

  /** The elements as nested lists. 64-bit integers are bigints. */
  async tolist(): Promise<Nested> {
    const { shape } = this;
    const dtype = this.dtype === "float16" ? "float32" : this.dtype;
    return nest(await this.data(dtype), dtype, shape);
  }

  /** The only element. */
  async item(): Promise<Scalar> {
    if (this.size !== 1) throw new NdgpuError("shape", `item: ${this} is not one element`);
    const dtype = this.dtype === "float16" ? "float32" : this.dtype;
    return nest(await this.data(dtype), dtype, []) as Scalar;
  }

  /**
   * Hands out the array's buffer, to draw from or to write. The array keeps that buffer for good, and work that
   * touches it is submitted at once from now on, in order with your own submissions.
   */
  shareBuffer(): SharedBuffer {
    const [buffer, byteOffset, byteStrides] = engine().share_buffer(this);
    return { buffer, byteOffset, byteStrides };
  }

  /** Queues its computation if it is deferred. */
  eval(): this {
    engine().evaluate(this);
    return this;
  }

  /** A view by NumPy's basic indexing: `x.slice(-1, "::2", null, "...")`. */
  slice(...index: Index[]): NDArray {
    return engine().slice(this, index);
  }

  /** NumPy's `x[index]`, where items may also be arrays of integers or bool. */
  async get(...index: (Index | NDArray)[]): Promise<NDArray> {
    return engine().get(this, index);
  }

  /** NumPy's `x[index] = value`. It has happened when the promise resolves. A bad index writes nothing. */
  async set(index: readonly (Index | NDArray)[], value: Operand): Promise<void> {
    return engine().set(this, index, value);
  }

  /** Like `set` without a mask, and without waiting. A bad index writes nothing, and fails the next read once. */
  put(index: readonly (Index | NDArray)[], value: Operand): this {
    engine().put(this, index, value);
    return this;
  }

  /** Sets every element from `value`, which is broadcast and cast, and may overlap this array. */
  assign(value: Operand): this {
    engine().assign(this, value);
    return this;
  }

  /** A view with the axes reversed. */
  get T(): NDArray {
    return this.transpose();
  }

  /** A view with the axes in this order, or reversed. */
  transpose(axes?: readonly number[]): NDArray {
    return call("transpose", [this, axes]);
  }

  /** The same elements under another shape, in which one length may be -1. It is a view where strides allow. */
  reshape(...shape: [Shape] | Shape): NDArray {
    return call("reshape", [this, shape.flat()]);
  }

  /** A read-only view that repeats the elements to fill `shape`. */
  broadcastTo(...shape: [Shape] | Shape): NDArray {
    return call("broadcast_to", [this, shape.flat()]);
  }

  /** A view of the same bytes as another dtype. */
  view(dtype: DType): NDArray {
    return engine().view(this, dtype);
  }

  /** A copy with another dtype. */
  astype(dtype: DType): NDArray {
    return engine().astype(this, dtype);
  }

  /** A copy in C order. */
  copy(): NDArray {
    return engine().copy(this);
  }

  add(other: Operand, options?: Destination): NDArray {
    return apply("add", [this, other], options);
  }

  subtract(other: Operand, options?: Destination): NDArray {
    return apply("subtract", [this, other], options);
  }

  multiply(other: Operand, options?: Destination): NDArray {
    return apply("multiply", [this, other], options);
  }

  divide(other: Operand, options?: Destination): NDArray {
    return apply("divide", [this, other], options);
  }

  pow(other: Operand, options?: Destination): NDArray {
    return apply("pow", [this, other], options);
  }

  /** Describes the array without reading it. */
  override toString(): string {
    return this.disposed ? "NDArray(disposed)" : `NDArray(shape=[${this.shape.join(", ")}], dtype=${this.dtype})`;
  }

  /** Makes `a + b` and `a < b` errors, which JavaScript would work out on text. */
  override valueOf(): never {
    throw new NdgpuError("dtype", "operators don't apply to arrays: use a.add(b), less(a, b) or await a.item()");
  }
}
