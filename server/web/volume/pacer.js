import { clamp } from "../view/geometry.js";

/** A painting should be finished within this time. */
const GOAL_MS = 45;
/** A picture that stands still is painted again after each wait, with that many times the rays. */
const RESTS = [
  { wait: 250, factor: 8 },
  { wait: 1500, factor: 64 },
];
const RAYS = { software: [8e3, 3e4, 1e6], hardware: [4e4, 3e5, 2.5e6] };

/** Chooses how many rays the machine can carry, and never lets paintings queue up. */
export class Pacer {
  #gl;
  #redraw;
  #limits;
  #rays;
  /** @type {WebGLSync | null} */
  #fence = null;
  #isOwed = false;
  /** How many of the rests have passed. */
  #rests = 0;
  #timer = 0;

  /**
   * @param {import("../view/gl-painter.js").GlPainter} painter
   * @param {() => void} redraw
   */
  constructor({ gl, isSoftware }, redraw) {
    this.#gl = gl;
    this.#redraw = redraw;
    const [fewest, first, most] = isSoftware ? RAYS.software : RAYS.hardware;
    this.#limits = { fewest, most };
    this.#rays = first;
  }

  /**
   * @param {boolean} hasChanged whether the picture differs from the last one
   * @returns {{rays: number, isFine: boolean} | null} null while the last painting is under way.
   *   It then asks for another when that is done.
   */
  begin(hasChanged) {
    if (hasChanged) this.#rests = 0;
    this.#isOwed = this.#fence !== null;
    if (this.#isOwed) return null;
    const rays = Math.min(this.#limits.most, this.#rays * (RESTS[this.#rests - 1]?.factor ?? 1));
    // Few distinct sizes, so that the picture does not shimmer.
    return { rays: 2 ** (Math.round(2 * Math.log2(rays)) / 2), isFine: this.#rests > 0 };
  }

  /**
   * Call once the painting has been ordered.
   * @param {boolean} hasMarched whether it marched its rays, and so tells what they cost
   */
  end(hasMarched) {
    const gl = this.#gl;
    const fence = (this.#fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0));
    gl.flush();
    const [start, rests] = [performance.now(), this.#rests];
    const check = () => {
      if (!fence || gl.isContextLost()) return;
      if (gl.getSyncParameter(fence, gl.SYNC_STATUS) !== gl.SIGNALED) {
        this.#timer = setTimeout(check, 4);
        return;
      }
      gl.deleteSync(fence);
      this.#fence = null;
      if (hasMarched && rests === 0) this.#learn(performance.now() - start);
      if (this.#isOwed) this.#redraw();
      else if (RESTS[rests]) this.#timer = setTimeout(() => this.#rest(), RESTS[rests].wait);
    };
    clearTimeout(this.#timer);
    this.#timer = setTimeout(check, 4);
  }

  close() {
    clearTimeout(this.#timer);
  }

  /** @param {number} milliseconds what the last painting took */
  #learn(milliseconds) {
    const { fewest, most } = this.#limits;
    const factor = clamp(Math.sqrt(GOAL_MS / milliseconds), 0.75, 1.1);
    this.#rays = clamp(this.#rays * factor, fewest, most);
  }

  #rest() {
    this.#rests++;
    this.#redraw();
  }
}
