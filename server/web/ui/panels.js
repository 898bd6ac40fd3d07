// Puts the panels, which the notebook widget has too, in their places on the page.

import { parameterControls } from "../panels/controls.js";
import { editorPanel } from "../panels/editor.js";
import { gallery } from "../panels/gallery.js";
import { modesPanel } from "../panels/modes.js";
import { plotsPanel, wantsMeasuring } from "../panels/plots.js";
import { progressNote } from "../panels/progress.js";
import { timeline } from "../panels/timeline.js";
import { Radios, byId, onClick } from "./dom.js";

/**
 * @param {import("../session.js").Session} session
 * @param {import("../fluid.js").Fluid} fluid
 */
export function setUpPanels(session, fluid) {
  /** @param {string} name */
  const tab = (name) => byId("panel").querySelector(`[data-tab="${name}"]`);
  const { main, others } = parameterControls(session);
  const plots = plotsPanel(session, fluid);
  const progress = progressNote(session);
  const stages = timeline(session);
  for (const floating of [progress, stages]) floating.classList.add("glass");
  tab("model")?.prepend(main);
  byId("more-settings").append(others);
  tab("plots")?.prepend(plots);
  tab("modes")?.append(modesPanel(session));
  tab("edit")?.append(editorPanel(session));
  byId("tray").prepend(stages);
  byId("warnings").before(progress);
  onClick("defaults", () => session.ask({ type: "reset", defaults: true }));

  const measure = () => {
    const measuring = wantsMeasuring(session, !plots.closest("[hidden]"));
    if (measuring !== fluid.choices.measuring) fluid.choose({ measuring });
  };
  session.link.on("state", measure);
  setUpTabs(measure);

  // The cards are made on opening, so that a first visit fetches no thumbnails.
  const dialog = byId("gallery", HTMLDialogElement);
  onClick("open-gallery", () => {
    const cards = gallery(
      session,
      (name) => `thumbnails/${name}.webp`,
      () => dialog.close(),
    );
    byId("gallery-body").replaceChildren(cards);
    dialog.showModal();
  });
}

/** @param {() => void} onChange */
function setUpTabs(onChange) {
  const panel = byId("panel");
  const opener = byId("open-panel");
  const tabs = new Radios("tab");
  const refresh = () => {
    opener.ariaExpanded = String(!panel.hidden);
    for (const section of panel.querySelectorAll("section")) {
      section.hidden = section.dataset.tab !== tabs.value;
    }
    onChange();
  };
  const close = () => {
    if (panel.contains(document.activeElement)) opener.focus();
    panel.hidden = true;
    refresh();
  };
  tabs.onChange(refresh);
  onClick("close-panel", close);
  onClick("open-panel", () => {
    panel.hidden = !panel.hidden;
    refresh();
  });
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && !document.querySelector("dialog[open]")) close();
  });
  refresh();
}
