// The tools that change the fluid at a stroke: vortices, solitons, walls and cooling. Lengths here are
// fractions of the box's shorter side.

import { clamp, clipLine, intoBox, sidesOf, wrap } from "../view/geometry.js";

/** @import { Point } from "../view/geometry.js" */
/** @import { Stroke } from "../view/gestures.js" */
/** @import { Brush } from "../view/brush-marks.js" */

const WALL_RADIUS = 0.015;
const ERASER_RADIUS = 0.045;
const COOL_RADIUS = 0.12;
const COOL_INTERVAL_MS = 60;
/** The least spacing of a path's points. The server keeps only so many. */
const SPACING = 0.012;
const MOST_POINTS = 256;
/** A press that strays less than this is a tap. */
const TAP = 0.025;
/** The distance between a pair's vortices, in nodes. They are safe from each other, yet swift. */
const PAIR_NODES = 14;
/** A soliton's greatest velocity, against that of sound, and the part of the box's width that gives it. */
const SOLITON = { fastest: 0.9, drag: 0.2 };

export class Brushes {
  #view;
  #queue;

  /**
   * @param {import("../view/fluid-view.js").FluidView} view
   * @param {import("./request-queue.js").RequestQueue} queue
   */
  constructor(view, queue) {
    this.#view = view;
    this.#queue = queue;
  }

  /**
   * One vortex where the press began. It turns the way that the pointer curled.
   * @param {Point} at
   * @param {boolean} clockwise
   * @returns {Stroke}
   */
  vortex(at, clockwise) {
    const mark = { x: at[0], y: at[1], charge: clockwise ? -1 : 1 };
    let [area, last] = [0, [0, 0]];
    return this.placing(
      { kind: "vortices", vortices: [mark] },
      (point) => {
        const next = this.#offset(at, point);
        area += (last[0] * next[1] - next[0] * last[1]) / 2;
        last = next;
        if (Math.abs(area) > TAP ** 2) mark.charge = Math.sign(area);
      },
      () => ({ type: "vortex", at, charge: mark.charge }),
    );
  }

  /**
   * Two opposite vortices astride the press, which set off the way that the pointer went.
   * @param {Point} centre
   * @returns {Stroke}
   */
  pair(centre) {
    const [across, up] = sidesOf(this.#view.aspect);
    const nodes = Math.min(...(this.#view.snapshot?.picture.grid ?? [256]));
    const reach = Math.min(0.12, Math.max(0.02, PAIR_NODES / 2 / nodes));
    /** @type {Brush} */
    const brush = { kind: "vortices", vortices: [] };
    /** @param {number} angle */
    const aim = (angle) => {
      // The fluid between them flows forwards, so the anticlockwise one is on the left.
      brush.vortices = [1, -1].map((charge) => ({
        x: wrap(centre[0] - (charge * reach * Math.sin(angle)) / across),
        y: wrap(centre[1] + (charge * reach * Math.cos(angle)) / up),
        charge,
      }));
    };
    aim(0);
    return this.placing(
      brush,
      (point) => {
        const [right, upwards] = this.#offset(centre, point);
        if (Math.hypot(right, upwards) < TAP) return;
        aim(Math.atan2(upwards, right));
        brush.arrow = [centre, point];
      },
      () => {
        const [at, partner] = brush.vortices.map(({ x, y }) => [x, y]);
        return { type: "vortex", at, partner };
      },
    );
  }

  /**
   * A soliton where the press began. The further the pointer goes sideways, the faster it sets off.
   * @param {Point} start
   * @returns {Stroke}
   */
  soliton([x, y]) {
    /** @type {Brush} */
    const brush = {
      kind: "outline",
      points: [
        [x, 0.5],
        [x, 1],
      ],
    };
    let velocity = 0;
    return this.placing(
      brush,
      (point) => {
        const isTap = Math.abs(this.#offset([x, y], point)[0]) < TAP;
        const pull = isTap ? 0 : clamp((point[0] - x) / SOLITON.drag, -1, 1);
        velocity = SOLITON.fastest * pull;
        brush.arrow = isTap
          ? undefined
          : [
              [x, y],
              [x + SOLITON.drag * pull, y],
            ];
      },
      () => ({ type: "soliton", at: [x, 0.5], velocity }),
    );
  }

  /**
   * A stroke that shows what it will place, and places it when the pointer lifts.
   * @param {Brush} brush
   * @param {(point: Point) => void} move
   * @param {() => import("../wire/messages.js").Message | null} request null for nothing
   * @returns {Stroke}
   */
  placing(brush, move, request) {
    const remove = this.#show(brush);
    return {
      move: (point) => {
        move(point);
        this.#view.redraw();
      },
      end: (cancelled) => {
        const message = cancelled ? null : request();
        if (message) this.#queue.push(() => message, remove);
        else remove();
      },
    };
  }

  /**
   * Draws a wall or erases walls, along the pointer's path. It wraps where the fluid crosses the
   * box's edge, and elsewhere only the parts inside the box count.
   * @param {"wall" | "erase"} type
   * @param {Point} start
   * @param {boolean[]} open whether the fluid crosses the edge along x, and along y
   * @returns {Stroke}
   */
  path(type, start, open) {
    /** @type {Stroke | null} */
    let piece = clipLine(start, start, open) && this.#line(type, start);
    let last = start;
    return {
      move: (point) => {
        if (Math.hypot(...this.#offset(last, point)) < SPACING) return;
        const visible = clipLine(last, point, open);
        if (visible) (piece ??= this.#line(type, visible[0])).move(visible[1]);
        if (visible?.[1] !== point) {
          piece?.end();
          piece = null;
        }
        last = point;
      },
      end: () => piece?.end(),
    };
  }

  /**
   * One unbroken piece of a path.
   * @param {"wall" | "erase"} type
   * @param {Point} start
   * @returns {Stroke}
   */
  #line(type, start) {
    const radius = type === "wall" ? WALL_RADIUS : ERASER_RADIUS;
    /** The points that the server does not have yet, after the last that it has. */
    const points = [start];
    const remove = this.#show({ kind: type, points, radius });
    let [sent, ended, refused] = [0, false, false];
    const buildRequest = () => {
      sent = Math.min(points.length, MOST_POINTS);
      return { type, points: points.slice(0, sent), radius };
    };
    let busy = false;
    const send = () => {
      busy = true;
      this.#queue.push(buildRequest, (accepted) => {
        busy = false;
        refused = !accepted;
        points.splice(0, sent - 1);
        if (!refused && points.length > 1) send();
        else if (refused || ended) remove();
      });
    };
    send();
    return {
      move: (point) => {
        if (refused) return;
        points.push(point);
        this.#view.redraw();
        if (!busy) send();
      },
      end() {
        ended = true;
        if (!busy) remove();
      },
    };
  }

  /**
   * Cools under the pointer for as long as it is down.
   * @param {Point} start
   * @param {boolean[]} open whether the fluid crosses the box's edge along x, and along y
   * @returns {Stroke}
   */
  cool(start, open) {
    const points = [start];
    const remove = this.#show({ kind: "cool", points, radius: COOL_RADIUS });
    let ended = false;
    const send = () => {
      if (ended) return;
      this.#queue.push(
        () => ({ type: "cool", at: points[0], radius: COOL_RADIUS }),
        (accepted) => accepted && setTimeout(send, COOL_INTERVAL_MS),
      );
    };
    send();
    return {
      move: (point) => {
        points[0] = intoBox(point, open);
        this.#view.redraw();
      },
      end() {
        ended = true;
        remove();
      },
    };
  }

  /**
   * @param {Brush} brush
   * @returns {() => void} takes it away again
   */
  #show(brush) {
    this.#view.scene.brushes.add(brush);
    this.#view.redraw();
    return () => {
      this.#view.scene.brushes.delete(brush);
      this.#view.redraw();
    };
  }

  /**
   * @param {Point} from
   * @param {Point} to
   * @returns {Point}
   */
  #offset(from, to) {
    const [across, up] = sidesOf(this.#view.aspect);
    return [(to[0] - from[0]) * across, (to[1] - from[1]) * up];
  }
}
