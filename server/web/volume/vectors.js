/** @typedef {number[]} Vector x, y and z */

/** @type {(one: Vector, other: Vector) => number} */
export const dot = (one, other) => one[0] * other[0] + one[1] * other[1] + one[2] * other[2];

/** @type {(one: Vector, other: Vector) => Vector} */
export const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];

/** @type {(from: Vector, direction: Vector, distance: number) => Vector} */
export const moved = (from, direction, distance) =>
  from.map((at, i) => at + distance * direction[i]);

/** @type {(vector: Vector) => Vector} */
export const unit = (vector) => moved([0, 0, 0], vector, 1 / Math.hypot(...vector));

/**
 * The points of a circle, of which the last is the first again.
 * @param {Vector} centre
 * @param {Vector} normal
 * @param {number} radius
 */
export function circle(centre, normal, radius) {
  const first = unit(cross(normal, Math.abs(unit(normal)[2]) < 0.9 ? [0, 0, 1] : [1, 0, 0]));
  const second = cross(unit(normal), first);
  return Array.from({ length: 41 }, (_, index) => {
    const angle = (2 * Math.PI * index) / 40;
    return moved(moved(centre, first, radius * Math.cos(angle)), second, radius * Math.sin(angle));
  });
}

/**
 * How far along a line it enters a box that is centred on 0, and how far it leaves.
 * @param {Vector} from
 * @param {Vector} direction
 * @param {Vector} half the box's half sides
 * @returns {[number, number] | null} null if it misses
 */
export function chord(from, direction, half) {
  let [near, far] = [-Infinity, Infinity];
  for (const axis of [0, 1, 2]) {
    const ends = [-1, 1].map(
      (side) => (side * half[axis] - from[axis]) / (direction[axis] || 1e-12),
    );
    near = Math.max(near, Math.min(...ends));
    far = Math.min(far, Math.max(...ends));
  }
  return near < far ? [near, far] : null;
}
