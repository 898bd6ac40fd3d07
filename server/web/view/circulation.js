import { EMPTY, fullScale, nearestPixel } from "./picture.js";

/** @import { Point } from "./geometry.js" */
/** @import { Picture } from "./picture.js" */

/**
 * The turns of phase on the way round a closed loop: its circulation in units of h/m, with
 * anticlockwise flow positive whichever way the loop was drawn.
 * @param {Picture} picture
 * @param {Point[]} loop in box fractions
 * @param {number} gain as in a Look
 * @returns {number | null} null where the loop leaves the fluid, or the picture has no phase
 */
export function circulation(picture, loop, gain) {
  const { phase, density, size } = picture;
  if (!phase) return null;
  let previous = phase[nearestPixel(picture, ...loop[0])];
  let [total, area, dryRun] = [0, 0, 0];
  for (const [index, [fromX, fromY]] of loop.entries()) {
    const [toX, toY] = loop[(index + 1) % loop.length];
    area += fromX * toY - toX * fromY;
    const length = Math.hypot((toX - fromX) * size[0], (toY - fromY) * size[1]);
    const steps = Math.ceil(2 * length);
    for (let step = 1; step <= steps; step++) {
      const part = step / steps;
      const pixel = nearestPixel(
        picture,
        fromX + (toX - fromX) * part,
        fromY + (toY - fromY) * part,
      );
      // A vortex core is dry too, but for less than a few pixels.
      dryRun = (density[pixel] * gain) / fullScale(density) < EMPTY ? dryRun + length / steps : 0;
      if (dryRun > 3) return null;
      total += ((phase[pixel] - previous + 384) % 256) - 128;
      previous = phase[pixel];
    }
  }
  return Math.round((Math.sign(area) * total) / 256) || 0;
}
