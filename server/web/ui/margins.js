import { byId } from "./dom.js";

/** What floats over the fluid: along the top, at the middle of the bottom, and in its corners. */
const ABOVE = ["open-help", "caption", "description"];
const BELOW = ["dock", "projection-bar", "timeline"];
const CORNERS = ["legend", "status"];

/** @param {string} id */
const boundsOf = (id) => byId(id).getBoundingClientRect();
/** @param {string} id */
const isAtSide = (id) => !byId(id).hidden && getComputedStyle(byId(id)).position === "absolute";

/**
 * Tells the view how much of it the controls hide.
 * @param {import("../view/fluid-view.js").FluidView} view
 */
export function watchMargins(view) {
  const observer = new ResizeObserver(() => {
    const whole = boundsOf("fluid");
    /** @param {string[]} ids */
    const heightOf = (ids) => {
      const shown = ids.filter((id) => !isAtSide(id) && boundsOf(id).height > 0);
      return Math.max(0, ...shown.map((id) => whole.bottom - boundsOf(id).top));
    };
    view.hidden = {
      top: Math.max(...ABOVE.map((id) => boundsOf(id).bottom)) - whole.top,
      bottom: heightOf([...BELOW, ...CORNERS]),
      corner: boundsOf("caption").right - whole.left,
      middle: heightOf(BELOW),
      left: isAtSide("tools") ? boundsOf("tools").right - whole.left : 0,
      right: isAtSide("projection-bar") ? whole.right - boundsOf("projection-bar").left : 0,
    };
    view.redraw();
  });
  for (const id of ["fluid", "tools", ...ABOVE, ...BELOW, ...CORNERS]) observer.observe(byId(id));
}
