const MOST_UNANSWERED = 256;

/** Times the way from a touch to the first frame that shows it. */
export class DelayMeter {
  /** Milliseconds, smoothed. @type {number | null} */
  delay = null;
  /** @type {{input: number, sent: number}[]} */
  #unanswered = [];
  #lastInput = 0;

  /** The number to send with an input that leaves now. */
  stamp() {
    this.#unanswered.push({ input: ++this.#lastInput, sent: performance.now() });
    if (this.#unanswered.length > MOST_UNANSWERED) this.#unanswered.shift();
    return this.#lastInput;
  }

  /** @param {number} input the last one that a frame reflects */
  arrived(input) {
    while (this.#unanswered.length > 0 && this.#unanswered[0].input <= input) {
      const delay = performance.now() - this.#unanswered[0].sent;
      this.delay = this.delay === null ? delay : 0.9 * this.delay + 0.1 * delay;
      this.#unanswered.shift();
    }
  }

  forget() {
    this.#unanswered = [];
  }
}
