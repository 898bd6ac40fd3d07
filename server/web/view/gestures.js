import { clamp } from "./geometry.js";

/** @import { Point } from "./geometry.js" */

/**
 * What one pointer does from press to release. Points are box fractions.
 * @typedef {object} Stroke
 * @property {(point: Point) => void} move
 * @property {(cancelled?: boolean) => void} end `cancelled` if the pointer was taken away, not lifted
 */

/** Box heights a second. */
const KEY_SPEED = 0.4;
const KEYBOARD = "keyboard";
/** @type {Record<string, Point | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** Turns mouse, pen, touches and keys on a view into strokes, and always ends them. */
export class Gestures {
  /** Whether the arrow keys press as they move. If not they move a cursor, and Enter presses. */
  arrowsPress = () => true;
  /** Whether they turn the view, which has no edge to stop at. */
  arrowsTurn = () => false;
  /** Whether a second finger cancels the first one's stroke, and both begin as alternate ones. */
  pinches = () => false;
  /** Where each finger on a touchscreen is. @type {Map<number, {point: Point, alternate: boolean}>} */
  #fingers = new Map();
  /** @type {Map<number | "keyboard", Stroke>} */
  #strokes = new Map();
  /** @type {Set<string>} */
  #heldKeys = new Set();
  /** @type {Point} */
  #keyPoint = [0.5, 0.5];
  #gliding = false;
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
    element.addEventListener("pointermove", (event) => this.#move(event), options);
    for (const type of /** @type {const} */ ([
      "pointerup",
      "pointercancel",
      "lostpointercapture",
    ])) {
      element.addEventListener(
        type,
        ({ pointerId }) => this.#end(pointerId, type !== "pointerup"),
        options,
      );
    }
    element.addEventListener("contextmenu", (event) => event.preventDefault(), options);
    element.addEventListener("keydown", (event) => this.#pressKey(event), options);
    element.addEventListener("keyup", (event) => this.#releaseKey(event.key), options);
    element.addEventListener("blur", () => this.#dropKeys(), options);
    window.addEventListener("blur", () => this.endAll(), options);
    document.addEventListener("visibilitychange", () => this.endAll(), options);
  }

  endAll() {
    this.#dropKeys();
    for (const id of [...this.#strokes.keys(), ...this.#fingers.keys()]) this.#end(id, true);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0 && event.button !== 2) return;
    if (this.#view.isBeside(event)) return;
    this.#end(event.pointerId, true);
    this.#showCursor(false);
    const isPinch = event.pointerType === "touch" && this.#fingers.size > 0 && this.pinches();
    for (const [id, { point, alternate }] of isPinch ? [...this.#fingers] : []) {
      if (alternate) continue;
      this.#end(id, true);
      this.#start(id, point, true, true);
    }
    const alternate = isPinch || event.button === 2 || event.shiftKey;
    this.#start(
      event.pointerId,
      this.#view.pointOf(event),
      alternate,
      event.pointerType === "touch",
    );
  }

  /**
   * @param {number} id
   * @param {Point} point
   * @param {boolean} alternate
   * @param {boolean} isFinger
   */
  #start(id, point, alternate, isFinger) {
    const stroke = this.#begin(point, alternate);
    if (stroke) this.#strokes.set(id, stroke);
    if (isFinger) this.#fingers.set(id, { point, alternate });
    if (stroke) this.#view.element.setPointerCapture(id);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const [stroke, finger] = [
      this.#strokes.get(event.pointerId),
      this.#fingers.get(event.pointerId),
    ];
    if (finger) finger.point = this.#view.pointOf(event);
    stroke?.move(this.#view.pointOf(event));
  }

  /**
   * @param {number | "keyboard"} id
   * @param {boolean} cancelled
   */
  #end(id, cancelled) {
    const stroke = this.#strokes.get(id);
    this.#strokes.delete(id);
    if (id !== KEYBOARD) this.#fingers.delete(id);
    else if (this.arrowsTurn()) this.#keyPoint = [0.5, 0.5];
    stroke?.end(cancelled);
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    const { key, altKey, ctrlKey, metaKey, shiftKey, target } = event;
    const isEnter = key === "Enter" && target === this.#view.element;
    if (!(ARROWS[key] || isEnter) || altKey || ctrlKey || metaKey) return;
    event.preventDefault();
    this.#heldKeys.add(key);
    this.#showCursor(!this.arrowsPress());
    if (this.#isPressing() && !this.#strokes.has(KEYBOARD)) {
      const stroke = this.#begin(this.#keyPoint, shiftKey);
      if (stroke) this.#strokes.set(KEYBOARD, stroke);
    }
    if (!this.#gliding) this.#glide(performance.now());
  }

  /** @param {string} key */
  #releaseKey(key) {
    if (this.#heldKeys.delete(key) && !this.#isPressing()) this.#end(KEYBOARD, false);
  }

  #isPressing() {
    return this.arrowsPress() ? this.#heldKeys.size > 0 : this.#heldKeys.has("Enter");
  }

  #dropKeys() {
    this.#heldKeys.clear();
    this.#end(KEYBOARD, true);
    this.#showCursor(false);
  }

  /** @param {boolean} shown */
  #showCursor(shown) {
    const { scene } = this.#view;
    if (shown || scene.cursor) this.#view.redraw();
    scene.cursor = shown ? this.#keyPoint : null;
  }

  /** @param {number} since */
  #glide(since) {
    this.#gliding = true;
    requestAnimationFrame(() => {
      this.#gliding = false;
      if (this.#heldKeys.size === 0) return;
      const now = performance.now();
      const distance = (KEY_SPEED * (now - since)) / 1000;
      let [x, y] = this.#keyPoint;
      for (const key of this.#heldKeys) {
        const [right, up] = ARROWS[key] ?? [0, 0];
        x += (right * distance) / this.#view.aspect;
        y += up * distance;
      }
      this.#keyPoint = this.arrowsTurn() ? [x, y] : [clamp(x, 0, 1), clamp(y, 0, 1)];
      this.#showCursor(!this.arrowsPress());
      this.#strokes.get(KEYBOARD)?.move(this.#keyPoint);
      this.#glide(now);
    });
  }
}
