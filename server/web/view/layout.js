// Where the fluid lies in a view, and momentum space beside it.

import { withinAxes } from "./axes.js";
import { clamp, fitIn } from "./geometry.js";
import { split } from "./momentum-pane.js";

/** @import { Rect } from "./geometry.js" */

/**
 * What controls hide, in CSS pixels. `middle` is the bottom margin away from the corners, and
 * `corner` is how far a caption reaches in from the left.
 * @typedef {{top: number, bottom: number, middle: number, left: number, right: number,
 *   corner?: number}} Margins
 */

/** In a cramped view it is better to lie under the controls than to vanish, so they get at most this. */
const MOST_HIDDEN = { split: 0.45, whole: 0.65 };
/** A box reaches no corner of a view that is this many times as wide as its own shape. */
const WIDE = { volume: 1.3, plane: 1.9 };
/** Roughly half of a box's width, as a part of the height that it has. */
const HALF_BOX = 0.4;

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
    const least = kind === "volume" ? WIDE.volume : WIDE.plane * aspect;
    const passesCaption = width / 2 - (hidden.corner ?? 0) > HALF_BOX * (height - hidden.middle);
    const isCentral = kind !== "line" && !isSplit && width > least * height && passesCaption;
    const [top, bottom] = isCentral ? [hidden.top / 8, hidden.middle] : [hidden.top, hidden.bottom];
    const most = height * (isSplit ? MOST_HIDDEN.split : MOST_HIDDEN.whole);
    const yielded = Math.min(1, most / (top + bottom || 1));
    const left = isCentral ? Math.min(hidden.left, hidden.right) : hidden.left;
    room = {
      left,
      top: yielded * top,
      width: width - left - hidden.right,
      height: height - yielded * (top + bottom),
    };
  }
  const halves = isSplit ? split(size, room, aspect) : { room, pane: null };
  /** @param {Rect} rect */
  const boxIn = (rect) => (kind ? rect : fitIn(rect, aspect));
  const bare = boxIn(halves.room);
  const scale = clamp(Math.sqrt(bare.width * bare.height) / 900, 0.75, 3);
  const box = hasAxes && kind !== "volume" ? boxIn(withinAxes(halves.room, scale)) : bare;
  return { box, pane: halves.pane, scale };
}
