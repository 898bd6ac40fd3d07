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
