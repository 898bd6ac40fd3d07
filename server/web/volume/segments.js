// Vortex lines and the box's edges, as the list of segments that the shaders read.

import { EDGES, corners } from "./camera.js";
import { moved } from "./vectors.js";

/** @import { Vector } from "./vectors.js" */

/** Light is sampled at a segment's ends, so no segment is longer than this. */
const LONGEST = 0.05;
const EDGE_COLOUR = [170, 200, 240];

/**
 * Eight numbers for each segment: its start, its colour, its end, and an edge's radius in pixels.
 * The tubes come first.
 * @param {import("../view/scene.js").VortexLine[]} lines
 * @param {(component: number) => number[]} colourOf
 * @param {Vector} half the box's half sides
 * @param {number} edgeRadius
 */
export function toSegments(lines, colourOf, half, edgeRadius) {
  /** @type {number[]} */
  const values = [];
  /** @type {(from: Vector, to: Vector, colour: number[], radius: number) => void} */
  const add = (from, to, [red, green, blue], radius) => {
    const step = moved(to, from, -1);
    const count = Math.ceil(Math.hypot(...step) / LONGEST);
    for (let piece = 0; piece < count; piece++) {
      const [start, end] = [piece, piece + 1].map((part) => moved(from, step, part / count));
      values.push(start[0], start[1], start[2], red | (green << 8) | (blue << 16));
      values.push(end[0], end[1], end[2], radius);
    }
  };
  for (const { points, component } of lines) {
    const colour = colourOf(component);
    /** @param {number} at */
    const position = (at) => half.map((side, axis) => (2 * points[at + axis] - 1) * side);
    for (let at = 3; at < points.length; at += 3) add(position(at - 3), position(at), colour, 0);
  }
  const tubes = values.length / 8;
  const ends = corners(half);
  for (const { from, to } of EDGES) add(ends[from], ends[to], EDGE_COLOUR, edgeRadius);
  return { values, tubes, count: values.length / 8 };
}
