import { PALETTES } from "../mount.js";
import { byId, make } from "../ui/dom.js";
import { onTap } from "./hands.js";
import { call } from "./plan.js";

/** @import { Plan, StaffChoices } from "./plan.js" */

const HOLD_MS = 2000;
/** It locks again when it is left open. */
const OPEN_MS = 30_000;
const SHORTEST_PIN = 4;
const LONGEST_PIN = 12;

/** The settings behind the PIN. The page only passes the digits on: the server checks each order. */
export class Staff {
  #plan;
  #facts;
  #pin = "";
  #timer = 0;
  /** @type {StaffChoices} */
  #choices;

  /**
   * @param {Plan} plan
   * @param {() => string} facts says how the kiosk is doing
   */
  constructor(plan, facts) {
    this.#plan = plan;
    this.#facts = facts;
    this.#choices = plan.staff;
    onHold(byId("corner"), () => this.#open());
    const keys = [..."123456789", "Delete", "0", "Enter"];
    const button = (/** @type {string} */ key) => make("button", {}, key);
    byId("keys").append(...keys.map((key) => onTap(button(key), () => this.#type(key))));
    byId("staff").addEventListener("pointerdown", () => this.#stayOpen());
    onTap(byId("staff-close"), () => this.#close());
    onTap(byId("staff-save"), () => this.#finish({ choices: this.#choices }));
    onTap(byId("staff-defaults"), () => this.#finish({ choices: {} }));
    onTap(byId("staff-restart"), () => this.#finish({ action: "restart" }));
    onTap(byId("staff-exit"), () => this.#finish({ action: "exit" }));
  }

  #open() {
    this.#choices = structuredClone(this.#plan.staff);
    byId("staff").hidden = byId("lock").hidden = false;
    byId("settings").hidden = true;
    byId("digits").textContent = byId("refusal").textContent = this.#pin = "";
    this.#stayOpen();
  }

  #stayOpen() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#close(), OPEN_MS);
  }

  #close() {
    byId("staff").hidden = true;
    this.#pin = "";
  }

  /** @param {string} key */
  async #type(key) {
    if (key === "Delete") this.#pin = this.#pin.slice(0, -1);
    else if (key !== "Enter") this.#pin = (this.#pin + key).slice(0, LONGEST_PIN);
    else if (this.#pin.length < SHORTEST_PIN) return;
    else if (await this.#order({})) this.#unlock();
    else this.#pin = "";
    byId("digits").textContent = "•".repeat(this.#pin.length);
  }

  /** @param {object} order */
  async #order(order) {
    const refusal = await call("staff", { pin: this.#pin, ...order }).then(
      () => null,
      (error) => String(error.message),
    );
    byId("refusal").textContent = refusal;
    return refusal === null;
  }

  /** @param {object} order */
  async #finish(order) {
    if (await this.#order(order)) this.#close();
  }

  #unlock() {
    const { scene_seconds: scene, idle_seconds: idle, hours, scenes } = this.#plan;
    const palettes = Object.entries(PALETTES).map(([name, { label }]) => ({ label, value: name }));
    byId("rows").replaceChildren(
      this.#row("Each scene", "scene_seconds", times(scene, [20, 45, 90, 300])),
      this.#row("Reset when left for", "idle_seconds", times(idle, [20, 40, 90, 300])),
      this.#row("Stirs itself", "stirs", [
        { label: "Yes", value: null },
        { label: "No", value: false },
      ]),
      this.#row("Colours", "palette", [{ label: "By scene", value: null }, ...palettes]),
      this.#row("Open", "open", [
        { label: hours.length > 0 ? "By the hours" : "Always", value: null },
        ...(hours.length > 0 ? [{ label: "Always", value: true }] : []),
        { label: "Closed", value: false },
      ]),
    );
    byId("scenes").replaceChildren(...scenes.map(({ key }) => this.#sceneSwitch(key)));
    byId("facts").textContent = this.#facts();
    byId("lock").hidden = true;
    byId("settings").hidden = false;
  }

  /**
   * @param {string} title
   * @param {Exclude<keyof StaffChoices, "skipped">} name
   * @param {{label: string, value: unknown}[]} options
   */
  #row(title, name, options) {
    const buttons = options.map(({ label, value }) =>
      onTap(make("button", {}, label), () => {
        Object.assign(this.#choices, { [name]: value });
        mark();
      }),
    );
    const mark = () => {
      const chosen = this.#choices[name] ?? null;
      buttons.forEach((button, i) => (button.ariaPressed = String(options[i].value === chosen)));
    };
    mark();
    const group = make("div", { role: "group", ariaLabel: title }, ...buttons);
    return make("div", { className: "row" }, title, group);
  }

  /** @param {string} key */
  #sceneSwitch(key) {
    const isIn = () => !this.#choices.skipped.includes(key);
    const button = make("button", { ariaPressed: String(isIn()) }, key.slice(0, 40));
    return onTap(button, () => {
      const others = this.#choices.skipped.filter((each) => each !== key);
      this.#choices.skipped = isIn() ? [...others, key] : others;
      button.ariaPressed = String(isIn());
    });
  }
}

/**
 * Options for a time. The config's own is null, so that it goes on following the config.
 * @param {number} configured
 * @param {number[]} usual
 */
function times(configured, usual) {
  const all = [...new Set([...usual, configured])].sort((a, b) => a - b);
  return all.map((seconds) => ({
    label: seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`,
    value: seconds === configured ? null : seconds,
  }));
}

/**
 * @param {HTMLElement} element
 * @param {() => void} action
 */
function onHold(element, action) {
  let timer = 0;
  const cancel = () => clearTimeout(timer);
  element.addEventListener("pointerdown", () => {
    cancel();
    timer = setTimeout(action, HOLD_MS);
  });
  for (const type of ["pointerup", "pointerleave"]) element.addEventListener(type, cancel);
}
