import { drawFrame, drawScale, drawTitle } from "./axes.js";
import { context2d } from "./flat-painter.js";
import { boxToScreen, fit, screenToBox } from "./geometry.js";
import { GlPainter } from "./gl-painter.js";
import { layOut } from "./layout.js";
import { LinePlots } from "./line/line-plots.js";
import { clipped } from "./marks.js";
import { MomentumPane } from "./momentum-pane.js";
import { paintable } from "./paintable.js";
import { Scene } from "./scene.js";
import { Surface, layer, resize } from "./surface.js";

/** @import { Point, Rect } from "./geometry.js" */
/** @import { Overlay } from "./marks.js" */
/** @import { Snapshot } from "./scene.js" */

/**
 * What draws volumes. It is loaded only when one is needed.
 * @typedef {object} VolumeDrawer
 * @property {(painter: GlPainter, snapshot: Snapshot, rect: Rect) => boolean} paint false if the
 *   last painting has not finished, in which case it asks for another drawing
 * @property {(overlay: Overlay, snapshot: Snapshot) => void} annotate
 * @property {() => void} close
 */

/** The overlay's most pixels: one 4K screen. */
const OVERLAY_BUDGET = 3840 * 2160;

/**
 * Shows snapshots in an element, at their true aspect ratio. It knows nothing of where they come
 * from. It fires `draw` after each drawing, and `resize` when its size or its painter changes.
 */
export class FluidView extends EventTarget {
  /** @type {import("./picture.js").Look} */
  look = { mode: "relief", palette: "ocean", gain: 1 };
  /** @type {import("./scene.js").Layers} */
  layers = { vortices: true, trails: true, arrows: false, walls: true, tracers: 0, axes: false };
  /** For the axes' titles, as people write them. */
  units = { length: "", time: "", density: "" };
  scene = new Scene();
  /** @type {Snapshot | null} */
  snapshot = null;
  /** Shown beside the fluid in the momentum mode. @type {import("./momentum-pane.js").Momentum | null} */
  momentum = null;
  /** @type {VolumeDrawer | null} */
  volume = null;
  /** @type {import("./layout.js").Margins} */
  hidden = { top: 0, bottom: 0, middle: 0, left: 0, right: 0 };
  /** @type {MomentumPane | null} */
  #pane = null;
  /** @type {LinePlots | null} */
  #line = null;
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
    this.#surface = new Surface(element, () => {
      this.redraw();
      this.dispatchEvent(new Event("resize"));
    });
    this.#observer = new ResizeObserver(([{ contentRect }]) => {
      this.#size = contentRect;
      this.#draw();
      this.dispatchEvent(new Event("resize"));
    });
    this.#observer.observe(element);
  }

  /** Where the box lies. For a line that is its plots, and for a volume the room that it turns in. */
  get box() {
    return this.#layout().box;
  }

  get aspect() {
    const { snapshot, box } = this;
    return snapshot?.kind ? box.width / box.height : (snapshot?.aspect ?? 1);
  }

  /** The width over the height of what `copyTo` copies. */
  get copyAspect() {
    const { width, height } = this.#copied();
    return width / height;
  }

  get painterName() {
    return this.#surface.painter.name;
  }

  /**
   * The pixels that the fluid is painted on, across and down.
   * @returns {[number, number]}
   */
  get pixels() {
    return this.pixelsWithin(this.#surface.painter.pixelBudget);
  }

  /**
   * The element's pixels, or as many of them as a budget allows.
   * @param {number} budget
   * @returns {[number, number]}
   */
  pixelsWithin(budget) {
    const { width, height } = this.#size;
    const ratio = Math.min(devicePixelRatio, Math.sqrt(budget / (width * height)));
    return [Math.max(1, Math.round(width * ratio)), Math.max(1, Math.round(height * ratio))];
  }

  /**
   * Shows a snapshot at the next screen refresh. Only the newest is kept.
   * @param {Snapshot} snapshot
   */
  show(snapshot) {
    this.snapshot = snapshot;
    this.#line = snapshot.kind === "line" ? (this.#line ?? new LinePlots(this)) : null;
    this.#line?.add(snapshot);
    this.redraw();
  }

  /** Call after changing `look`, `layers` or `scene`. */
  redraw() {
    this.#request ||= requestAnimationFrame(() => this.#draw());
  }

  /**
   * Where a pointer is, in fractions of `box`. It may be outside.
   * @param {{clientX: number, clientY: number}} event
   */
  pointOf({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return screenToBox(this.#layout({ width, height }).box, clientX - left, clientY - top);
  }

  /**
   * Where a point of `box` is in the element.
   * @param {Point} point
   */
  screenOf(point) {
    return boxToScreen(this.box, ...point);
  }

  /**
   * Whether a pointer is on momentum space, where there is nothing to touch.
   * @param {{clientX: number, clientY: number}} event
   */
  isBeside({ clientX, clientY }) {
    const bounds = this.element.getBoundingClientRect();
    const { pane } = this.#layout(bounds);
    if (!pane) return false;
    return clientX >= bounds.left + pane.cover.left && clientY >= bounds.top + pane.cover.top;
  }

  /**
   * Copies the box, with its overlays and anything beside it, onto the whole of another canvas.
   * WebGL keeps its picture only briefly, so call this from a `draw` listener.
   * @param {CanvasRenderingContext2D} target
   */
  copyTo(target) {
    const from = this.#copied();
    const to = fit(target.canvas.width, target.canvas.height, this.copyAspect);
    const whole = { left: 0, top: 0, width: this.#size.width, height: this.#size.height };
    /** @type {(canvas: HTMLCanvasElement, place: Rect) => void} */
    const copy = (canvas, { left, top, width, height }) => {
      target.drawImage(canvas, left - from.left, top - from.top, width, height);
    };
    const zoom = to.width / from.width;
    target.save();
    target.setTransform(zoom, 0, 0, zoom, to.left, to.top);
    copy(this.#surface.painter.canvas, whole);
    const { pane } = this.#layout();
    if (pane && this.#pane) copy(this.#pane.canvas, pane.cover);
    copy(this.#overlay.canvas, whole);
    target.restore();
  }

  close() {
    cancelAnimationFrame(this.#request);
    this.#observer.disconnect();
    this.volume?.close();
    this.#surface.close();
    this.#pane?.close();
    this.#overlay.canvas.remove();
  }

  #draw() {
    cancelAnimationFrame(this.#request);
    this.#request = 0;
    const { snapshot } = this;
    const { width, height } = this.#size;
    if (!snapshot || width < 1 || height < 1) return;
    const { box: rect, pane, scale } = this.#layout();
    if (!this.#paint(snapshot, rect)) return;

    const context = this.#overlay;
    resize(context.canvas, this.pixelsWithin(OVERLAY_BUDGET));
    context.setTransform(context.canvas.width / width, 0, 0, context.canvas.height / height, 0, 0);
    context.clearRect(0, 0, width, height);
    context.lineCap = context.lineJoin = "round";
    const overlay = { context, rect, scale };
    if (this.#line) this.#line.draw(overlay, snapshot);
    else if (snapshot.kind === "volume") this.volume?.annotate(overlay, snapshot);
    else this.#annotatePlane(overlay, snapshot);
    if (pane && this.momentum) {
      context.clearRect(pane.cover.left, pane.cover.top, pane.cover.width, pane.cover.height);
      this.#pane ??= new MomentumPane(context.canvas, () => this.redraw());
      this.#pane.paint({ context, scale }, pane, this.momentum, this.look.palette);
    } else {
      this.#pane?.close();
      this.#pane = null;
    }
    this.dispatchEvent(new Event("draw"));
  }

  /**
   * @param {Snapshot} snapshot
   * @param {Rect} rect
   * @returns {boolean} whether it could
   */
  #paint(snapshot, rect) {
    const { painter } = this.#surface;
    if (snapshot.kind === "volume") {
      return painter instanceof GlPainter && (this.volume?.paint(painter, snapshot, rect) ?? false);
    }
    const line = this.#line;
    const { left, top, width, height } = line?.historyIn(rect) ?? rect;
    resize(painter.canvas, this.pixels);
    const x = painter.canvas.width / this.#size.width;
    const y = painter.canvas.height / this.#size.height;
    const [picture, style] =
      line?.history.paintable(this.look) ?? paintable(snapshot.picture, this.look);
    painter.paint(picture, style, {
      left: left * x,
      top: top * y,
      width: width * x,
      height: height * y,
    });
    return true;
  }

  /**
   * @param {Overlay} overlay
   * @param {Snapshot} snapshot
   */
  #annotatePlane(overlay, snapshot) {
    const { scene, layers, look } = this;
    scene.advance(snapshot, layers, look.gain);
    clipped(overlay, () => scene.draw(overlay, snapshot, layers, look.gain));
    if (!layers.axes) return;
    drawFrame(overlay);
    snapshot.axes?.forEach(({ name, length }, axis) => {
      drawScale(overlay, axis, -length / 2, length);
      drawTitle(overlay, axis, name, this.units.length);
    });
  }

  /** @param {{width: number, height: number}} [size] */
  #layout(size = this.#size) {
    const { kind, aspect = 1 } = this.snapshot ?? {};
    const [isSplit, hasAxes] = [this.look.mode === "momentum", this.layers.axes];
    return layOut(size, this.hidden, { kind, aspect, isSplit, hasAxes });
  }

  /** @returns {Rect} */
  #copied() {
    const { box, pane } = this.#layout();
    const isWhole = pane || this.snapshot?.kind || this.layers.axes;
    return isWhole ? { left: 0, top: 0, width: this.#size.width, height: this.#size.height } : box;
  }
}
