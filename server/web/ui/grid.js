// The choice of resolution: more nodes make either a larger box or a finer one.

import { lengthsOf, shapeOf } from "../wire/messages.js";
import { byId, make, onClick } from "./dom.js";

/** @import { State, Values } from "../wire/messages.js" */

const FACTORS = [0.5, 1.5, 2, 4];
/** Sides whose transforms are quick: a power of two times 1, 3 or 5. */
const QUICK_SIDES = [32, 64, 128, 256, 512, 1024, 2048].flatMap((side) => [
  side,
  1.25 * side,
  1.5 * side,
]);
/** The least and the greatest side on offer, in one, two and three dimensions. */
const SIDE_RANGES = [
  [32, 65536],
  [32, 4096],
  [16, 256],
];

/** @param {import("../session.js").Session} session */
export function setUpGrid(session) {
  const select = byId("grid", HTMLSelectElement);
  let shown = "";
  /** @param {Values} values */
  const set = (values) => session.ask({ type: "set", values });

  session.link.on("state", (state) => {
    // Rebuilding a list closes it under the user's hand.
    const key = [state.model, shapeOf(state), lengthsOf(state), typeof state.values.dx].join();
    if (key === shown) return;
    shown = key;
    select.replaceChildren(
      new Option(shapeOf(state).join(" × "), ""),
      make("optgroup", { label: "Resize the box" }, ...options(state, false)),
      make("optgroup", { label: "Same box, other detail" }, ...options(state, true)),
    );
    byId("fit-window").hidden = shapeOf(state).length !== 2;
  });
  select.addEventListener("change", async () => {
    if (select.value) await set(JSON.parse(select.value));
    select.value = "";
  });
  onClick("fit-window", () => {
    if (!session.state) return;
    const { grid, size } = session.state;
    const cellShape = size[0] / grid[0] / (size[1] / grid[1]);
    const ratio = innerWidth / innerHeight / cellShape;
    const Ny = quickSide(Math.sqrt((grid[0] * grid[1]) / ratio));
    set(valuesFor(session.state, [quickSide(Ny * ratio), Ny], false));
  });
}

/**
 * @param {State} state
 * @param {boolean} sameBox
 */
function options(state, sameBox) {
  const shape = shapeOf(state);
  const [least, most] = SIDE_RANGES[shape.length - 1];
  return FACTORS.flatMap((factor) => {
    const sides = shape.map((side) => 2 * Math.round((side * factor) / 2));
    if (Math.min(...sides) < least || Math.max(...sides) > most) return [];
    return [new Option(sides.join(" × "), JSON.stringify(valuesFor(state, sides, sameBox)))];
  });
}

/**
 * The values that give these sides, in the same box or else at the same spacing. An axis that is
 * given by its spacing stays so.
 * @param {State} state
 * @param {number[]} sides
 * @param {boolean} sameBox
 */
function valuesFor(state, sides, sameBox) {
  const [shape, lengths] = [shapeOf(state), lengthsOf(state)];
  /** @param {string} name */
  const isGiven = (name) => typeof state.values[name] === "number";
  /** @type {Values} */
  const values = {};
  for (const [axis, side] of sides.entries()) {
    const [count, spacing, length] = ["N", "d", "L"].map((prefix) => prefix + "xyz"[axis]);
    values[count] = side;
    const followsX = isGiven("dx") && !isGiven(length);
    // The values come before the present box, which grows in a time of flight.
    if (isGiven(spacing)) {
      if (sameBox) values[spacing] = (Number(state.values[spacing]) * shape[axis]) / side;
    } else if (!followsX) {
      const whole = isGiven(length) ? Number(state.values[length]) : lengths[axis];
      values[length] = whole * (sameBox ? 1 : side / shape[axis]);
    }
  }
  return values;
}

/** @param {number} wanted */
function quickSide(wanted) {
  /** @param {number} side */
  const miss = (side) => Math.abs(Math.log(side / wanted));
  return QUICK_SIDES.reduce((best, side) => (miss(side) < miss(best) ? side : best));
}
