import { context2d } from "./flat-painter.js";
import { clamp, fit, screenToBox } from "./geometry.js";
import { Scene } from "./scene.js";
import { Surface, layer } from "./surface.js";

/** @import { Rect } from "./geometry.js" */

/** The overlay's most pixels: one 4K screen. */
const OVERLAY_BUDGET = 3840 * 2160;

/**
 * Shows snapshots in an element, at their true aspect ratio. It knows nothing of where they come
 * from. It fires `draw` after each drawing and `resize` when its size changes.
 */
export class FluidView extends EventTarget {
  /** @type {import("./picture.js").Look} */
  look = { mode: "relief", palette: "ocean", gain: 1 };
  /** @type {import("./scene.js").Layers} */
  layers = { vortices: true, trails: true, arrows: false, tracers: 0 };
  scene = new Scene();
  /** @type {import("./scene.js").Snapshot | null} */
  snapshot = null;
  #surface;
  #overlay = context2d(layer());
  #observer;
  #size;
  #request = 0;

  /** @param {HTMLElement} element must be positioned, as the canvases cover it */
  constructor(element) {
    super();
    this.element = element;
    this.#size = { width: element.clientWidth, height: element.clientHeight };
    element.append(this.#overlay.canvas);
    this.#surface = new Surface(element, () => this.redraw());
    this.#observer = new ResizeObserver(([{ contentRect }]) => {
      this.#size = contentRect;
      this.#draw();
      this.dispatchEvent(new Event("resize"));
    });
    this.#observer.observe(element);
  }

  get aspect() {
    return this.snapshot?.aspect ?? 1;
  }

  get painterName() {
    return this.#surface.painter.name;
  }

  /**
   * The pixels that the fluid is painted on, across and down.
   * @returns {[number, number]}
   */
  get pixels() {
    return this.#pixelsWithin(this.#surface.painter.pixelBudget);
  }

  /**
   * Shows a snapshot at the next screen refresh. Only the newest is kept.
   * @param {import("./scene.js").Snapshot} snapshot
   */
  show(snapshot) {
    this.snapshot = snapshot;
    this.redraw();
  }

  /** Call after changing `look`, `layers` or `scene`. */
  redraw() {
    this.#request ||= requestAnimationFrame(() => this.#draw());
  }

  /**
   * Where a pointer is, in box fractions. It may be outside the box.
   * @param {{clientX: number, clientY: number}} event
   */
  pointOf({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return screenToBox(fit(width, height, this.aspect), clientX - left, clientY - top);
  }

  /**
   * Copies the box, overlays included, onto the whole of another canvas. WebGL keeps its picture
   * only briefly, so call this from a `draw` listener.
   * @param {CanvasRenderingContext2D} target
   */
  copyTo(target) {
    const to = fit(target.canvas.width, target.canvas.height, this.aspect);
    for (const canvas of [this.#surface.painter.canvas, this.#overlay.canvas]) {
      const { left, top, width, height } = this.#boxOn(canvas);
      target.drawImage(canvas, left, top, width, height, to.left, to.top, to.width, to.height);
    }
  }

  close() {
    cancelAnimationFrame(this.#request);
    this.#observer.disconnect();
    this.#surface.close();
    this.#overlay.canvas.remove();
  }

  #draw() {
    cancelAnimationFrame(this.#request);
    this.#request = 0;
    const { snapshot, look, layers } = this;
    const { width, height } = this.#size;
    if (!snapshot || width < 1 || height < 1) return;

    const { painter } = this.#surface;
    resize(painter.canvas, this.pixels);
    painter.paint(snapshot.picture, paintable(look, snapshot.picture), this.#boxOn(painter.canvas));

    const context = this.#overlay;
    resize(context.canvas, this.#pixelsWithin(OVERLAY_BUDGET));
    context.setTransform(context.canvas.width / width, 0, 0, context.canvas.height / height, 0, 0);
    context.clearRect(0, 0, width, height);
    context.lineCap = context.lineJoin = "round";
    const rect = fit(width, height, snapshot.aspect);
    const scale = clamp(Math.sqrt(rect.width * rect.height) / 900, 0.75, 3);
    this.scene.advance(snapshot, layers, look.gain);
    context.save();
    context.beginPath();
    context.rect(rect.left, rect.top, rect.width, rect.height);
    context.clip();
    this.scene.draw({ context, rect, scale }, snapshot, layers, look.gain);
    context.restore();
    this.dispatchEvent(new Event("draw"));
  }

  /**
   * @param {number} budget
   * @returns {[number, number]}
   */
  #pixelsWithin(budget) {
    const { width, height } = this.#size;
    const ratio = Math.min(devicePixelRatio, Math.sqrt(budget / (width * height)));
    return [Math.max(1, Math.round(width * ratio)), Math.max(1, Math.round(height * ratio))];
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @returns {Rect} in the canvas's own pixels
   */
  #boxOn(canvas) {
    const { width, height } = this.#size;
    const rect = fit(width, height, this.aspect);
    const [x, y] = [canvas.width / width, canvas.height / height];
    return {
      left: rect.left * x,
      top: rect.top * y,
      width: rect.width * x,
      height: rect.height * y,
    };
  }
}

/**
 * The look itself, or plain density until pictures bring what it needs.
 * @param {import("./picture.js").Look} look
 * @param {import("./picture.js").Picture} picture
 * @returns {import("./picture.js").Look}
 */
function paintable(look, { phase, second }) {
  const needs = { relief: true, density: true, phase, both: phase, components: second };
  return needs[look.mode] ? look : { ...look, mode: "density" };
}

/**
 * Setting a canvas's size clears and reallocates it, even where the size is the same.
 * @param {HTMLCanvasElement} canvas
 * @param {[number, number]} pixels
 */
export function resize(canvas, [width, height]) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
