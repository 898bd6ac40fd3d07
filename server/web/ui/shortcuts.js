/** A key presses the control whose `data-key` names it, unless that control is withheld. */
export function setUpShortcuts() {
  // A button keeps the focus after a click, but then Space should still mean Pause.
  let tabbed = false;
  document.addEventListener("pointerdown", () => (tabbed = false));

  document.addEventListener("keydown", (event) => {
    if (event.key === "Tab") tabbed = true;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const target = event.target instanceof Element ? event.target : document.body;
    if (document.querySelector("dialog[open]") || target.matches('textarea, select, [type="text"]'))
      return;
    if (event.key === " " && tabbed && target.matches('button, summary, [type="checkbox"]')) return;
    if (event.key.startsWith("Arrow") && !target.matches("input, #fluid, #panel *")) {
      // The key's repeats then go to the fluid, and stir it.
      document.getElementById("fluid")?.focus();
    }

    const controls = /** @type {NodeListOf<HTMLElement>} */ (
      document.querySelectorAll("[data-key]")
    );
    const control = [...controls].find(({ dataset }, index) => {
      return dataset.key === event.key.toLowerCase() && !controls[index].closest("#stage [hidden]");
    });
    if (!control) return;
    event.preventDefault();
    if (!event.repeat || control.id === "step") control.click();
  });
}
