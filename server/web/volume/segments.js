// Vortex lines and the box's edges, as the list of segments that the shaders read.

import { EDGES, corners } from "./camera.js";
import { moved, unit } from "./vectors.js";

/** @import { Vector } from "./vectors.js" */

/** Light is sampled at a segment's ends, and a curve must look smooth, so none is longer than this. */
const LONGEST = 0.04;
const EDGE_COLOUR = [170, 200, 240];
/** In pixels. */
const EDGE_RADIUS = 0.6;

/**
 * Eight numbers for each segment: its start, its colour, its end, and an edge's radius in pixels.
 * The tubes come first.
 * @param {import("../view/scene.js").VortexLine[]} lines
 * @param {(component: number) => number[]} colourOf
 * @param {Vector} half the box's half sides
 */
export function toSegments(lines, colourOf, half) {
  /** @type {number[]} */
  const values = [];
  /** @type {(points: Vector[], colour: number[], radius: number) => void} */
  const add = (points, [red, green, blue], radius) => {
    const curve = smoothed(points);
    for (let at = 1; at < curve.length; at++) {
      const [start, end] = [curve[at - 1], curve[at]];
      values.push(start[0], start[1], start[2], red | (green << 8) | (blue << 16));
      values.push(end[0], end[1], end[2], radius);
    }
  };
  for (const { points, component } of lines) {
    const positions = Array.from({ length: points.length / 3 }, (_, index) =>
      half.map((side, axis) => (2 * points[3 * index + axis] - 1) * side),
    );
    add(positions, colourOf(component), 0);
  }
  const tubes = values.length / 8;
  const ends = corners(half);
  for (const { from, to } of EDGES) add([ends[from], ends[to]], EDGE_COLOUR, EDGE_RADIUS);
  return { values, tubes, count: values.length / 8 };
}

/**
 * A cubic curve through the points, which come far apart where a line is nearly straight.
 * @param {Vector[]} points
 */
export function smoothed(points) {
  const distinct = points.filter((point, at) => at === 0 || gap(point, points[at - 1]) > 0);
  const steps = distinct.slice(1).map((point, at) => unit(moved(point, distinct[at], -1)));
  const isRing = steps.length > 2 && gap(distinct[0], distinct[steps.length]) === 0;
  const tangents = distinct.map((_, at) => {
    const before = steps[at - 1] ?? steps[isRing ? steps.length - 1 : 0];
    const after = steps[at] ?? (isRing ? steps[0] : before);
    return before?.map((part, axis) => (part + after[axis]) / 2);
  });
  const curve = distinct.slice(0, 1);
  for (let at = 0; at < steps.length; at++) {
    const [from, to] = [distinct[at], distinct[at + 1]];
    const length = gap(from, to);
    const count = Math.ceil(length / LONGEST);
    for (let piece = 1; piece <= count; piece++) {
      const s = piece / count;
      const [blend, bend] = [s * s * (3 - 2 * s), length * s * (1 - s)];
      curve.push(
        from.map((start, axis) => {
          const turn = (1 - s) * tangents[at][axis] - s * tangents[at + 1][axis];
          return start + blend * (to[axis] - start) + bend * turn;
        }),
      );
    }
  }
  return curve;
}

/** @type {(one: Vector, other: Vector) => number} */
const gap = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1], one[2] - other[2]);
