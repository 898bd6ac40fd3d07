// What the kiosk's server tells its page: `src/kiosk/routes.rs` is the other side.

/** @import { Look } from "../view/picture.js" */

/**
 * @typedef {object} Recipe
 * @property {string} model
 * @property {string | null} text sent in place of the name
 * @property {import("../wire/messages.js").Values} values
 * @property {[number, number]} grid the model's own
 * @property {number[]} shape likewise, with a side for each dimension
 * @property {[number, number]} spacing
 * @property {number} most_points
 * @property {"screen" | "model"} fit
 * @property {Look["mode"] | "volume" | null} view
 * @property {string | null} palette
 * @property {boolean} stir
 */

/**
 * @typedef {object} Scene
 * @property {string} key
 * @property {string} name
 * @property {string} detail tells it from a scene with the same title
 * @property {string} title
 * @property {string} caption
 * @property {number | null} seconds
 * @property {Recipe | null} fluid a slide has none
 * @property {boolean} has_image
 * @typedef {Scene & {fluid: Recipe}} FluidScene
 */

/**
 * @typedef {object} StaffChoices
 * @property {number | null} [scene_seconds]
 * @property {number | null} [idle_seconds]
 * @property {boolean | null} [stirs]
 * @property {string | null} [palette]
 * @property {boolean | null} [open]
 * @property {string[]} skipped
 */

/**
 * @typedef {object} Plan
 * @property {number} edition
 * @property {string | null} simulation the kiosk's own, while a remote host computes
 * @property {Scene[]} scenes
 * @property {[from: number, until: number][]} hours in minutes after the start of Monday
 * @property {number} scene_seconds
 * @property {number} idle_seconds
 * @property {number} stuck_seconds
 * @property {number} hung_seconds
 * @property {string} invitation
 * @property {string} closed_caption
 * @property {boolean} has_staff
 * @property {StaffChoices} staff
 */

const WEEK = 7 * 24 * 60;
const RETRY_MS = 500;
const TIMEOUT_MS = 10_000;

/**
 * A GET, or with a body a POST. It rejects with the server's words.
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function call(route, body) {
  const headers = { "content-type": "application/json" };
  const post = body && { method: "POST", headers, body: JSON.stringify(body) };
  // `AbortSignal.timeout` would hold each request in memory until its time was up.
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(`kiosk/${route}`, { ...post, signal: patience.signal });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text ? JSON.parse(text) : null;
  } finally {
    clearTimeout(timer);
  }
}

/** @returns {Promise<Plan>} however long the server is away */
export async function fetchPlan() {
  for (;;) {
    const plan = await call("plan").catch(() => null);
    if (plan) return plan;
    await pause(RETRY_MS);
  }
}

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Seconds on a clock that no change of the date moves. */
export function now() {
  return performance.now() / 1000;
}

/**
 * @param {Scene} scene
 * @returns {scene is FluidScene}
 */
export function isFluid(scene) {
  return scene.fluid !== null;
}

/** @param {Scene} scene */
export function isVolume({ fluid }) {
  return fluid?.shape.length === 3;
}

/**
 * The scenes that staff have left in, or all if a new playlist would leave them no fluid.
 * @param {Plan} plan
 */
export function playlistOf({ scenes, staff }) {
  const kept = scenes.filter(({ key }) => !staff.skipped.includes(key));
  return kept.some(isFluid) ? kept : scenes;
}

/**
 * @param {Pick<Plan, "hours" | "staff">} plan
 * @param {Date} date read in local time
 */
export function isOpen({ hours, staff }, date) {
  const minute = (((date.getDay() + 6) % 7) * 24 + date.getHours()) * 60 + date.getMinutes();
  const isWithin = hours.some(([from, until]) => (minute - from + WEEK) % WEEK < until - from);
  return staff.open ?? (hours.length === 0 || isWithin);
}
