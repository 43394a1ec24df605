// wgpu asks for every limit that it knows, and WebGPU refuses one that the browser doesn't, as Firefox before 151 does.

let opening = 0;
let restore = (): void => {};

/** @internal While `open` runs, our requests for a device leave out the limits that the adapter doesn't list. */
export async function withKnownLimits<T>(open: () => Promise<T>): Promise<T> {
  // wgpu makes the request itself and keeps the adapter to itself, so the prototype is the only way in.
  const { prototype } = GPUAdapter;
  if (opening++ === 0) {
    const { requestDevice } = prototype;
    prototype.requestDevice = function (descriptor) {
      if (descriptor?.label !== "ndgpu") return requestDevice.call(this, descriptor);
      const listed = Object.entries(descriptor.requiredLimits ?? {}).filter(([name]) => name in this.limits);
      return requestDevice.call(this, { ...descriptor, requiredLimits: Object.fromEntries(listed) });
    };
    restore = () => {
      prototype.requestDevice = requestDevice;
    };
  }
  try {
    return await open();
  } finally {
    if (--opening === 0) restore();
  }
}
