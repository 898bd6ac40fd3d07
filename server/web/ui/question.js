import { make } from "./dom.js";

/**
 * Asks before something that cannot be undone.
 * @param {string} title
 * @param {string} text
 * @param {string[]} answers the first is harmless, and has the focus
 * @param {number} [suggested] the answer that stands out
 * @param {Element} [parent] whose styles the dialog takes
 * @returns {Promise<number>} the index of the answer, which is 0 if the dialog is dismissed
 */
export function askUser(
  title,
  text,
  answers,
  suggested = answers.length - 1,
  parent = document.body,
) {
  const buttons = answers.map((answer, index) => {
    const className = index === suggested ? "primary" : "";
    return make("button", { value: String(index), className }, answer);
  });
  const dialog = make(
    "dialog",
    { ariaLabel: title, returnValue: "0" },
    make("h2", {}, title),
    make("p", { id: "question" }, text),
    make("form", { method: "dialog", className: "buttons" }, ...buttons),
  );
  dialog.setAttribute("aria-describedby", "question");
  dialog.setAttribute("closedby", "any");
  parent.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(Number(dialog.returnValue));
    });
  });
}
