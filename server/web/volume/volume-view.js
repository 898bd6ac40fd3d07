import { drawBrush, drawCursor } from "../view/brush-marks.js";
import { paintable } from "../view/paintable.js";
import { phaseColours } from "../view/palettes.js";
import { resize } from "../view/surface.js";
import { componentColour } from "../view/tints.js";
import { drawBoxAxes, drawObstacle } from "./annotations.js";
import { Camera } from "./camera.js";
import { Pacer } from "./pacer.js";
import { toSegments } from "./segments.js";
import { VolumePainter } from "./volume-painter.js";

/** @import { Choices } from "../choices.js" */
/** @import { Rect } from "../view/geometry.js" */
/** @import { Picture } from "../view/picture.js" */
/** @import { Snapshot } from "../view/scene.js" */

/** A fluid fills its box once it takes up the greater part, and until it falls below the lesser. */
const FILLS = [0.7, 0.8];
/** The optical depth across a cloud. */
const CLOUD_DEPTH = 3.2;
const TUBE_COLOURS = { warm: [255, 176, 64], cool: [110, 225, 255], plain: [255, 246, 225] };
/** The most steps that a ray takes along the box's diagonal, unless the picture is at rest. */
const MOST_STEPS = { software: 70, hardware: 220 };
/** The canvas's most pixels for a picture at rest. */
const FINE_PIXELS = 2.5e6;
const WHEEL_RATE = { pixels: 0.0015, pinch: 0.01, lines: 0.04 };
const LONGEST_ORBIT_STEP_MS = 200;

/** Draws a three-dimensional fluid in a FluidView, from a camera that never waits for the server. */
export class VolumeView {
  camera = new Camera();
  /** Whether it is the holes in the fluid that are drawn. */
  showsHoles = false;
  /** Called when `showsHoles` changes. */
  onChange = () => {};
  #view;
  /** @type {Pick<Choices, "projection" | "level" | "opaque">} */
  #choices = { projection: "volume", level: 0, opaque: null };
  /** @type {{painter: VolumePainter, pacer: Pacer} | null} */
  #gpu = null;
  /** What the painter holds, and what it last painted. */
  #loaded = {
    snapshot: /** @type {Snapshot | null} */ (null),
    look: "",
    painted: "",
    isFine: false,
  };
  #voxels = { typical: 1, share: 0, gain: 1, isTinted: false, isLit: true };
  #isFilled = false;
  #orbit = { rate: 0, since: 0 };

  /**
   * @param {import("../view/fluid-view.js").FluidView} view
   * @param {AbortSignal} signal removes its listeners
   */
  constructor(view, signal) {
    this.#view = view;
    view.element.addEventListener("wheel", (event) => this.#roll(event), {
      passive: false,
      signal,
    });
  }

  /** @param {Choices} choices */
  choose(choices) {
    this.#choices = choices;
  }

  /** @param {number} rate the radians a second at which the box turns by itself */
  orbit(rate) {
    if (rate === this.#orbit.rate) return;
    this.#orbit = { rate, since: performance.now() };
    this.#view.redraw();
  }

  /** @param {number} factor */
  magnify(factor) {
    this.camera.magnify(factor);
    this.#view.redraw();
  }

  reset() {
    this.camera.reset();
    this.#view.redraw();
  }

  /**
   * @param {Snapshot} snapshot
   * @param {Rect} [rect]
   */
  perspective({ axes = [] }, rect = this.#view.box) {
    return this.camera.perspective(
      axes.map(({ length }) => length),
      rect,
    );
  }

  /**
   * @param {import("../view/gl-painter.js").GlPainter} surface
   * @param {Snapshot} snapshot
   * @param {Rect} rect
   */
  paint(surface, snapshot, rect) {
    const view = this.#view;
    if (this.#gpu?.painter.gl !== surface.gl) {
      this.close();
      const pacer = new Pacer(surface, () => view.redraw());
      this.#gpu = { painter: new VolumePainter(surface.gl), pacer };
      this.#loaded.snapshot = null;
    }
    const { painter, pacer } = this.#gpu;
    this.#turnByItself();
    const { projection, level, opaque } = this.#choices;
    const look = JSON.stringify([view.look, view.layers.vortices]);
    const painted = JSON.stringify([this.camera, rect, projection, level, opaque]);
    const isNew = snapshot !== this.#loaded.snapshot || look !== this.#loaded.look;
    const hasChanged = isNew || painted !== this.#loaded.painted;
    const quality = pacer.begin(hasChanged || view.scene.brushes.size > 0);
    if (!quality) return false;
    const perspective = this.perspective(snapshot, rect);
    if (isNew) this.#load(painter, snapshot, perspective.half);
    const isRefined = quality.isFine !== this.#loaded.isFine;
    this.#loaded = { snapshot, look, painted, isFine: quality.isFine };

    const { typical, share, gain, isTinted, isLit } = this.#voxels;
    const holes = opaque ? opaque === "holes" : this.#isFilled && !this.#isColourAll(snapshot);
    const flags = { SURFACE: projection === "surface", HOLES: holes, TINTED: isTinted, LIT: isLit };
    const [a, b, c] = perspective.half;
    const across = Math.cbrt(8 * a * b * c * share);
    const steps = MOST_STEPS[surface.isSoftware ? "software" : "hardware"];
    const budget = Math.max(surface.pixelBudget, quality.isFine ? FINE_PIXELS : 0);
    resize(surface.canvas, view.pixelsWithin(budget));
    const hasMarched = painter.paint(perspective, {
      hasChanged: hasChanged || isRefined,
      flags: Object.entries(flags).flatMap(([name, isSet]) => (isSet ? name : [])),
      optics: {
        gain: [gain],
        typical: [typical],
        level: [level / gain],
        murk: [holes ? gain : (gain * CLOUD_DEPTH) / across],
      },
      screen: [view.element.clientWidth, view.element.clientHeight],
      rays: view.pixelsWithin(quality.rays),
      stride: quality.isFine ? 0.5 : Math.max(0.7, Math.hypot(...snapshot.picture.size) / steps),
    });
    pacer.end(hasMarched);
    if (holes !== this.showsHoles) {
      this.showsHoles = holes;
      this.onChange();
    }
    return true;
  }

  /**
   * @param {import("../view/marks.js").Overlay} overlay
   * @param {Snapshot} snapshot
   */
  annotate(overlay, snapshot) {
    const { layers, scene, units } = this.#view;
    const { axes = [], obstacles = [] } = snapshot;
    const perspective = this.perspective(snapshot, overlay.rect);
    if (layers.axes) drawBoxAxes(overlay, perspective, axes, units.length);
    const unit = Math.hypot(...axes.map(({ length }) => length)) / 2;
    for (const obstacle of obstacles) drawObstacle(overlay, perspective, obstacle, unit);
    for (const brush of scene.brushes) drawBrush(overlay, brush);
    if (scene.cursor) drawCursor(overlay, scene.cursor);
  }

  close() {
    this.#gpu?.pacer.close();
  }

  /**
   * Whether the colour of the fluid is the whole point, so that it must not be made clear.
   * @param {Snapshot} snapshot
   */
  #isColourAll({ picture }) {
    return picture.isReservoir || ["phase", "components", "spin"].includes(this.#view.look.mode);
  }

  /**
   * @param {VolumePainter} painter
   * @param {Snapshot} snapshot
   * @param {number[]} half the box's half sides
   */
  #load(painter, { picture: raw, lines = [] }, half) {
    const { look, layers } = this.#view;
    const [picture, { mode, palette, gain }] = paintable(raw, look);
    const isPhased = mode === "phase" || mode === "both";
    const tints = isPhased && picture.phase ? phaseTints(picture.phase) : picture.tints;
    painter.loadVoxels({ ...picture, tints }, palette);
    const { typical, share } = survey(picture.density);
    this.#isFilled = share > FILLS[this.#isFilled ? 0 : 1];
    this.#voxels = { typical, share, gain, isTinted: Boolean(tints), isLit: mode !== "density" };

    const { components = 1 } = look;
    const single = tints ? TUBE_COLOURS.plain : TUBE_COLOURS[palette === "ember" ? "cool" : "warm"];
    const colours = Array.from({ length: components }, (_, index) => {
      if (components === 1) return single;
      return componentColour(index, components, look.palette).map((byte) => (byte + 255) >> 1);
    });
    const shown = layers.vortices ? lines : [];
    painter.loadSegments(toSegments(shown, (index) => colours[index] ?? single, half));
  }

  #turnByItself() {
    const orbit = this.#orbit;
    if (orbit.rate === 0) return;
    const now = performance.now();
    this.camera.turn((orbit.rate * Math.min(now - orbit.since, LONGEST_ORBIT_STEP_MS)) / 1000, 0);
    orbit.since = now;
    this.#view.redraw();
  }

  /** @param {WheelEvent} event a touchpad's pinch comes as a wheel with Ctrl */
  #roll(event) {
    if (this.#view.snapshot?.kind !== "volume") return;
    event.preventDefault();
    const isPinch = event.ctrlKey && Math.abs(event.deltaY) < 50;
    const rate = WHEEL_RATE[event.deltaMode !== 0 ? "lines" : isPinch ? "pinch" : "pixels"];
    this.magnify(Math.exp(-rate * event.deltaY));
  }
}

/** @param {Uint8Array} phase */
function phaseTints(phase) {
  const wheel = new Uint32Array(phaseColours().buffer);
  const tints = new Uint32Array(phase.length);
  for (let at = 0; at < tints.length; at++) tints[at] = wheel[phase[at]];
  return tints;
}

/**
 * The density round a typical atom, as a part of the full scale, and the part of the box that the
 * fluid takes up.
 * @param {Picture["density"]} density
 */
function survey(density) {
  let [sum, squares] = [0, 0];
  for (let at = 0; at < density.length; at++) {
    sum += density[at];
    squares += density[at] * density[at];
  }
  if (sum === 0) return { typical: 1, share: 1e-3 };
  return { typical: squares / sum / 255, share: (sum * sum) / squares / density.length };
}
