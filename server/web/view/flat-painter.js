import { clamp } from "./geometry.js";
import { BACKDROP, PALETTE_SIZE, densityColours, partner, phaseColours } from "./palettes.js";
import { EMPTY, fullScale } from "./picture.js";

/** @import { Rect } from "./geometry.js" */
/** @import { Picture, Style } from "./picture.js" */

/** How far a slope towards the light lifts a pixel up the palette. */
const RELIEF_SHADE = 0.45;

/** Paints pictures with Canvas 2D: one colour a pixel, which the browser stretches. */
export class FlatPainter {
  name = "Canvas 2D";
  pixelBudget = 1e6;
  #context;
  #small = context2d(document.createElement("canvas"));
  #image = new ImageData(1, 1);
  #palette = "";
  /** @type {Uint32Array[]} */
  #densityColours = [];
  #phaseColours = phaseColours();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.#context = context2d(canvas);
  }

  /**
   * @param {Picture} picture
   * @param {Style} look
   * @param {Rect} rect where the box lies, in the canvas's own pixels
   */
  paint(picture, look, rect) {
    const [width, height] = picture.size;
    if (this.#image.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
      Object.assign(this.#small.canvas, { width, height });
    }
    if (picture.tints && look.mode === "tinted") {
      this.#colourTints(picture, picture.tints, look);
    } else if (picture.phase && (look.mode === "phase" || look.mode === "both")) {
      this.#colourPhase(picture, picture.phase, look);
    } else {
      this.#colourDensity(picture, look);
    }
    this.#small.putImageData(this.#image, 0, 0);
    this.#context.fillStyle = `rgb(${BACKDROP.join(" ")})`;
    this.#context.fillRect(0, 0, this.canvas.width, this.canvas.height);
    this.#context.drawImage(this.#small.canvas, rect.left, rect.top, rect.width, rect.height);
  }

  close() {}

  /**
   * @param {Picture} picture
   * @param {Style} look
   */
  #colourDensity({ size: [width, height], density, second }, { mode, palette, gain }) {
    if (this.#palette !== palette) {
      this.#palette = palette;
      this.#densityColours = [palette, partner(palette)].map(
        (name) => new Uint32Array(densityColours(name).buffer),
      );
    }
    const pixels = new Uint32Array(this.#image.data.buffer);
    const scale = (gain * (PALETTE_SIZE - 1)) / fullScale(density);
    const shade = mode === "relief" ? RELIEF_SHADE : 0;
    for (let ix = 0; ix < width; ix++) {
      const east = ((ix + 1) % width) * height;
      const west = ((ix + width - 1) % width) * height;
      for (let iy = 0; iy < height; iy++) {
        const below = iy === 0 ? height - 1 : iy - 1;
        const above = iy === height - 1 ? 0 : iy + 1;
        const slope = density[east + below] - density[west + above];
        const first = density[ix * height + iy];
        const other = second ? second[ix * height + iy] : 0;
        const level = (first + other + shade * slope) * scale;
        const entry = Math.round(clamp(level, 0, PALETTE_SIZE - 1));
        pixels[(height - 1 - iy) * width + ix] = this.#densityColours[other > first ? 1 : 0][entry];
      }
    }
  }

  /**
   * @param {Picture} picture
   * @param {Uint32Array} tints
   * @param {Style} look
   */
  #colourTints({ size: [width, height], density }, tints, { gain }) {
    const bytes = this.#image.data;
    const pixels = new Uint32Array(bytes.buffer);
    const scale = gain / fullScale(density);
    for (let ix = 0; ix < width; ix++) {
      for (let iy = 0; iy < height; iy++) {
        const n = density[ix * height + iy] * scale;
        const to = (height - 1 - iy) * width + ix;
        pixels[to] = tints[ix * height + iy];
        bytes[4 * to + 3] = (255 * 1.3 * n) / (n + 0.15);
      }
    }
  }

  /**
   * @param {Picture} picture
   * @param {Uint8Array} phase
   * @param {Style} look
   */
  #colourPhase({ size: [width, height], density }, phase, { mode, gain }) {
    const bytes = this.#image.data;
    const scale = gain / fullScale(density);
    for (let ix = 0; ix < width; ix++) {
      for (let iy = 0; iy < height; iy++) {
        const n = density[ix * height + iy] * scale;
        const opacity = mode === "phase" ? n / EMPTY : (1.2 * n) / (n + 0.3);
        const from = 4 * phase[ix * height + iy];
        const to = 4 * ((height - 1 - iy) * width + ix);
        bytes[to] = this.#phaseColours[from];
        bytes[to + 1] = this.#phaseColours[from + 1];
        bytes[to + 2] = this.#phaseColours[from + 2];
        bytes[to + 3] = 255 * opacity;
      }
    }
  }
}

/** @param {HTMLCanvasElement} canvas */
export function context2d(canvas) {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser cannot draw on a canvas.");
  return context;
}
