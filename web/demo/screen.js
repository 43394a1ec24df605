// Plain WebGPU, on the device that ndgpu hands out.

/** @param {string} name */
async function loadShader(name) {
  const response = await fetch(new URL(name, import.meta.url));
  if (!response.ok) throw new Error(`${name} could not be loaded: ${response.status} ${response.statusText}`);
  return response.text();
}

/**
 * Returns a function that draws a storage buffer on `canvas`. The fragment shader finds the buffer at binding 0, and
 * the function's `settings` at binding 1.
 * @param {GPUDevice} device
 * @param {HTMLCanvasElement} canvas
 * @param {string} shader the name of a WGSL file
 */
export async function createScreen(device, canvas, shader) {
  const context = /** @type {GPUCanvasContext} */ (canvas.getContext("webgpu"));
  const format = navigator.gpu.getPreferredCanvasFormat();
  context.configure({ device, format });
  const sources = await Promise.all(["cover.wgsl", shader].map(loadShader));
  const module = device.createShaderModule({ label: shader, code: sources.join("\n") });
  const pipeline = await device.createRenderPipelineAsync({
    layout: "auto",
    vertex: { module },
    fragment: { module, targets: [{ format }] },
  });
  const uniforms = device.createBuffer({ size: 256, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });

  return (/** @type {GPUBuffer} */ buffer, /** @type {number[]} */ settings) => {
    device.queue.writeBuffer(uniforms, 0, new Float32Array(settings));
    const entries = [buffer, uniforms].map((buffer, binding) => ({ binding, resource: { buffer } }));
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view: context.getCurrentTexture().createView(), loadOp: "clear", storeOp: "store" }],
    });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);
  };
}

/** @typedef {Awaited<ReturnType<typeof createScreen>>} Draw */
