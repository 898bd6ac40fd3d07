// What is drawn over a volume: the numbers along the box's edges, and the fingers.

import * as axes from "../view/axes.js";
import { stroke, strokeFinger } from "../view/marks.js";
import { EDGES, corners } from "./camera.js";
import { chord, circle, dot, moved } from "./vectors.js";

/** @import { Point } from "../view/geometry.js" */
/** @import { Overlay } from "../view/marks.js" */
/** @import { Perspective } from "./camera.js" */

/** An edge that is shorter than this on the screen, in ems, has no room for numbers. */
const SHORTEST_EDGE = 3.5;
/** The colour of a beam's or a ball's body: one's own, and other people's. */
const BODIES = { mine: "rgb(120 255 190", others: "rgb(255 233 168" };

/**
 * Numbers each axis along an edge of the box's outline: the lowest, or for z the leftmost.
 * @param {Overlay} overlay
 * @param {Perspective} perspective
 * @param {axes.Axis[]} sides
 * @param {string} unit
 */
export function drawBoxAxes(overlay, perspective, sides, unit) {
  const { context, scale } = overlay;
  const em = axes.useAxisFont(overlay);
  const ends = corners(perspective.half);
  context.textAlign = "center";
  sides.forEach(({ name, length }, axis) => {
    const edges = EDGES.filter((edge) => edge.axis === axis).map(({ from, to }) => {
      return { from: ends[from], to: ends[to], ...onScreen(perspective, ends[from], ends[to]) };
    });
    /** @param {(typeof edges)[0]} edge */
    const merit = ({ from, outwards: [right, down] }) =>
      (isOutline(perspective, from, axis) ? 10 : 0) + (axis === 2 ? -right : down - 0.1 * right);
    const { from, to, outwards, pixels } = edges.reduce((a, b) => (merit(b) > merit(a) ? b : a));
    if (pixels < SHORTEST_EDGE * em) return;
    /** @type {(along: number, ems: number) => Point} */
    const beside = (along, ems) => {
      const [x, y] = perspective.project(moved(from, moved(to, from, -1), along));
      return [x + ems * em * outwards[0], y + ems * em * outwards[1]];
    };
    const wide = Math.abs(outwards[0]);
    context.fillStyle = axes.AXIS_TEXT;
    context.beginPath();
    for (const value of axes.ticks(-0.45 * length, 0.9 * length, axes.fewestTicks(pixels / em))) {
      const along = value / length + 0.5;
      context.moveTo(...beside(along, 0));
      context.lineTo(...beside(along, 0.35));
      axes.drawLabel(context, axes.tickText(value), ...beside(along, 1.1 + 0.4 * wide));
    }
    stroke(context, axes.AXIS_LINE, scale);
    context.fillStyle = axes.AXIS_TITLE;
    const title = axes.axisTitle(name, unit);
    const half = context.measureText(title).width / 2;
    const [x, y] = beside(0.5, 2.4 + wide * (0.3 + half / em));
    // On a narrow screen the title would fall off the edge, so it goes over the end of its axis.
    if (x > half + 2) axes.drawLabel(context, title, x, y);
    else
      axes.drawLabel(
        context,
        title,
        Math.max(half + 2, beside(1, 0)[0]),
        beside(1, 0)[1] - 1.2 * em,
      );
  });
}

/**
 * Whether just one of the two faces that meet at an edge is turned to the eye.
 * @param {Perspective} perspective
 * @param {number[]} corner an end of the edge
 * @param {number} axis
 */
function isOutline({ eye }, corner, axis) {
  const faces = [1, 2].map((next) => (axis + next) % 3);
  return faces.filter((face) => eye[face] / corner[face] > 1).length === 1;
}

/**
 * An edge's length on the screen, and the way that leads from it out of the box.
 * @param {Perspective} perspective
 * @param {number[]} from
 * @param {number[]} to
 */
function onScreen(perspective, from, to) {
  const [[x, y], [endX, endY]] = [from, to].map((end) => perspective.project(end));
  const pixels = Math.hypot(endX - x, endY - y) || 1;
  const normal = [(y - endY) / pixels, (endX - x) / pixels];
  const side = normal[0] * (x - perspective.centre[0]) + normal[1] * (y - perspective.centre[1]);
  return { pixels, outwards: normal.map((part) => (side < 0 ? -part : part)) };
}

/**
 * @param {Overlay} overlay
 * @param {Perspective} perspective
 * @param {import("../view/scene.js").Obstacle} obstacle
 * @param {number} unit the physical length of the camera's unit
 */
export function drawObstacle(overlay, perspective, { at, direction, radius, mine }, unit) {
  const { context } = overlay;
  const centre = perspective.positionOf(at);
  const span = direction && chord(centre, direction, perspective.half);
  const ends = direction && span ? span.map((far) => moved(centre, direction, far)) : [centre];
  ends.sort((one, other) => dot(one, perspective.back) - dot(other, perspective.back));
  const rims = ends.map((end) =>
    circle(end, direction ?? perspective.back, radius / unit).map((on) => perspective.project(on)),
  );
  const colour = mine ? BODIES.mine : BODIES.others;
  trace(context, hull(rims.flat()));
  context.fillStyle = `${colour} / 20%)`;
  context.fill();
  context.beginPath();
  for (const end of ends) context.lineTo(...perspective.project(end));
  stroke(context, `${colour} / 85%)`, 2 * overlay.scale);
  for (const rim of rims) {
    trace(context, rim);
    strokeFinger(overlay, mine);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point[]} points
 */
function trace(context, points) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
}

/**
 * The convex hull, as its lower and its upper chain.
 * @param {Point[]} points
 */
function hull(points) {
  const sorted = [...points].sort((one, other) => one[0] - other[0] || one[1] - other[1]);
  return [sorted, [...sorted].reverse()].flatMap((order) => {
    /** @type {Point[]} */
    const chain = [];
    for (const [x, y] of order) {
      while (chain.length > 1) {
        const [[ax, ay], [bx, by]] = chain.slice(-2);
        if ((bx - ax) * (y - ay) > (by - ay) * (x - ax)) break;
        chain.pop();
      }
      chain.push([x, y]);
    }
    return chain;
  });
}
