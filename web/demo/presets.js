import { Flow } from "./turbulence.js";

/**
 * @typedef {object} Look
 * @property {string} field the one that is drawn
 * @property {[number, number]} range the values of the first and last colours
 * @property {number[]} colours six, as 0xRRGGBB
 * @property {number} relief
 * @property {number} contours
 */

/**
 * A seed gets a cell's place, counted in cells from the centre, and the number of rows.
 * @typedef {(x: number, y: number, rows: number) => number} Seed
 */

/**
 * @typedef {object} Preset
 * @property {string} name
 * @property {string} formula it may also read `x` and `y`, which are -1 at the left and top and 1 at the far sides
 * @property {Record<string, Seed>} fields the formula lists their new values in this order
 * @property {Record<string, Seed>} [fixed] fields that it only reads
 * @property {Record<string, import("./dom.js").Range>} parameters
 * @property {string} brush the painted fields. `stroke` and `tip` are squared distances from those, in brush radii
 * @property {string} boundary
 * @property {typeof Flow} [Flow] it moves the drawn field before each step of the formula, in a box that wraps
 * @property {number} rate steps a second
 * @property {Look} look
 */

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const [SPACING, DROP_RADIUS] = [12.5, 5];
/** The nth lies at a distance of SPACING · √n, as a sunflower's seeds do. */
const DROPS = Array.from({ length: 500 }, (_, n) => {
  const [distance, angle] = [SPACING * Math.sqrt(n), n * GOLDEN_ANGLE];
  return { x: distance * Math.cos(angle), y: distance * Math.sin(angle) };
});

/** @type {Seed} */
function sunflower(x, y) {
  const distance = Math.sqrt(x * x + y * y);
  const first = Math.max(1, Math.floor((Math.max(distance - DROP_RADIUS, 0) / SPACING) ** 2));
  for (let n = first; n <= ((distance + DROP_RADIUS) / SPACING) ** 2; n++) {
    const drop = DROPS[n];
    const height = drop ? 1 - ((x - drop.x) ** 2 + (y - drop.y) ** 2) / DROP_RADIUS ** 2 : 0;
    if (height > 0) return height;
  }
  return 0;
}

const CORES = [
  { x: -0.42, y: -0.2, charge: 1 },
  { x: -0.25, y: 0.26, charge: -1 },
  { x: 0.08, y: -0.14, charge: -1 },
  { x: 0.33, y: 0.24, charge: 1 },
  { x: 0.52, y: -0.27, charge: 1 },
  { x: 0.6, y: 0.08, charge: -1 },
];

/** @type {Seed} */
function spiralPhase(x, y, rows) {
  let [winding, nearest] = [0, Number.POSITIVE_INFINITY];
  for (const core of CORES) {
    const [across, down] = [x - core.x * rows, y - core.y * rows];
    winding += core.charge * Math.atan2(down, across);
    nearest = Math.min(nearest, Math.hypot(across, down));
  }
  return winding - 0.24 * nearest;
}

/** @type {Seed} */
function hotAndColdSpots(x, y, rows) {
  const [across, down] = [x / rows, y / rows];
  const ring = Math.abs(Math.hypot(across + 0.25, down) - 0.3) < 0.05;
  const disc = Math.hypot(across - 0.38, down + 0.16) < 0.15;
  const bars = Math.abs(across - 0.42) < 0.22 && Math.abs(down - 0.26) < 0.1 && Math.sin(48 * across) > 0;
  return Number(ring || disc || bars);
}

/** @type {(x: number, y: number, rows: number, field: (distance: number) => number) => number} */
const fromTwoSources = (x, y, rows, field) =>
  field(Math.hypot(x - 0.16 * rows, y)) + field(Math.hypot(x + 0.16 * rows, y));

/**
 * Roughly the steady state, so that the pond doesn't start empty.
 * @param {number} step
 * @returns {Seed}
 */
const ripplesAt = (step) => (x, y, rows) =>
  fromTwoSources(
    x,
    y,
    rows,
    (r) => (3 * Math.exp(-0.012 * r) * Math.sin(0.17 * step - 0.34 * r - 0.8)) / Math.sqrt(r + 2),
  );

/** @type {Preset[]} */
export const PRESETS = [
  {
    name: "Gray-Scott",
    formula: `# u feeds v, and both diffuse
r = u * v * v
k = kill + 0.004 * x * cos(step / 4000)
du = 0.2 * laplacian(u) + feed * (1 - u)
dv = 0.1 * laplacian(v) - (feed + k) * v

u + du - r, v + dv + r`,
    fields: { u: (x, y, rows) => 1 - 0.55 * sunflower(x, y, rows), v: (x, y, rows) => 0.33 * sunflower(x, y, rows) },
    parameters: {
      feed: { min: 0.01, max: 0.07, step: 0.0005, value: 0.03 },
      kill: { min: 0.045, max: 0.07, step: 0.0005, value: 0.0585 },
    },
    brush: "where(stroke < 1, 0.3, u), where(stroke < 1, 0.45, v)",
    boundary: "reflect",
    rate: 500,
    look: {
      field: "v",
      range: [0.02, 0.37],
      colours: [0x050914, 0x0a2342, 0x0c6580, 0x22b3ab, 0xf6dfa4, 0xf58a3c],
      relief: 4,
      contours: 0,
    },
  },
  {
    name: "Waves",
    formula: `# two sources, and two time levels
drift = (1 - drag) * (u - old)
pull = c * c * laplacian(u, 4)
push = source * sin(0.17 * step)

u + drift + pull + push, u`,
    fields: { u: ripplesAt(0), old: ripplesAt(-1) },
    fixed: { source: (x, y, rows) => fromTwoSources(x, y, rows, (r) => 0.2 * Math.exp(-(r ** 2) / 4)) },
    parameters: {
      c: { min: 0.2, max: 0.6, step: 0.01, value: 0.5 },
      drag: { min: 0, max: 0.03, step: 0.001, value: 0.012 },
    },
    brush: "dent = (1 - tip) * exp(-tip); u + dent, old + dent",
    boundary: "constant",
    rate: 120,
    look: {
      field: "u",
      range: [-0.55, 0.55],
      colours: [0x030817, 0x07224a, 0x0c4a7e, 0x1b7fa8, 0x6fcbd0, 0xf2fbf4],
      relief: 3.5,
      contours: 0,
    },
  },
  {
    name: "Heat",
    formula: `# the five-point stencil, written out
across = u[0, -1] - 2 * u + u[0, 1]
down = u[-1, 0] - 2 * u + u[1, 0]

u + alpha * (across + down)`,
    fields: { u: hotAndColdSpots },
    parameters: { alpha: { min: 0, max: 0.25, step: 0.005, value: 0.2 } },
    brush: "where(stroke < 1.5, 1.5, u)",
    boundary: "constant",
    rate: 50,
    look: {
      field: "u",
      range: [0, 0.9],
      colours: [0x07060f, 0x3a1266, 0x94276b, 0xe2553a, 0xfbab2c, 0xfdf5c0],
      relief: 2,
      contours: 12,
    },
  },
  {
    name: "Spirals",
    // The phase turns by a true rotation. An Euler step would also stretch it, and blow up at a high rate and twist.
    formula: `# Ginzburg-Landau, for u + iv
m = u * u + v * v
gain = 1 + rate * (1 - m)
c = gain * cos(rate * twist * m)
s = gain * sin(rate * twist * m)
p = u + 0.2 * laplacian(u)
q = v + 0.2 * laplacian(v)

c * p + s * q, c * q - s * p`,
    fields: {
      u: (x, y, rows) => 0.9 * Math.cos(spiralPhase(x, y, rows)),
      v: (x, y, rows) => 0.9 * Math.sin(spiralPhase(x, y, rows)),
    },
    parameters: {
      rate: { min: 0.02, max: 0.14, step: 0.005, value: 0.08 },
      twist: { min: 0, max: 2.5, step: 0.05, value: 1.1 },
    },
    brush: "where(stroke < 2, 1, u), where(stroke < 2, 0, v)",
    boundary: "nearest",
    rate: 90,
    look: {
      field: "u",
      range: [-1, 1],
      colours: [0x0b0a24, 0x26206b, 0x6a3a9c, 0xc8558f, 0xf7927a, 0xfde3b8],
      relief: 4,
      contours: 0,
    },
  },
  {
    name: "Turbulence",
    formula: `# FFTs carry the vorticity w along its
# own flow. Then this stirs and slows it
t = dt * step
a = sin(6 * pi * x + 2 * t)
b = cos(4 * pi * y + 3 * sin(t))

w + dt * (stir * a * b - drag * w)`,
    fields: { w: () => 0 },
    parameters: {
      stir: { min: 0, max: 20, step: 0.5, value: 6 },
      drag: { min: 0, max: 0.5, step: 0.01, value: 0.06 },
      viscosity: { min: 0.25, max: 4, step: 0.05, value: 1 },
    },
    brush: "w + exp(-stroke / 3) * (30 - w)",
    boundary: "wrap",
    Flow,
    rate: 90,
    look: {
      field: "w",
      range: [-13, 13],
      colours: [0xc9f7f0, 0x1f9bc0, 0x0a1c3d, 0x2a0f2e, 0xdb5a35, 0xffe9a8],
      relief: 2,
      contours: 0,
    },
  },
];
