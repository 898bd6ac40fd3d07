/** @import { Message } from "../wire/messages.js" */

/** @typedef {() => Message} Letter writes a request when its turn comes */

/**
 * Sends costly requests one at a time, however many fingers make them. A request is written only
 * when its turn comes, so it holds all that happened while it waited.
 */
export class Courier {
  /** @type {Map<Letter, (accepted: boolean) => void>} */
  #waiting = new Map();
  #busy = false;
  #ask;

  /** @param {(message: Message) => Promise<Message | null>} ask gives null for a refusal */
  constructor(ask) {
    this.#ask = ask;
  }

  /**
   * @param {Letter} letter keeps its place if it is already waiting
   * @param {(accepted: boolean) => void} [onReply]
   */
  post(letter, onReply = () => {}) {
    this.#waiting.set(letter, onReply);
    if (!this.#busy) this.#deliver();
  }

  async #deliver() {
    this.#busy = true;
    try {
      for (const [letter, onReply] of this.#waiting) {
        this.#waiting.delete(letter);
        onReply((await this.#ask(letter())) !== null);
      }
    } finally {
      this.#busy = false;
    }
  }
}
