import { decodeMessage, encodeMessage } from "./codec.js";
import { webSocket } from "./socket.js";

/** @import { Message, Messages } from "./messages.js" */

/** @typedef {Messages & {opened: null, lost: null}} Events */

/**
 * Makes one connection, which carries whole encoded messages.
 * @callback Dial
 * @param {{opened(): void, received(bytes: ArrayBuffer | Uint8Array): void, closed(): void}} events
 * @returns {{send(bytes: Uint8Array): void, close(): void}}
 */

const RETRY_MS = 500;

/** A request that the server refused, or that was cut off (code `lost`). */
export class Refusal extends Error {
  /** @param {import("./messages.js").Remark} remark */
  constructor({ code, text }) {
    super(text);
    this.code = code;
  }
}

const lost = () => new Refusal({ code: "lost", text: "The server is not connected." });

/** Keeps itself connected to a server, and pairs requests with their replies. */
export class Link {
  #dial;
  #patience;
  #inflate;
  /** @type {ReturnType<Dial> | null} */
  #connection = null;
  #isOpen = false;
  #retry = 0;
  #watchdog = 0;
  /** @type {Map<string, ((message: any) => void)[]>} */
  #listeners = new Map();
  /** @type {Map<number, {resolve: (reply: Message) => void, reject: (why: Refusal) => void}>} */
  #waiting = new Map();
  #lastId = 0;
  #silentTicks = 0;

  /**
   * @param {string | Dial} way a WebSocket's address, or another transport
   * @param {object} [options]
   * @param {number} [options.patience] the seconds of silence that mean a lost connection
   * @param {import("./inflate.js").Inflate} [options.inflate]
   */
  constructor(way, { patience = 6, inflate } = {}) {
    this.#inflate = inflate;
    this.#dial = typeof way === "string" ? webSocket(way) : way;
    this.#patience = patience;
    this.on("ping", ({ ping }) => this.send({ type: "pong", ping }));
    this.on("frame", ({ frame }) => this.send({ type: "ack", frame }));
  }

  start() {
    this.#connect();
    // Silence is counted in ticks, so that a stalled tab does not blame the link.
    this.#watchdog = setInterval(() => {
      if (++this.#silentTicks > this.#patience) this.drop();
    }, 1000);
  }

  /** Ends the link for good. */
  close() {
    this.#listeners.clear();
    this.drop();
    clearTimeout(this.#retry);
    clearInterval(this.#watchdog);
  }

  /**
   * Listeners run in the order in which they were added. An `error` that answers a `request` goes
   * to its caller instead.
   * @template {keyof Events} Type
   * @param {Type} type
   * @param {(message: Events[Type]) => void} listener
   * @param {AbortSignal} [signal] removes the listener
   */
  on(type, listener, signal) {
    const others = () => (this.#listeners.get(type) ?? []).filter((each) => each !== listener);
    this.#listeners.set(type, [...others(), listener]);
    signal?.addEventListener("abort", () => this.#listeners.set(type, others()));
  }

  /**
   * @param {Message} message
   * @returns {boolean} false if there was no connection to send it on
   */
  send(message) {
    if (!this.#isOpen) return false;
    this.#connection?.send(encodeMessage(message));
    return true;
  }

  /**
   * @param {Message} message
   * @returns {Promise<Message>} its reply; rejects with a Refusal
   */
  request(message) {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      if (this.send({ ...message, id })) this.#waiting.set(id, { resolve, reject });
      else reject(lost());
    });
  }

  /** Gives up this connection, and soon makes another. */
  drop() {
    const connection = this.#connection;
    if (!connection) return;
    this.#connection = null;
    this.#isOpen = false;
    connection.close();
    for (const { reject } of this.#waiting.values()) reject(lost());
    this.#waiting.clear();
    this.#retry = setTimeout(() => this.#connect(), RETRY_MS);
    this.#emit("lost", null);
  }

  #connect() {
    this.#silentTicks = 0;
    const isCurrent = () => this.#connection === connection;
    // Inflating is asynchronous, and nothing may overtake it.
    let queue = Promise.resolve();
    /** @param {() => unknown} job */
    const inTurn = (job) => {
      queue = queue.then(async () => void (isCurrent() && (await job()))).catch(reportError);
    };
    const connection = this.#dial({
      opened: () =>
        inTurn(() => {
          this.#isOpen = true;
          this.#emit("opened", null);
        }),
      closed: () => inTurn(() => this.drop()),
      received: (bytes) =>
        inTurn(async () => {
          this.#silentTicks = 0;
          const message = await decodeMessage(bytes, this.#inflate);
          if (isCurrent()) this.#receive(message);
        }),
    });
    this.#connection = connection;
  }

  /** @param {Message} message */
  #receive(message) {
    const id = message.id ?? 0;
    const caller = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (caller && message.type === "error") {
      caller.reject(new Refusal({ code: message.code, text: message.text }));
      return;
    }
    this.#emit(message.type, message);
    caller?.resolve(message);
  }

  /**
   * @param {string} type
   * @param {Message | null} message
   */
  #emit(type, message) {
    for (const listener of this.#listeners.get(type) ?? []) listener(message);
  }
}
