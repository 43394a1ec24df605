// Runs in the page: each case for ndgpu and for jax-js, on the same inputs.

import * as nd from "/web/dist/index.js";
import * as jax from "/web/node_modules/@jax-js/jax/dist/index.js";

const np = jax.numpy;

// Each gives what it computes, and that result's last element in plain JavaScript.
const CASES = {
  "matmul 512³": {
    shapes: [
      [512, 512],
      [512, 512],
    ],
    ours: nd.matmul,
    theirs: (a, b) => np.matmul(a, b),
    last: (a, b) => a.subarray(-512).reduce((sum, value, k) => sum + value * b[512 * k + 511], 0),
  },
  "a * b + sin(c), 4M": {
    shapes: [[2 ** 22], [2 ** 22], [2 ** 22]],
    ours: (a, b, c) => a.multiply(b).add(nd.sin(c)),
    theirs: (a, b, c) => a.mul(b).add(np.sin(c)),
    last: (a, b, c) => a.at(-1) * b.at(-1) + Math.sin(c.at(-1)),
  },
  "sum, 4M": {
    shapes: [[2 ** 22]],
    ours: (a) => a.sum(),
    theirs: (a) => a.sum(),
    last: (a) => a.reduce((sum, value) => sum + value, 0),
  },
};

export async function measure({ rounds, profile }) {
  const gpu = await nd.openDevice({ profile });
  await jax.init("webgpu");
  jax.defaultDevice("webgpu");
  const rows = [];
  for (const [name, { shapes, ours, theirs, last }] of Object.entries(CASES)) {
    const random = gpu.generator(1);
    const arrays = shapes.map((shape) => random.uniform(0, 1, shape, "float32").eval());
    const hosts = await Promise.all(arrays.map((array) => array.data()));
    const peers = hosts.map((host, at) => np.array(host).reshape(shapes[at]));
    const compiled = jax.jit(theirs);
    const engines = {
      ndgpu: () =>
        nd.scope(() =>
          ours(...arrays)
            .eval()
            .reshape(-1)
            .slice(-1)
            .item(),
        ),
      jax: async () =>
        (
          await compiled(...peers.map((peer) => peer.ref))
            .reshape([-1])
            .slice(-1)
            .data()
        )[0],
    };
    const [expected, times] = [last(...hosts), { ndgpu: [], jax: [] }];
    for (let round = -2; round < rounds; round++) {
      for (const [engine, run] of Object.entries(engines)) {
        const start = performance.now();
        const found = await run();
        if (round >= 0) times[engine].push(performance.now() - start);
        if (!(Math.abs(found / expected - 1) < 1e-2))
          throw new Error(`${name}: ${engine} gave ${found}, not ${expected}`);
      }
    }
    const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
    rows.push({ name, ndgpu: median(times.ndgpu), jax: median(times.jax) });
    for (const array of [...arrays, ...peers]) array.dispose();
  }
  return { adapter: gpu.info.name, rows };
}
