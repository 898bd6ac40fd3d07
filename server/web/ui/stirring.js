// Joins the pointers to the tools, and invites a first-time visitor to use them.

import { Tools } from "../tools.js";
import { Gestures } from "../view/gestures.js";
import { Radios, byId, onClick } from "./dom.js";
import { toast } from "./messages.js";
import { recall, remember } from "./storage.js";

/** @type {Record<string, string | undefined>} */
const HINTS = {
  stir: "Drag through the fluid",
  boat: "Tap to drop a boat",
  loop: "Draw a loop around some vortices",
};

/**
 * @param {import("../session.js").Session} session
 * @param {import("../view/fluid-view.js").FluidView} view
 * @param {import("./status.js").DelayMeter} meter
 * @param {() => void} onSceneChange
 */
export function setUpStirring(session, view, meter, onSceneChange) {
  const choice = new Radios("tool");
  const tools = new Tools(session, view, meter, () => {
    byId("clear").hidden = view.scene.boats.length + view.scene.loops.length === 0;
    onSceneChange();
  });
  /** @type {Set<string>} */
  const used = new Set(Object.keys(HINTS).filter((tool) => recall(`used.${tool}`)));
  const showHint = () => {
    const text = used.has(choice.value) || !session.joined ? undefined : HINTS[choice.value];
    byId("hint").hidden = !text;
    byId("hint-finger").hidden = choice.value !== "stir";
    byId("hint-text").textContent = text ?? "";
  };

  let touches = 0;
  /** @param {number} change */
  const count = (change) => document.body.classList.toggle("touching", (touches += change) > 0);
  const gestures = new Gestures(view, (point, alternate) => {
    const tool = choice.value;
    const stroke = tools.begin(tool, point, alternate);
    if (!stroke) return null;
    if (session.state?.paused && tool !== "loop") toast("The fluid is paused, so nothing moves.");
    used.add(tool);
    remember(`used.${tool}`, "true");
    showHint();
    count(1);
    return {
      move: stroke.move,
      end() {
        count(-1);
        stroke.end();
      },
    };
  });

  choice.onChange(showHint);
  view.addEventListener("draw", showHint, { once: true });
  onClick("clear", () => tools.clear());
  session.link.on("lost", () => gestures.endAll());
  let model = "";
  session.link.on("model", ({ name }) => {
    if (name !== model) tools.clear();
    model = name;
  });
}
