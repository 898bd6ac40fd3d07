import { make } from "../ui/dom.js";
import { tokenise } from "./syntax.js";

/**
 * A numbered, coloured text field. It is a plain textarea with clear letters, over a coloured copy
 * of its text, so undo, selection, phones' keyboards and screen readers are the browser's own.
 */
export class CodeField {
  input = make("textarea", {
    id: "source",
    ariaLabel: "Model file",
    wrap: "off",
    spellcheck: false,
    autocapitalize: "off",
    autocomplete: "off",
  });
  #numbers = make("pre", { id: "line-numbers", ariaHidden: "true" });
  #copy = make("pre", { id: "coloured", ariaHidden: "true" });
  /** What each line of the copy shows. @type {string[]} */
  #shown = [];
  #faultyLine = 0;
  /** The copy gives the field its size, and the two scroll as one. */
  element = make("div", { id: "editor" }, make("div", {}, this.#numbers, this.#copy, this.input));

  constructor() {
    this.input.addEventListener("input", () => this.#colour());
    // The browser scrolls to the caret before the copy has made room for it.
    this.input.addEventListener("scroll", () => {
      this.element.scrollBy(this.input.scrollLeft, this.input.scrollTop);
      this.input.scrollTo(0, 0);
    });
  }

  get text() {
    return this.input.value;
  }

  set text(text) {
    // Setting the value would move the caret, and forget what can be undone.
    if (text !== this.input.value) this.input.value = text;
    this.#colour();
  }

  /** @param {number} line counted from 1, or 0 for none */
  markFault(line) {
    this.#faultyLine = line;
    this.#number();
    const mark = this.#numbers.querySelector("mark");
    if (mark) this.element.scrollTo(0, mark.offsetTop - this.element.clientHeight / 2);
  }

  /** Only the lines that have changed are made again. */
  #colour() {
    const lines = tokenise(this.text);
    const [old, now] = [this.#shown, lines.map((tokens) => JSON.stringify(tokens))];
    const most = Math.min(old.length, now.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === now[head]) head++;
    while (head + tail < most && old.at(-1 - tail) === now.at(-1 - tail)) tail++;

    for (const row of [...this.#copy.children].slice(head, old.length - tail)) row.remove();
    const rows = document.createDocumentFragment();
    for (const tokens of lines.slice(head, now.length - tail)) {
      const row = rows.appendChild(make("div"));
      for (const [className, text] of tokens) {
        row.append(className ? make("span", { className }, text) : text);
      }
    }
    this.#copy.insertBefore(rows, this.#copy.children[head] ?? null);
    this.#shown = now;
    if (old.length !== now.length || this.#faultyLine) this.#number();
  }

  #number() {
    const numbers = this.#shown.map((_, index) => `${index + 1}\n`);
    const at = this.#faultyLine - 1;
    this.#copy.querySelector(".faulty")?.classList.remove("faulty");
    if (!(at in numbers)) return this.#numbers.replaceChildren(numbers.join(""));
    this.#copy.children[at].classList.add("faulty");
    return this.#numbers.replaceChildren(
      numbers.slice(0, at).join(""),
      make("mark", {}, String(this.#faultyLine)),
      `\n${numbers.slice(at + 1).join("")}`,
    );
  }
}
