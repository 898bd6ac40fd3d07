// What a press on the fluid does.

import { throttle } from "./timing.js";
import { Brushes } from "./tools/brushes.js";
import { RequestQueue } from "./tools/request-queue.js";
import { confine, intoBox } from "./view/geometry.js";
import { openness } from "./view/picture.js";

/** @import { Point } from "./view/geometry.js" */
/** @import { Stroke } from "./view/gestures.js" */

const MOVE_INTERVAL_MS = 8;
const MOST_BOATS = 12;
const MOST_LOOPS = 4;
/** The depth of an attracting finger, against the height of a stirring one. */
const ATTRACTION = -0.35;
/** In box fractions: the least spacing of a loop's points, and a tap's reach. */
const LOOP_SPACING = 0.004;
const TAP = 0.02;

/**
 * How a 3D fluid is cut: the axis along which it is seen, a slice's place on that axis, and the
 * box's lengths.
 * @typedef {{axis: string, slice: number | null, lengths: number[]}} Section
 */

export class Tools {
  /** @type {Section} */
  section = { axis: "z", slice: null, lengths: [] };
  /** @type {import("./volume/spatial-tools.js").SpatialTools | null} */
  spatial = null;
  #session;
  #view;
  #meter;
  #onSceneChange;
  #lastTouch = 0;

  /**
   * @param {import("./session.js").Session} session
   * @param {import("./view/fluid-view.js").FluidView} view
   * @param {import("./wire/delay-meter.js").DelayMeter} meter
   * @param {() => void} onSceneChange called when a boat or a loop comes or goes
   */
  constructor(session, view, meter, onSceneChange) {
    this.#session = session;
    this.#view = view;
    this.#meter = meter;
    this.#onSceneChange = onSceneChange;
    this.brushes = new Brushes(view, new RequestQueue((message) => session.ask(message)));
  }

  /**
   * @param {string} tool
   * @param {Point} point
   * @param {boolean} alternate swaps stirring with attracting, drawing with erasing, and
   *   a vortex's sign
   * @returns {Stroke | null}
   */
  begin(tool, point, alternate) {
    if (tool === "turn") return this.spatial?.turn(point) ?? null;
    const open = this.#openAxes();
    if (tool === "stir" || tool === "attract") {
      const strength = (tool === "attract") === alternate ? 1 : ATTRACTION;
      return this.#session.mayStir ? this.#touch(point, strength, open) : null;
    }
    // A press on a periodic copy acts at the same place in the box.
    const [across, up] = open.map((isOpen, axis) => (isOpen ? Math.floor(point[axis]) : 0));
    const stroke = this.#beginInBox(tool, [point[0] - across, point[1] - up], alternate, open);
    return stroke && { move: ([x, y]) => stroke.move([x - across, y - up]), end: stroke.end };
  }

  /** Removes the boats and the loops. Walls are everyone's: `clear_walls` removes those. */
  clear() {
    Object.assign(this.#view.scene, { boats: [], loops: [] });
    this.#onSceneChange();
  }

  /**
   * @param {string} tool
   * @param {Point} point
   * @param {boolean} alternate
   * @param {boolean[]} open
   * @returns {Stroke | null}
   */
  #beginInBox(tool, point, alternate, open) {
    const nearest = confine(point, open);
    if (tool === "boat") return this.#launch(nearest, open);
    if (tool === "loop") return this.#encircle(nearest, open);
    if (!this.#session.mayStir) return null;
    if (tool === "cool") return this.brushes.cool(nearest, open);
    if (tool === "wall" || tool === "erase") {
      return this.brushes.path((tool === "erase") === alternate ? "wall" : "erase", point, open);
    }
    if (tool === "line") return this.spatial?.line(point, this.section) ?? null;
    if (tool === "ring") return this.spatial?.ring(point, this.section) ?? null;
    if (distance(nearest, point) > 0) return null;
    if (tool === "soliton") return this.brushes.soliton(point);
    return tool === "pair" ? this.brushes.pair(point) : this.brushes.vortex(point, alternate);
  }

  /** Whether the margins show periodic copies, along x and along y. */
  #openAxes() {
    const { snapshot, look } = this.#view;
    if (!snapshot || snapshot.kind) return [false, false];
    return openness(snapshot.picture, look.gain).map((part) => part > 0.5);
  }

  /**
   * The fields of a `touch` under a pointer.
   * @param {Point} point
   * @param {boolean[]} open
   * @returns {object | null} null where it misses the box
   */
  #obstacle(point, open) {
    const kind = this.#view.snapshot?.kind;
    const at = kind === "volume" ? point : intoBox(point, open);
    if (this.section.lengths.length === 3) return this.spatial?.obstacle(at, this.section) ?? null;
    return { at: kind === "line" ? [at[0], 0.5] : at };
  }

  /**
   * @param {Point} start
   * @param {number} strength
   * @param {boolean[]} open
   * @returns {Stroke}
   */
  #touch(start, strength, open) {
    const { link } = this.#session;
    /** @type {{touch: number, copy: string} | null} */
    let down = null;
    let ended = false;
    const lift = () => down && link.send({ type: "lift", touch: down.touch });
    const move = throttle(MOVE_INTERVAL_MS, (/** @type {Point} */ point) => {
      if (ended) return;
      // The margins show periodic copies, and these can be stirred too. Each copy gets a new
      // finger, or the old one would fly across the box.
      const copy = point.map((at, axis) => (open[axis] ? Math.floor(at) : 0)).join();
      const obstacle = this.#obstacle(point, open);
      if (!obstacle || down?.copy !== copy) {
        lift();
        down = obstacle && { touch: ++this.#lastTouch, copy };
      }
      if (!down) return;
      const input = this.#meter.stamp();
      link.send({ type: "touch", touch: down.touch, ...obstacle, strength, input });
    });
    move(start);
    return {
      move,
      end() {
        ended = true;
        lift();
      },
    };
  }

  /**
   * @param {Point} start
   * @param {boolean[]} open
   * @returns {Stroke}
   */
  #launch([x, y], open) {
    const { scene } = this.#view;
    const boat = { x, y, heading: 0, wake: [] };
    scene.boats = [...scene.boats, boat].slice(-MOST_BOATS);
    this.#onSceneChange();
    return {
      move: (point) => {
        [boat.x, boat.y] = intoBox(point, open);
        boat.wake = [];
        this.#view.redraw();
      },
      end() {},
    };
  }

  /**
   * @param {Point} start
   * @param {boolean[]} open
   * @returns {Stroke}
   */
  #encircle(start, open) {
    const { scene } = this.#view;
    const loop = { points: [start], closed: false, label: "" };
    scene.loops = [...scene.loops, loop].slice(-MOST_LOOPS);
    this.#onSceneChange();
    return {
      move: (point) => {
        const last = loop.points[loop.points.length - 1];
        const next = confine(point, open);
        if (distance(next, last) > LOOP_SPACING) loop.points.push(next);
        this.#view.redraw();
      },
      end: () => {
        if (loop.points.every((point) => distance(point, start) < TAP)) {
          loop.points = ring(start, this.#view.aspect).map((point) => confine(point, open));
        }
        loop.closed = true;
        this.#view.redraw();
      },
    };
  }
}

/**
 * The loop that a tap makes.
 * @param {Point} centre
 * @param {number} aspect
 * @returns {Point[]}
 */
function ring([x, y], aspect) {
  const radius = 0.07 * Math.sqrt(aspect);
  return Array.from({ length: 48 }, (_, i) => {
    const angle = (2 * Math.PI * i) / 48;
    return [x + (radius * Math.cos(angle)) / aspect, y + radius * Math.sin(angle)];
  });
}

/**
 * @param {Point} from
 * @param {Point} to
 */
function distance(from, to) {
  return Math.hypot(from[0] - to[0], from[1] - to[1]);
}
