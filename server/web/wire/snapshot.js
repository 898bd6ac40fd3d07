// From the protocol's messages to what a FluidView shows. No socket is involved.

import { Flow } from "../view/flow.js";
import { AXES, axesAcross } from "../view/geometry.js";
import { fullScale } from "../view/picture.js";
import { shownVortices } from "../view/shown-vortices.js";

/** @import { Picture } from "../view/picture.js" */
/** @import { Obstacle, Snapshot } from "../view/scene.js" */
/** @import { Frame, Messages, State } from "./messages.js" */

/** A beam that leans less than this is seen end on. */
const LEAST_SLANT = 0.05;

/**
 * @param {Frame} frame
 * @param {State} state
 * @param {number} client this client's number
 * @returns {Snapshot}
 */
export function toSnapshot(frame, state, client) {
  const lengths = state.lengths?.length ? state.lengths : state.size;
  const isVolume = frame.projection === "volume";
  const shown = isVolume ? [0, 1, 2] : axesAcross(frame.axis ?? "z");
  const axes = shown.map((axis) => ({ name: AXES[axis], length: lengths[axis] ?? 1 }));
  const [reservoir] = frame.reservoirs ?? [];
  const picture = toPicture(frame, isVolume ? (state.shape ?? []) : frame.grid);
  picture.tilt = shown.slice(0, 2).map((axis, index) => {
    return ((state.stream?.[axis] ?? 0) * axes[index].length) / (2 * Math.PI);
  });
  const obstacles = frame.fingers
    .filter((finger) => finger.client != null)
    .map(({ at, z, direction, radius, client: owner }) => ({
      at: [...at, z ?? 0.5],
      direction: direction ?? (z == null ? [0, 0, 1] : null),
      radius,
      mine: owner === client,
    }));
  const vortices =
    frame.vortices && byComponent(frame.vortices.data, frame.vortex_components?.data);
  const isLine = frame.grid[1] === 1 && !frame.projection;
  return {
    epoch: frame.epoch,
    time: frame.time,
    aspect: isLine ? 1 : axes[0].length / axes[1].length,
    axes,
    picture: reservoir ? toReservoir(picture, reservoir.values.data) : picture,
    floor: reservoir?.range[0] ?? 0,
    fullScale: reservoir?.range[1] ?? frame.full_scale,
    isRewound: frame.rewound != null,
    fingers: obstacles.map((obstacle) => toFinger(obstacle, shown, axes[0].length)),
    vortices: vortices && !isLine ? shownVortices(picture, vortices) : null,
    tracers: frame.tracers ? new Float32Array(frame.tracers.data).map((at) => at / 65536) : null,
    ...(isLine && { kind: "line", pace: paceOf(frame, state) }),
    ...(isVolume && { kind: "volume", obstacles, lines: toLines(frame.lines, picture.component) }),
  };
}

/**
 * @param {Frame} frame
 * @param {number[]} grid
 * @returns {Picture}
 */
function toPicture({ pictures, spin }, grid) {
  const [first, second] = pictures.length > 2 ? pictures.slice(0, 1) : pictures;
  return {
    size: first.density.shape,
    grid,
    bin: first.bin,
    density: first.density.data,
    phase: first.phase?.data ?? null,
    second: second?.density.data ?? null,
    secondPhase: second?.phase?.data ?? null,
    component: pictures.length > 1 ? null : first.component,
    ...(pictures.length > 2 && together(pictures)),
    ...(spin && { spin: spin.data }),
  };
}

/**
 * @param {Picture} picture of the fluid
 * @param {Uint8Array} density the reservoir's values
 * @returns {Picture}
 */
function toReservoir({ size, grid, bin }, density) {
  return { size, grid, bin, density, phase: null, second: null, isReservoir: true };
}

/**
 * Three or more components, and their total density.
 * @param {Frame["pictures"]} pictures one for each component
 */
function together(pictures) {
  const parts = pictures.map(({ density, phase }) => {
    return { density: density.data, phase: phase?.data ?? null };
  });
  const total = parts[0].density.slice();
  const most = fullScale(total);
  for (const { density } of parts.slice(1)) {
    for (let at = 0; at < total.length; at++) total[at] = Math.min(most, total[at] + density[at]);
  }
  return { density: total, parts };
}

/**
 * A finger, as it is seen in a plane.
 * @param {Obstacle} obstacle
 * @param {number[]} shown the axes across and up
 * @param {number} width
 * @returns {import("../view/marks.js").Finger}
 */
function toFinger({ at, direction, radius, mine }, [across, up], width) {
  const [right, upwards] = direction ? [direction[across], direction[up]] : [0, 0];
  const finger = { x: at[across], y: at[up], radius: radius / width, mine };
  return Math.hypot(right, upwards) < LEAST_SLANT ? finger : { ...finger, slant: [right, upwards] };
}

/**
 * @param {Frame["lines"]} lines
 * @param {number | null} [only] the one component to keep
 * @returns {import("../view/scene.js").VortexLine[]}
 */
function toLines(lines, only) {
  if (!lines) return [];
  const places = new Float32Array(lines.points.data).map((at) => at / 65535);
  let end = 0;
  return lines.counts
    .map((count, index) => ({
      points: places.subarray(end, (end += 3 * count)),
      component: lines.components?.[index] ?? 0,
    }))
    .filter(({ component }) => only == null || component === only);
}

/**
 * The simulated time for each second: what is asked for, or else what the server reaches.
 * @param {Frame} frame
 * @param {State} state
 */
function paceOf({ steps_per_second: rate }, { values, dt }) {
  return Number(values?.speed) || rate * dt;
}

/**
 * @param {Float32Array} rows x, y and charge of each in turn
 * @param {Uint8Array} [components]
 */
function byComponent(rows, components) {
  /** @type {import("../view/trails.js").Vortex[][]} */
  const lists = [[], []];
  for (let i = 0; i < rows.length; i += 3) {
    const component = components?.[i / 3] ?? 0;
    while (lists.length <= component) lists.push([]);
    lists[component].push({ x: rows[i], y: rows[i + 1], charge: rows[i + 2] });
  }
  return lists;
}

/**
 * @param {Messages["flow"]} message
 * @param {{grid: number[]}} plane the nodes across and up the picture
 */
export function toFlow({ bin, velocity: { shape, data } }, { grid }) {
  const [, width, height] = shape;
  const cells = width * height;
  return new Flow(
    { size: [width, height], grid, bin },
    data.subarray(0, cells),
    data.subarray(cells),
  );
}

/**
 * @param {Messages["momentum"]} message
 * @param {State} state
 * @returns {import("../view/momentum-pane.js").Momentum} in the frame of the picture
 */
export function toMomentum({ power: { shape, data }, k_first, k_step }, { stream }) {
  const [kx, ky] = stream ?? [0, 0];
  /** @type {[number, number]} */
  const size = [shape[0], shape[1]];
  return {
    picture: { size, grid: size, bin: 1, density: data, phase: null, second: null, bounded: true },
    first: [k_first[0] + kx, k_first[1] + ky],
    step: k_step,
  };
}
