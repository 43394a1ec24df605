// One cancelling polynomial, evaluated over the complex plane in two precisions.

import * as nd from "../dist/index.js";
import { find, positionIn, setText, showFault, slider, watchVisibility } from "./dom.js";
import { createScreen } from "./screen.js";
import { onRequest } from "./turns.js";
import { keepWork } from "./work.js";

/** Those of (z - 1)⁷, from the highest power down. They are exact in both precisions. */
const COEFFICIENTS = [1, -7, 21, -35, 35, -21, 7, -1];
const DEGREE = COEFFICIENTS.length - 1;
/** The pictures reach this many radii from z = 1. */
const REACH = 1.55;
/** The slider moves the radius from 1 down to 10 to the minus this. */
const ZOOM = { min: 0, max: 2.3, step: 0.01, value: 0.85 };

const PRECISIONS = /** @type {const} */ ([
  { id: "float32", dtype: "complex64" },
  { id: "float64", dtype: "complex128" },
]);

/**
 * Real and imaginary parts in turn. They are float32, so both precisions start from exactly the same points.
 * @param {number} side
 * @param {number} radius
 */
function pointsAroundOne(side, radius) {
  const offset = (/** @type {number} */ index) => REACH * radius * ((2 * index + 1) / side - 1);
  return new Float32Array(2 * side * side).map((_, part) =>
    part % 2 === 0 ? 1 + offset((part >> 1) % side) : -offset(Math.floor(part / 2 / side)),
  );
}

/**
 * Horner's rule. Evaluating each round lets one small shader serve them all.
 * @param {nd.NDArray} z
 * @param {number} radius
 */
function polynomial(z, radius) {
  let sum = z.device.zeros(z.shape, z.dtype);
  for (const coefficient of COEFFICIENTS) sum = sum.multiply(z).add(coefficient).eval();
  return sum.subtract(radius ** DEGREE);
}

/**
 * The median number of correct digits, against the factored form on the host, in which nothing cancels.
 * @param {Float32Array} points
 * @param {Float64Array} values
 * @param {number} radius
 */
function correctDigits(points, values, radius) {
  const errors = new Float64Array(points.length / 2).map((_, cell) => {
    const [x = 0, y = 0] = points.subarray(2 * cell, 2 * cell + 2);
    const [re = 0, im = 0] = values.subarray(2 * cell, 2 * cell + 2);
    const [modulus, phase] = [Math.hypot(x - 1, y) ** DEGREE, Math.atan2(y, x - 1) * DEGREE];
    const [trueRe, trueIm] = [modulus * Math.cos(phase) - radius ** DEGREE, modulus * Math.sin(phase)];
    return Math.hypot(re - trueRe, im - trueIm) / Math.hypot(trueRe, trueIm);
  });
  return Math.max(0, -Math.log10(errors.sort()[errors.length >> 1] ?? 1));
}

/** @param {nd.Device} gpu */
export async function startComparison(gpu) {
  const side = gpu.info.software ? 256 : 512;
  const pictures = await Promise.all(
    PRECISIONS.map(async ({ id, dtype }) => {
      const canvas = Object.assign(find(id, HTMLCanvasElement), { width: side, height: side });
      return { id, dtype, draw: await createScreen(gpu.gpuDevice, canvas, "phase.wgsl") };
    }),
  );
  let [radius, drawnRadius, isVisible] = [10 ** -ZOOM.value, 0, false];

  const requestPictures = onRequest(async () => {
    if (!isVisible || radius === drawnRadius) return;
    const r = radius;
    drawnRadius = r;
    try {
      const points = pointsAroundOne(side, r);
      for (const { id, dtype, draw } of pictures) {
        const values = await nd.scope(() => {
          const result = polynomial(gpu.array(points, [side, side], "complex64").astype(dtype), r).eval();
          draw(result.astype("complex64").shareBuffer().buffer, [side, 0.7 * r ** DEGREE]);
          return result.data("complex128");
        });
        setText(`${id}-digits`, `${correctDigits(points, values, r).toFixed(1)} correct digits`);
      }
      showFault("precision-message", undefined);
    } catch (error) {
      showFault("precision-message", error);
    }
  });

  const zoomTo = (/** @type {number} */ zoom) => {
    radius = 10 ** -zoom;
    requestPictures();
  };
  /** @type {import("./work.js").Keeper<number>} */
  const work = keepWork("precision", {
    read: (link) => positionIn(ZOOM, link.get("precision")),
    write: (zoom) => ({ precision: `${zoom}` }),
    show(value) {
      const move = (/** @type {number} */ zoom) => {
        work.record(zoom, "slider");
        zoomTo(zoom);
      };
      const describe = (/** @type {number} */ zoom) => (10 ** -zoom).toPrecision(2);
      find("radius", HTMLElement).replaceChildren(slider("r", { ...ZOOM, value }, move, describe));
      zoomTo(value);
    },
  });
  watchVisibility(find("float64", HTMLElement), (visible) => {
    isVisible = visible;
    requestPictures();
  });
}
