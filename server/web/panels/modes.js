// Finds the ground state, lists its Bogoliubov modes, and sets one ringing.

import { brief, make, write } from "../ui/dom.js";
import { quantity, secondsIn } from "../ui/units.js";
import { Refusal } from "../wire/link.js";
import { ModeShape } from "./mode-shape.js";

/** @import { Session } from "../session.js" */
/** @import { Frequency, Message, Modes, State } from "../wire/messages.js" */

const COUNTS = [2, 4, 6, 9, 12, 18, 24];
const USUAL_COUNT = 6;
const SHAPE_PIXELS = 128;
const ABOUT_GROUND_STATE = "The nearest state of least energy.";
const ABOUT_MODES = "The slowest vibrations of the ground state.";
const HOW =
  "Choose one to set it ringing. The density rises where it is orange as it falls where it is blue.";
const STALE = "The model has changed since these were found. List the modes again.";

/** @param {Session} session */
export function modesPanel(session) {
  const findButton = make(
    "button",
    { onclick: () => search(findGroundState) },
    "Find the ground state",
  );
  const listButton = make("button", { onclick: () => search(findModes) }, "List its modes");
  const found = make("p", { className: "note", role: "status" }, ABOUT_GROUND_STATE);
  const count = make("select", { ariaLabel: "How many modes" });
  count.append(...COUNTS.map((each) => new Option(`${each} modes`, String(each))));
  count.value = String(USUAL_COUNT);
  const refusal = make("p", { className: "refusal", role: "alert", hidden: true });
  const advice = make("p", { className: "note" }, ABOUT_MODES);
  const list = make("ol", { id: "mode-list", ariaLabel: "Modes" });
  const amplitude = make("input", {
    id: "amplitude",
    type: "range",
    min: "1",
    max: "50",
    value: "10",
  });
  const percent = make("span", { ariaHidden: "true" }, `${amplitude.value}%`);
  const label = make("label", { htmlFor: amplitude.id }, "Amplitude");
  const strength = make("div", { className: "control", hidden: true }, label, percent, amplitude);
  let isSearching = false;
  /** The frequencies on show, as text to compare. */
  let listed = "";
  let ringing = -1;
  /** @type {{button: HTMLButtonElement, shape: ModeShape | null}[]} */
  let cards = [];

  /**
   * A refusal stays beside the button, since it takes a while to read.
   * @param {() => Promise<unknown>} work
   */
  async function search(work) {
    if (isSearching) return;
    setSearching(true);
    refusal.hidden = true;
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusal.textContent = error.message;
      refusal.hidden = error.code === "cancelled";
    } finally {
      setSearching(false);
    }
  }

  /** @param {boolean} now A button that was truly disabled would lose the focus. */
  function setSearching(now) {
    isSearching = now;
    findButton.ariaDisabled = listButton.ariaDisabled = String(now);
  }

  async function findGroundState() {
    await session.link.request({ type: "stage", text: "ground_state = true" });
    markRinging(-1);
    const { observables } = await session.link.request({ type: "measure" });
    const unit = session.model?.units?.energy;
    const [energy, mu] = [observables.energy, observables.chemical_potential].map((value) => {
      return quantity(brief(value, 6), unit);
    });
    const over = unit ? "/h" : "";
    write(found, `Found, and paused. E${over} = ${energy} per atom, and μ${over} = ${mu}.`);
  }

  /** A fluid that has been touched or has run is no longer stationary, so this minimises first. */
  async function findModes() {
    await findGroundState();
    const request = { count: Number(count.value), shapes: SHAPE_PIXELS, arrays: false };
    const reply = await session.link.request({ type: "modes", ...request });
    const { frequencies, shapes } = /** @type {Message & Modes} */ (reply);
    show(frequencies, shapes);
    // Only the panel scrolls to them, and not a notebook around it.
    const section = list.closest("section");
    const { bottom = 0, top = 0 } = section?.getBoundingClientRect() ?? {};
    const [hidden, room] = [
      list.getBoundingClientRect().bottom - bottom,
      advice.getBoundingClientRect().top - top,
    ];
    if (hidden > 0) section?.scrollBy(0, Math.min(hidden, room));
  }

  /**
   * @param {Frequency[]} frequencies
   * @param {Modes["shapes"]} [shapes] which another client's search does not give
   */
  function show(frequencies, shapes) {
    const { state, model } = session;
    listed = JSON.stringify(frequencies);
    markRinging(-1);
    cards = frequencies.map((frequency, index) => {
      const shape = shapes?.[index] && state ? new ModeShape(shapes[index], state) : null;
      const [name, growth] = describeFrequency(frequency, model?.units?.time);
      const button = make("button", { onclick: () => ring(index) }, make("strong", {}, name));
      if (shape) button.prepend(shape.canvas);
      if (growth) button.append(make("span", { className: "caution" }, growth));
      if (shape?.caption) button.append(make("span", {}, shape.caption));
      button.onpointerenter = () => shape?.animate(true);
      button.onpointerleave = () => shape?.animate(index === ringing);
      return { button, shape };
    });
    list.replaceChildren(...cards.map(({ button }) => make("li", {}, button)));
    if (state) refresh(state);
  }

  /** @param {number} mode */
  async function ring(mode) {
    const request = { type: "excite", mode, amplitude: amplitude.valueAsNumber / 100 };
    if (await session.ask(request)) markRinging(mode);
  }

  /** @param {number} mode or −1 for none */
  function markRinging(mode) {
    ringing = mode;
    cards.forEach(({ button, shape }, index) => {
      button.ariaCurrent = String(index === mode);
      shape?.animate(index === mode);
    });
  }

  /** @param {State} state */
  function refresh({ modes, paused }) {
    const isStale = !modes?.length;
    if (isStale) markRinging(-1);
    if (!paused) write(found, ABOUT_GROUND_STATE);
    for (const { button } of cards) button.disabled = isStale;
    strength.hidden = isStale;
    write(advice, cards.length === 0 ? ABOUT_MODES : isStale ? STALE : HOW);
  }

  amplitude.oninput = () => write(percent, (amplitude.ariaValueText = `${amplitude.value}%`));
  amplitude.onchange = () => ringing >= 0 && ring(ringing);
  let text = "";
  session.link.on("model", (model) => {
    if (model.text === text) return;
    text = model.text;
    refusal.hidden = true;
    write(found, ABOUT_GROUND_STATE);
    show([]);
  });
  session.link.on("state", (state) => {
    if (state.modes?.length && JSON.stringify(state.modes) !== listed) show(state.modes);
    else refresh(state);
  });
  return make(
    "div",
    { className: "stack modes" },
    make("div", { className: "search" }, findButton, found),
    make("div", { className: "search" }, listButton, count, advice),
    refusal,
    list,
    strength,
  );
}

/**
 * A mode's frequency, in hertz where time has a unit, and its rate of growth if it is unstable.
 * @param {Frequency} frequency angular, per unit of time
 * @param {string} [timeUnit]
 */
export function describeFrequency([real, imaginary], timeUnit) {
  const seconds = secondsIn(timeUnit);
  const rate = timeUnit && `1/${timeUnit}`;
  return [
    seconds
      ? `${brief(real / (2 * Math.PI * seconds), 5)} Hz`
      : `ω = ${quantity(brief(real, 5), rate)}`,
    imaginary > 0 ? `grows at ${quantity(brief(imaginary), rate)}` : "",
  ];
}
