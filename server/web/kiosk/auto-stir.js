import { now } from "./plan.js";

/** @import { Point } from "../view/geometry.js" */

const STROKE_SECONDS = 2.4;
/** On a screen that stutters the hand slows down, since a jump would leave no wake. */
const LONGEST_STEP_SECONDS = 0.15;
const FIRST_REST_MS = 900;
const REST_MS = 3500;

/** A hand that stirs while nobody else does, and so shows passers-by what to do. */
export class AutoStir {
  #fluid;
  #hand;
  #isWanted = false;
  #timer = 0;
  #stroke = /** @type {import("../view/gestures.js").Stroke | null} */ (null);

  /**
   * @param {import("../fluid.js").Fluid} fluid
   * @param {SVGElement} hand
   */
  constructor(fluid, hand) {
    this.#fluid = fluid;
    this.#hand = hand;
  }

  /** @param {boolean} isWanted */
  set isWanted(isWanted) {
    if (isWanted === this.#isWanted) return;
    this.#isWanted = isWanted;
    this.#lift(FIRST_REST_MS);
  }

  /** @param {number} rest milliseconds until the next stroke */
  #lift(rest) {
    clearTimeout(this.#timer);
    this.#stroke?.end();
    this.#stroke = null;
    this.#hand.classList.remove("down");
    if (this.#isWanted) this.#timer = setTimeout(() => this.#sweep(), rest);
  }

  #sweep() {
    const { tools, view } = this.#fluid;
    const curve = wave(view.aspect);
    const path = view.snapshot?.kind === "volume" ? withinSquare(curve, view.aspect) : curve;
    let [part, last] = [0, now()];
    const stroke = (this.#stroke = tools.begin("stir", path(0), false));
    const glide = () => {
      if (this.#stroke !== stroke) return;
      part += Math.min(now() - last, LONGEST_STEP_SECONDS) / STROKE_SECONDS;
      last = now();
      if (!stroke || part > 1) return this.#lift(REST_MS);
      const point = path(part * part * (3 - 2 * part));
      stroke.move(point);
      const [x, y] = view.screenOf(point);
      this.#hand.style.translate = `${x}px ${y}px`;
      this.#hand.classList.add("down");
      requestAnimationFrame(glide);
    };
    glide();
  }
}

/**
 * A random curve through the middle of the box, roughly along its longer side.
 * @param {number} aspect
 * @returns {(part: number) => Point}
 */
function wave(aspect) {
  const reach = Math.random() < 0.5 ? 0.28 : -0.28;
  const [turns, phase] = [0.4 + 0.6 * Math.random(), Math.random()];
  return (part) => {
    const along = 0.5 + reach * (2 * part - 1);
    const across = 0.5 + 0.17 * Math.sin(2 * Math.PI * (turns * part + phase));
    return aspect >= 1 ? [along, across] : [across, along];
  };
}

/**
 * Shrinks a curve into the middle square of the view, since a volume fills no more than that.
 * @param {(part: number) => Point} curve
 * @param {number} aspect
 * @returns {(part: number) => Point}
 */
function withinSquare(curve, aspect) {
  return (part) => {
    const [x, y] = curve(part);
    return [0.5 + (x - 0.5) / Math.max(1, aspect), 0.5 + (y - 0.5) * Math.min(1, aspect)];
  };
}
