import { call, now, pause } from "./plan.js";

const PERIOD_MS = 300;
/** Loading and the first drawing may hold a page up, so for this long it is given more time. */
const SETTLING_SECONDS = 5;
const MOST_COMPLAINTS = 8;

/** Tells the kiosk's server that this page is alive and drawing. Silence gets it a new browser. */
export class Pulse {
  /** Whether a visitor is playing. */
  isBusy = false;
  /** Set this to ask for another server. */
  isStarved = false;
  /** A screen that is asleep draws nothing, which is no fault while the kiosk is closed. */
  needsDrawing = true;
  /** @type {string[]} */
  #complaints = [];
  #lastComplaint = "";

  /** @param {number} edition the plan's */
  async beat(edition) {
    const launched = new URLSearchParams(location.search).get("screen");
    const [screen, start] = [launched === null ? null : Number(launched), now()];
    let hasDrawn = true;
    for (; ; await pause(PERIOD_MS)) {
      const isSeen = hasDrawn && !document.hidden;
      if (hasDrawn) requestAnimationFrame(() => (hasDrawn = true));
      hasDrawn = false;
      if (!isSeen && this.needsDrawing) continue;
      const [busy, starved, complaints] = [this.isBusy, this.isStarved, this.#complaints.splice(0)];
      this.isStarved = false;
      const settled = now() - start > SETTLING_SECONDS;
      const sign = { screen, edition, settled, busy, starved, complaints };
      const reply = await call("pulse", sign).catch(() => null);
      // Staff have saved a change, or the kiosk was started again, perhaps as a newer version.
      if (reply && reply.edition !== edition) return location.reload();
    }
  }

  /** @param {string} text for the server's log */
  complain(text) {
    if (text === this.#lastComplaint || this.#complaints.length >= MOST_COMPLAINTS) return;
    this.#lastComplaint = text;
    this.#complaints.push(text);
  }
}
