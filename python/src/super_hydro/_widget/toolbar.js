import { brief, make, write } from "../../../../server/web/ui/dom.js";
import { quantity } from "../../../../server/web/ui/units.js";
import { displayControls } from "./display.js";

/** @import { Fluid, Session } from "../../../../server/web/mount.js" */

/**
 * @param {Session} session
 * @param {Fluid} fluid
 */
export function toolbar(session, fluid) {
  const play = make("button", { className: "play" }, "Pause");
  play.onclick = () => session.ask({ type: session.state?.paused ? "go" : "pause" });
  const restart = make("button", { onclick: () => session.ask({ type: "reset" }) }, "Restart");

  const clear = make("button", { title: "Remove walls, boats and loops" }, "Clear");
  clear.onclick = () => {
    fluid.tools.clear();
    if (session.mayStir) session.ask({ type: "clear_walls" });
  };

  const display = displayControls(session, fluid);
  display.classList.add("display");
  session.link.on("state", (state) => {
    write(play, state.paused ? "Play" : "Pause");
    play.disabled = restart.disabled = !session.mayControl;
  });
  return make("div", { className: "toolbar" }, play, restart, clear, display);
}

/** @param {Session} session */
export function clock(session) {
  const reading = make("span", { id: "clock" });
  session.link.on("frame", ({ time }) => {
    write(reading, `t = ${quantity(brief(time, 5), session.model?.units?.time)}`);
  });
  return reading;
}
