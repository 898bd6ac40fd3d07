// The density and the phase of a one-dimensional fluid, as curves.

import { boxToScreen } from "../geometry.js";
import { stroke } from "../marks.js";
import { tilted } from "../paintable.js";
import { fullScale, pixelMap } from "../picture.js";

/** @import { Overlay } from "../marks.js" */
/** @import { Part, Picture } from "../picture.js" */
/** @import { Rgb } from "../tints.js" */

/**
 * @param {Overlay} overlay
 * @param {Picture} picture
 * @param {Picture["density"]} values
 * @param {number} top the part of the full scale at the top of the plot
 * @param {Rgb} colour
 */
export function drawFilledCurve({ context, rect, scale }, picture, values, top, colour) {
  const map = pixelMap(picture, 0);
  const curve = new Path2D();
  // The first point comes again at the far end, as the box is periodic.
  for (let ix = -1; ix <= values.length; ix++) {
    const value = values[(ix + values.length) % values.length] / fullScale(values);
    curve.lineTo(...boxToScreen(rect, (ix - map.offset) / map.scale, value / top));
  }
  const area = new Path2D(curve);
  area.lineTo(...boxToScreen(rect, 2, 0));
  area.lineTo(...boxToScreen(rect, -1, 0));
  context.fillStyle = `rgb(${colour.join(" ")} / 22%)`;
  context.fill(area);
  context.strokeStyle = `rgb(${colour.join(" ")})`;
  context.lineWidth = 2.4 * scale;
  context.stroke(curve);
}

/**
 * The phase runs from −π to π. The curve breaks where it wraps, and where there is no fluid.
 * @param {Overlay} overlay
 * @param {Picture} picture
 * @param {Part} part
 * @param {number} least the part of the full scale below which there is no fluid
 * @param {Rgb} colour
 */
export function drawPhaseCurve(
  { context, rect, scale },
  picture,
  { density, phase },
  least,
  colour,
) {
  const turned = phase && tilted(picture, phase).phase;
  if (!turned) return;
  const map = pixelMap(picture, 0);
  /** @type {(ix: number, value: number) => import("../geometry.js").Point} */
  const at = (ix, value) => boxToScreen(rect, (ix - map.offset) / map.scale, value / 256);
  context.beginPath();
  let last = NaN;
  for (let ix = 0; ix < turned.length; ix++) {
    const value = density[ix] < least * fullScale(density) ? NaN : (turned[ix] + 128) % 256;
    const wraps = 256 * Math.round((value - last) / 256);
    if (wraps) {
      context.lineTo(...at(ix, value - wraps));
      context.moveTo(...at(ix - 1, last + wraps));
    }
    if (Number.isNaN(wraps)) context.moveTo(...at(ix, value));
    else context.lineTo(...at(ix, value));
    last = value;
  }
  stroke(context, `rgb(${colour.join(" ")})`, 2 * scale);
}
