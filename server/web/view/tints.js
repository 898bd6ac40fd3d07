// A colour for each pixel or voxel, where that is not read from one number: mixtures and spin.

import { densityColours, oklabToBytes, partner } from "./palettes.js";

/** @typedef {number[]} Rgb bytes */

/** OKLCH. Neighbours differ in lightness too, so that they part without red-green vision. */
const FIRST_COLOURS = [
  [0.74, 0.13, 228],
  [0.7, 0.18, 48],
  [0.9, 0.16, 125],
  [0.58, 0.19, 305],
  [0.62, 0.12, 168],
];
const GOLDEN_ANGLE = 137.5;
/** The entry of its own palette that stands for one of two components. */
const TYPICAL_ENTRY = 178;
/** The lightness of no magnetisation, how far up and down move it, and the chroma in the plane. */
const SPIN = { lightness: 0.64, rise: 0.31, chroma: 0.14, firstHue: 25 };
/** The table of spin's colours has this many entries along each axis. 0 is the middle one. */
const SPIN_STEPS = 33;

/** @type {Uint32Array | null} */
let spinTable = null;

/**
 * @param {number} index
 * @param {number} count how many components there are
 * @param {string} palette
 * @returns {Rgb}
 */
export function componentColour(index, count, palette) {
  if (count <= 2) {
    const colours = densityColours(index === 1 ? partner(palette) : palette);
    return [...colours.subarray(4 * TYPICAL_ENTRY, 4 * TYPICAL_ENTRY + 3)];
  }
  const [lightness, chroma, hue] = FIRST_COLOURS[index] ?? [
    [0.85, 0.55, 0.7][index % 3],
    0.13,
    index * GOLDEN_ANGLE + 30,
  ];
  const angle = (hue * Math.PI) / 180;
  return bytes([lightness, chroma * Math.cos(angle), chroma * Math.sin(angle)]);
}

/**
 * The direction in the plane is the hue, up is white and down is dark. Grey is unmagnetised.
 * @param {number} x each from −1 to 1
 * @param {number} y
 * @param {number} z
 * @returns {Rgb}
 */
export function spinColour(x, y, z) {
  const hue = Math.atan2(y, x) + (SPIN.firstHue * Math.PI) / 180;
  const chroma = SPIN.chroma * Math.min(1, Math.hypot(x, y));
  // Down leans to blue and up to yellow, so that down is not taken for empty space.
  const [a, b] = [chroma * Math.cos(hue), chroma * Math.sin(hue) + (z < 0 ? 0.11 : 0.04) * z];
  return bytes([SPIN.lightness + SPIN.rise * z, a, b]);
}

/**
 * @param {Uint8Array} spin all of Fx, then of Fy, then of Fz, with 128 for 0
 * @returns {Uint32Array} RGBA
 */
export function spinTints(spin) {
  const table = (spinTable ??= Uint32Array.from({ length: SPIN_STEPS ** 3 }, (_, at) => {
    const [x, y, z] = [2, 1, 0].map((power) => {
      return (2 * (Math.floor(at / SPIN_STEPS ** power) % SPIN_STEPS)) / (SPIN_STEPS - 1) - 1;
    });
    return packed(spinColour(x, y, z));
  }));
  const tints = new Uint32Array(spin.length / 3);
  const count = tints.length;
  for (let at = 0; at < count; at++) {
    const row = ((spin[at] + 4) >> 3) * SPIN_STEPS + ((spin[count + at] + 4) >> 3);
    tints[at] = table[row * SPIN_STEPS + ((spin[2 * count + at] + 4) >> 3)];
  }
  return tints;
}

/**
 * Each component's colour, weighted by the square of its density so that the densest stands out.
 * @param {(Uint8Array | Uint16Array)[]} densities
 * @param {string} palette
 * @returns {Uint32Array} RGBA
 */
export function mixtureTints(densities, palette) {
  const count = densities.length;
  const colours = densities.flatMap((_, index) => componentColour(index, count, palette));
  const tints = new Uint32Array(densities[0].length);
  for (let at = 0; at < tints.length; at++) {
    let red = 0;
    let green = 0;
    let blue = 0;
    let total = 0;
    for (let index = 0; index < count; index++) {
      // Empty space is grey, which is the least wrong colour to blend with a neighbour's.
      const weight = densities[index][at] * densities[index][at] + 1e-3;
      red += weight * colours[3 * index];
      green += weight * colours[3 * index + 1];
      blue += weight * colours[3 * index + 2];
      total += weight;
    }
    tints[at] = (red / total) | ((green / total) << 8) | ((blue / total) << 16) | (255 << 24);
  }
  return tints;
}

/**
 * @param {Rgb} colour
 * @returns {number} as the four bytes of a pixel
 */
export function packed([red, green, blue]) {
  return red | (green << 8) | (blue << 16) | (255 << 24);
}

/** @param {number[]} oklab */
function bytes(oklab) {
  return [...Uint8ClampedArray.from(oklabToBytes(oklab))];
}
