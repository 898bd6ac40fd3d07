// Momentum space, shown beside the fluid so that it can be watched while the fluid is stirred.

import { boxToScreen, fit, fitIn } from "./geometry.js";
import { stroke } from "./marks.js";
import { partner } from "./palettes.js";
import { Surface, resize } from "./surface.js";

/** @import { Point, Rect } from "./geometry.js" */

/**
 * @typedef {object} Momentum
 * @property {import("./picture.js").Picture} picture the logarithm of |ψ(k)|²
 * @property {Point} first the wavevector of its first pixel
 * @property {Point} step from one pixel to the next
 */

/** The part of its pane that the plot fills, which leaves room for the axes. */
const FILL = 0.74;

/**
 * Halves an area, the way that shows the most of a box of this shape and of a square.
 * @param {number} width
 * @param {number} height
 * @param {number} aspect
 * @returns {[fluid: Rect, momentum: Rect]}
 */
export function split(width, height, aspect) {
  /** @type {(across: number, down: number) => number} */
  const shown = (across, down) => fit(across, down, aspect).width * Math.min(across, down);
  if (shown(width / 2, height) >= shown(width, height / 2)) {
    const half = { top: 0, width: width / 2, height };
    return [
      { ...half, left: 0 },
      { ...half, left: width / 2 },
    ];
  }
  const half = { left: 0, width, height: height / 2 };
  return [
    { ...half, top: 0 },
    { ...half, top: height / 2 },
  ];
}

export class MomentumPane {
  #element = document.createElement("div");
  #surface;

  /**
   * @param {HTMLElement} above what the pane goes just under
   * @param {() => void} onChange called when it must be painted again
   */
  constructor(above, onChange) {
    this.#element.style.position = "absolute";
    above.before(this.#element);
    this.#surface = new Surface(this.#element, onChange);
  }

  get canvas() {
    return this.#surface.painter.canvas;
  }

  /**
   * @param {import("./marks.js").Sheet} sheet the overlay, with the pane's place on it
   * @param {Momentum} momentum
   * @param {string} palette the fluid's
   */
  paint({ context, rect: pane, scale }, momentum, palette) {
    const { picture, step } = momentum;
    for (const [side, pixels] of Object.entries(pane)) {
      this.#element.style.setProperty(side, `${pixels}px`);
    }
    const { painter } = this.#surface;
    const budget = painter.pixelBudget / 2;
    const ratio = Math.min(devicePixelRatio, Math.sqrt(budget / (pane.width * pane.height)));
    const [width, height] = [pane.width, pane.height].map((side) => Math.ceil(side * ratio));
    resize(painter.canvas, [width, height]);
    const aspect = (picture.size[0] * step[0]) / (picture.size[1] * step[1]);
    painter.paint(
      picture,
      { mode: "density", palette: partner(palette), gain: 1 },
      plotIn({ left: 0, top: 0, width, height }, aspect),
    );
    drawAxes({ context, rect: plotIn(pane, aspect), scale }, momentum);
  }

  close() {
    this.#surface.close();
    this.#element.remove();
  }
}

/**
 * @param {Rect} pane
 * @param {number} aspect
 */
function plotIn({ left, top, width, height }, aspect) {
  const margin = (1 - FILL) / 2;
  const room = { left: left + margin * width, top: top + margin * height };
  return fitIn({ ...room, width: FILL * width, height: FILL * height }, aspect);
}

/**
 * @param {import("./marks.js").Sheet} sheet
 * @param {Momentum} momentum
 */
function drawAxes({ context, rect, scale }, { picture: { size }, first, step }) {
  const { left, top, width, height } = rect;
  const em = 13 * Math.max(0.85, scale);
  /** @type {(k: number, axis: number) => number} */
  const fraction = (k, axis) => (k - first[axis]) / (step[axis] * size[axis]);
  context.font = `${em}px Inter, system-ui, sans-serif`;
  context.fillStyle = "#a9b7d0";
  context.textBaseline = "middle";
  context.beginPath();
  context.rect(left, top, width, height);
  for (const axis of [0, 1]) {
    context.textAlign = axis === 0 ? "center" : "right";
    for (const k of ticks(-first[axis])) {
      const text = String(k).replace("-", "−");
      const along = fraction(k, axis);
      const [x, y] = axis === 0 ? boxToScreen(rect, along, 0) : boxToScreen(rect, 0, along);
      const [right, down] = axis === 0 ? [0, em] : [-em, 0];
      context.moveTo(x, y);
      context.lineTo(x + 0.3 * right, y + 0.3 * down);
      context.fillText(text, x + 0.6 * right, y + 1.1 * down);
    }
  }
  stroke(context, "rgb(255 255 255 / 30%)", scale);
  context.textAlign = "right";
  context.fillText("kx", left + width - 0.5 * em, top + height - em);
  context.textAlign = "left";
  context.fillText("ky", left + 0.5 * em, top + em);
  context.textAlign = "center";
  context.fillStyle = "#eef4ff";
  context.fillText(
    "Momentum: still at the centre, faster outwards",
    left + width / 2,
    top - em,
    width,
  );
}

/**
 * Round numbers on both sides of zero.
 * @param {number} reach none is as large as this
 */
function ticks(reach) {
  const decade = 10 ** Math.floor(Math.log10(reach / 2.2));
  const gap = decade * ([5, 2, 1].find((digit) => digit * decade <= reach / 2.2) ?? 1);
  const count = Math.floor((0.95 * reach) / gap);
  return Array.from({ length: 2 * count + 1 }, (_, i) =>
    Number(((i - count) * gap).toPrecision(3)),
  );
}
