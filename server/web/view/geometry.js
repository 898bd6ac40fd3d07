// Two coordinate spaces: "screen" is CSS pixels from the view's top left corner, and "box" is
// fractions of the simulation's box from its bottom left corner.

/** @typedef {[number, number]} Point */
/** @typedef {{left: number, top: number, width: number, height: number}} Rect */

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

/** @param {Point} point in box fractions */
export function isInside(point) {
  return point.every((at) => at >= 0 && at <= 1);
}

/**
 * The nearest point of the box.
 * @param {Point} point
 * @returns {Point}
 */
export function inside([x, y]) {
  return [clamp(x, 0, 1), clamp(y, 0, 1)];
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
