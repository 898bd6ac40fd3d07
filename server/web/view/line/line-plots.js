import * as axes from "../axes.js";
import { drawBrush, drawCursor } from "../brush-marks.js";
import { clipped, strokeFinger } from "../marks.js";
import { EMPTY, fullScale, partsOf } from "../picture.js";
import { componentColour } from "../tints.js";
import { drawFilledCurve, drawPhaseCurve } from "./curves.js";
import { History, ROWS } from "./history.js";

/** @import { Rect } from "../geometry.js" */
/** @import { Overlay } from "../marks.js" */
/** @import { Snapshot } from "../scene.js" */

/** Where each plot begins and ends, from the top. */
const PLOTS = { density: [0, 0.3], phase: [0.33, 0.47], history: [0.5, 1] };
/** The density's axis leaves this much room over the highest peak so far. */
const PEAK_ROOM = 1.15;
/** @type {[number, string][]} */
const PHASE_TICKS = [
  [0, "−π"],
  [0.5, "0"],
  [1, "π"],
];
const PHASE_COLOUR = [255, 214, 140];
const TOTAL_COLOUR = [238, 244, 255];

/** Shows a one-dimensional fluid: its density and its phase, over a picture of x against t. */
export class LinePlots {
  history = new History();
  #view;
  /** The highest density since the fluid started, as a part of the full scale. */
  #peak = 0;
  #scale = "";

  /** @param {import("../fluid-view.js").FluidView} view */
  constructor(view) {
    this.#view = view;
  }

  /** @param {Snapshot} snapshot each one, whether or not it is drawn */
  add(snapshot) {
    this.history.add(snapshot);
    const { density, second } = snapshot.picture;
    const scale = [snapshot.epoch, snapshot.fullScale].join();
    if (scale !== this.#scale) this.#peak = 0;
    this.#scale = scale;
    for (let at = 0; at < density.length; at++) {
      this.#peak = Math.max(this.#peak, (density[at] + (second?.[at] ?? 0)) / fullScale(density));
    }
  }

  /**
   * Where the picture of x against t lies.
   * @param {Rect} rect all three plots
   */
  historyIn(rect) {
    return plotIn(rect, PLOTS.history);
  }

  /**
   * @param {Overlay} overlay whose rectangle holds all three plots
   * @param {Snapshot} snapshot
   */
  draw(overlay, snapshot) {
    const { look, layers, units, scene } = this.#view;
    const { picture } = snapshot;
    const [density, phase, history] = Object.values(PLOTS).map((span) => {
      return { ...overlay, rect: plotIn(overlay.rect, span) };
    });
    const top = picture.isReservoir ? PEAK_ROOM : Math.max(1 / look.gain, PEAK_ROOM * this.#peak);
    const parts = partsOf(picture);
    const colours = parts.map((_, index) => {
      if (picture.isReservoir) return componentColour(1, 2, look.palette);
      return componentColour(picture.component ?? index, look.components ?? 1, look.palette);
    });
    clipped(density, () => {
      if (picture.parts) drawFilledCurve(density, picture, picture.density, top, TOTAL_COLOUR);
      parts.forEach((part, i) => drawFilledCurve(density, picture, part.density, top, colours[i]));
    });
    clipped(phase, () => {
      parts.forEach((part, index) => {
        const colour = parts.length > 1 ? colours[index] : PHASE_COLOUR;
        drawPhaseCurve(phase, picture, part, EMPTY / look.gain, colour);
      });
    });
    for (const plot of [density, phase, history]) axes.drawFrame(plot);
    clipped(overlay, () => {
      drawFingers(
        { ...overlay, rect: plotIn(overlay.rect, [0, PLOTS.phase[1]]) },
        snapshot.fingers,
      );
      for (const brush of scene.brushes) drawBrush(overlay, brush);
      if (scene.cursor) drawCursor(overlay, scene.cursor);
    });
    if (!layers.axes || !snapshot.axes) return;

    const [{ length }] = snapshot.axes;
    const [span, floor] = [ROWS * this.history.interval, snapshot.floor ?? 0];
    axes.drawScale(density, 1, floor, top * ((snapshot.fullScale ?? 1) - floor) || 1);
    if (picture.isReservoir) axes.drawTitle(density, 1, "reservoir");
    else axes.drawTitle(density, 1, "density", units.density);
    const isTall = phase.rect.height > 3 * axes.emOf(overlay.scale);
    axes.drawTicks(phase, 1, isTall ? PHASE_TICKS : [PHASE_TICKS[1]]);
    axes.drawTitle(phase, 1, "phase");
    axes.drawScale(history, 1, this.history.end - span, span, 0);
    axes.drawTitle(history, 1, "t", units.time);
    axes.drawScale(history, 0, -length / 2, length);
    axes.drawTitle(history, 0, "x", units.length);
  }
}

/**
 * @param {Rect} rect
 * @param {number[]} span
 * @returns {Rect}
 */
function plotIn(rect, [from, to]) {
  return { ...rect, top: rect.top + from * rect.height, height: (to - from) * rect.height };
}

/**
 * @param {Overlay} overlay
 * @param {import("../marks.js").Finger[]} fingers
 */
function drawFingers(overlay, fingers) {
  const { context, rect, scale } = overlay;
  for (const { x, radius, mine } of fingers) {
    const half = Math.max(5 * scale, radius * rect.width);
    context.beginPath();
    context.roundRect(
      rect.left + x * rect.width - half,
      rect.top,
      2 * half,
      rect.height,
      5 * scale,
    );
    context.fillStyle = "rgb(255 255 255 / 10%)";
    context.fill();
    strokeFinger(overlay, mine);
  }
}
