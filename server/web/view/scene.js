import { drawBrush, drawCursor, drawWalls } from "./brush-marks.js";
import { readLoop } from "./circulation.js";
import { copiesInBox } from "./geometry.js";
import * as marks from "./marks.js";
import { isDry } from "./picture.js";
import { Tracers } from "./tracers.js";
import { followVortices } from "./trails.js";

/** @import { Flow } from "./flow.js" */
/** @import { Picture } from "./picture.js" */
/** @import { Trail, Vortex } from "./trails.js" */

/**
 * One instant of a simulation.
 * @typedef {object} Snapshot
 * @property {number} epoch changes when the fluid restarts
 * @property {number} time
 * @property {number} aspect the box's width over its height
 * @property {Picture} picture
 * @property {marks.Finger[]} fingers
 * @property {Vortex[] | null} vortices
 * @property {Float32Array | null} tracers x and y of each in turn, if the server moves them
 * @property {"line" | "volume"} [kind] absent for a plane
 * @property {import("./axes.js").Axis[]} [axes] those of the picture
 * @property {number} [fullScale] what the picture's largest value stands for
 * @property {number} [floor] what 0 stands for, in a reservoir
 * @property {number} [pace] simulated time for each second
 * @property {boolean} [isRewound]
 * @property {VortexLine[]} [lines] in a volume
 * @property {Obstacle[]} [obstacles] the fingers in a volume
 */

/** @typedef {{points: Float32Array, component: number}} VortexLine x, y and z in box fractions */

/**
 * A ball, or with a direction a beam.
 * @typedef {{at: number[], direction: number[] | null, radius: number, mine: boolean}} Obstacle
 */

/**
 * Which overlays are shown. `tracers` is how many to carry here when a snapshot brings none.
 * @typedef {{vortices: boolean, trails: boolean, arrows: boolean, walls: boolean, tracers: number, axes: boolean}} Layers
 */

const WAKE_POINTS = 120;
/** In a larger crowd of vortices, trails would be too short to read. */
const MOST_TRAILED = 400;
/** The least screen, in square pixels, for each tracer. More of them would hide the fluid. */
const TRACER_AREA = 200;

/** What lies on top of the fluid, and how it moves from one snapshot to the next. */
export class Scene {
  /** @type {Flow | null} */
  flow = null;
  /** @type {marks.Boat[]} */
  boats = [];
  /** @type {marks.Loop[]} */
  loops = [];
  /** @type {import("./brush-marks.js").Wall[]} */
  walls = [];
  /** @type {Set<import("./brush-marks.js").Brush>} */
  brushes = new Set();
  /** Where the keyboard is aiming. @type {import("./geometry.js").Point | null} */
  cursor = null;
  /** @type {Trail[]} */
  #trails = [];
  #tracers = new Tracers();
  /** @type {Snapshot | null} */
  #last = null;

  /**
   * @param {Snapshot} snapshot
   * @param {Layers} layers
   * @param {number} gain as in a Look
   */
  advance(snapshot, layers, gain) {
    if (this.#last && this.#last.epoch !== snapshot.epoch) this.restart();
    const duration = this.#last ? snapshot.time - this.#last.time : 0;
    const isNew = snapshot !== this.#last;
    this.#last = snapshot;
    const { picture, tracers, vortices, aspect } = snapshot;

    if (!layers.trails || !vortices || vortices.length > MOST_TRAILED) this.#trails = [];
    else if (isNew) this.#trails = followVortices(this.#trails, vortices, aspect);

    if (tracers) {
      if (isNew) this.#tracers.place(tracers);
    } else if (this.flow) this.#tracers.carry(layers.tracers, this.flow, picture, duration);
    else this.#tracers.all = [];

    if (this.flow && duration > 0) {
      for (const boat of this.boats) sail(boat, this.flow, duration, aspect);
    }
    for (const loop of this.loops) {
      if (loop.closed && picture.phase)
        loop.label = readLoop(picture, loop.points, gain, vortices ?? []);
    }
  }

  /** Forgets the paths of a fluid that is gone. */
  restart() {
    this.#last = null;
    this.#trails = [];
    this.#tracers.all = [];
    for (const boat of this.boats) boat.wake = [];
  }

  /**
   * @param {marks.Overlay} overlay
   * @param {Snapshot} snapshot
   * @param {Layers} layers
   * @param {number} gain as in a Look
   */
  draw(overlay, snapshot, layers, gain) {
    const room = Math.ceil((overlay.rect.width * overlay.rect.height) / TRACER_AREA);
    const shown = this.#tracers.all.filter(
      (tracer, index) => index < room && !isDry(snapshot.picture, tracer.x, tracer.y),
    );
    marks.drawTracers(overlay, shown);
    if (layers.arrows && this.flow) marks.drawArrows(overlay, this.flow, snapshot.picture, gain);
    marks.drawTrails(overlay, this.#trails);
    if (layers.vortices && snapshot.vortices) marks.drawVortices(overlay, snapshot.vortices);
    const wet = [...this.brushes].flatMap((brush) =>
      brush.kind === "wall"
        ? copiesInBox(brush.points).map((points) => ({ ...brush, points }))
        : [],
    );
    drawWalls(overlay, layers.walls ? [...this.walls, ...wet] : wet);
    marks.drawFingers(overlay, snapshot.fingers);
    marks.drawLoops(overlay, this.loops);
    marks.drawBoats(overlay, this.boats);
    for (const brush of this.brushes) drawBrush(overlay, brush);
    if (this.cursor) drawCursor(overlay, this.cursor);
  }
}

/**
 * @param {marks.Boat} boat
 * @param {Flow} flow
 * @param {number} duration
 * @param {number} aspect
 */
function sail(boat, flow, duration, aspect) {
  flow.carry(boat, duration);
  const [lastX, lastY] = boat.wake.at(-1) ?? [Infinity, Infinity];
  const moved = Math.hypot(boat.x - lastX, (boat.y - lastY) / aspect);
  if (moved < 0.002) return;
  if (moved > 0.2) boat.wake = [];
  boat.wake.push([boat.x, boat.y]);
  if (boat.wake.length > WAKE_POINTS) boat.wake.shift();
  const turn = Math.atan2(flow.vy / aspect, flow.vx) - boat.heading;
  boat.heading += 0.3 * Math.atan2(Math.sin(turn), Math.cos(turn));
}
