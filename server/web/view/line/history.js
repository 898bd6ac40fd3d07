// The recent past of a one-dimensional fluid, as a picture of x against t.

import { paintable } from "../paintable.js";
import { fullScale, nearestPixel } from "../picture.js";

/** @import { Look, Picture, Style } from "../picture.js" */

export const ROWS = 320;
const ROWS_PER_SECOND = 24;
const MOST_COLUMNS = 768;
/** The time between rows is kept until the fluid's pace has changed by this factor. */
const PACE_SLACK = 2.5;

/**
 * @typedef {object} Moment
 * @property {number} time
 * @property {Picture} picture
 * @property {{look: string, picture: Picture, style: Style}} [painted]
 */

export class History {
  /** The simulated time between rows. */
  interval = 0;
  /** @type {Moment[]} */
  #moments = [];
  /** @type {Moment | null} */
  #now = null;
  #subject = "";
  #epoch = NaN;

  /** @param {import("../scene.js").Snapshot} snapshot */
  add({ epoch, time, picture, pace = 0, isRewound, fullScale: top }) {
    const subject = [picture.component, picture.isReservoir || top, picture.grid[0]].join();
    const isRestarted = epoch !== this.#epoch && !isRewound;
    if (subject !== this.#subject || isRestarted) this.#moments = [];
    [this.#subject, this.#epoch] = [subject, epoch];
    const wanted = pace / ROWS_PER_SECOND;
    const isOff = Math.abs(Math.log(wanted / this.interval)) > Math.log(PACE_SLACK);
    if (wanted > 0 && (isOff || this.#moments.length === 0)) this.interval = wanted;
    this.interval ||= 1;
    this.#now = { time, picture };
    // Whoever rewinds may come forward again.
    if (isRewound) return;
    const oldest = time - 2 * ROWS * this.interval;
    const moments = this.#moments.filter((moment) => moment.time < time && moment.time > oldest);
    const last = moments.at(-1);
    if (!last || this.#rowOf(last.time) < this.#rowOf(time)) moments.push(this.#now);
    this.#moments = moments.slice(-4 * ROWS);
  }

  /** The time at the top edge of the picture. */
  get end() {
    return (this.#rowOf(this.#now?.time ?? 0) + 1) * this.interval;
  }

  /**
   * The newest row is at the top. A row between two moments blends their densities.
   * @param {Look} look
   * @returns {[Picture, Style]}
   */
  paintable(look) {
    const now = /** @type {Moment} */ (this.#now);
    const moments = [...this.#moments.filter(({ time }) => time < now.time), now];
    const columns = Math.min(MOST_COLUMNS, now.picture.grid[0]);
    const { picture: newest, style } = row(now, look, columns);
    /** @type {Picture} */
    const whole = {
      size: [columns, ROWS],
      grid: [columns, ROWS],
      bin: 1,
      bounded: true,
      density: new Uint16Array(columns * ROWS),
      second: newest.second && new Uint16Array(columns * ROWS),
      phase: newest.phase && new Uint8Array(columns * ROWS),
      tints: newest.tints && new Uint32Array(columns * ROWS),
    };
    let index = moments.length - 1;
    for (let iy = ROWS - 1; iy >= 0; iy--) {
      const time = Math.min(now.time, this.end - (ROWS - 1 - iy + 0.5) * this.interval);
      while (index > 0 && moments[index].time > time) index--;
      const [before, after] = [moments[index], moments[index + 1] ?? now];
      if (before.time > time + this.interval) break;
      const part = Math.max(0, (time - before.time) / (after.time - before.time) || 0);
      const [from, to] = [before, after].map((moment) => row(moment, look, columns).picture);
      const nearer = part < 0.5 ? from : to;
      blend(whole.density, iy, from.density, to.density, part);
      blend(whole.second, iy, from.second, to.second, part);
      blend(whole.phase, iy, nearer.phase, nearer.phase, 0);
      blend(whole.tints, iy, nearer.tints, nearer.tints, 0);
    }
    return [whole, style];
  }

  /** @param {number} time */
  #rowOf(time) {
    return Math.floor(time / this.interval);
  }
}

/** @typedef {Uint8Array | Uint16Array | Uint32Array | null | undefined} Values */

/**
 * @param {Values} target
 * @param {number} iy
 * @param {Values} from
 * @param {Values} to
 * @param {number} part
 */
function blend(target, iy, from, to, part) {
  if (!target || !from || !to) return;
  for (let ix = 0; ix < from.length; ix++) {
    target[ix * ROWS + iy] = from[ix] + part * (to[ix] - from[ix]);
  }
}

/**
 * A moment as one row of the picture, whatever size and depth it came in.
 * @param {Moment} moment
 * @param {Look} look
 * @param {number} columns
 */
function row(moment, look, columns) {
  const key = [look.mode, look.palette, look.gain].join();
  if (moment.painted?.look === key) return moment.painted;
  const [picture, style] = paintable(moment.picture, look);
  const pixels = Array.from({ length: columns }, (_, ix) => nearestPixel(picture, ix / columns, 0));
  const { density, second, phase, tints } = picture;
  /** @param {Picture["density"]} values */
  const words = (values) => {
    const factor = 65535 / fullScale(values);
    return Uint16Array.from(pixels, (at) => values[at] * factor);
  };
  const resampled = {
    ...picture,
    density: words(density),
    second: second && words(second),
    phase: phase && Uint8Array.from(pixels, (at) => phase[at]),
    tints: tints && Uint32Array.from(pixels, (at) => tints[at]),
  };
  return (moment.painted = { look: key, picture: resampled, style });
}
