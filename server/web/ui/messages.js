// What the page tells the user: warnings about the numbers, and passing notes.

import { brief, byId, make, write } from "./dom.js";

/** @import { Session } from "../session.js" */
/** @import { Warning } from "../wire/messages.js" */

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

/** @param {Session} session */
export function setUpMessages(session) {
  const { link } = session;
  link.on("notice", ({ code, text }) => code !== "starting" && toast(text));

  let shown = "";
  link.on("state", ({ warnings, model_error }) => {
    const all = [...warnings];
    if (model_error) {
      all.push({ code: "model", text: `The saved model file was not used. ${model_error}` });
    }
    // A note whose figures change keeps its button, which someone may be pressing.
    const kinds = all.map(({ wrong, cure }) => [wrong, Boolean(cure)]);
    const key = JSON.stringify([kinds, session.mayControl]);
    const notes = byId("warnings");
    if (key !== shown) notes.replaceChildren(...all.map((each) => emptyNote(each, session)));
    shown = key;
    all.forEach((each, index) => fillNote(notes.children[index], each, session));
  });
}

/**
 * @param {Warning} warning
 * @param {Session} session
 */
function emptyNote({ wrong, cure }, session) {
  const note = make("p", { className: wrong ? "glass wrong" : "glass" }, make("span"));
  if (wrong) note.prepend(make("strong", {}, "These numbers are wrong."));
  if (cure && session.mayControl) note.append(make("button", { className: "primary" }));
  return note;
}

/**
 * @param {Element} note
 * @param {Warning} warning
 * @param {Session} session
 */
function fillNote(note, { text, cure }, session) {
  const words = note.querySelector("span");
  if (words) write(words, text);
  const button = note.querySelector("button");
  if (!button || !cure) return;
  const settings = Object.entries(cure).map(([name, value]) => {
    return `${name} = ${typeof value === "number" ? brief(value, 4) : value}`;
  });
  write(button, `Set ${settings.join(", ")}`);
  button.onclick = () => session.ask({ type: "set", values: cure });
}
