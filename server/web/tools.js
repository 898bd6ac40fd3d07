// What a press on the fluid does.

import { throttle } from "./timing.js";
import { clamp, wrap } from "./view/geometry.js";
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

/** Each tool's `icon` is a stroked path in a 24 by 24 box, and `needs` is the least role. */
export const TOOLS = [
  {
    name: "stir",
    label: "Stir",
    key: "s",
    hint: "Drag through the fluid",
    needs: "stir",
    icon: "M12 12a2 2 0 0 1 4 0 4 4 0 0 1-8 0 6 6 0 0 1 12 0 8 8 0 0 1-16 0",
  },
  {
    name: "attract",
    label: "Attract",
    key: "a",
    hint: "Hold to pull the fluid in",
    needs: "stir",
    icon: "M4 4l5 5M9 5v4H5M20 4l-5 5M15 5v4h4M4 20l5-5M9 19v-4H5M20 20l-5-5M15 19v-4h4",
  },
  {
    name: "boat",
    label: "Boat",
    key: "b",
    hint: "Tap to drop a boat",
    needs: "watch",
    icon: "M3 16h18l-3 4H6zM12 16V3l7 10h-7M9 7l-4 6h4z",
  },
  {
    name: "loop",
    label: "Loop",
    key: "l",
    hint: "Draw a loop around some vortices",
    needs: "watch",
    icon: "M19 8.5a8.5 7.5 0 1 0 1.5 4M20 4v5h-5M12 12h.01",
  },
];

export class Tools {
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
  }

  /**
   * @param {string} tool
   * @param {Point} point
   * @param {boolean} alternate swaps stirring and attracting
   * @returns {Stroke | null}
   */
  begin(tool, point, alternate) {
    if (tool === "boat") return this.#launch(inside(point));
    if (tool === "loop") return this.#encircle(inside(point));
    const attracts = (tool === "attract") !== alternate;
    return this.#session.mayStir ? this.#touch(point, attracts ? ATTRACTION : 1) : null;
  }

  clear() {
    Object.assign(this.#view.scene, { boats: [], loops: [] });
    this.#onSceneChange();
  }

  /**
   * @param {Point} start
   * @param {number} strength
   * @returns {Stroke}
   */
  #touch(start, strength) {
    const { link } = this.#session;
    const { snapshot, look } = this.#view;
    const open = snapshot ? openness(snapshot.picture, look.gain) : [0, 0];
    /** @type {{touch: number, copy: string} | null} */
    let down = null;
    let ended = false;
    const lift = () => down && link.send({ type: "lift", touch: down.touch });
    const move = throttle(MOVE_INTERVAL_MS, (/** @type {Point} */ point) => {
      if (ended) return;
      // The margins show periodic copies, and these can be stirred too. Each copy gets a new
      // finger, or the old one would fly across the box.
      const copy = point.map((at, axis) => (open[axis] > 0.5 ? Math.floor(at) : 0)).join();
      const at = point.map((at, axis) => (open[axis] > 0.5 ? wrap(at) : clamp(at, 0, 1)));
      if (down?.copy !== copy) {
        lift();
        down = { touch: ++this.#lastTouch, copy };
      }
      link.send({ type: "touch", touch: down.touch, at, strength, input: this.#meter.stamp() });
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
   * @returns {Stroke}
   */
  #launch([x, y]) {
    const { scene } = this.#view;
    const boat = { x, y, heading: 0, wake: [] };
    scene.boats = [...scene.boats, boat].slice(-MOST_BOATS);
    this.#onSceneChange();
    return {
      move: (point) => {
        [boat.x, boat.y] = inside(point);
        boat.wake = [];
        this.#view.redraw();
      },
      end() {},
    };
  }

  /**
   * @param {Point} start
   * @returns {Stroke}
   */
  #encircle(start) {
    const { scene } = this.#view;
    const loop = { points: [start], closed: false, label: "" };
    scene.loops = [...scene.loops, loop].slice(-MOST_LOOPS);
    this.#onSceneChange();
    return {
      move: (point) => {
        const last = loop.points[loop.points.length - 1];
        if (distance(inside(point), last) > LOOP_SPACING) loop.points.push(inside(point));
        this.#view.redraw();
      },
      end: () => {
        if (loop.points.every((point) => distance(point, start) < TAP)) {
          loop.points = ring(start, this.#view.aspect);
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
 */
function ring([x, y], aspect) {
  const radius = 0.07 * Math.sqrt(aspect);
  return Array.from({ length: 48 }, (_, i) => {
    const angle = (2 * Math.PI * i) / 48;
    return inside([x + (radius * Math.cos(angle)) / aspect, y + radius * Math.sin(angle)]);
  });
}

/**
 * @param {Point} point
 * @returns {Point}
 */
function inside([x, y]) {
  return [clamp(x, 0, 1), clamp(y, 0, 1)];
}

/**
 * @param {Point} from
 * @param {Point} to
 */
function distance(from, to) {
  return Math.hypot(from[0] - to[0], from[1] - to[1]);
}
