// How a fluid is to be shown, and what the server must send for that.

/** @import { Look } from "./view/picture.js" */

/**
 * @typedef {object} Details
 * @property {number | null} component the one to show alone
 * @property {string | null} reservoir the one to show in place of the fluid
 * @property {"volume" | "surface" | "slice" | "column"} projection of a 3D fluid
 * @property {string} axis along which a slice or a column is seen
 * @property {number} slice where it lies, as a fraction of the box
 * @property {number} level the density of the surface, as a part of the palette's range
 * @property {"fluid" | "holes" | null} opaque what a volume shows, or null for what suits it
 * @property {boolean} vortices
 * @property {boolean} trails
 * @property {boolean} arrows
 * @property {boolean} walls
 * @property {boolean} axes where there are units, or the fluid is not a plane
 * @property {boolean} tracers
 * @property {boolean} serverTracers whether the server moves them
 * @property {boolean} measuring whether to ask for what plots need
 * @property {boolean} adapts whether pictures may get coarser when frames come late
 * @typedef {Look & Details} Choices
 */

/** Solitons that collide rise far above the palette's range, and a curve must follow them. */
export const LINE_HEADROOM = 8;
/** The flow is asked for on at most this many cells a side. */
const FLOW_CELLS = 128;
const MOMENTUM_PIXELS = 256;
/** The most voxels along a side: of one picture, and where the page must mix several. */
const VOXELS = { one: 128, several: 80 };
const LINE_PIXELS = 4096;

/**
 * @param {import("./view/fluid-view.js").FluidView} view
 * @returns {Choices}
 */
export function defaultChoices(view) {
  const lively = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  return {
    ...view.look,
    component: null,
    reservoir: null,
    projection: "volume",
    axis: "z",
    slice: 0.5,
    level: 0.2,
    opaque: null,
    vortices: true,
    trails: lively,
    arrows: false,
    walls: true,
    axes: true,
    tracers: lively,
    serverTracers: view.painterName !== "WebGL2",
    measuring: false,
    adapts: true,
  };
}

/**
 * @param {import("./wire/messages.js").Model} model
 * @returns {Look["mode"]}
 */
export function suitedMode({ view, spin }) {
  if (spin && (view === "density" || view === "components")) return "spin";
  return view === "density" ? "relief" : view;
}

/**
 * The fields of a `watch`.
 * @param {Choices} choices
 * @param {object} fluid
 * @param {number} fluid.dimensions
 * @param {number} fluid.components
 * @param {Choices["projection"] | null} fluid.projection
 * @param {number[]} fluid.pixels
 * @param {boolean} fluid.hasFlow whether anything is to follow the flow
 * @param {boolean} fluid.hasLoops
 */
export function watchFor(
  choices,
  { dimensions, components, projection, pixels, hasFlow, hasLoops },
) {
  const { mode, component, reservoir, vortices, trails, measuring } = choices;
  const isLine = dimensions === 1;
  const isVolume = projection === "volume" || projection === "surface";
  const isPlane = !isLine && !isVolume;
  const isPhased = mode === "phase" || mode === "both";
  // One picture of the whole would not tell which component is where, or the second's phase.
  const needsEach = isLine || mode === "components" || (components === 2 && (isPlane || isPhased));
  const all = needsEach && components > 1 ? [...Array(components).keys()] : [];
  const listed = component === null ? all : [component];
  return {
    pixels: isLine ? [LINE_PIXELS, LINE_PIXELS] : isVolume ? undefined : pixels,
    components: listed,
    reservoirs: reservoir === null ? [] : [reservoir],
    // A line's past is kept, and may yet be shown in any mode.
    phase: isLine || isPhased || hasLoops,
    spin: isLine || mode === "spin",
    vortices: isPlane && (vortices || trails || measuring || hasLoops),
    lines: isVolume && vortices,
    observables: measuring,
    spectra: measuring,
    tracers: isPlane && choices.tracers && choices.serverTracers,
    flow: isPlane && hasFlow ? FLOW_CELLS : 0,
    momentum: mode === "momentum" ? MOMENTUM_PIXELS : 0,
    projection: isVolume ? "volume" : projection,
    axis: choices.axis,
    slice: choices.slice,
    voxels: listed.length > 1 || mode === "spin" ? VOXELS.several : VOXELS.one,
    headroom: isLine ? LINE_HEADROOM : 1,
    // A line is small enough for any link.
    adapt: choices.adapts && !isLine,
  };
}
