// The tools that need three dimensions.

import { circle, moved, unit } from "./vectors.js";
import { inSection, placeOf, throughCamera } from "./viewpoints.js";

/** @import { Section } from "../tools.js" */
/** @import { Brush } from "../view/brush-marks.js" */
/** @import { Point } from "../view/geometry.js" */
/** @import { Stroke } from "../view/gestures.js" */
/** @import { Vector } from "./vectors.js" */
/** @import { Viewpoint } from "./viewpoints.js" */

/** In radians, for a drag across the shorter side of the view. */
const TURN_RATE = 3.6;
/** A ring's radius, as a part of the box's shortest side. */
const RING_RADIUS = 0.15;
/** In pixels: a press that strays less than this is a tap. */
const TAP = 14;
/** In pixels: the least spacing of a line's points, and how near its ends must come to be joined. */
const SPACING = 8;
const JOIN = 32;
const MOST_POINTS = 256;

export class SpatialTools {
  #view;
  #volume;
  #brushes;
  /** Where each pointer that turns the view is, in pixels. @type {Set<{at: Point}>} */
  #turning = new Set();

  /**
   * @param {import("../view/fluid-view.js").FluidView} view
   * @param {import("./volume-view.js").VolumeView} volume
   * @param {import("../tools/brushes.js").Brushes} brushes
   */
  constructor(view, volume, brushes) {
    this.#view = view;
    this.#volume = volume;
    this.#brushes = brushes;
  }

  /**
   * The fields of a `touch` under a pointer: a ball in a slice, and otherwise a beam along the line
   * of sight.
   * @param {Point} point
   * @param {Section} section
   * @returns {{at: number[], z: number, direction?: Vector} | null} null where it misses the box
   */
  obstacle(point, section) {
    const viewpoint = this.#viewpoint(section);
    const found = viewpoint.inside(point);
    if (!found) return null;
    const [x, y, z] = placeOf(viewpoint, found.at);
    return { at: [x, y], z, direction: section.slice === null ? found.sight : undefined };
  }

  /**
   * Turns the box. Two pointers also zoom as they part.
   * @param {Point} start
   * @returns {Stroke}
   */
  turn(start) {
    const view = this.#view;
    const { camera } = this.#volume;
    const pointer = { at: view.screenOf(start) };
    this.#turning.add(pointer);
    return {
      move: (point) => {
        const [from, to] = [pointer.at, view.screenOf(point)];
        pointer.at = to;
        const { width, height } = view.box;
        const rate =
          TURN_RATE / Math.min(width, height) / this.#turning.size / Math.sqrt(camera.zoom);
        camera.turn(rate * (to[0] - from[0]), rate * (from[1] - to[1]));
        const other = [...this.#turning].find((each) => each !== pointer);
        if (other) camera.magnify((gap(to, other.at) + TAP) / (gap(from, other.at) + TAP));
        view.redraw();
      },
      end: () => void this.#turning.delete(pointer),
    };
  }

  /**
   * A ring that sets off the way that the pointer went, or after a tap away from the eye.
   * @param {Point} start
   * @param {Section} section
   * @returns {Stroke | null}
   */
  ring(start, section) {
    const viewpoint = this.#viewpoint(section);
    const found = viewpoint.inside(start);
    if (!found) return null;
    const radius = 2 * RING_RADIUS * Math.min(...viewpoint.half);
    let direction = found.sight;
    const outline = () => circle(found.at, direction, radius).map(viewpoint.project);
    /** @type {Brush} */
    const brush = { kind: "outline", points: outline() };
    return this.#brushes.placing(
      brush,
      (point) => {
        if (this.#gap(start, point) < TAP) return;
        direction = unit(moved(viewpoint.under(point), viewpoint.under(start), -1));
        Object.assign(brush, { points: outline(), arrow: [start, point] });
      },
      () => ({
        type: "vortex_ring",
        at: placeOf(viewpoint, found.at),
        direction,
        radius: RING_RADIUS,
      }),
    );
  }

  /**
   * A vortex line along the pointer's path, which is a loop if its ends meet. A tap gives a
   * straight one along the line of sight.
   * @param {Point} start
   * @param {Section} section
   * @returns {Stroke}
   */
  line(start, section) {
    const viewpoint = this.#viewpoint(section);
    const points = [start];
    return this.#brushes.placing(
      { kind: "outline", points },
      (point) => {
        if (this.#gap(point, points[points.length - 1]) > SPACING) points.push(point);
      },
      () => {
        const found = points.flatMap((point) => viewpoint.inside(point) ?? []);
        if (found.length === 0) return null;
        const reach = Math.max(...points.map((point) => this.#gap(start, point)));
        const isTap = found.length < 2 || reach < TAP;
        const [{ at, sight }] = found;
        const length = 0.2 * Math.min(...viewpoint.half);
        const path = isTap
          ? [moved(at, sight, length), moved(at, sight, -length)]
          : found.map((each) => each.at);
        const places = thinned(path).map((position) => placeOf(viewpoint, position));
        const ends = this.#gap(start, points[points.length - 1]);
        const closed = !isTap && places.length > 2 && ends < Math.min(JOIN, reach / 2);
        return { type: "vortex_line", points: places, closed };
      },
    );
  }

  /**
   * @param {Section} section
   * @returns {Viewpoint}
   */
  #viewpoint(section) {
    const { snapshot, box } = this.#view;
    if (snapshot?.kind !== "volume") return inSection(section);
    return throughCamera(this.#volume.perspective(snapshot), box);
  }

  /**
   * In pixels.
   * @param {Point} from
   * @param {Point} to
   */
  #gap(from, to) {
    return gap(this.#view.screenOf(from), this.#view.screenOf(to));
  }
}

/** @type {(from: Point, to: Point) => number} */
const gap = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/**
 * As many of a path's points as the server takes, evenly chosen.
 * @param {Vector[]} path
 */
function thinned(path) {
  const length = Math.min(path.length, MOST_POINTS);
  return Array.from({ length }, (_, i) => path[Math.round((i * (path.length - 1)) / (length - 1))]);
}
