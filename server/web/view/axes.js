// Axes with round numbers along them.

import { boxToScreen } from "./geometry.js";
import { stroke } from "./marks.js";

/** @typedef {{name: string, length: number}} Axis one side of the box, which is centred on 0 */

export const AXIS_TEXT = "#c3cfe4";
export const AXIS_TITLE = "#eef4ff";
export const AXIS_LINE = "rgb(255 255 255 / 30%)";
const RIM = "rgb(4 6 13 / 70%)";

/**
 * Round numbers along an axis, clear of its ends.
 * @param {number} start
 * @param {number} length
 * @param {number} [fewest] roughly
 */
export function ticks(start, length, fewest = 4.4) {
  const decade = 10 ** Math.floor(Math.log10(length / fewest));
  const gap = decade * ([5, 2, 1].find((digit) => digit * decade <= length / fewest) ?? 1);
  const first = Math.ceil((start + 0.025 * length) / gap);
  const last = Math.floor((start + 0.975 * length) / gap);
  return Array.from({ length: last - first + 1 }, (_, i) =>
    Number(((first + i) * gap).toPrecision(9)),
  );
}

/**
 * How many ticks, at the fewest, leave room for their numbers. There may be 2.5 times as many.
 * @param {number} ems the axis's length on the screen
 */
export function fewestTicks(ems) {
  return Math.min(4.4, Math.max(1.1, ems / 9));
}

/** @param {number} value */
export function tickText(value) {
  const size = Math.abs(value);
  const text = size !== 0 && (size < 1e-3 || size >= 1e6) ? value.toExponential() : String(value);
  return text.replaceAll("-", "−");
}

/**
 * @param {string} name
 * @param {string} [unit]
 */
export function axisTitle(name, unit) {
  return unit ? `${name} (${unit})` : name;
}

/**
 * Sets the axes' font.
 * @param {{context: CanvasRenderingContext2D, scale: number}} overlay
 * @returns {number} its size
 */
export function useAxisFont({ context, scale }) {
  const em = emOf(scale);
  context.font = `${em}px Inter, system-ui, sans-serif`;
  context.textBaseline = "middle";
  context.fillStyle = AXIS_TEXT;
  return em;
}

/** @param {number} scale as in an Overlay */
export function emOf(scale) {
  return 13 * Math.max(0.85, scale);
}

/**
 * Text with a dark rim, since a bright fluid or its periodic copy may lie behind it.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 */
export function drawLabel(context, text, x, y) {
  context.strokeStyle = RIM;
  context.lineWidth = 3;
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

/**
 * Draws ticks and their numbers, under a rectangle or to its left.
 * @param {import("./marks.js").Overlay} overlay
 * @param {number} axis 0 or 1
 * @param {[along: number, text: string][]} marks
 */
export function drawTicks(overlay, axis, marks) {
  const { context, rect, scale } = overlay;
  const em = useAxisFont(overlay);
  context.textAlign = axis === 0 ? "center" : "right";
  context.beginPath();
  for (const [along, text] of marks) {
    const [x, y] = axis === 0 ? boxToScreen(rect, along, 0) : boxToScreen(rect, 0, along);
    const [right, down] = axis === 0 ? [0, em] : [-em, 0];
    context.moveTo(x, y);
    context.lineTo(x + 0.3 * right, y + 0.3 * down);
    drawLabel(context, text, x + 0.6 * right, y + 1.1 * down);
  }
  stroke(context, AXIS_LINE, scale);
}

/**
 * Numbers one side of a rectangle.
 * @param {import("./marks.js").Overlay} overlay
 * @param {number} axis 0 or 1
 * @param {number} start
 * @param {number} length
 * @param {number} [least] no lower number is shown
 */
export function drawScale(overlay, axis, start, length, least = -Infinity) {
  const { rect, scale } = overlay;
  const ems = (axis === 0 ? rect.width : 2 * rect.height) / emOf(scale);
  const values = ticks(start, length, fewestTicks(ems)).filter((value) => value >= least);
  drawTicks(
    overlay,
    axis,
    values.map((value) => [(value - start) / length, tickText(value)]),
  );
}

/**
 * Names one side of a rectangle, beyond its numbers.
 * @param {import("./marks.js").Overlay} overlay
 * @param {number} axis 0 or 1
 * @param {string} name
 * @param {string} [unit] left out where there is no room, and then so is the name
 */
export function drawTitle(overlay, axis, name, unit) {
  const { context, rect } = overlay;
  const em = useAxisFont(overlay);
  const room = (axis === 0 ? rect.width : rect.height) + em;
  const title = [axisTitle(name, unit), name].find(
    (text) => context.measureText(text).width < room,
  );
  if (!title) return;
  context.save();
  context.fillStyle = AXIS_TITLE;
  context.textAlign = "center";
  if (axis === 0) context.translate(rect.left + rect.width / 2, rect.top + rect.height + 2.3 * em);
  else context.translate(rect.left - 3.5 * em, rect.top + rect.height / 2);
  if (axis === 1 && title.length > 1) context.rotate(-Math.PI / 2);
  drawLabel(context, title, 0, 0);
  context.restore();
}

/** @param {import("./marks.js").Overlay} overlay */
export function drawFrame({ context, rect, scale }) {
  context.beginPath();
  context.rect(rect.left, rect.top, rect.width, rect.height);
  stroke(context, AXIS_LINE, scale);
}

/**
 * What is left of a room once the numbers and titles of two axes have their margins.
 * @param {import("./geometry.js").Rect} room
 * @param {number} scale as in an Overlay
 */
export function withinAxes({ left, top, width, height }, scale) {
  const em = emOf(scale);
  return {
    left: left + 4.7 * em,
    top: top + 0.8 * em,
    width: Math.max(1, width - 5.9 * em),
    height: Math.max(1, height - 4 * em),
  };
}
