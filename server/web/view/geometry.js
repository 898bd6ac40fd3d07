// Two coordinate spaces: "screen" is CSS pixels from the view's top left corner, and "box" is
// fractions of the simulation's box from its bottom left corner.

/** @typedef {[number, number]} Point */
/** @typedef {{left: number, top: number, width: number, height: number}} Rect */

export const AXES = ["x", "y", "z"];

/**
 * The axes that run across and up a picture which is seen along another.
 * @param {string} along
 */
export function axesAcross(along) {
  return [0, 1, 2].filter((axis) => AXES[axis] !== along);
}

/**
 * The largest centred rectangle of the given shape.
 * @param {number} width
 * @param {number} height
 * @param {number} aspect width over height
 * @returns {Rect}
 */
export function fit(width, height, aspect) {
  const fitted = Math.min(width, height * aspect);
  return {
    left: (width - fitted) / 2,
    top: (height - fitted / aspect) / 2,
    width: fitted,
    height: fitted / aspect,
  };
}

/**
 * The largest rectangle of the given shape, centred in another.
 * @param {Rect} room
 * @param {number} aspect
 * @returns {Rect}
 */
export function fitIn(room, aspect) {
  const { left, top, width, height } = fit(room.width, room.height, aspect);
  return { left: room.left + left, top: room.top + top, width, height };
}

/**
 * The box's width and height, with the shorter as 1.
 * @param {number} aspect
 * @returns {Point}
 */
export function sidesOf(aspect) {
  return [Math.max(1, aspect), Math.max(1, 1 / aspect)];
}

/**
 * The part of a line that lies in the box or its periodic copies.
 * @param {Point} from
 * @param {Point} to
 * @param {boolean[]} open whether there are copies along x, and along y
 * @returns {[Point, Point] | null} with `from` itself, if that end is not cut
 */
export function clipLine(from, to, open) {
  let [first, last] = [0, 1];
  for (const axis of [0, 1].filter((axis) => !open[axis])) {
    const length = to[axis] - from[axis];
    if (length === 0 && (from[axis] < 0 || from[axis] > 1)) return null;
    if (length === 0) continue;
    const crossings = [0, 1].map((edge) => (edge - from[axis]) / length);
    first = Math.max(first, Math.min(...crossings));
    last = Math.min(last, Math.max(...crossings));
  }
  /** @type {(part: number) => Point} */
  const at = (part) => [from[0] + part * (to[0] - from[0]), from[1] + part * (to[1] - from[1])];
  return first > last ? null : [first === 0 ? from : at(first), last === 1 ? to : at(last)];
}

/**
 * A path, moved by each whole number of boxes that brings a part of it into the box.
 * @param {Point[]} points
 * @returns {Point[][]}
 */
export function copiesInBox(points) {
  const [across, up] = [0, 1].map((axis) => {
    const cells = points.map((point) => Math.floor(point[axis]));
    const first = Math.min(...cells);
    return Array.from({ length: Math.max(...cells) - first + 1 }, (_, i) => first + i);
  });
  return across.flatMap((left) =>
    up.map((down) => points.map(([x, y]) => /** @type {Point} */ ([x - left, y - down]))),
  );
}

/**
 * The nearest point of the box or its periodic copies.
 * @param {Point} point
 * @param {boolean[]} open whether there are copies along x, and along y
 * @returns {Point}
 */
export function confine([x, y], open) {
  return [open[0] ? x : clamp(x, 0, 1), open[1] ? y : clamp(y, 0, 1)];
}

/**
 * The point of the box that a pointer stands for.
 * @param {Point} point
 * @param {boolean[]} open as for `confine`
 * @returns {Point}
 */
export function intoBox([x, y], open) {
  return confine([open[0] ? wrap(x) : x, open[1] ? wrap(y) : y], open);
}

/**
 * @param {Rect} rect
 * @param {number} x
 * @param {number} y
 * @returns {Point}
 */
export function boxToScreen(rect, x, y) {
  return [rect.left + x * rect.width, rect.top + (1 - y) * rect.height];
}

/**
 * @param {Rect} rect
 * @param {number} x
 * @param {number} y
 * @returns {Point}
 */
export function screenToBox(rect, x, y) {
  return [(x - rect.left) / rect.width, 1 - (y - rect.top) / rect.height];
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/**
 * A box fraction brought back into the periodic box.
 * @param {number} fraction
 */
export function wrap(fraction) {
  return fraction - Math.floor(fraction);
}
