// Everything that is drawn over the fluid. Each function takes a context in screen pixels.

import { boxToScreen, clamp, copiesInBox } from "./geometry.js";
import { EMPTY, nearestPixel, totalDensity } from "./picture.js";

/** @import { Point, Rect } from "./geometry.js" */

/**
 * @typedef {object} Finger
 * @property {number} x
 * @property {number} y
 * @property {number} radius in box widths
 * @property {boolean} mine
 * @property {Point} [slant] the way that a beam runs in the picture, if it is not seen end on
 */
/** @typedef {{x: number, y: number, heading: number, wake: Point[]}} Boat */
/** @typedef {{points: Point[], closed: boolean, label: string}} Loop */

/**
 * A context, where the box lies on it, and how large to draw: 1 on a laptop.
 * @typedef {{context: CanvasRenderingContext2D, rect: Rect, scale: number}} Overlay
 */

/** Told apart by more than hue: one is a plus and the other a minus. */
export const CHARGE_COLOURS = { positive: "#ffc15e", negative: "#ff9ff0" };

const TURN = 2 * Math.PI;
/** A flow slower than this, in box widths per unit of simulated time, is nearly at rest. */
const STILL = 3e-4;
export const SHADOW = "rgb(4 6 13 / 70%)";

/**
 * @param {Overlay} overlay
 * @param {import("./tracers.js").Tracer[]} tracers
 */
export function drawTracers({ context, rect, scale }, tracers) {
  const { left, width, height } = rect;
  const bottom = rect.top + height;
  context.beginPath();
  for (const tracer of tracers) {
    // Each call to the context costs more than all this arithmetic, so none is made in vain.
    const length =
      Math.abs(tracer.tailX - tracer.x) * width + Math.abs(tracer.tailY - tracer.y) * height;
    if (length < 1.5 * scale) continue;
    context.moveTo(left + tracer.x * width, bottom - tracer.y * height);
    if (length > 10 * scale)
      context.lineTo(left + tracer.midX * width, bottom - tracer.midY * height);
    context.lineTo(left + tracer.tailX * width, bottom - tracer.tailY * height);
  }
  stroke(context, "rgb(150 225 255 / 24%)", 1.1 * scale);
  const side = 1.5 * scale;
  context.fillStyle = "rgb(215 245 255 / 65%)";
  for (const { x, y } of tracers) {
    context.fillRect(left + x * width - side / 2, bottom - y * height - side / 2, side, side);
  }
}

/**
 * @param {Overlay} overlay
 * @param {import("./flow.js").Flow} flow
 * @param {import("./picture.js").Picture} picture
 * @param {number} gain as in a Look
 */
export function drawArrows({ context, rect, scale }, flow, picture, gain) {
  const spacing = 34 * scale;
  const [columns, rows] = [rect.width, rect.height].map((side) => Math.round(side / spacing));
  const arrows = [];
  for (let column = 0.5; column < columns; column++) {
    for (let row = 0.5; row < rows; row++) {
      const [x, y] = [column / columns, row / rows];
      if (totalDensity(picture, nearestPixel(picture, x, y)) * gain < 10 * EMPTY) continue;
      flow.sample(x, y);
      const [right, down] = [flow.vx * rect.width, -flow.vy * rect.height];
      arrows.push({ at: boxToScreen(rect, x, y), right, down, speed: Math.hypot(right, down) });
    }
  }
  // The mean speed gets half the longest arrow, but a fluid at rest must not look busy.
  const mean = arrows.reduce((sum, arrow) => sum + arrow.speed, 0) / arrows.length;
  const pace = Math.max(mean, STILL * rect.width);
  context.beginPath();
  for (const {
    at: [x, y],
    right,
    down,
    speed,
  } of arrows) {
    if (speed < 0.1 * pace) continue;
    const length = (0.55 * spacing) / (speed + pace);
    const [dx, dy] = [length * right, length * down];
    context.moveTo(x - dx, y - dy);
    context.lineTo(x + dx, y + dy);
    context.moveTo(x + 0.4 * (dx - dy), y + 0.4 * (dy + dx));
    context.lineTo(x + dx, y + dy);
    context.lineTo(x + 0.4 * (dx + dy), y + 0.4 * (dy - dx));
  }
  stroke(context, "rgb(255 255 255 / 75%)", 1.3 * scale);
}

/**
 * @param {Overlay} overlay
 * @param {import("./trails.js").Trail[]} trails
 */
export function drawTrails(overlay, trails) {
  for (const [colour, group] of bySign(trails)) {
    const paths = group.map(({ path }) => path);
    drawFading(overlay, paths, colour);
  }
}

/**
 * @param {Overlay} overlay
 * @param {import("./trails.js").Vortex[]} vortices
 */
export function drawVortices({ context, rect, scale }, vortices) {
  // A crowd gets smaller marks, so that the fluid still shows.
  const room = Math.sqrt((rect.width * rect.height) / Math.max(1, vortices.length));
  const arm = clamp(room / 14, 1.5, 3.4 * scale);
  for (const [colour, group] of bySign(vortices)) {
    context.beginPath();
    for (const vortex of group) {
      const x = rect.left + vortex.x * rect.width;
      const y = rect.top + (1 - vortex.y) * rect.height;
      context.moveTo(x - arm, y);
      context.lineTo(x + arm, y);
      if (vortex.charge < 0) continue;
      context.moveTo(x, y - arm);
      context.lineTo(x, y + arm);
    }
    stroke(context, SHADOW, 1.2 * arm);
    stroke(context, colour, 0.55 * arm);
  }
}

/**
 * @param {Overlay} overlay
 * @param {Finger[]} fingers
 */
export function drawFingers(overlay, fingers) {
  const { context, rect, scale } = overlay;
  for (const { x, y, radius, mine, slant } of fingers) {
    const [across, down] = boxToScreen(rect, x, y);
    context.beginPath();
    context.arc(across, down, Math.max(8 * scale, radius * rect.width), 0, TURN);
    if (slant) {
      const [right, up] = slant.map((part) => part * Math.max(rect.width, rect.height));
      context.moveTo(across - right, down + up);
      context.lineTo(across + right, down - up);
    }
    strokeFinger(overlay, mine);
  }
}

/**
 * Strokes a finger's outline. Other people's are dashed.
 * @param {Overlay} overlay
 * @param {boolean} mine
 */
export function strokeFinger({ context, scale }, mine) {
  context.setLineDash(mine ? [] : [5 * scale, 6 * scale]);
  stroke(context, mine ? "rgb(255 255 255 / 55%)" : "#ffe9a8", (mine ? 1.2 : 2) * scale);
  context.setLineDash([]);
}

/**
 * @param {Overlay} overlay
 * @param {() => void} draw what is to be kept within its rectangle
 */
export function clipped({ context, rect }, draw) {
  context.save();
  context.beginPath();
  context.rect(rect.left, rect.top, rect.width, rect.height);
  context.clip();
  draw();
  context.restore();
}

/**
 * @param {Overlay} overlay
 * @param {Boat[]} boats
 */
export function drawBoats(overlay, boats) {
  const { context, rect, scale } = overlay;
  const hull = new Path2D("M15 0Q6 -8 -11 -5.5V5.5Q6 8 15 0Z");
  const sail = new Path2D("M6 0Q1 -11 -10 -10Q-3 -6 6 0Z");
  const wakes = boats.map((boat) => boat.wake);
  drawFading(overlay, wakes, "#ffffff");
  for (const boat of boats) {
    context.save();
    context.translate(...boxToScreen(rect, boat.x, boat.y));
    context.rotate(-boat.heading);
    context.scale(scale, scale);
    context.strokeStyle = SHADOW;
    context.lineWidth = 2.5;
    context.stroke(hull);
    context.fillStyle = "#ff8a4c";
    context.fill(hull);
    context.fillStyle = "#ffffff";
    context.fill(sail);
    context.restore();
  }
}

/**
 * @param {Overlay} overlay
 * @param {Loop[]} loops
 */
export function drawLoops({ context, rect, scale }, loops) {
  for (const { points, closed, label } of loops) {
    context.beginPath();
    for (const copy of copiesInBox(points)) {
      context.moveTo(...boxToScreen(rect, ...copy[0]));
      for (const point of copy) context.lineTo(...boxToScreen(rect, ...point));
      if (closed) context.closePath();
    }
    context.fillStyle = "rgb(255 255 255 / 8%)";
    context.fill();
    stroke(context, SHADOW, 4.5 * scale);
    stroke(context, "#ffffff", 2 * scale);
    if (!label) continue;

    context.font = `600 ${15 * scale}px Inter, system-ui, sans-serif`;
    const [halfWidth, halfHeight] = [context.measureText(label).width / 2 + 12 * scale, 15 * scale];
    const onScreen = points.map((point) => boxToScreen(rect, ...point));
    const peak = onScreen.reduce((highest, point) => (point[1] < highest[1] ? point : highest));
    const x = clamp(peak[0], rect.left + halfWidth, rect.left + rect.width - halfWidth);
    const y = Math.max(peak[1] - 1.3 * halfHeight, rect.top + halfHeight);
    context.beginPath();
    context.roundRect(x - halfWidth, y - halfHeight, 2 * halfWidth, 2 * halfHeight, halfHeight);
    context.fillStyle = "#ffffff";
    context.fill();
    context.fillStyle = "#0a1020";
    context.textAlign = "center";
    context.textBaseline = "middle";
    context.fillText(label, x, y);
  }
}

/**
 * Paths that fade towards their starts, in a few bands so that each band is one stroke.
 * @param {Overlay} overlay
 * @param {Point[][]} paths
 * @param {string} colour
 */
function drawFading({ context, rect, scale }, paths, colour) {
  const { left, width, height } = rect;
  const bottom = rect.top + height;
  const bands = paths.some((path) => path.length > 8) ? 4 : 1;
  for (let band = 0; band < bands; band++) {
    context.beginPath();
    for (const path of paths) {
      const from = Math.floor((band * (path.length - 1)) / bands);
      const to = Math.floor(((band + 1) * (path.length - 1)) / bands);
      if (to <= from) continue;
      context.moveTo(left + path[from][0] * width, bottom - path[from][1] * height);
      for (let i = from + 1; i <= to; i++) {
        context.lineTo(left + path[i][0] * width, bottom - path[i][1] * height);
      }
    }
    context.globalAlpha = (0.8 * (band + 0.6)) / bands;
    stroke(context, colour, (0.9 + 0.3 * band) * scale);
  }
  context.globalAlpha = 1;
}

/**
 * @template {{charge: number}} T
 * @param {T[]} vortices
 * @returns {[string, T[]][]}
 */
function bySign(vortices) {
  return [
    [CHARGE_COLOURS.positive, vortices.filter((vortex) => vortex.charge > 0)],
    [CHARGE_COLOURS.negative, vortices.filter((vortex) => vortex.charge < 0)],
  ];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} colour
 * @param {number} width
 */
export function stroke(context, colour, width) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}
