// The choice of resolution: more nodes make either a larger box or a finer one.

import { byId, make, onClick } from "./dom.js";

/** @import { State, Values } from "../wire/messages.js" */

const FACTORS = [0.5, 1.5, 2, 4];
/** Sides whose transforms are quick: a power of two times 1, 3 or 5. */
const QUICK_SIDES = [32, 64, 128, 256, 512, 1024, 2048].flatMap((side) => [
  side,
  1.25 * side,
  1.5 * side,
]);
const LARGEST_SIDE = 4096;

/** @param {import("../session.js").Session} session */
export function setUpGrid(session) {
  const select = byId("grid", HTMLSelectElement);
  let shown = "";
  /** @param {Values} values */
  const set = (values) => session.ask({ type: "set", values });

  session.link.on("state", (state) => {
    // Rebuilding a list closes it under the user's hand.
    const key = [state.grid, state.size].join();
    if (key === shown) return;
    shown = key;
    select.replaceChildren(
      new Option(state.grid.join(" × "), ""),
      make("optgroup", { label: "Resize the box" }, ...options(state, false)),
      make("optgroup", { label: "Same box, other detail" }, ...options(state, true)),
    );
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
    set({ Nx: quickSide(Ny * ratio), Ny });
  });
}

/**
 * @param {State} state
 * @param {boolean} sameBox
 */
function options({ grid, size, values }, sameBox) {
  return FACTORS.flatMap((factor) => {
    const [Nx, Ny] = grid.map((side) => 2 * Math.round((side * factor) / 2));
    if (Math.min(Nx, Ny) < QUICK_SIDES[0] || Math.max(Nx, Ny) > LARGEST_SIDE) return [];
    /** @type {Values} */
    const choice = { Nx, Ny };
    if (sameBox) choice.dx = size[0] / Nx;
    if (sameBox && typeof values.dy === "number") choice.dy = size[1] / Ny;
    return [new Option(`${Nx} × ${Ny}`, JSON.stringify(choice))];
  });
}

/** @param {number} wanted */
function quickSide(wanted) {
  /** @param {number} side */
  const miss = (side) => Math.abs(Math.log(side / wanted));
  return QUICK_SIDES.reduce((best, side) => (miss(side) < miss(best) ? side : best));
}
