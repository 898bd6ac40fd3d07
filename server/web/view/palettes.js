// Colour scales. Density scales rise steadily in lightness, and the phase wheel turns in the plane
// of lightness and blue-yellow, so both still read without red-green vision.

import STOPS from "./palette-stops.js";

/** @typedef {number[]} Oklch lightness, chroma, and hue in degrees */

export const PALETTE_SIZE = 256;

/** The colour of empty space, `darkest`, as bytes. Every density scale starts from it. */
export const BACKDROP = /** @type {const} */ ([4, 6, 13]);

/** @type {Record<string, {label: string, stops: Oklch[]}>} */
export const PALETTES = STOPS.density;

/**
 * The palette of the second component, which must stand out from the first's.
 * @param {string} name
 */
export function partner(name) {
  return name === "ember" ? "ocean" : "ember";
}

/**
 * A density scale as RGBA bytes, from empty to full.
 * @param {string} name
 */
export function densityColours(name) {
  return ramp([STOPS.darkest, ...(PALETTES[name] ?? PALETTES.ocean).stops], PALETTE_SIZE - 1);
}

/** One turn of phase as RGBA bytes, anticlockwise from the real axis. */
export function phaseColours() {
  return ramp([...STOPS.phase, STOPS.phase[0]], PALETTE_SIZE);
}

/**
 * @param {Oklch[]} stops evenly spaced
 * @param {number} last the entry on which the last stop falls
 */
function ramp(stops, last) {
  const points = stops.map(([lightness, chroma, hue]) => {
    const angle = (hue * Math.PI) / 180;
    return [lightness, chroma * Math.cos(angle), chroma * Math.sin(angle)];
  });
  const colours = new Uint8ClampedArray(4 * PALETTE_SIZE);
  for (let entry = 0; entry < PALETTE_SIZE; entry++) {
    const along = (entry / last) * (points.length - 1);
    const low = Math.min(Math.floor(along), points.length - 2);
    const mixed = points[low].map((from, i) => from + (points[low + 1][i] - from) * (along - low));
    colours.set([...oklabToBytes(mixed), 255], 4 * entry);
  }
  return colours;
}

/** @param {number[]} oklab */
export function oklabToBytes([lightness, a, b]) {
  const l = (lightness + 0.3963377774 * a + 0.2158037573 * b) ** 3;
  const m = (lightness - 0.1055613458 * a - 0.0638541728 * b) ** 3;
  const s = (lightness - 0.0894841775 * a - 1.291485548 * b) ** 3;
  return [
    4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s,
    -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s,
    -0.0041960863 * l - 0.7034186147 * m + 1.707614701 * s,
  ].map(
    (linear) => 255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055),
  );
}
