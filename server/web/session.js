import { writeAddress } from "./address.js";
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
  #choice;
  #token;
  #resume;
  #enter;
  #closing = new AbortController();
  #hasJoined = false;
  #report;
  /** @type {Record<string, unknown>} */
  #wanted = { deflate: CAN_INFLATE };
  #watching = "";

  /**
   * @param {import("./wire/link.js").Link} link
   * @param {object} [options]
   * @param {(text: string) => void} [options.report] shows a refusal to the user
   * @param {Choice} [options.choice] what to join, and to start there
   * @param {(choice: Choice) => void} [options.onChoice] hears what is running, as it changes
   * @param {string} [options.token] for a transport that does not carry one itself
   * @param {boolean} [options.resume] whether the first to arrive starts a paused simulation
   * @param {() => Promise<void>} [options.enter] joins after each hello, for a page that itself
   *   decides what runs
   */
  constructor(link, options = {}) {
    const { report = () => {}, choice = { values: {} }, onChoice, token, resume = true } = options;
    this.link = link;
    this.#report = report;
    this.#choice = choice;
    this.#token = token;
    this.#resume = resume;
    this.#enter = options.enter;
    const { signal } = this.#closing;
    link.on("opened", () => this.#join().catch((error) => this.#fail(error)), signal);
    link.on("lost", () => (this.joined = false), signal);
    link.on("error", ({ text }) => report(text), signal);
    link.on("welcome", (welcome) => (this.welcome = welcome), signal);
    link.on("model", (model) => (this.model = model), signal);
    /** @param {State} state */
    const keep = (state) => {
      this.state = state;
      this.#choice = this.#choiceOf(state);
      onChoice?.(this.#choice);
    };
    link.on("state", keep, signal);
    document.addEventListener("visibilitychange", () => this.watch({}), { signal });
  }

  close() {
    this.joined = false;
    this.#closing.abort();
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
    const message = { type: "watch", ...this.#wanted, ...(document.hidden && { fps: 0 }) };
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
    const { simulation, model, values = {} } = this.#choice;
    const before = this.welcome;
    const edited = this.model?.from_text && { text: this.model.text, values: this.state?.settings };
    await this.link.request({ type: "hello", protocol: PROTOCOL, token: this.#token });
    if (this.#enter) await this.#enter();
    else if (!(await this.ask({ type: "join", simulation }))) {
      // A simulation that cannot be joined says why, and the page shows the main one.
      await this.link.request({ type: "join" });
      this.#choice = { ...this.#choice, simulation: undefined };
    }
    this.joined = true;
    this.#watching = "";
    this.watch({});
    const isFirst = !this.#hasJoined;
    this.#hasJoined = true;
    if (!this.mayControl || this.#enter) return;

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
    if (this.#resume && isFirst && alone && this.state?.paused) this.ask({ type: "go" });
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
