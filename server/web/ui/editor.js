import { Refusal } from "../wire/link.js";
import { byId, download, make, onClick } from "./dom.js";
import { safeName } from "./files.js";
import { lineOfError } from "./line-of-error.js";
import { toast } from "./messages.js";

/** @param {import("../session.js").Session} session */
export function setUpEditor(session) {
  const source = byId("source", HTMLTextAreaElement);
  const numbers = byId("line-numbers");
  const error = byId("source-error");
  /** The text as the server runs it. */
  let running = "";
  let name = "";
  let faultyLine = 0;
  /**
   * Edited text by model, so that a look at another model, or a restarted server, loses none.
   * @type {Map<string, string>}
   */
  const drafts = new Map();

  function refresh() {
    const lines = source.value.split("\n").map((_, index) => index + 1);
    numbers.replaceChildren(
      ...lines.flatMap((line) => [
        line === faultyLine ? make("mark", {}, `${line}`) : `${line}`,
        "\n",
      ]),
    );
    numbers.scrollTop = source.scrollTop;
    byId("revert", HTMLButtonElement).disabled = source.value === running;
  }

  /** @param {string} text */
  function showError(text) {
    error.textContent = text;
    error.hidden = !text;
    source.ariaInvalid = String(Boolean(text));
    faultyLine = lineOfError(source.value, text);
    refresh();
    const mark = numbers.querySelector("mark");
    if (mark) source.scrollTop = mark.offsetTop - numbers.offsetTop - source.clientHeight / 2;
  }

  async function apply() {
    try {
      await session.link.request({ type: "edit", text: source.value });
      showError("");
      toast("The model is applied.");
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      showError(refusal.message);
    }
  }

  session.link.on("model", (model) => {
    running = model.text.replaceAll("\r\n", "\n");
    name = model.name;
    const text = drafts.get(name) ?? running;
    if (source.value !== text) source.value = text;
    showError("");
  });
  source.addEventListener("input", () => {
    if (source.value === running) drafts.delete(name);
    else drafts.set(name, source.value);
    refresh();
  });
  source.addEventListener("scroll", () => (numbers.scrollTop = source.scrollTop));
  source.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) apply();
  });
  onClick("apply", apply);
  onClick("revert", () => {
    drafts.delete(name);
    source.value = running;
    showError("");
  });
  onClick("save-source", () => download(safeName(`${name}.toml`), new Blob([source.value])));
}
