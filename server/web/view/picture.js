import { clamp, wrap } from "./geometry.js";

/** @typedef {{density: Uint8Array | Uint16Array, phase: Uint8Array | null}} Part one component */

/**
 * A quantised snapshot of the field. Its arrays are indexed [ix, iy], or [ix, iy, iz] in a volume,
 * with the last index fastest and y upwards.
 * @typedef {object} Picture
 * @property {number[]} size pixels along each axis
 * @property {number[]} grid nodes along each axis
 * @property {number} bin nodes to a pixel, along each side
 * @property {Uint8Array | Uint16Array} density its type's largest value is the full scale
 * @property {Uint8Array | null} phase in 256ths of a turn
 * @property {Uint8Array | Uint16Array | null} second another component's density, of the same type
 * @property {Uint8Array | null} [secondPhase]
 * @property {Part[]} [parts] three or more components, of which `density` is then the total
 * @property {Uint8Array} [spin] all of Fx, then of Fy, then of Fz, with 128 for 0
 * @property {Uint32Array} [tints] a colour for each pixel, as RGBA
 * @property {number | null} [component] the one that it shows, if it leaves another out
 * @property {boolean} [isReservoir] `density` is a reservoir's
 * @property {number[]} [tilt] the turns of phase across the box and up it that a stream adds
 * @property {boolean} [bounded] it has no periodic copies
 */

/**
 * How a picture is to be shown.
 * @typedef {object} Look
 * @property {"relief" | "density" | "phase" | "both" | "components" | "spin" | "momentum"} mode
 * @property {string} palette
 * @property {number} gain the full scale, over the density at the top of the palette
 * @property {number} [components] how many the fluid has
 */

/**
 * How a painter colours a picture.
 * @typedef {object} Style
 * @property {"relief" | "density" | "phase" | "both" | "components" | "tinted"} mode
 * @property {string} palette
 * @property {number} gain as in a Look
 */

/** Below this part of the palette's range there is too little fluid for a phase to mean much. */
export const EMPTY = 0.004;

/** @param {Picture["density"]} density */
export function fullScale(density) {
  return density instanceof Uint8Array ? 255 : 65535;
}

/**
 * Each component that a picture holds.
 * @param {Picture} picture
 * @returns {Part[]}
 */
export function partsOf({ parts, density, phase, second, secondPhase = null }) {
  return (
    parts ?? [{ density, phase }, ...(second ? [{ density: second, phase: secondPhase }] : [])]
  );
}

/**
 * The scale and offset that turn a box fraction into a pixel index, whole at pixel centres.
 * @param {{grid: number[], bin: number}} sampled
 * @param {number} axis
 */
export function pixelMap({ grid, bin }, axis) {
  return { scale: grid[axis] / bin, offset: -(bin - 1) / (2 * bin) };
}

/**
 * The array index of the pixel nearest to a point of the box.
 * @param {Picture} picture
 * @param {number} x
 * @param {number} y
 */
export function nearestPixel({ size, grid, bin }, x, y) {
  // Rounding first keeps the remainder in integers, where it is quick.
  const ix = Math.floor((((wrap(x) * grid[0] + 0.5) | 0) % grid[0]) / bin);
  const iy = Math.floor((((wrap(y) * grid[1] + 0.5) | 0) % grid[1]) / bin);
  return ix * size[1] + iy;
}

/**
 * The density of all that the picture shows, as a part of the full scale.
 * @param {Picture} picture
 * @param {number} pixel an array index
 */
export function totalDensity({ density, second }, pixel) {
  return (density[pixel] + (second ? second[pixel] : 0)) / fullScale(density);
}

/**
 * Whether there is too little fluid at a point of the box to carry anything.
 * @param {Picture} picture
 * @param {number} x
 * @param {number} y
 */
export function isDry(picture, x, y) {
  return totalDensity(picture, nearestPixel(picture, x, y)) < EMPTY;
}

/**
 * How much fluid crosses the box's left edge and its bottom edge, from 0 (walled in) to 1.
 * @param {Picture} picture
 * @param {number} gain
 * @returns {[number, number]}
 */
export function openness(picture, gain) {
  if (picture.bounded) return [0, 0];
  const [width, height] = picture.size;
  let [left, bottom] = [0, 0];
  for (let iy = 0; iy < height; iy++) left += totalDensity(picture, iy) / height;
  for (let ix = 0; ix < width; ix++) bottom += totalDensity(picture, ix * height) / width;
  /** @param {number} mean */
  const level = (mean) => clamp(5 * gain * mean - 0.25, 0, 1);
  return [level(left), level(bottom)];
}
