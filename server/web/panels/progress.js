import { make, write } from "../ui/dom.js";

/** Most starts are over sooner, and should not flash a bar. */
const DELAY_MS = 400;
const SEARCHES = { ground_state: "Finding the ground state…", modes: "Finding the modes…" };

/**
 * The progress of a slow start or of a search, with a button that cancels it.
 * @param {import("../session.js").Session} session
 */
export function progressNote(session) {
  const { link } = session;
  const label = make("span");
  const bar = make("progress");
  const cancel = make("button", { onclick: () => session.ask({ type: "cancel" }) }, "Cancel");
  const note = make(
    "p",
    { className: "progress", role: "status", hidden: true },
    label,
    bar,
    cancel,
  );
  let timer = 0;
  /**
   * @param {string} text
   * @param {number} [progress] absent before the join, when there is nothing to cancel either
   */
  const show = (text, progress) => {
    write(label, (bar.ariaLabel = text));
    if (!progress) bar.removeAttribute("value");
    else bar.value = progress;
    cancel.hidden = progress === undefined || !session.mayControl;
    timer ||= setTimeout(() => (note.hidden = false), DELAY_MS);
  };
  const hide = () => {
    clearTimeout(timer);
    timer = 0;
    note.hidden = true;
  };

  link.on("state", ({ starting }) => {
    if (!starting) return hide();
    const { model, progress, search } = starting;
    const listed = session.welcome?.models.find(({ name }) => name === model);
    show((search && SEARCHES[search]) || `Starting “${listed?.title || model}”…`, progress);
  });
  link.on("notice", ({ code, text }) => code === "starting" && show(text));
  link.on("lost", hide);
  return note;
}
