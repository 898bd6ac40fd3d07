import { context2d } from "../view/flat-painter.js";
import { resize } from "../view/surface.js";
import { brief, icon, make, write } from "../ui/dom.js";

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {[number, number][]} points
 * @property {boolean} [guide] theory, which is dashed
 * @property {boolean} [dotted] shown as its points, with no line
 */

const WHITE = "#eef4ff";
const COLOURS = ["#6fdcff", "#ffc15e", "#ff9ff0", "#8fa2ff"];
const DIM = "#a9b7d0";
/** A logarithmic plot shows this many decades under its peak. */
const DECADES = 6;
const DOWNLOAD = "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 19.5h14";

/**
 * @typedef {object} Framing
 * @property {number[]} [marks] places along the horizontal axis, each of which gets a faint line
 * @property {number} [leastSpread] of the vertical axis
 */

/** A small line chart, with its latest values as text beneath it. */
export class Chart {
  #context = context2d(make("canvas", { ariaHidden: "true" }));
  #key = make("p");
  #note = make("p", { className: "caution", hidden: true });
  #log;
  #anchors;
  #across;
  #save;
  /** @type {[Series[], Framing] | null} */
  #shown = null;

  /**
   * @param {string} title
   * @param {string} across the horizontal axis's name
   * @param {"from zero" | "close" | "log"} scale `close` fits the data, and `log` is of both axes
   * @param {() => unknown} onSave downloads its numbers
   */
  constructor(title, across, scale, onSave) {
    this.#log = scale === "log";
    this.#anchors = scale === "from zero" ? [0] : [];
    this.#across = across;
    const ariaLabel = `Download ${title} as CSV`;
    this.#save = make(
      "button",
      { ariaLabel, disabled: true, onclick: onSave },
      icon(DOWNLOAD),
      "CSV",
    );
    this.element = make(
      "figure",
      {},
      make("figcaption", {}, title),
      this.#save,
      this.#context.canvas,
      this.#key,
      this.#note,
    );
    new ResizeObserver(() => this.#shown && this.#draw(...this.#shown)).observe(
      this.#context.canvas,
    );
  }

  /** @param {string} text a note under the chart, or "" for none */
  explain(text) {
    write(this.#note, text);
    this.#note.hidden = !text;
  }

  /**
   * @param {Series[]} series
   * @param {Framing} [framing]
   */
  show(series, framing = {}) {
    this.#shown = [series, framing];
    this.#save.disabled = false;
    this.#draw(series, framing);
  }

  /**
   * @param {Series[]} series
   * @param {Framing} framing
   */
  #draw(series, { marks = [], leastSpread = 0 }) {
    const context = this.#context;
    const { clientWidth: width, clientHeight: height } = context.canvas;
    if (width === 0) return;
    resize(context.canvas, [
      Math.round(width * devicePixelRatio),
      Math.round(height * devicePixelRatio),
    ]);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);

    // White is kept for theory, where there is any.
    const colours = series.some(({ guide }) => guide) ? COLOURS : [WHITE, ...COLOURS];
    const lines = series.map(({ label, points, guide, dotted }, index) => ({
      label,
      guide,
      dotted,
      colour: guide ? WHITE : colours[index % colours.length],
      points: points
        .map((point) => (this.#log ? point.map(Math.log10) : point))
        .filter((point) => point.every(Number.isFinite)),
    }));
    // A power law runs away from the data, so it does not set the scales.
    const measured = lines.flatMap(({ points, guide }) => (guide && this.#log ? [] : points));
    const [left, right] = span(
      measured.map(([x]) => x),
      0,
    );
    const [least, top] = span([...measured.map(([, y]) => y), ...this.#anchors], 0.1, leastSpread);
    const bottom = this.#log ? Math.max(least, top - DECADES) : least;

    const em = height / 12.5;
    const plot = {
      left: 3.8 * em,
      top: em / 2,
      width: width - 4.2 * em,
      height: height - 2.2 * em,
    };
    /** @param {number} value */
    const tick = (value) => brief(this.#log ? 10 ** value : value, this.#log ? 1 : 3);
    /** Rounding error reads as 0. @type {(value: number, part: number) => number} */
    const plain = (value, part) => (Math.abs(value) < part * (top - bottom) ? 0 : value);
    context.font = `${em}px Inter, system-ui, sans-serif`;
    context.textBaseline = "middle";
    context.fillStyle = "rgb(255 255 255 / 4%)";
    context.fillRect(plot.left, plot.top, plot.width, plot.height);
    context.fillStyle = "rgb(255 255 255 / 22%)";
    for (const mark of new Set(marks.filter((each) => left < each && each < right))) {
      const x = plot.left + ((mark - left) / (right - left)) * plot.width;
      context.fillRect(Math.round(x), plot.top, 1, plot.height);
    }
    context.fillStyle = DIM;
    context.textAlign = "right";
    context.fillText(tick(plain(top, 1e-3)), plot.left - em / 2, plot.top + em / 4, 3.3 * em);
    context.fillText(
      tick(plain(bottom, 1e-3)),
      plot.left - em / 2,
      plot.top + plot.height - em / 4,
      3.3 * em,
    );
    context.fillText(tick(right), plot.left + plot.width, height - 0.6 * em);
    context.textAlign = "center";
    context.fillText(this.#across, plot.left + plot.width / 2, height - 0.6 * em);
    context.textAlign = "left";
    context.fillText(tick(left), plot.left, height - 0.6 * em);

    context.save();
    context.beginPath();
    context.rect(plot.left - em / 4, 0, plot.width + em / 2, plot.height + em);
    context.clip();
    context.lineJoin = "round";
    context.lineWidth = em / 7;
    for (const { points, guide, dotted, colour } of lines) {
      const places = points.map(([x, y]) => [
        plot.left + ((x - left) / (right - left)) * plot.width,
        plot.top + ((top - y) / (top - bottom)) * plot.height,
      ]);
      context.beginPath();
      context.strokeStyle = context.fillStyle = colour;
      context.setLineDash(guide ? [em / 3, em / 4] : []);
      // A paused fluid has one sample, which makes no line.
      if (dotted || places.length === 1) {
        for (const [x, y] of places) context.roundRect(x - em / 4, y - em / 4, em / 2, em / 2, em);
        context.fill();
      } else {
        if (guide) curveThrough(context, places);
        else for (const [x, y] of places) context.lineTo(x, y);
        context.stroke();
      }
    }
    context.restore();

    this.#key.replaceChildren(
      ...lines.map(({ label, points, guide, dotted, colour }) => {
        const latest = this.#log ? undefined : points.at(-1)?.[1];
        const text = latest === undefined ? label : `${label} ${brief(plain(latest, 1e-7), 4)}`;
        const entry = make("span", { className: guide ? "theory" : dotted ? "dotted" : "" }, text);
        entry.style.color = colour;
        return entry;
      }),
    );
  }
}

/**
 * A smooth line through points that run rightwards. Theory is smooth, but is sampled seldom.
 * @param {CanvasRenderingContext2D} context
 * @param {number[][]} places
 */
function curveThrough(context, places) {
  const slopes = places.map((_, i) => {
    const [before, after] = [places[i - 1] ?? places[i], places[i + 1] ?? places[i]];
    return (after[1] - before[1]) / (after[0] - before[0]) || 0;
  });
  places.forEach(([x, y], i) => {
    const [lastX, lastY] = places[i - 1] ?? [x, y];
    const third = (x - lastX) / 3;
    const lastSlope = slopes[i - 1] ?? 0;
    context.bezierCurveTo(
      lastX + third,
      lastY + third * lastSlope,
      x - third,
      y - third * slopes[i],
      x,
      y,
    );
  });
}

/**
 * The least and the greatest, never equal.
 * @param {number[]} values
 * @param {number} least the least spread, as a part of the greatest value
 * @param {number} [leastSpread] likewise, as a number
 */
function span(values, least, leastSpread = 0) {
  if (values.length === 0) return [0, 1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  // A steady value must look steady, and not as its last digits magnified.
  const slack = Math.max(0, Math.max(leastSpread, least * Math.abs(high)) - (high - low)) / 2;
  return high > low || slack > 0 ? [low - slack, high + slack] : [low, low + 1];
}
