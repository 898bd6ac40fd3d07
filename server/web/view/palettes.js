// Colour scales. Density scales rise steadily in lightness, and the phase wheel turns in the plane
// of lightness and blue-yellow, so both still read without red-green vision.

/** @typedef {[lightness: number, chroma: number, hue: number]} Oklch */

export const PALETTE_SIZE = 256;

/** The colour of empty space, as bytes. Every density scale starts from it. */
export const BACKDROP = /** @type {const} */ ([4, 6, 13]);

/** @type {Record<string, {label: string, stops: Oklch[]}>} */
export const PALETTES = {
  ocean: {
    label: "Ocean",
    stops: [
      [0.2, 0.07, 280],
      [0.29, 0.11, 267],
      [0.42, 0.125, 252],
      [0.64, 0.125, 226],
      [0.84, 0.12, 192],
      [0.98, 0.04, 130],
    ],
  },
  ember: {
    label: "Ember",
    stops: [
      [0.24, 0.1, 300],
      [0.39, 0.15, 335],
      [0.55, 0.19, 15],
      [0.71, 0.18, 50],
      [0.86, 0.15, 85],
      [0.98, 0.05, 100],
    ],
  },
  aurora: {
    label: "Aurora",
    stops: [
      [0.25, 0.11, 305],
      [0.4, 0.11, 265],
      [0.56, 0.095, 205],
      [0.71, 0.15, 160],
      [0.86, 0.18, 125],
      [0.98, 0.08, 105],
    ],
  },
  silver: {
    label: "Silver",
    stops: [
      [0.27, 0, 0],
      [0.42, 0, 0],
      [0.56, 0, 0],
      [0.7, 0, 0],
      [0.85, 0, 0],
      [0.99, 0, 0],
    ],
  },
};

/**
 * The palette of the second component, which must stand out from the first's.
 * @param {string} name
 */
export function partner(name) {
  return name === "ember" ? "ocean" : "ember";
}

/** @type {Oklch[]} */
const PHASE_STOPS = [
  [0.91, 0.06, 150],
  [0.85, 0.14, 90],
  [0.71, 0.17, 45],
  [0.56, 0.19, 0],
  [0.45, 0.18, 310],
  [0.52, 0.18, 268],
  [0.67, 0.14, 238],
  [0.82, 0.11, 200],
];

/** BACKDROP in OKLCH. @type {Oklch} */
const DARKEST = [0.123, 0.018, 268];

/**
 * A density scale as RGBA bytes, from empty to full.
 * @param {string} name
 */
export function densityColours(name) {
  return ramp([DARKEST, ...(PALETTES[name] ?? PALETTES.ocean).stops], PALETTE_SIZE - 1);
}

/** One turn of phase as RGBA bytes, anticlockwise from the real axis. */
export function phaseColours() {
  return ramp([...PHASE_STOPS, PHASE_STOPS[0]], PALETTE_SIZE);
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
function oklabToBytes([lightness, a, b]) {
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
