/** @import { Point } from "./geometry.js" */

/** @typedef {{x: number, y: number, charge: number}} Vortex in box fractions */
/** @typedef {Vortex & {path: Point[]}} Trail */

/** The most points in one path, and in all of them: a crowd of vortices gets shorter trails. */
const MOST_POINTS = 36;
const MOST_IN_ALL = 2000;
/** How far a vortex may move between frames and still be the same one, in box widths. */
const REACH = 0.03;
/** The least distance between the points of a path, in box widths. */
const SPACING = 0.004;

/**
 * Gives each vortex the path of the nearest one of its sign in the frame before.
 * @param {Trail[]} before
 * @param {Vortex[]} vortices
 * @param {number} aspect the box's width over its height
 * @returns {Trail[]}
 */
export function followVortices(before, vortices, aspect) {
  // The old trails are chained by the square that each lies in, with a blank border all round.
  const stride = Math.ceil(1 / (REACH * aspect)) + 3;
  /** @type {(x: number, y: number) => number} */
  const squareOf = (x, y) =>
    (Math.floor(x / REACH) + 1) * stride + Math.floor(y / aspect / REACH) + 1;
  const firsts = new Int32Array((Math.ceil(1 / REACH) + 3) * stride).fill(-1);
  const nexts = new Int32Array(before.length);
  const taken = new Uint8Array(before.length);
  for (let index = 0; index < before.length; index++) {
    const square = squareOf(before[index].x, before[index].y);
    nexts[index] = firsts[square];
    firsts[square] = index;
  }
  const longest = Math.max(2, Math.min(MOST_POINTS, MOST_IN_ALL / vortices.length));
  /** @type {(across: number, up: number) => number} */
  const squared = (across, up) => across * across + (up * up) / (aspect * aspect);

  return vortices.map(({ x, y, charge }) => {
    const home = squareOf(x, y);
    let nearest = -1;
    let least = REACH ** 2;
    for (let around = 0; around < 9; around++) {
      const square = home + (Math.floor(around / 3) - 1) * stride + (around % 3) - 1;
      for (let index = firsts[square]; index >= 0; index = nexts[index]) {
        const trail = before[index];
        const distance = squared(trail.x - x, trail.y - y);
        if (taken[index] || trail.charge !== charge || distance >= least) continue;
        nearest = index;
        least = distance;
      }
    }
    if (nearest < 0) return { x, y, charge, path: [[x, y]] };
    taken[nearest] = 1;
    // The path's last point moves with the vortex, until it is far enough from the one before.
    const { path } = before[nearest];
    const [fixed, head] = [path[path.length - 2], path[path.length - 1]];
    if (!fixed || squared(fixed[0] - head[0], fixed[1] - head[1]) > SPACING ** 2) path.push([x, y]);
    else path[path.length - 1] = [x, y];
    while (path.length > longest) path.shift();
    return { x, y, charge, path };
  });
}
