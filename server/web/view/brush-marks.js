// Drawn walls, and what shows under a pointer while it holds a tool.

import { boxToScreen, wrap } from "./geometry.js";
import { CHARGE_COLOURS, SHADOW, drawVortices, stroke } from "./marks.js";

/** @import { Point } from "./geometry.js" */
/** @import { Overlay } from "./marks.js" */
/** @import { Vortex } from "./trails.js" */

/** @typedef {{points: Point[], radius: number}} Wall `radius` is in the box's shorter sides */
/**
 * @typedef {({kind: "wall" | "erase" | "cool"} & Wall) |
 *   {kind: "vortices", vortices: Vortex[], arrow?: [Point, Point]} |
 *   {kind: "outline", points: Point[], arrow?: [Point, Point]}} Brush
 */

const TURN = 2 * Math.PI;

/**
 * All the edges go down before any of the bodies, so that walls that meet become one shape.
 * @param {Overlay} overlay
 * @param {Wall[]} walls
 */
export function drawWalls({ context, rect, scale }, walls) {
  /** @type {Map<number, Path2D>} */
  const paths = new Map();
  for (const { points, radius } of walls) {
    const path = paths.get(radius) ?? new Path2D();
    paths.set(radius, path);
    const [x, y] = boxToScreen(rect, ...points[0]);
    // A path of no length would draw nothing.
    path.moveTo(x + 0.01, y);
    for (const point of points) path.lineTo(...boxToScreen(rect, ...point));
  }
  const side = Math.min(rect.width, rect.height);
  for (const [colour, inset] of /** @type {const} */ ([
    ["#e9dcc3", 0],
    ["#4a4338", 3 * scale],
  ])) {
    context.strokeStyle = colour;
    for (const [radius, path] of paths) {
      context.lineWidth = Math.max(0.01, 2 * radius * side - inset);
      context.stroke(path);
    }
  }
}

/**
 * @param {Overlay} overlay
 * @param {Brush} brush
 */
export function drawBrush(overlay, brush) {
  const { context, rect, scale } = overlay;
  if (brush.kind === "vortices") {
    for (const vortex of brush.vortices) drawSpin(overlay, vortex);
    drawVortices(overlay, brush.vortices);
    if (brush.arrow) drawAim(overlay, ...brush.arrow);
  } else if (brush.kind === "outline") {
    context.beginPath();
    for (const point of brush.points) context.lineTo(...boxToScreen(rect, ...point));
    outline(context, CHARGE_COLOURS.positive, 1.5 * scale);
    if (brush.arrow) drawAim(overlay, ...brush.arrow);
  } else if (brush.kind !== "wall") {
    const [across, up] = brush.points[brush.points.length - 1];
    const [x, y] = boxToScreen(rect, wrap(across), wrap(up));
    const radius = brush.radius * Math.min(rect.width, rect.height);
    const frost = context.createRadialGradient(x, y, 0.4 * radius, x, y, radius);
    frost.addColorStop(0, "rgb(215 245 255 / 0%)");
    frost.addColorStop(1, "rgb(215 245 255 / 30%)");
    context.beginPath();
    context.arc(x, y, radius, 0, TURN);
    context.fillStyle = brush.kind === "cool" ? frost : "rgb(255 255 255 / 14%)";
    context.fill();
    stroke(context, "rgb(235 250 255 / 80%)", 1.5 * scale);
  }
}

/**
 * Where the keyboard will press.
 * @param {Overlay} overlay
 * @param {Point} point
 */
export function drawCursor({ context, rect, scale }, point) {
  const [x, y] = boxToScreen(rect, ...point);
  context.beginPath();
  for (let quarter = 0; quarter < 4; quarter++) {
    const [right, down] = [Math.cos((quarter * TURN) / 4), Math.sin((quarter * TURN) / 4)];
    context.moveTo(x + 7 * scale * right, y + 7 * scale * down);
    context.lineTo(x + 17 * scale * right, y + 17 * scale * down);
  }
  outline(context, "#ffffff", scale);
}

/**
 * An arrow round a vortex, the way that it turns.
 * @param {Overlay} overlay
 * @param {Vortex} vortex
 */
function drawSpin({ context, rect, scale }, { x, y, charge }) {
  const [across, down] = boxToScreen(rect, x, y);
  const radius = 15 * scale;
  context.beginPath();
  // It ends at the top, where anticlockwise is leftwards.
  context.arc(across, down, radius, -TURN / 4 - 0.12 * TURN * charge, -TURN / 4, charge > 0);
  addHead(context, [across - 3 * scale * charge, down - radius], charge > 0 ? TURN / 2 : 0, scale);
  outline(context, charge > 0 ? CHARGE_COLOURS.positive : CHARGE_COLOURS.negative, scale);
}

/**
 * @param {Overlay} overlay
 * @param {Point} from
 * @param {Point} to
 */
function drawAim({ context, rect, scale }, from, to) {
  const [start, tip] = [boxToScreen(rect, ...from), boxToScreen(rect, ...to)];
  context.beginPath();
  context.moveTo(...start);
  context.lineTo(...tip);
  addHead(context, tip, Math.atan2(tip[1] - start[1], tip[0] - start[0]), 1.6 * scale);
  outline(context, "#ffffff", scale);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point} tip
 * @param {number} angle the way that it points on the screen
 * @param {number} scale
 */
function addHead(context, [x, y], angle, scale) {
  for (const turn of [-0.6, 0.6]) {
    context.moveTo(x, y);
    context.lineTo(x - 7 * scale * Math.cos(angle + turn), y - 7 * scale * Math.sin(angle + turn));
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} colour
 * @param {number} scale
 */
function outline(context, colour, scale) {
  stroke(context, SHADOW, 4.5 * scale);
  stroke(context, colour, 2 * scale);
}
