import { Fluid, Session } from "../../../../server/web/mount.js";
import { make } from "../../../../server/web/ui/dom.js";
import { KernelLink, tell } from "./link.js";
import { panels } from "./panels.js";

const NOTE_MS = 6000;
const WAITING = "Waiting for the kernel…";
const BLOCKED = "Stirring resumes when the cell ends.";

/**
 * @param {{model: import("./link.js").WidgetModel, el: HTMLElement}} context anywidget's
 * @returns {() => void} takes it down
 */
function render({ model, el: parent }) {
  const stage = make("div", { className: "stage", tabIndex: 0, ariaLabel: "The fluid" });
  const note = make("p", { className: "note", role: "status" }, WAITING);
  const root = make("div", { className: "super-hydro" }, stage, note);
  // Arrow keys stir, and the right button attracts, so the notebook must not take them.
  root.addEventListener("keydown", (event) => {
    if (event.key.startsWith("Arrow")) event.stopPropagation();
  });
  stage.dataset.jpSuppressContextMenu = "true";
  parent.append(root);
  const resize = () => (stage.style.height = `${model.get("height")}px`);
  model.on("change:height", resize);
  resize();

  let fading = 0;
  /** @param {string} text */
  const say = (text) => {
    clearTimeout(fading);
    note.textContent = text;
  };
  /** @param {string} text */
  const report = (text) => {
    say(text);
    fading = setTimeout(() => say(""), NOTE_MS);
  };
  const link = new KernelLink(
    model,
    (blocked) => say(blocked ? BLOCKED : ""),
    (why) => {
      link.close();
      session.close();
      controls.disable();
      say(why);
    },
  );
  const session = new Session(link, { report, resume: false });
  const fluid = new Fluid(stage, session);
  const controls = panels(session, fluid);
  root.append(controls.element);
  link.on("notice", ({ text }) => report(text));
  link.on("welcome", () => say(""));
  link.on("lost", () => say(WAITING));
  link.start();

  return () => {
    model.off("change:height", resize);
    fluid.close();
    session.close();
    link.close();
    root.remove();
    tell(model, { kind: "removed" });
  };
}

export default { render };
