// What a pointer stands for in the box: seen through the camera, or in a slice or a column.

import { AXES, axesAcross, boxToScreen, clamp, screenToBox } from "../view/geometry.js";
import { chord, dot, moved, unit } from "./vectors.js";

/** @import { Point } from "../view/geometry.js" */
/** @import { Vector } from "./vectors.js" */

/**
 * Positions are centred on the box, and have one scale along every axis. Points are the view's.
 * @typedef {object} Viewpoint
 * @property {Vector} half the box's half sides
 * @property {(point: Point) => Vector} under in the plane in which people draw
 * @property {(point: Point) => {at: Vector, sight: Vector} | null} inside the nearest position to that
 *   along the line of sight which is in the box, and the way that the line runs
 * @property {(position: Vector) => Point} project
 */

/** A line of sight is entered by this part of its length, so that what is placed is well inside. */
const INSET = 0.25;

/**
 * @param {import("./camera.js").Perspective} perspective
 * @param {import("../view/geometry.js").Rect} rect
 * @returns {Viewpoint}
 */
export function throughCamera(perspective, rect) {
  const { half, eye } = perspective;
  /** @param {Point} point */
  const under = (point) => perspective.under(boxToScreen(rect, ...point));
  return {
    half,
    under,
    inside(point) {
      const ray = moved(under(point), eye, -1);
      const sight = unit(ray);
      const span = chord(eye, sight, half);
      if (!span) return null;
      const inset = INSET * (span[1] - span[0]);
      return {
        at: moved(eye, sight, clamp(dot(ray, sight), span[0] + inset, span[1] - inset)),
        sight,
      };
    },
    project: (position) => screenToBox(rect, ...perspective.project(position)),
  };
}

/**
 * @param {import("../tools.js").Section} section
 * @returns {Viewpoint}
 */
export function inSection({ axis, slice, lengths }) {
  const half = lengths.map((length) => length / 2);
  const [across, up] = axesAcross(axis);
  /** @param {Point} point */
  const under = ([x, y]) =>
    lengths.map(
      (length, each) => length * ((each === across ? x : each === up ? y : (slice ?? 0.5)) - 0.5),
    );
  // With x across and z up, the eye looks along y. Otherwise it looks against the axis.
  const sight = AXES.map((name) => (name !== axis ? 0 : axis === "y" ? 1 : -1));
  return {
    half,
    under,
    inside: (point) =>
      point.every((at) => at >= 0 && at <= 1) ? { at: under(point), sight } : null,
    project: (at) => [at[across] / lengths[across] + 0.5, at[up] / lengths[up] + 0.5],
  };
}

/**
 * A position in fractions of the box.
 * @param {Viewpoint} viewpoint
 * @param {Vector} position
 */
export function placeOf({ half }, position) {
  return position.map((at, axis) => clamp(0.5 + at / (2 * half[axis]), 0, 1));
}
