/** @import { Point } from "./geometry.js" */

/** @typedef {{x: number, y: number, charge: number}} Vortex in box fractions */
/** @typedef {Vortex & {path: Point[]}} Trail */

const MOST_POINTS = 36;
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
  /** @type {(Set<Trail> | undefined)[]} */
  const columns = [];
  for (const trail of before) (columns[Math.floor(trail.x / REACH)] ??= new Set()).add(trail);

  return vortices.map(({ x, y, charge }) => {
    /** @type {(toX: number, toY: number) => number} */
    const squared = (toX, toY) => (toX - x) ** 2 + ((toY - y) / aspect) ** 2;
    const column = Math.floor(x / REACH);
    let nearest = null;
    let least = REACH ** 2;
    for (let index = column - 1; index <= column + 1; index++) {
      for (const trail of columns[index] ?? []) {
        const distance = squared(trail.x, trail.y);
        if (trail.charge === charge && distance < least) [nearest, least] = [trail, distance];
      }
    }
    if (nearest) columns[Math.floor(nearest.x / REACH)]?.delete(nearest);
    const path = nearest?.path ?? [];
    const last = path.at(-1);
    if (!last || squared(last[0], last[1]) > SPACING ** 2) path.push([x, y]);
    if (path.length > MOST_POINTS) path.shift();
    return { x, y, charge, path };
  });
}
