// The choice of tool, and a hint for each until it has been tried.

import { TOOLS, gesturesInVolume, hintFor } from "../tools/catalogue.js";
import { Radios, byId, icon, make, onClick, write } from "./dom.js";
import { toast } from "./messages.js";
import { askUser } from "./question.js";
import { recall, remember } from "./storage.js";

/** These do nothing that shows until time passes. */
const NEED_TIME = ["stir", "attract", "boat"];

/**
 * @param {import("../session.js").Session} session
 * @param {import("../fluid.js").Fluid} fluid
 */
export function setUpStirring(session, fluid) {
  byId("tools").append(...TOOLS.map(toolButton));
  const gesture = make("p", { id: "gesture", hidden: true });
  byId("projection-bar").append(gesture);
  const choice = new Radios("tool");
  const used = new Set(TOOLS.map(({ name }) => name).filter((name) => recall(`used.${name}`)));
  const showHint = () => {
    const { space } = fluid;
    const tool = TOOLS.find(({ name }) => name === fluid.tool);
    const hint = (session.joined && tool && hintFor(tool, space)) || "";
    const text = space === "volume" || used.has(fluid.tool) ? "" : hint;
    // The invitation to stir is acted out on the fluid. The others keep out of its way.
    const isActed = fluid.tool === "stir" && fluid.choices.mode !== "momentum" && !fluid.isFramed;
    byId("hint").hidden = !text || !isActed;
    byId("tip").hidden = !text || isActed;
    byId("hint-text").textContent = isActed ? text : "";
    byId("tip").textContent = isActed ? "" : text;
    gesture.hidden = space !== "volume";
    write(gesture, gesture.hidden || !tool ? "" : gesturesInVolume(tool));
    byId("fluid").dataset.tool = fluid.tool;
  };
  const offerTools = () => {
    const offered = fluid.offeredTools;
    for (const input of choice.inputs) {
      const [button, tool] = [
        input.parentElement,
        offered.find(({ name }) => name === input.value),
      ];
      if (button) button.hidden = !tool;
      if (button && tool)
        button.title = `${hintFor(tool, fluid.space)} (${tool.key.toUpperCase()})`;
    }
    if (!offered.some(({ name }) => name === fluid.tool)) fluid.tool = offered[0]?.name ?? "stir";
    choice.value = fluid.tool;
    byId("tools").hidden = offered.length === 0;
    showHint();
  };
  offerTools();
  fluid.addEventListener("space", offerTools);
  session.link.on("welcome", offerTools);
  fluid.addEventListener("change", showHint);
  choice.onChange(() => {
    fluid.tool = choice.value;
    showHint();
  });
  fluid.view.addEventListener("draw", showHint, { once: true });

  fluid.addEventListener("press", () => {
    const tool = fluid.pressed;
    if (session.state?.paused && NEED_TIME.includes(tool) && byId("scrubber").hidden) {
      toast("The fluid is paused, so nothing moves.");
    }
    used.add(tool);
    remember(`used.${tool}`, "true");
    showHint();
    document.body.classList.add("touching");
  });
  fluid.addEventListener("release", () => {
    document.body.classList.toggle("touching", fluid.touches > 0);
  });
  setUpClearing(session, fluid);
}

/** @param {import("../tools/catalogue.js").Tool} tool */
function toolButton({ name, label, key, icon: path }) {
  const input = make("input", { type: "radio", name: "tool", value: name });
  input.checked = name === "stir";
  input.dataset.key = key;
  return make("label", {}, input, icon(path), make("span", {}, label));
}

/**
 * One's own things go first, so that nobody removes everyone's walls by the way.
 * @param {import("../session.js").Session} session
 * @param {import("../fluid.js").Fluid} fluid
 */
function setUpClearing(session, fluid) {
  const { scene } = fluid.view;
  const own = () =>
    [scene.boats.length > 0 && "boats", scene.loops.length > 0 && "loops"].filter(Boolean);
  fluid.addEventListener("change", () => {
    const walls = scene.walls.length > 0 && session.welcome?.role !== "watch";
    const things = own().join(" and ") || (walls ? "walls" : "");
    if (!things && document.activeElement === byId("clear")) byId("fluid").focus();
    byId("clear").hidden = !things;
    byId("clear-text").textContent = `Clear ${things}`;
  });
  onClick("clear", async ({ detail: clicks }) => {
    // The first click of a double one has changed what the button says.
    if (clicks > 1) return;
    if (own().length > 0) return fluid.tools.clear();
    const [title, text] = ["Clear every wall?", "They go for everyone, whoever drew them."];
    if (await askUser(title, text, ["Keep them", "Clear them"]))
      session.ask({ type: "clear_walls" });
  });
}
