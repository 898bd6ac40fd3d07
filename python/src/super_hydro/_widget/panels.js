// The page's own panels under the fluid. A shadow root keeps their styles and ids from the notebook.

import { parameterControls } from "../../../../server/web/panels/controls.js";
import { editorPanel } from "../../../../server/web/panels/editor.js";
import { gallery } from "../../../../server/web/panels/gallery.js";
import { modesPanel } from "../../../../server/web/panels/modes.js";
import { plotsPanel, wantsMeasuring } from "../../../../server/web/panels/plots.js";
import { progressNote } from "../../../../server/web/panels/progress.js";
import { timeline } from "../../../../server/web/panels/timeline.js";
import base from "../../../../server/web/style/base.css";
import controls from "../../../../server/web/style/controls.css";
import dialogs from "../../../../server/web/style/dialogs.css";
import editor from "../../../../server/web/style/editor.css";
import experiment from "../../../../server/web/style/experiment.css";
import cards from "../../../../server/web/style/gallery.css";
import plots from "../../../../server/web/style/plots.css";
import { make } from "../../../../server/web/ui/dom.js";
import layout from "./panels.css";
import { clock, toolbar } from "./toolbar.js";

/** @import { Fluid, Session } from "../../../../server/web/mount.js" */

const STYLE = [base, controls, plots, editor, experiment, cards, dialogs, layout].join("");

/**
 * @param {Session} session
 * @param {Fluid} fluid
 */
export function panels(session, fluid) {
  const fieldset = make("fieldset", { id: "panels", disabled: true });
  fieldset.append(toolbar(session, fluid), progressNote(session), timeline(session));
  fieldset.append(...tabs(session, fluid));
  session.link.on("welcome", () => (fieldset.disabled = false));
  session.link.on("lost", () => (fieldset.disabled = true));

  const element = make("div");
  element.attachShadow({ mode: "open" }).append(make("style", {}, STYLE), fieldset);
  // The notebook cannot see that a field in here has the focus, and would take its keys as commands.
  element.dataset.lmSuppressShortcuts = element.dataset.jpSuppressContextMenu = "true";
  element.addEventListener("keydown", (event) => event.stopPropagation());
  return { element, disable: () => (fieldset.disabled = true) };
}

/**
 * @param {Session} session
 * @param {Fluid} fluid
 * @returns {HTMLElement[]} the bar, and a section for each of its tabs
 */
function tabs(session, fluid) {
  const { main, others } = parameterControls(session);
  const more = make("details", {}, make("summary", {}, "More settings"), others);
  const sections = {
    Model: make("section", {}, main, more),
    Plots: make("section", {}, plotsPanel(session, fluid)),
    Modes: make("section", {}, modesPanel(session)),
    Edit: make("section", {}, editorPanel(session)),
    Gallery: make("section"),
  };
  const inputs = Object.keys(sections).map((value) => {
    return make("input", { type: "radio", name: "tab", value });
  });
  const labels = inputs.map((input) => make("label", {}, input, input.value));
  const bar = make("fieldset", { id: "tabs", ariaLabel: "Section" }, ...labels);

  const measure = () => {
    const measuring = wantsMeasuring(session, !sections.Plots.hidden);
    if (measuring !== fluid.choices.measuring) fluid.choose({ measuring });
  };
  /** @param {string} name */
  const open = (name) => {
    for (const input of inputs) input.checked = input.value === name;
    for (const [each, section] of Object.entries(sections)) section.hidden = each !== name;
    if (name === "Gallery") {
      sections.Gallery.replaceChildren(gallery(session, thumbnail, () => open("Model")));
    }
    measure();
  };
  for (const input of inputs) input.onchange = () => open(input.value);
  session.link.on("state", measure);
  session.link.on("welcome", () => {
    for (const label of labels) label.hidden = !session.mayControl && label.textContent !== "Plots";
    if (!session.mayControl) open("Plots");
  });
  open("Model");
  return [make("header", {}, bar, clock(session)), ...Object.values(sections)];
}

/**
 * The bundle holds the pictures, since the browser may have no way to the server.
 * @param {string} name
 * @returns {Promise<string>}
 */
async function thumbnail(name) {
  return (await import(`../../../../server/web/thumbnails/${name}.webp`)).default;
}
