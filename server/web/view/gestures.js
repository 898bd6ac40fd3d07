import { clamp } from "./geometry.js";

/** @import { Point } from "./geometry.js" */

/**
 * What one pointer does from press to release. Points are box fractions.
 * @typedef {object} Stroke
 * @property {(point: Point) => void} move
 * @property {() => void} end
 */

/** Box heights a second. */
const KEY_SPEED = 0.4;
const KEYBOARD = "keyboard";
/** @type {Record<string, Point | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** Turns mouse, pen, touches and held arrow keys on a view into strokes, and always ends them. */
export class Gestures {
  /** @type {Map<number | "keyboard", Stroke>} */
  #strokes = new Map();
  /** @type {Set<string>} */
  #heldKeys = new Set();
  /** @type {Point} */
  #keyPoint = [0.5, 0.5];
  #view;
  #begin;

  /**
   * @param {import("./fluid-view.js").FluidView} view
   * @param {(point: Point, alternate: boolean) => Stroke | null} begin `alternate` is the right
   *   button, a pen's barrel button or Shift
   * @param {AbortSignal} [signal] removes every listener
   */
  constructor(view, begin, signal) {
    this.#view = view;
    this.#begin = begin;
    const { element } = view;
    const options = { signal };
    element.addEventListener("pointerdown", (event) => this.#press(event), options);
    element.addEventListener(
      "pointermove",
      (event) => this.#strokes.get(event.pointerId)?.move(view.pointOf(event)),
      options,
    );
    for (const type of /** @type {const} */ ([
      "pointerup",
      "pointercancel",
      "lostpointercapture",
    ])) {
      element.addEventListener(type, (event) => this.#end(event.pointerId), options);
    }
    element.addEventListener("contextmenu", (event) => event.preventDefault(), options);
    element.addEventListener("keydown", (event) => this.#pressKey(event), options);
    element.addEventListener("keyup", (event) => this.#releaseKey(event.key), options);
    element.addEventListener("blur", () => this.#end(KEYBOARD), options);
    window.addEventListener("blur", () => this.endAll(), options);
    document.addEventListener("visibilitychange", () => this.endAll(), options);
  }

  endAll() {
    for (const id of [...this.#strokes.keys()]) this.#end(id);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0 && event.button !== 2) return;
    this.#end(event.pointerId);
    const stroke = this.#begin(this.#view.pointOf(event), event.button === 2 || event.shiftKey);
    if (!stroke) return;
    this.#strokes.set(event.pointerId, stroke);
    this.#view.element.setPointerCapture(event.pointerId);
  }

  /** @param {number | "keyboard"} id */
  #end(id) {
    if (id === KEYBOARD) this.#heldKeys.clear();
    const stroke = this.#strokes.get(id);
    this.#strokes.delete(id);
    stroke?.end();
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    if (!ARROWS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.#heldKeys.add(event.key);
    if (this.#strokes.has(KEYBOARD)) return;
    const stroke = this.#begin(this.#keyPoint, event.shiftKey);
    if (!stroke) return;
    this.#strokes.set(KEYBOARD, stroke);
    this.#glide(stroke, performance.now());
  }

  /** @param {string} key */
  #releaseKey(key) {
    if (this.#heldKeys.delete(key) && this.#heldKeys.size === 0) this.#end(KEYBOARD);
  }

  /**
   * @param {Stroke} stroke
   * @param {number} since
   */
  #glide(stroke, since) {
    requestAnimationFrame(() => {
      if (this.#strokes.get(KEYBOARD) !== stroke) return;
      const now = performance.now();
      const distance = (KEY_SPEED * (now - since)) / 1000;
      let [x, y] = this.#keyPoint;
      for (const key of this.#heldKeys) {
        const [right, up] = ARROWS[key] ?? [0, 0];
        x = clamp(x + (right * distance) / this.#view.aspect, 0, 1);
        y = clamp(y + up * distance, 0, 1);
      }
      this.#keyPoint = [x, y];
      stroke.move(this.#keyPoint);
      this.#glide(stroke, now);
    });
  }
}
