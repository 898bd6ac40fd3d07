import { download, make, safeName } from "../ui/dom.js";
import { askUser } from "../ui/question.js";
import { Refusal } from "../wire/link.js";
import { CodeField } from "./code-field.js";
import { draftOf, keepDraft, keepEdit } from "./drafts.js";
import { lineOfError } from "./line-of-error.js";

const INVITATION = "This file is the whole model. Change a potential or a start, and apply it.";
const NOT_RUNNING = "This text is not running. Apply runs it, and Revert shows what does. ";

/** @param {import("../session.js").Session} session */
export function editorPanel(session) {
  const field = new CodeField();
  const invitation = make("p", { className: "note" }, INVITATION);
  const otherEdit = make("span", {}, "Another edit has been applied since you began.");
  const caution = make("p", { className: "note caution", role: "status" }, NOT_RUNNING, otherEdit);
  const error = make("pre", { id: "source-error", role: "alert" });
  const revert = make("button", { onclick: discard }, "Revert");
  const buttons = make(
    "div",
    { className: "buttons" },
    make("button", { className: "primary", title: "Ctrl+Enter", onclick: apply }, "Apply"),
    revert,
    make("button", { onclick: save }, "Download"),
  );
  const panel = make("div", { className: "stack editing" }, invitation, caution);
  panel.append(field.element, error, buttons);
  field.input.setAttribute("aria-describedby", error.id);
  /** The text as the server runs it. */
  let running = "";
  let name = "";

  /** Whether an edit is running that the text here was not made from. */
  function wouldOverwrite() {
    const base = draftOf(name)?.base ?? running;
    return Boolean(session.model?.from_text) && base !== running && field.text !== running;
  }

  function refresh() {
    revert.disabled = caution.hidden = field.text === running;
    invitation.hidden = field.text !== running;
    otherEdit.hidden = !wouldOverwrite();
  }

  /** @param {string} text */
  function showError(text) {
    error.textContent = text;
    error.hidden = !text;
    field.input.ariaInvalid = String(Boolean(text));
    refresh();
    field.markFault(lineOfError(field.text, text));
  }

  async function apply() {
    const [text, editedName, replaces] = [field.text, name, session.model?.text];
    if (wouldOverwrite()) {
      const why = "Another edit was applied after you began this one, and yours does not hold it.";
      const answers = ["Keep it", "Apply mine"];
      if (!(await askUser("Replace the other edit?", why, answers, 1, panel))) return;
    }
    try {
      await session.link.request({ type: "edit", text, replaces });
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      if (refusal.code !== "cancelled") showError(refusal.message);
      return;
    }
    keepDraft(editedName, { text: draftOf(editedName)?.text ?? text, base: text });
    if (session.model) keepEdit(session.model);
    showError("");
    session.report("The model is applied.");
  }

  function discard() {
    keepDraft(name, null);
    field.text = running;
    showError("");
  }

  function save() {
    download(safeName(`${name}.toml`), new Blob([field.text]));
  }

  session.link.on("model", (model) => {
    running = model.text.replaceAll("\r\n", "\n");
    const draft = draftOf(model.name);
    // An applied text gives way to a later edit, or to a save of the file. The gallery still has it.
    const isSuperseded = draft?.text === draft?.base && (model.from_text || name === model.name);
    if (draft && isSuperseded && draft.text !== running) keepDraft(model.name, null);
    name = model.name;
    field.text = draftOf(name)?.text ?? running;
    showError("");
  });
  field.input.addEventListener("input", () => {
    const { text } = field;
    keepDraft(name, text === running ? null : { text, base: draftOf(name)?.base ?? running });
    refresh();
  });
  field.input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) apply();
  });
  showError("");
  return panel;
}
