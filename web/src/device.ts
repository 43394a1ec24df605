import { NDArray } from "./array.js";
import { call } from "./call.js";
import type { TypedArray } from "./dtypes.js";
import { bytesOf, type DType, dtypeOf, type Nested, partsOf, type Scalar, type Shape } from "./dtypes.js";
import { engine, loadEngine, type WasmSource } from "./engine.js";
import { NdgpuError } from "./errors.js";
import { DeviceMethods, Generator } from "./generated/methods.js";
import { withKnownLimits } from "./known-limits.js";
import { commonDtype, encode, flatten } from "./lists.js";
import { known } from "./options.js";
import { Resource, unscoped } from "./resource.js";

/** What one buffer or one dispatch may use. Arrays and work are cut to fit. */
export interface Limits {
  maxBufferSize: number;
  maxBindingSize: number;
  maxWorkgroups: number;
}

export interface DeviceOptions {
  /** `gpu` forces the parameters for real GPUs, and `portable` adds WebGPU's default limits. */
  profile?: "auto" | "gpu" | "portable";
  /** Which GPU to ask the browser for. The default is `high-performance`. */
  powerPreference?: GPUPowerPreference;
  /** Whether elementwise operations are deferred and fused, as they are by default. */
  fusion?: boolean;
  /** Lowers the device's limits to at most these. */
  limits?: Partial<Limits>;
  wasm?: WasmSource;
}

export interface DeviceInfo {
  /** The adapter's name, as far as the browser tells. */
  name: string;
  /** Whether it runs on the CPU. */
  software: boolean;
}

/** What a device has done since it was opened, and the memory that it holds. */
export interface Stats {
  shadersCompiled: number;
  dispatches: number;
  submissions: number;
  buffersCreated: number;
  bytesInUse: number;
  bytesPooled: number;
}

export interface GeneratedShader {
  /** Its generator, such as `map`, `reduce` or `contraction`. */
  name: string;
  source: string;
}

const opened = new WeakMap<GPUDevice, Device>();

/** @internal */
export function deviceOver(gpu: GPUDevice): Device {
  return opened.get(gpu) as Device;
}

/** Loads the wasm module. `openDevice` does so too, but plans and kernels can be made without a device. */
export function init(wasm?: WasmSource): Promise<void> {
  const handleOf = (value: unknown) => (value instanceof Resource ? value.handle : undefined);
  return loadEngine(wasm, (handle) => new NDArray(handle), handleOf);
}

/** Opens a new device. Without WebGPU, it rejects with an error of the kind `unsupported` that says why. */
export async function openDevice(options: DeviceOptions = {}): Promise<Device> {
  if (!globalThis.navigator?.gpu) {
    const cause =
      globalThis.isSecureContext === false
        ? "browsers offer it only to pages from https or localhost"
        : "this browser lacks it or has it turned off";
    throw new NdgpuError("unsupported", `ndgpu needs WebGPU, and ${cause}`);
  }
  const { profile, powerPreference, fusion, wasm } = known(
    options,
    "profile",
    "powerPreference",
    "fusion",
    "limits",
    "wasm",
  );
  const limits = known(options.limits, "maxBufferSize", "maxBindingSize", "maxWorkgroups");
  await init(wasm);
  const caps = [limits.maxBufferSize, limits.maxBindingSize, limits.maxWorkgroups];
  const handle = await withKnownLimits<number>(() => engine().open_device(profile, powerPreference, fusion, caps));
  return unscoped(() => new Device(handle));
}

/** Runs `work`, and gives the WGSL of each kernel that it launched. Deferred arrays launch none: call `eval`. */
export function captureShaders(work: () => unknown): GeneratedShader[] {
  const shaders: [string, string][] = engine().capture_shaders(work);
  return shaders.map(([name, source]) => ({ name, source }));
}

/** A GPU, or a software adapter, that holds arrays and runs work on them in program order. */
export class Device extends DeviceMethods {
  /** The WebGPU device underneath, to configure a canvas with and to draw on. */
  readonly gpuDevice: GPUDevice;
  readonly info: DeviceInfo;
  readonly limits: Limits;
  /** Resolves when the device is lost or disposed of. Its arrays are then gone, and a new one must be opened. */
  readonly lost: Promise<NdgpuError>;

  /** @internal */
  constructor(handle: number) {
    super(handle);
    const [gpu, software, [maxBufferSize, maxBindingSize, maxWorkgroups]] = engine().describe_device(this);
    this.gpuDevice = gpu;
    const { description, vendor, architecture } = this.gpuDevice.adapterInfo ?? {};
    this.info = { name: description || `${vendor ?? ""} ${architecture ?? ""}`.trim() || "WebGPU", software };
    this.limits = { maxBufferSize, maxBindingSize, maxWorkgroups };
    this.lost = this.gpuDevice.lost.then(
      ({ message }) => new NdgpuError("deviceLost", `the device was lost, and its arrays with it: ${message}`),
    );
    opened.set(gpu, this);
  }

  /**
   * Copies a typed array, nested lists or a number to a new array. A typed array keeps its dtype unless another is
   * given, and for a complex dtype it holds pairs. In lists, numbers are float64 and bigints are int64.
   */
  array(data: TypedArray | Nested, shape?: Shape, dtype?: DType): NDArray {
    if (!ArrayBuffer.isView(data)) {
      const list = flatten(data);
      const stored = dtype ?? commonDtype(list.values);
      return engine().array(this, bytesOf(encode(list.values, stored)), stored, shape ?? list.shape);
    }
    const stored = dtype ?? dtypeOf(data);
    const part = stored === "complex64" ? "float32" : stored === "complex128" ? "float64" : stored;
    const typed = dtypeOf(data, part) === part && part !== "bool" ? data : encode(data, part);
    return engine().array(this, bytesOf(typed), stored, shape ?? [Math.ceil(typed.length / partsOf(stored))]);
  }

  /** An array of one value. As in lists, a number is float64 even if it is whole. */
  full(shape: Shape, value: Scalar, dtype: DType = commonDtype([value])): NDArray {
    return call("full", [this, shape, value, dtype]);
  }

  /** The numbers from `start` up to `stop`, or from 0 up to the only argument. Bigints give int64. */
  arange(start: number | bigint, stop?: number | bigint, step: number | bigint = 1, dtype?: DType): NDArray {
    const fractions = [stop, step].filter((end) => typeof end === "number" && !Number.isInteger(end)) as number[];
    return call("arange", [this, start, stop, step, dtype ?? commonDtype([start, ...fractions])]);
  }

  /** A stream of random numbers. A seed gives the same ones as in Rust and Python. */
  generator(seed: number | bigint): Generator {
    return new Generator(engine().generator(this, seed));
  }

  stats(): Stats {
    const [shadersCompiled, dispatches, submissions, buffersCreated, bytesInUse, bytesPooled] = engine().stats(this);
    return { shadersCompiled, dispatches, submissions, buffersCreated, bytesInUse, bytesPooled };
  }

  /** Sends the recorded work to the queue. Deferred arrays stay deferred. */
  flush(): void {
    engine().flush(this);
  }

  /** Sends the recorded work to the queue, and resolves when it is done. Await it in a long loop, for back-pressure. */
  async synchronize(): Promise<void> {
    return engine().synchronize(this);
  }

  /** Destroys the buffers that are kept for reuse. */
  freeUnusedMemory(): void {
    engine().free_unused_memory(this);
  }

  /** Destroys the GPUDevice, which frees every array on it. The garbage collector never frees a device. */
  override dispose(): void {
    this.gpuDevice.destroy();
    super.dispose();
  }
}
