// From the protocol's messages to what a FluidView shows. No socket is involved.

import { Flow } from "../view/flow.js";

/** @import { Frame, Messages, State } from "./messages.js" */

/**
 * @param {Frame} frame
 * @param {State} state
 * @param {number} client this client's number
 * @returns {import("../view/scene.js").Snapshot}
 */
export function toSnapshot(frame, { size: [width, height] }, client) {
  const [first, second] = frame.pictures;
  return {
    epoch: frame.epoch,
    time: frame.time,
    aspect: width / height,
    picture: {
      size: [first.density.shape[0], first.density.shape[1]],
      grid: frame.grid,
      bin: first.bin,
      density: first.density.data,
      phase: first.phase?.data ?? null,
      second: second?.density.data ?? null,
    },
    fingers: frame.fingers
      .filter((finger) => finger.client != null)
      .map(({ at: [x, y], radius, client: owner }) => {
        return { x, y, radius: radius / width, mine: owner === client };
      }),
    vortices: frame.vortices ? toVortices(frame.vortices.data) : null,
    tracers: frame.tracers ? new Float32Array(frame.tracers.data).map((at) => at / 65536) : null,
  };
}

/** @param {Float32Array} rows x, y and charge of each in turn */
function toVortices(rows) {
  const vortices = [];
  for (let i = 0; i < rows.length; i += 3) {
    vortices.push({ x: rows[i], y: rows[i + 1], charge: rows[i + 2] });
  }
  return vortices;
}

/**
 * @param {Messages["flow"]} message
 * @param {State} state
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
 * @returns {import("../view/momentum-pane.js").Momentum}
 */
export function toMomentum({ power: { shape, data }, k_first, k_step }) {
  /** @type {[number, number]} */
  const size = [shape[0], shape[1]];
  return {
    picture: { size, grid: size, bin: 1, density: data, phase: null, second: null, bounded: true },
    first: k_first,
    step: k_step,
  };
}
