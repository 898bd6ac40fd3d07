// Where the fluid lies in a view, and momentum space beside it.

import { withinAxes } from "./axes.js";
import { clamp, fitIn } from "./geometry.js";
import { split } from "./momentum-pane.js";

/** @import { Rect } from "./geometry.js" */

/** @typedef {{top: number, bottom: number, left: number}} Margins what controls hide, in CSS pixels */

/** In a cramped view it is better to lie under the controls than to vanish, so they get at most this. */
const MOST_HIDDEN = { split: 0.45, whole: 0.55 };
/** In a view that is wider than this, the caption is in a corner which a volume does not reach. */
const WIDE = 1.3;

/**
 * A plain plane fills the view. All else keeps clear of the controls.
 * @param {{width: number, height: number}} size
 * @param {Margins} hidden
 * @param {object} content
 * @param {"line" | "volume"} [content.kind] these take any shape
 * @param {number} content.aspect a plane's
 * @param {boolean} content.isSplit whether momentum space is shown
 * @param {boolean} content.hasAxes
 * @returns {{box: Rect, pane: import("./momentum-pane.js").Pane | null, scale: number}} `scale` is
 *   how large to draw marks
 */
export function layOut(size, hidden, { kind, aspect, isSplit, hasAxes }) {
  const { width, height } = size;
  let room = { left: 0, top: 0, width, height };
  if (isSplit || kind || hasAxes) {
    const most = height * (isSplit ? MOST_HIDDEN.split : MOST_HIDDEN.whole);
    const yielded = Math.min(1, most / (hidden.top + hidden.bottom || 1));
    const isCornered = kind === "volume" && !isSplit && width > WIDE * height;
    const [left, top] = isCornered ? [0, hidden.top / 8] : [hidden.left, yielded * hidden.top];
    room = { left, top, width: width - left, height: height - top - yielded * hidden.bottom };
  }
  const halves = isSplit ? split(size, room, aspect) : { room, pane: null };
  /** @param {Rect} rect */
  const boxIn = (rect) => (kind ? rect : fitIn(rect, aspect));
  const bare = boxIn(halves.room);
  const scale = clamp(Math.sqrt(bare.width * bare.height) / 900, 0.75, 3);
  const box = hasAxes && kind !== "volume" ? boxIn(withinAxes(halves.room, scale)) : bare;
  return { box, pane: halves.pane, scale };
}
