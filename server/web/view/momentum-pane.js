// Momentum space, shown beside the fluid so that it can be watched while the fluid is stirred.

import { AXIS_LINE, AXIS_TEXT, AXIS_TITLE, drawFrame, drawScale, useAxisFont } from "./axes.js";
import { boxToScreen, clamp, fit, fitIn } from "./geometry.js";
import { drawFilledCurve } from "./line/curves.js";
import { clipped, stroke } from "./marks.js";
import { partner } from "./palettes.js";
import { Surface, resize } from "./surface.js";
import { componentColour } from "./tints.js";

/** @import { Point, Rect } from "./geometry.js" */

/**
 * @typedef {object} Momentum
 * @property {import("./picture.js").Picture} picture the logarithm of |ψ(k)|²
 * @property {Point} first the wavevector of its first pixel
 * @property {Point} step from one pixel to the next
 */

/**
 * The part of the view that it covers, and the part of that in which nothing hides it.
 * @typedef {{cover: Rect, room: Rect}} Pane
 */

/** The part of its room that the plot fills, which leaves the rest for the axes. */
const FILL = 0.82;
/** Pixels darker than this, out of 255, may be cropped away. */
const FAINT = 60;
const MOST_ZOOM = 4;
const LINE_ASPECT = 1.5;

/**
 * Halves a view, the way that shows the most of a box of this shape and of a square.
 * @param {{width: number, height: number}} size
 * @param {Rect} clear the part of it that no controls hide
 * @param {number} aspect
 * @returns {{room: Rect, pane: Pane}} the room is the fluid's
 */
export function split({ width, height }, { left, top, width: across, height: down }, aspect) {
  /** @type {(across: number, down: number) => number} */
  const shown = (across, down) => fit(across, down, aspect).width * Math.min(across, down);
  const isRow = shown(across / 2, down) >= shown(across, down / 2);
  const half = isRow ? { width: across / 2, height: down } : { width: across, height: down / 2 };
  const room = isRow
    ? { ...half, left: left + half.width, top }
    : { ...half, left, top: top + half.height };
  const cover = isRow
    ? { left: room.left, top: 0, width: half.width, height }
    : { left: 0, top: room.top, width, height: height - room.top };
  return { room: { ...half, left, top }, pane: { cover, room } };
}

/**
 * The greatest of 4, 2 and 1 by which a plot can be enlarged with nothing bright left out.
 * @param {Momentum} momentum
 */
export function safeZoom(momentum) {
  const { density, size } = momentum.picture;
  const [[width, height], [restX, restY]] = [size, restPixel(momentum)];
  let reach = 0;
  for (let ix = 0; ix < width; ix++) {
    for (let iy = 0; iy < height; iy++) {
      if (density[ix * height + iy] < FAINT) continue;
      reach = Math.max(
        reach,
        (2 * Math.abs(ix - restX)) / width,
        (2 * Math.abs(iy - restY)) / height,
      );
    }
  }
  return clamp(2 ** Math.floor(-Math.log2(reach)), 1, MOST_ZOOM);
}

/**
 * The pixel of k = 0. A stream moves it from the middle.
 * @param {Momentum} momentum
 */
function restPixel({ first, step }) {
  return first.map((k, axis) => Math.round(-k / step[axis]));
}

/**
 * The part of a plot round k = 0.
 * @param {Momentum} momentum
 * @param {number} zoom
 * @returns {Momentum}
 */
export function cropped(momentum, zoom) {
  const { picture, first, step } = momentum;
  const size = /** @type {Point} */ (picture.size.map((side) => Math.ceil(side / zoom)));
  const [left, bottom] = restPixel(momentum).map((rest, axis) =>
    clamp(rest - Math.floor(size[axis] / 2), 0, picture.size[axis] - size[axis]),
  );
  const density = new Uint8Array(size[0] * size[1]);
  for (let ix = 0; ix < size[0]; ix++) {
    const start = (left + ix) * picture.size[1] + bottom;
    density.set(picture.density.subarray(start, start + size[1]), ix * size[1]);
  }
  return {
    picture: { ...picture, size, grid: size, density },
    first: [first[0] + left * step[0], first[1] + bottom * step[1]],
    step,
  };
}

export class MomentumPane {
  #element = document.createElement("div");
  #surface;

  /**
   * @param {HTMLElement} above what the pane goes just under
   * @param {() => void} onChange called when it must be painted again
   */
  constructor(above, onChange) {
    // Under an opaque layer, Chromium's software compositor leaves out the wrong half of WebGL's.
    Object.assign(this.#element.style, { position: "absolute", opacity: "0.999" });
    above.before(this.#element);
    this.#surface = new Surface(this.#element, onChange);
  }

  get canvas() {
    return this.#surface.painter.canvas;
  }

  /**
   * @param {{context: CanvasRenderingContext2D, scale: number}} overlay
   * @param {Pane} pane
   * @param {Momentum} momentum
   * @param {string} palette the fluid's
   */
  paint({ context, scale }, { cover, room }, momentum, palette) {
    const { picture, step } = momentum;
    for (const [side, pixels] of Object.entries(cover)) {
      this.#element.style.setProperty(side, `${pixels}px`);
    }
    const { painter } = this.#surface;
    const budget = painter.pixelBudget / 2;
    const ratio = Math.min(devicePixelRatio, Math.sqrt(budget / (cover.width * cover.height)));
    resize(painter.canvas, [Math.ceil(cover.width * ratio), Math.ceil(cover.height * ratio)]);
    const isLine = picture.size[1] === 1;
    const rect = plotIn(
      room,
      isLine ? LINE_ASPECT : (picture.size[0] * step[0]) / (picture.size[1] * step[1]),
    );
    const [x, y] = [painter.canvas.width / cover.width, painter.canvas.height / cover.height];
    painter.paint(
      picture,
      // A line's curve is drawn over an empty plot.
      { mode: "density", palette: partner(palette), gain: isLine ? 0 : 1 },
      {
        left: (rect.left - cover.left) * x,
        top: (rect.top - cover.top) * y,
        width: rect.width * x,
        height: rect.height * y,
      },
    );
    const plot = { context, rect, scale };
    const colour = componentColour(1, 2, palette);
    if (isLine) clipped(plot, () => drawFilledCurve(plot, picture, picture.density, 1, colour));
    drawAxes(plot, momentum);
  }

  close() {
    this.#surface.close();
    this.#element.remove();
  }
}

/**
 * @param {Rect} room
 * @param {number} aspect
 */
function plotIn({ left, top, width, height }, aspect) {
  const margin = (1 - FILL) / 2;
  const corner = { left: left + margin * width, top: top + margin * height };
  return fitIn({ ...corner, width: FILL * width, height: FILL * height }, aspect);
}

/**
 * @param {import("./marks.js").Overlay} overlay
 * @param {Momentum} momentum
 */
function drawAxes(overlay, { picture: { size }, first, step }) {
  const { context, rect, scale } = overlay;
  const { left, top, width, height } = rect;
  const isLine = size[1] === 1;
  drawFrame(overlay);
  for (const axis of isLine ? [0] : [0, 1])
    drawScale(overlay, axis, first[axis], step[axis] * size[axis]);
  const em = useAxisFont(overlay);
  context.beginPath();
  const rest = [0, 1].map((axis) => -first[axis] / (step[axis] * size[axis]));
  if (!isLine && rest.every((along) => along > 0 && along < 1)) {
    const [x, y] = boxToScreen(rect, rest[0], rest[1]);
    context.moveTo(left, y);
    context.lineTo(left + width, y);
    context.moveTo(x, top);
    context.lineTo(x, top + height);
  }
  stroke(context, AXIS_LINE, scale);
  context.textAlign = "center";
  context.fillStyle = AXIS_TITLE;
  const title =
    width > 24 * em && !isLine ? "Momentum: at rest at the cross, faster outwards" : "Momentum";
  context.fillText(title, left + width / 2, top - em);
  context.fillStyle = AXIS_TEXT;
  for (const [axis, x, y] of /** @type {const} */ ([
    ["x", left + width - 1.4 * em, top + height - em],
    ["y", left + em, top + em],
  ]).slice(0, isLine ? 1 : 2)) {
    context.font = `${em}px Inter, system-ui, sans-serif`;
    context.fillText("k", x, y);
    context.font = `${0.75 * em}px Inter, system-ui, sans-serif`;
    context.fillText(axis, x + 0.55 * em, y + 0.3 * em);
  }
}
