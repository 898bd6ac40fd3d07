/** @import { Parameter } from "../wire/messages.js" */

/**
 * How a parameter's values lie along a slider that counts whole notches from 0.
 * @param {Pick<Parameter, "kind" | "step" | "log" | "off">} parameter
 * @param {[number, number]} range
 */
export function sliderScale({ kind, step, log, off }, range) {
  const [low, high] = log ? range.map(Math.log10) : range;
  const finest = 10 ** Math.floor(Math.log10((high - low) / 50 || 1));
  const notch = step || (kind === "integer" && !log ? Math.max(1, finest) : finest);
  const first = log && off ? 1 : 0;
  const notches = first + Math.round((high - low) / notch);
  return {
    notches,
    /** @param {number} position */
    valueAt(position) {
      if (position < first) return 0;
      const along = Math.min(high, low + (position - first) * notch);
      const value = log ? Number((10 ** along).toPrecision(2)) : along;
      if (kind === "integer") return Math.round(value);
      // Sums of decimal steps are off in their last bits, and miss zero.
      return !log && Math.abs(value) < notch * 1e-6 ? 0 : Number(value.toPrecision(10));
    },
    /** @param {number} value one beyond the range lands on the nearest end */
    positionOf(value) {
      if (log && value <= 0) return 0;
      const along = log ? Math.log10(value) : value;
      return Math.min(notches, Math.max(0, first + Math.round((along - low) / notch)));
    },
  };
}
