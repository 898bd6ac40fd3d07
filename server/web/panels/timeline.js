// The stages of an experiment as a bar: where the clock is, and what each of them does.

import { brief, icon, make, write } from "../ui/dom.js";
import { quantity } from "../ui/units.js";

/** @import { Model, Stage } from "../wire/messages.js" */

const AGAIN = "M4.5 9.5a8 8 0 1 1-.3 4M4 4v5.5h5.5";
const OVER = "The experiment is over, and the fluid runs on.";
const LEFT_OFF = "The experiment was interrupted.";

/** @param {import("../session.js").Session} session */
export function timeline(session) {
  const { link } = session;
  const bar = make("ol", { ariaLabel: "Stages" });
  const caption = make("p");
  const clock = make("span", { className: "clock" });
  const again = make("button", { title: "Play again", onclick: playAgain }, icon(AGAIN));
  again.append(make("span", {}, again.title));
  const element = make("div", { id: "timeline", hidden: true }, bar, caption, clock, again);
  /** They stay on show after a search for the ground state has replaced them. @type {Stage[]} */
  let stages = [];
  /** @type {HTMLButtonElement[]} */
  let buttons = [];
  /** The stage under way, which is past the last when they are over, and −1 if they were interrupted. */
  let present = -1;
  let time = 0;

  async function playAgain() {
    if (await session.ask({ type: "reset" })) session.ask({ type: "go" });
  }

  /** The caption is of the stage that the user points at, or else of the present one. */
  function explain() {
    const pointed = buttons.findIndex((button) => button.matches(":hover, :focus"));
    const index = pointed < 0 ? present : pointed;
    write(caption, buttons[index]?.ariaLabel ?? (present < 0 ? LEFT_OFF : OVER));
  }

  function advance() {
    buttons.forEach((button, index) => {
      const { start, duration } = stages[index];
      const part = index === present ? (time - start) / duration || 0 : Number(index < present);
      button.style.setProperty("--done", `${(100 * Math.min(1, Math.max(0, part))).toFixed(1)}%`);
    });
    write(clock, `t = ${quantity(brief(time), session.model?.units?.time)}`);
  }

  link.on("model", () => (stages = buttons = []));
  link.on("state", (state) => {
    const { model } = session;
    const given = state.stages ?? [];
    if (given.length > 0) stages = given;
    element.hidden = stages.length === 0;
    if (!model || element.hidden) return;
    present = given.length > 0 ? given.length - (state.stages_left ?? 0) : -1;
    again.hidden = !session.mayControl;
    if (buttons.length !== stages.length) {
      buttons = stages.map(() => make("button"));
      bar.replaceChildren(...buttons.map((button) => make("li", {}, button)));
    }
    const whole = stages.reduce((sum, { duration }) => sum + duration, 0);
    stages.forEach((stage, index) => {
      const [button, item] = [buttons[index], /** @type {HTMLElement} */ (bar.children[index])];
      button.ariaLabel = `${index + 1} of ${stages.length} · ${describeStage(stage, model)}`;
      button.ariaCurrent = index === present ? "step" : null;
      item.className = stage.duration > 0 ? "" : "instant";
      item.style.flexGrow = String((100 * stage.duration) / whole || 0);
    });
    explain();
    advance();
  });
  link.on("frame", (frame) => {
    time = frame.time;
    if (!element.hidden) advance();
  });
  for (const type of ["pointerover", "pointerleave", "focusin", "focusout"]) {
    bar.addEventListener(type, () => setTimeout(explain));
  }
  return element;
}

/**
 * What a stage does, in the order in which it does it.
 * @param {Stage} stage
 * @param {Pick<Model, "parameters" | "units">} model
 */
export function describeStage({ kind, duration, set, ramp, imprint }, { parameters, units }) {
  /** @param {Stage["set"]} values */
  const listed = (values) =>
    Object.entries(values ?? {})
      .map(([name, value]) => {
        const { label, unit } = parameters.find((each) => each.name === name) ?? {};
        const amount = typeof value === "number" ? quantity(brief(value, 4), unit) : value;
        return `${label || name} to ${amount}`;
      })
      .join(" and ");
  const span = quantity(brief(duration, 4), units?.time);
  const lasting = units?.time ? span : `a time of ${span}`;
  const isRamp = Boolean(listed(ramp));
  const deeds = [
    listed(set) && `set ${listed(set)}`,
    imprint && "imprint a phase",
    kind === "ground_state" && "find the ground state",
    kind === "time" && (isRamp ? `ramp ${listed(ramp)} over ${lasting}` : `evolve for ${lasting}`),
    kind === "time_of_flight" && `let the cloud fly for ${lasting}`,
    kind === "time_of_flight" && isRamp && `ramp ${listed(ramp)} meanwhile`,
  ];
  const text = deeds.filter(Boolean).join(", ") || "do nothing";
  return text[0].toUpperCase() + text.slice(1);
}
