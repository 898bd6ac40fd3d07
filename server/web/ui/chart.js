import { context2d } from "../view/flat-painter.js";
import { resize } from "../view/surface.js";
import { brief, make } from "./dom.js";

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {[number, number][]} points
 * @property {boolean} [guide] theory, which is dashed
 */

const WHITE = "#eef4ff";
const COLOURS = ["#6fdcff", "#ffc15e", "#ff9ff0", "#8fa2ff"];
const DIM = "#a9b7d0";
/** A logarithmic plot shows this many decades under its peak. */
const DECADES = 6;

/** A small line chart, with its latest values as text beneath it. */
export class Chart {
  #context = context2d(make("canvas", { ariaHidden: "true" }));
  #key = make("p");
  #log;
  #anchors;
  #across;

  /**
   * @param {string} title
   * @param {string} across the horizontal axis's name
   * @param {"from zero" | "close" | "log"} scale `close` fits the data, and `log` is of both axes
   */
  constructor(title, across, scale) {
    this.#log = scale === "log";
    this.#anchors = scale === "from zero" ? [0] : [];
    this.#across = across;
    this.element = make(
      "figure",
      {},
      make("figcaption", {}, title),
      this.#context.canvas,
      this.#key,
    );
  }

  /** @param {Series[]} series */
  show(series) {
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
    const lines = series.map(({ label, points, guide }, index) => ({
      label,
      guide,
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
    const [least, top] = span([...measured.map(([, y]) => y), ...this.#anchors], 0.1);
    const bottom = this.#log ? Math.max(least, top - DECADES) : least;

    const em = height / 12.5;
    const plot = { left: 3.8 * em, top: em / 2, width: width - 4 * em, height: height - 2.2 * em };
    /** @param {number} value */
    const tick = (value) => brief(this.#log ? 10 ** value : value, this.#log ? 1 : 3);
    context.font = `${em}px Inter, system-ui, sans-serif`;
    context.textBaseline = "middle";
    context.fillStyle = "rgb(255 255 255 / 4%)";
    context.fillRect(plot.left, plot.top, plot.width, plot.height);
    context.fillStyle = DIM;
    context.textAlign = "right";
    context.fillText(tick(top), plot.left - em / 2, plot.top + em / 4, 3.3 * em);
    context.fillText(tick(bottom), plot.left - em / 2, plot.top + plot.height - em / 4, 3.3 * em);
    context.fillText(tick(right), plot.left + plot.width, height - 0.6 * em);
    context.textAlign = "center";
    context.fillText(this.#across, plot.left + plot.width / 2, height - 0.6 * em);
    context.textAlign = "left";
    context.fillText(tick(left), plot.left, height - 0.6 * em);

    context.save();
    context.beginPath();
    context.rect(plot.left, plot.top - 2, plot.width, plot.height + 4);
    context.clip();
    context.lineJoin = "round";
    context.lineWidth = em / 7;
    for (const { points, guide, colour } of lines) {
      context.beginPath();
      for (const [x, y] of points) {
        const [across, down] = [(x - left) / (right - left), (top - y) / (top - bottom)];
        context.lineTo(plot.left + across * plot.width, plot.top + down * plot.height);
      }
      context.setLineDash(guide ? [em / 3, em / 3] : []);
      context.strokeStyle = colour;
      context.stroke();
    }
    context.restore();

    this.#key.replaceChildren(
      ...lines.map(({ label, points, guide, colour }) => {
        const latest = this.#log ? undefined : points.at(-1)?.[1];
        const text = latest === undefined ? label : `${label} ${brief(latest, 4)}`;
        const entry = make("span", { className: guide ? "theory" : "" }, text);
        entry.style.color = colour;
        return entry;
      }),
    );
  }
}

/**
 * The least and the greatest, never equal.
 * @param {number[]} values
 * @param {number} least the least spread, as a part of the greatest value
 */
function span(values, least) {
  if (values.length === 0) return [0, 1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  // A steady value must look steady, and not as its last digits magnified.
  const slack = Math.max(0, least * Math.abs(high) - (high - low)) / 2;
  return high > low || slack > 0 ? [low - slack, high + slack] : [low, low + 1];
}
