/** What went wrong, in terms that a program can act on. */
export type ErrorKind =
  | "shape"
  | "dtype"
  | "index"
  | "axis"
  | "overflow"
  | "value"
  | "linAlg"
  | "destroyed"
  | "shader"
  | "limit"
  | "outOfMemory"
  | "device"
  | "deviceLost"
  | "unsupported"
  | "internal";

/** Every error of ndgpu. The message names the operation and the cause. */
export class NdgpuError extends Error {
  override readonly name = "NdgpuError";
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}
