// One control for each row of the model's parameter table.

import { throttle } from "../timing.js";
import { brief, make } from "../ui/dom.js";
import { sliderScale } from "./slider-scale.js";
import { readTyped } from "./typed-value.js";
import { labelled, quantity } from "../ui/units.js";

/** @import { Session } from "../session.js" */
/** @import { Parameter, Value } from "../wire/messages.js" */

const SLIDER_INTERVAL_MS = 40;

/**
 * @param {Session} session
 * @returns the controls of the main parameters, and those of the others
 */
export function parameterControls(session) {
  const [main, others] = [0, 1].map(() => make("div", { className: "controls" }));
  /** @type {Control[]} */
  let controls = [];
  session.link.on("model", ({ parameters }) => {
    controls = parameters.map((parameter) => new Control(parameter, session));
    /** @param {boolean} isMain */
    const rows = (isMain) =>
      controls.filter((each) => each.parameter.main === isMain).map(({ row }) => row);
    main.replaceChildren(...rows(true));
    others.replaceChildren(...rows(false));
    for (const control of controls) control.refresh();
  });
  session.link.on("state", () => controls.forEach((control) => control.refresh()));
  return { main, others };
}

class Control {
  #session;
  /** The checkbox, or the text field beside the slider. */
  #field;
  /** @type {{input: HTMLInputElement, scale: ReturnType<typeof sliderScale>} | null} */
  #slider = null;
  /** While the user is changing it, older values from the server must not pull it back. */
  #editing = false;
  #unanswered = 0;

  /**
   * @param {Parameter} parameter
   * @param {Session} session
   */
  constructor(parameter, session) {
    this.parameter = parameter;
    this.#session = session;
    const { name, kind, label, range, unit } = parameter;
    const id = `parameter-${name}`;
    const type = kind === "bool" ? "checkbox" : "text";
    this.#field = make("input", { id, type, autocomplete: "off", spellcheck: false });
    this.#field.addEventListener("input", () => (this.#editing = true));
    this.#field.addEventListener("change", () => this.#commitField());
    this.#field.addEventListener("blur", () => this.#finish());
    const heading = make("label", { htmlFor: id, title: name }, labelled(label || name, unit));
    this.row = make("div", { className: "control" }, heading, this.#field);
    if (range && (kind === "number" || kind === "integer")) this.#addSlider(range);

    const help = [parameter.help, parameter.restarts ? "Restarts the fluid." : ""].join(" ").trim();
    if (!help) return;
    this.row.append(make("p", { id: `help-${name}` }, help));
    for (const input of this.row.querySelectorAll("input")) {
      input.setAttribute("aria-describedby", `help-${name}`);
    }
  }

  /** Shows the server's value. */
  refresh() {
    const value = this.#session.state?.values[this.parameter.name];
    if (value === undefined || this.#editing || this.#unanswered > 0) return;
    this.#show(value);
    if (this.#slider && typeof value === "number") {
      this.#slider.input.valueAsNumber = this.#slider.scale.positionOf(value);
    }
  }

  /** @param {Value} value */
  #show(value) {
    if (typeof value === "boolean") {
      this.#field.checked = value;
      return;
    }
    const parts = [value].flat().map((part) => {
      return typeof part === "number" && !Number.isInteger(part) ? brief(part, 6) : part;
    });
    this.#field.value = this.parameter.off && value === 0 ? "off" : parts.join(", ");
    this.#slider?.input.setAttribute(
      "aria-valuetext",
      quantity(this.#field.value, this.parameter.unit),
    );
  }

  /** @param {[number, number]} range */
  #addSlider(range) {
    const { name, label, restarts } = this.parameter;
    const scale = sliderScale(this.parameter, range);
    const input = make("input", {
      type: "range",
      max: String(scale.notches),
      ariaLabel: label || name,
    });
    const send = throttle(SLIDER_INTERVAL_MS, () => this.#set(scale.valueAt(input.valueAsNumber)));
    input.addEventListener("input", () => {
      this.#editing = true;
      this.#show(scale.valueAt(input.valueAsNumber));
      if (!restarts) send(null);
    });
    input.addEventListener("change", () => {
      this.#set(scale.valueAt(input.valueAsNumber));
      this.#finish();
    });
    // A drag that ends where it began fires no change.
    input.addEventListener("pointerup", () => setTimeout(() => this.#finish()));
    input.addEventListener("blur", () => this.#finish());
    this.#slider = { input, scale };
    this.row.append(input);
  }

  #commitField() {
    const { checked, value: text } = this.#field;
    if (this.parameter.kind === "bool") this.#set(checked);
    else if (text.trim()) {
      const typed = readTyped(text, this.parameter);
      if ("value" in typed) this.#set(typed.value);
      else this.#session.report(typed.problem);
    }
    this.#finish();
  }

  #finish() {
    this.#editing = false;
    this.refresh();
  }

  /** @param {Value} value */
  async #set(value) {
    const { name } = this.parameter;
    if (this.#unanswered === 0 && value === this.#session.state?.values[name]) return;
    this.#unanswered++;
    await this.#session.ask({ type: "set", values: { [name]: value } });
    this.#unanswered--;
    this.refresh();
  }
}
