import { brief, make } from "../ui/dom.js";
import { context2d } from "../view/flat-painter.js";
import { BACKDROP } from "../view/palettes.js";
import { lengthsOf } from "../wire/messages.js";

/** @import { Shape, State } from "../wire/messages.js" */

const [WIDTH, HEIGHT] = [240, 180];
const PERIOD_MS = 2000;
const CLOUD = [44, 52, 76];
const RISING = [255, 176, 72];
const FALLING = [72, 184, 255];
/** The picture is cropped to where the density is above this byte, with a margin. */
const FAINT = 2;
const MARGIN = 0.08;

/** A picture of the change of density in a mode, over the cloud. On a line it is a curve. */
export class ModeShape {
  canvas = make("canvas", { width: WIDTH, height: HEIGHT, ariaHidden: "true" });
  /** Which component and which plane it shows, where there is a choice. */
  caption;
  #context = context2d(this.canvas);
  #shape;
  #crop;
  /** The physical size of a pixel, across and up. */
  #cell;
  #pixels;
  #request = 0;

  /**
   * @param {Shape} shape
   * @param {State} state
   */
  constructor(shape, state) {
    const { density, component, axis, slice } = (this.#shape = shape);
    const [width, height] = density.shape;
    const plane = [..."xyz"].filter((name) => name !== (axis ?? "z"));
    const lengths = lengthsOf(state);
    this.#cell = plane.map((name, i) => (lengths["xyz".indexOf(name)] ?? 1) / density.shape[i]);
    this.#crop = occupied(density.data, width, height);
    this.#pixels = context2d(make("canvas", { width, height }));
    const depth = axis && ((slice ?? 0.5) - 0.5) * lengths["xyz".indexOf(axis)];
    const where = axis && `${plane.join("")} plane${depth ? `, ${axis} = ${brief(depth, 2)}` : ""}`;
    const whose = component != null && `component ${component + 1}`;
    this.caption = [whose, where].filter(Boolean).join(", ");
    this.#draw(0);
  }

  /** @param {boolean} isMoving whether it swings, at a pace for the eye */
  animate(isMoving) {
    if (isMoving === Boolean(this.#request)) return;
    cancelAnimationFrame(this.#request);
    this.#request = 0;
    this.#draw(0);
    if (!isMoving || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const start = performance.now();
    const tick = () => {
      if (this.canvas.offsetParent) this.#draw((performance.now() - start) / PERIOD_MS);
      this.#request = this.canvas.isConnected ? requestAnimationFrame(tick) : 0;
    };
    tick();
  }

  /** @param {number} turns of the mode's phase */
  #draw(turns) {
    const { data } = this.#shape.change;
    const half = data.length / 2;
    const [cos, sin] = [Math.cos, Math.sin].map((part) => part(2 * Math.PI * turns) / 127);
    /** @param {number} at */
    const change = (at) => (data[at] - 128) * cos + (data[half + at] - 128) * sin;
    this.#context.fillStyle = `rgb(${BACKDROP})`;
    this.#context.fillRect(0, 0, WIDTH, HEIGHT);
    if (this.#shape.density.shape[1] === 1) this.#drawCurve(change);
    else this.#drawPlane(change);
  }

  /** @param {(at: number) => number} change from −1 to 1 */
  #drawCurve(change) {
    const context = this.#context;
    const [[first, count]] = this.#crop;
    /** @type {(base: number, height: (at: number) => number, colour: number[]) => void} */
    const fill = (base, height, colour) => {
      context.beginPath();
      context.moveTo(0, base * HEIGHT);
      for (let i = 0; i < count; i++) {
        context.lineTo((i / (count - 1)) * WIDTH, (base - height(first + i)) * HEIGHT);
      }
      context.lineTo(WIDTH, base * HEIGHT);
      context.fillStyle = `rgb(${colour})`;
      context.fill();
    };
    fill(1, (at) => (0.9 * this.#shape.density.data[at]) / 255, CLOUD);
    fill(0.5, (at) => 0.4 * Math.max(0, change(at)), RISING);
    fill(0.5, (at) => 0.4 * Math.min(0, change(at)), FALLING);
  }

  /** @param {(at: number) => number} change from −1 to 1 */
  #drawPlane(change) {
    const { data: density, shape } = this.#shape.density;
    const [width, height] = shape;
    const image = new ImageData(width, height);
    for (let at = 0; at < density.length; at++) {
      const to = 4 * ((height - 1 - (at % height)) * width + Math.floor(at / height));
      const [amount, fullness] = [change(at), Math.sqrt(density[at] / 255)];
      const tint = amount > 0 ? RISING : FALLING;
      for (let part = 0; part < 3; part++) {
        const still = BACKDROP[part] + (CLOUD[part] - BACKDROP[part]) * fullness;
        image.data[to + part] = still + (tint[part] - still) * Math.abs(amount);
      }
      image.data[to + 3] = 255;
    }
    this.#pixels.putImageData(image, 0, 0);

    const [[left, across], [bottom, up]] = this.#crop;
    const size = [across * this.#cell[0], up * this.#cell[1]];
    const scale = Math.min(WIDTH / size[0], HEIGHT / size[1]);
    const [wide, tall] = size.map((side) => side * scale);
    const [x, y, top] = [(WIDTH - wide) / 2, (HEIGHT - tall) / 2, height - bottom - up];
    this.#context.imageSmoothingQuality = "high";
    this.#context.drawImage(this.#pixels.canvas, left, top, across, up, x, y, wide, tall);
  }
}

/**
 * The part of a picture that holds the fluid.
 * @param {Uint8Array} density
 * @param {number} width
 * @param {number} height
 * @returns {number[][]} the first pixel and their count, along each axis
 */
function occupied(density, width, height) {
  const filled = [...density.keys()].filter((at) => density[at] > FAINT);
  return [width, height].map((side, axis) => {
    const places = new Set(filled.map((at) => (axis ? at % height : Math.floor(at / height))));
    if (places.size === 0) return [0, side];
    const [least, most] = [Math.min(...places), Math.max(...places)];
    const margin = Math.ceil(MARGIN * (most - least + 1));
    const first = Math.max(0, least - margin);
    return [first, Math.min(side, most + 1 + margin) - first];
  });
}
