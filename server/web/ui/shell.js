// The page's frame: caption, time buttons, dialogs and what each role may see.

import { Radios, byId, onClick } from "./dom.js";
import { askUser } from "./question.js";

/** @import { Session } from "../session.js" */

/** @param {Session} session */
export function setUpShell(session) {
  const { link } = session;
  link.on("model", ({ name, title, description }) => {
    byId("title").textContent = title || name;
    byId("description").textContent = description;
    document.title = `${title || name} · super_hydro`;
  });
  link.on("welcome", ({ role }) => {
    for (const element of document.querySelectorAll("[data-needs]")) {
      const allowed = role === "control" || role === element.getAttribute("data-needs");
      element.toggleAttribute("hidden", !allowed);
    }
    new Radios("tab").keepVisible();
  });
  setUpTransport(session);

  onClick("open-help", () => byId("help", HTMLDialogElement).showModal());
  onClick("quit", async () => {
    const text = "Every simulation on it ends, for everyone.";
    if (await askUser("Stop the server?", text, ["Keep running", "Stop the server"])) {
      session.ask({ type: "quit" });
    }
  });
  for (const dialog of document.querySelectorAll("dialog")) dialog.setAttribute("closedby", "any");

  byId("fullscreen").hidden = !document.fullscreenEnabled;
  onClick("fullscreen", () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen(),
  );
}

/** @param {Session} session */
function setUpTransport(session) {
  for (const type of ["go", "pause", "reset"]) onClick(type, () => session.ask({ type }));
  onClick("step", () => session.ask({ type: "step", steps: 1 }));
  session.link.on("state", ({ paused }) => {
    const [shown, gone] = paused ? [byId("go"), byId("pause")] : [byId("pause"), byId("go")];
    shown.hidden = false;
    if (document.activeElement === gone) shown.focus();
    gone.hidden = true;
  });
}
