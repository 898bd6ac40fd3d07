import { byId } from "./dom.js";

/** A key presses the control whose `data-key` names it, unless that control is withheld. */
export function setUpShortcuts() {
  const fluid = byId("fluid");
  // A button in the panel keeps the focus after a click, but then Space should still mean Pause.
  let tabbed = false;
  document.addEventListener("pointerdown", () => (tabbed = false));

  // A control that a pointer has pressed hands the keys back, so that the arrows aim and Enter
  // does not press it again. This runs first, so that the control can still place the focus.
  byId("stage").addEventListener(
    "click",
    ({ detail: clicks, target }) => {
      const isButton = target instanceof Element && target.closest('button, [type="radio"]');
      if (clicks > 0 && isButton) fluid.focus();
    },
    { capture: true },
  );

  document.addEventListener("keydown", (event) => {
    if (event.key === "Tab") tabbed = true;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const target = event.target instanceof Element ? event.target : document.body;
    if (document.querySelector("dialog[open]") || target.matches('textarea, select, [type="text"]'))
      return;
    if (event.key === " " && tabbed && target.matches('button, summary, [type="checkbox"]')) return;
    if (event.key.startsWith("Arrow") && !target.matches("input, #fluid, #panel *")) {
      // The key's repeats then go to the fluid, and stir it.
      fluid.focus();
    }

    const controls = /** @type {NodeListOf<HTMLElement>} */ (
      document.querySelectorAll("[data-key]")
    );
    const control = [...controls].find(({ dataset }, index) => {
      return dataset.key === event.key.toLowerCase() && !controls[index].closest("#stage [hidden]");
    });
    if (!control) return;
    event.preventDefault();
    // Whoever picks a tool by its key will aim and press it with keys too.
    if (control.closest("#tools")) fluid.focus();
    if (!event.repeat || control.matches("#step, #projection-bar *")) control.click();
  });
}
