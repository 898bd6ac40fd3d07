// Joins the pointers to the tools, and invites a first-time visitor to use them.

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
 * @param {import("../fluid.js").Fluid} fluid
 */
export function setUpStirring(session, fluid) {
  const choice = new Radios("tool");
  /** @type {Set<string>} */
  const used = new Set(Object.keys(HINTS).filter((tool) => recall(`used.${tool}`)));
  const showHint = () => {
    const text = used.has(choice.value) || !session.joined ? undefined : HINTS[choice.value];
    byId("hint").hidden = !text;
    byId("hint-finger").hidden = choice.value !== "stir";
    byId("hint-text").textContent = text ?? "";
  };

  fluid.addEventListener("press", () => {
    const { tool } = fluid;
    if (session.state?.paused && tool !== "loop") toast("The fluid is paused, so nothing moves.");
    used.add(tool);
    remember(`used.${tool}`, "true");
    showHint();
    document.body.classList.add("touching");
  });
  fluid.addEventListener("release", () => {
    document.body.classList.toggle("touching", fluid.touches > 0);
  });
  fluid.addEventListener("change", () => {
    const { boats, loops } = fluid.view.scene;
    byId("clear").hidden = boats.length + loops.length === 0;
  });
  choice.onChange(() => {
    fluid.tool = choice.value;
    showHint();
  });
  fluid.view.addEventListener("draw", showHint, { once: true });
  onClick("clear", () => fluid.tools.clear());
}
