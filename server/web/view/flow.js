import { wrap } from "./geometry.js";
import { pixelMap } from "./picture.js";

/** A step of the path covers at most about this many samples. */
const STRIDE = 0.7;
const MOST_STEPS = 6;

/** The fluid's velocity on a coarse periodic grid, in box fractions per unit of simulated time. */
export class Flow {
  #size;
  #maps;
  #x;
  #y;
  /** The velocity found by the last `sample`. Thousands of samples a frame must not allocate. */
  vx = 0;
  vy = 0;

  /**
   * @param {{size: [number, number], grid: number[], bin: number}} shape
   * @param {Float32Array} x indexed [ix, iy]
   * @param {Float32Array} y
   */
  constructor(shape, x, y) {
    this.#size = shape.size;
    this.#maps = [pixelMap(shape, 0), pixelMap(shape, 1)];
    this.#x = x;
    this.#y = y;
  }

  /**
   * Sets `vx` and `vy` to the velocity at a point of the box.
   * @param {number} x
   * @param {number} y
   */
  sample(x, y) {
    const width = this.#size[0];
    const height = this.#size[1];
    const px = wrap(x) * this.#maps[0].scale + this.#maps[0].offset + width;
    const py = wrap(y) * this.#maps[1].scale + this.#maps[1].offset + height;
    const ix = Math.floor(px);
    const iy = Math.floor(py);
    const west = (ix % width) * height;
    const east = ((ix + 1) % width) * height;
    const south = iy % height;
    const north = (iy + 1) % height;
    const ne = (px - ix) * (py - iy);
    const se = px - ix - ne;
    const nw = py - iy - ne;
    const sw = 1 - ne - se - nw;
    const u = this.#x;
    const v = this.#y;
    this.vx =
      sw * u[west + south] + se * u[east + south] + nw * u[west + north] + ne * u[east + north];
    this.vy =
      sw * v[west + south] + se * v[east + south] + nw * v[west + north] + ne * v[east + north];
  }

  /**
   * Carries a point along by midpoint steps, which circle a vortex where Euler steps spiral out.
   * @param {{x: number, y: number}} point
   * @param {number} duration simulated time
   * @returns {boolean} false if the way was too long to follow
   */
  carry(point, duration) {
    let { x, y } = point;
    this.sample(x, y);
    const speed = Math.abs(this.vx) * this.#maps[0].scale + Math.abs(this.vy) * this.#maps[1].scale;
    const needed = Math.ceil((speed * duration) / STRIDE);
    const steps = Math.min(MOST_STEPS, needed);
    const dt = duration / steps;
    for (let step = 0; step < steps; step++) {
      if (step > 0) this.sample(x, y);
      this.sample(x + (this.vx * dt) / 2, y + (this.vy * dt) / 2);
      x += this.vx * dt;
      y += this.vy * dt;
    }
    point.x = wrap(x);
    point.y = wrap(y);
    return needed <= 3 * MOST_STEPS;
  }
}
