// What the page tells the user: the connection's banner, trust warnings and passing notes.

import { byId, make } from "./dom.js";

const MOST_TOASTS = 3;

/** @param {string} text */
export function toast(text) {
  const toasts = byId("toasts");
  for (const old of [...toasts.children]) if (old.textContent === text) old.remove();
  if (toasts.childElementCount >= MOST_TOASTS) toasts.firstElementChild?.remove();
  const note = make("p", { className: "glass" }, text);
  toasts.append(note);
  setTimeout(() => note.remove(), 3000 + 50 * Math.min(text.length, 240));
}

/** @param {import("../wire/link.js").Link} link */
export function setUpMessages(link) {
  const banner = byId("banner");
  let stopped = false;
  /** @param {string} text */
  const showBanner = (text) => {
    if (banner.textContent !== text) banner.textContent = text;
    banner.hidden = !text;
    document.body.classList.toggle("offline", Boolean(text));
  };
  link.on("bye", () => (stopped = true));
  link.on("lost", () => {
    showBanner(
      stopped
        ? "The server has stopped. Start it again, and this page will carry on."
        : "The connection is lost. Reconnecting…",
    );
  });
  link.on("notice", ({ text }) => toast(text));

  let shown = "";
  link.on("state", ({ warnings, model_error }) => {
    stopped = false;
    showBanner("");
    const texts = warnings.map(({ text }) => text);
    if (model_error) texts.push(`The saved model file was not used. ${model_error}`);
    // A screen reader reads them out again whenever they are replaced.
    if (texts.join() === shown) return;
    shown = texts.join();
    byId("warnings").replaceChildren(
      ...texts.map((text) => make("p", { className: "glass" }, text)),
    );
  });
}
