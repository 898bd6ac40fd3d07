import { decodeMessage, encodeMessage } from "./codec.js";

/** @import { Message, Messages } from "./messages.js" */

/** @typedef {Messages & {opened: null, lost: null}} Events */

const RETRY_MS = 500;
/** Counted in timer ticks of a second, so that a stalled tab does not blame the link. */
const MOST_SILENT_TICKS = 6;

/** A request that the server refused, or that was cut off (code `lost`). */
export class Refusal extends Error {
  /** @param {import("./messages.js").Remark} remark */
  constructor({ code, text }) {
    super(text);
    this.code = code;
  }
}

const lost = () => new Refusal({ code: "lost", text: "The server is not connected." });

/** A WebSocket that keeps itself connected, and pairs requests with their replies. */
export class Link {
  #url;
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<string, ((message: any) => void)[]>} */
  #listeners = new Map();
  /** @type {Map<number, {resolve: (reply: Message) => void, reject: (why: Refusal) => void}>} */
  #waiting = new Map();
  #lastId = 0;
  #silentTicks = 0;

  /** @param {string} url */
  constructor(url) {
    this.#url = url;
    this.on("ping", ({ ping }) => this.send({ type: "pong", ping }));
    this.on("frame", ({ frame }) => this.send({ type: "ack", frame }));
  }

  start() {
    this.#connect();
    setInterval(() => {
      if (++this.#silentTicks > MOST_SILENT_TICKS) this.drop();
    }, 1000);
  }

  /**
   * Listeners run in the order in which they were added. An `error` that answers a `request` goes
   * to its caller instead.
   * @template {keyof Events} Type
   * @param {Type} type
   * @param {(message: Events[Type]) => void} listener
   */
  on(type, listener) {
    this.#listeners.set(type, [...(this.#listeners.get(type) ?? []), listener]);
  }

  /**
   * @param {Message} message
   * @returns {boolean} false if there was no connection to send it on
   */
  send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(encodeMessage(message));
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
    if (!this.#socket) return;
    this.#socket.close();
    this.#socket = null;
    for (const { reject } of this.#waiting.values()) reject(lost());
    this.#waiting.clear();
    setTimeout(() => this.#connect(), RETRY_MS);
    this.#emit("lost", null);
  }

  #connect() {
    const socket = new WebSocket(this.#url);
    socket.binaryType = "arraybuffer";
    this.#socket = socket;
    this.#silentTicks = 0;
    // Inflating is asynchronous, and nothing may overtake it.
    let queue = Promise.resolve();
    /** @param {() => unknown} job */
    const inTurn = (job) => {
      queue = queue
        .then(async () => void (this.#socket === socket && (await job())))
        .catch(reportError);
    };
    socket.onopen = () => inTurn(() => this.#emit("opened", null));
    socket.onclose = () => inTurn(() => this.drop());
    socket.onmessage = ({ data }) => {
      this.#silentTicks = 0;
      inTurn(async () => {
        const message = await decodeMessage(data);
        if (this.#socket === socket) this.#receive(message);
      });
    };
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
