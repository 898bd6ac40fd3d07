import { readAddress, writeAddress } from "./address.js";
import { throttle } from "./timing.js";
import { CAN_INFLATE } from "./wire/codec.js";
import { Refusal } from "./wire/link.js";

/** @import { Choice } from "./address.js" */
/** @import { Message, Model, State, Welcome } from "./wire/messages.js" */

const PROTOCOL = 1;

/** This page's place in a simulation: what the server last said, and how to get back after a drop. */
export class Session {
  /** @type {Welcome | null} */
  welcome = null;
  /** @type {Model | null} */
  model = null;
  /** @type {State | null} */
  state = null;
  joined = false;
  #choice = readAddress(location.search);
  #hasJoined = false;
  #report;
  /** @type {Record<string, unknown>} */
  #wanted = { deflate: CAN_INFLATE };
  #watching = "";

  /**
   * @param {import("./wire/link.js").Link} link
   * @param {(text: string) => void} report shows a refusal to the user
   */
  constructor(link, report) {
    this.link = link;
    this.#report = report;
    // Browsers limit how often the address may change, and a slider is faster than that.
    const showAddress = throttle(400, (/** @type {Choice} */ choice) => {
      history.replaceState(null, "", location.pathname + writeAddress(choice));
    });
    link.on("opened", () => this.#join().catch((error) => this.#fail(error)));
    link.on("lost", () => (this.joined = false));
    link.on("error", ({ text }) => report(text));
    link.on("welcome", (welcome) => (this.welcome = welcome));
    link.on("model", (model) => (this.model = model));
    link.on("state", (state) => {
      this.state = state;
      this.#choice = this.#choiceOf(state);
      showAddress(this.#choice);
    });
    document.addEventListener("visibilitychange", () => this.watch({}));
  }

  get mayControl() {
    return this.welcome?.role === "control";
  }

  get mayStir() {
    return this.joined && this.welcome?.role !== "watch";
  }

  /** @param {string} model */
  isListed(model) {
    return this.welcome?.models.some(({ name }) => name === model) ?? false;
  }

  /**
   * Sends a request, and tells the user if it is refused.
   * @param {Message} message
   * @returns {Promise<Message | null>} its reply, or null
   */
  ask(message) {
    return this.link.request(message).catch((error) => this.#fail(error));
  }

  /**
   * Changes some fields of what the server streams.
   * @param {Record<string, unknown>} fields
   */
  watch(fields) {
    Object.assign(this.#wanted, fields);
    const message = { type: "watch", ...this.#wanted, fps: document.hidden ? 0 : undefined };
    const text = JSON.stringify(message);
    if (this.joined && text !== this.#watching && this.link.send(message)) this.#watching = text;
  }

  /** @param {unknown} error */
  #fail(error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.code !== "lost" && error.code !== "cancelled") this.#report(error.message);
    return null;
  }

  async #join() {
    const { simulation, model, values } = this.#choice;
    const before = this.welcome;
    const edited = this.model?.from_text && { text: this.model.text, values: this.state?.settings };
    await this.link.request({ type: "hello", protocol: PROTOCOL });
    // A simulation that cannot be joined says why, and the page shows the main one.
    if (!(await this.ask({ type: "join", simulation }))) {
      await this.link.request({ type: "join" });
      this.#choice = { ...this.#choice, simulation: undefined };
    }
    this.joined = true;
    this.#watching = "";
    this.watch({});
    const isFirst = !this.#hasJoined;
    this.#hasJoined = true;
    if (!this.mayControl) return;

    const alone = this.state?.clients === 1;
    // Someone who opens a link means it. After a drop the choice is put back only if it is no
    // one else's business, and the server was not started again with another model.
    const insists = isFirst || (alone && before?.default_model === this.welcome?.default_model);
    const wanted = { ...this.#choice, model: model ?? this.#choice.model, values };
    const hasChosen = model !== undefined || Object.keys(values).length > 0;
    if (edited) {
      if (insists && !this.model?.from_text) await this.ask({ type: "load", ...edited });
    } else if (insists && hasChosen && writeAddress(wanted) !== writeAddress(this.#choice)) {
      await this.ask({ type: "load", model: wanted.model, values });
    }
    if (isFirst && alone && this.state?.paused) this.ask({ type: "go" });
  }

  /**
   * @param {State} state
   * @returns {Choice} without the model, if the server does not know it by name
   */
  #choiceOf({ model, settings }) {
    const { simulation } = this.#choice;
    return this.isListed(model)
      ? { simulation, model, values: settings }
      : { simulation, values: {} };
  }
}
