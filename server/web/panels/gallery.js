import { PICTURED } from "../thumbnails/index.js";
import { make } from "../ui/dom.js";
import { appliedEdits } from "./drafts.js";

/** @import { Session } from "../session.js" */
/** @import { Listing } from "../wire/messages.js" */

/** @typedef {Listing & {text?: string}} Entry `text` is an edit's */
/** @typedef {(name: string) => string | Promise<string>} PictureOf the address of a thumbnail */

const EDITS = { subject: "Your edits", description: "Your edit, which this browser has kept." };
const NO_SUBJECT = "Other models";

/**
 * The server's models and this browser's edits, by subject, as they are now.
 * @param {Session} session
 * @param {PictureOf} pictureOf
 * @param {() => void} onChosen
 */
export function gallery(session, pictureOf, onChosen) {
  const edits = appliedEdits().map((edit) => ({ ...edit, ...EDITS }));
  /** @type {Map<string, HTMLElement[]>} */
  const groups = new Map();
  for (const entry of [...edits, ...(session.welcome?.models ?? [])]) {
    const subject = entry.subject || NO_SUBJECT;
    groups.set(subject, [
      ...(groups.get(subject) ?? []),
      card(entry, session, pictureOf, onChosen),
    ]);
  }

  const sections = [...groups].map(([subject, cards]) => {
    const shelf = make("div", { className: "cards" }, ...cards);
    return make("div", { role: "group", ariaLabel: subject }, make("h3", {}, subject), shelf);
  });
  const links = [...groups.keys()].map((subject, index) => {
    const onclick = () => {
      const { top } = sections[index].getBoundingClientRect();
      list.scrollBy(0, top - list.getBoundingClientRect().top);
      sections[index].querySelector("button")?.focus({ preventScroll: true });
    };
    return make("button", { onclick }, subject);
  });
  const list = make("div", { id: "cards" }, ...sections);
  const index = make("div", { id: "subjects", role: "group", ariaLabel: "Subjects" }, ...links);
  index.hidden = groups.size < 2;
  return make("div", { className: "gallery" }, index, list);
}

/**
 * @param {Entry} entry
 * @param {Session} session
 * @param {PictureOf} pictureOf
 * @param {() => void} onChosen
 */
function card({ name, title, description, dimensions, text }, session, pictureOf, onChosen) {
  const picture = make("div", { className: "picture" });
  if (PICTURED.includes(name) && !text) {
    Promise.resolve(pictureOf(name)).then((src) => picture.prepend(make("img", { alt: "", src })));
  } else picture.classList.add("plain");
  if (dimensions && dimensions !== 2) picture.append(make("small", {}, `${dimensions}D`));

  const running = session.model;
  const isRunning = running?.from_text ? running.text === text : running?.name === name && !text;
  const onclick = async () => {
    onChosen();
    const loaded = await session.ask({ type: "load", ...(text ? { text } : { model: name }) });
    if (loaded && session.state?.paused) session.ask({ type: "go" });
  };
  return make(
    "button",
    { title: text ? `${name}, edited` : name, ariaCurrent: String(isRunning), onclick },
    picture,
    make("strong", {}, title || name),
    make("span", { className: "note" }, description.split(/(?<=[.!?])\s/)[0]),
  );
}
