// What a painter is given, to show a picture in a look.

import { partner } from "./palettes.js";
import { fullScale, partsOf, pixelMap } from "./picture.js";
import { componentColour, mixtureTints, packed, spinTints } from "./tints.js";

/** @import { Look, Picture, Style } from "./picture.js" */

/** The first fluid's phase shows until the second is this much denser, so an even mix is not speckled. */
const OUTWEIGHS = 2;

/**
 * A look falls back to plain density until pictures bring what it needs.
 * @param {Picture} picture
 * @param {Look} look
 * @returns {[Picture, Style]}
 */
export function paintable(picture, look) {
  const { mode, palette } = look;
  if (picture.isReservoir) {
    return [
      picture,
      { mode: mode === "relief" ? mode : "density", palette: partner(palette), gain: 1 },
    ];
  }
  if (mode === "components") return mixture(picture, look);
  const whole = merged(picture);
  if (mode === "spin" && picture.spin) {
    return [
      { ...whole, tints: spinTints(picture.spin) },
      { ...look, mode: "tinted" },
    ];
  }
  if (mode === "momentum") return [whole, { ...look, mode: "relief" }];
  if (mode === "relief") return [whole, { ...look, mode }];
  if (mode === "density" || mode === "spin" || !whole.phase)
    return [whole, { ...look, mode: "density" }];
  return [tilted(whole, whole.phase), { ...look, mode }];
}

/**
 * Each component in its own colour. In a plane, each of two has a whole palette.
 * @param {Picture} picture
 * @param {Look} look
 * @returns {[Picture, Style]}
 */
function mixture(picture, look) {
  const { palette, components = 2 } = look;
  const densities = partsOf(picture).map(({ density }) => density);
  if (picture.second && picture.size.length < 3) return [picture, { ...look, mode: "components" }];
  if (densities.length > 1) {
    const tints = mixtureTints(densities, palette);
    return [
      { ...merged(picture), tints },
      { ...look, mode: "tinted" },
    ];
  }
  const { component } = picture;
  if (components > 2 && component != null) {
    const colour = packed(componentColour(component, components, palette));
    const tints = new Uint32Array(picture.density.length).fill(colour);
    return [
      { ...picture, tints },
      { ...look, mode: "tinted" },
    ];
  }
  const own = component === 1 ? partner(palette) : palette;
  return [picture, { ...look, mode: "relief", palette: own }];
}

/**
 * Two components as one fluid: their total density, and the phase of the one that is there.
 * @param {Picture} picture
 * @returns {Picture}
 */
function merged(picture) {
  const { second, secondPhase } = picture;
  if (!second) return picture;
  const [density, phase] = [picture.density.slice(), picture.phase?.slice() ?? null];
  const most = fullScale(density);
  for (let at = 0; at < density.length; at++) {
    if (phase && secondPhase && second[at] > OUTWEIGHS * density[at]) phase[at] = secondPhase[at];
    density[at] = Math.min(most, density[at] + second[at]);
  }
  return { ...picture, density, phase, second: null, secondPhase: null };
}

/**
 * A stream is computed at rest, with the box moving. In the picture's frame its phase rises along it.
 * @param {Picture} picture
 * @param {Uint8Array} atRest
 * @returns {Picture}
 */
export function tilted(picture, atRest) {
  const { tilt, size } = picture;
  if (!tilt?.some(Boolean)) return { ...picture, phase: atRest };
  const [across, up] = tilt.map((turns, axis) => {
    const { scale, offset } = pixelMap(picture, axis);
    return Int32Array.from({ length: size[axis] }, (_, index) =>
      Math.round(256 * turns * ((index - offset) / scale - 0.5)),
    );
  });
  const phase = new Uint8Array(atRest.length);
  const depth = size[2] ?? 1;
  for (let ix = 0, at = 0; ix < size[0]; ix++) {
    for (let iy = 0; iy < size[1]; iy++) {
      for (let iz = 0; iz < depth; iz++, at++) phase[at] = atRest[at] + across[ix] + up[iy];
    }
  }
  return { ...picture, phase };
}
