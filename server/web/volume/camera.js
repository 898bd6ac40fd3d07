// The camera circles the box with z upwards. Its space is the physical one, centred on the box, with
// half of the box's diagonal as the unit of length.

import { clamp } from "../view/geometry.js";
import { cross, dot, moved, unit } from "./vectors.js";

/** @import { Point, Rect } from "../view/geometry.js" */
/** @import { Vector } from "./vectors.js" */

/** From the eye to the box's centre. Zooming changes the lens, so the eye never enters the box. */
export const DISTANCE = 4.5;
/** The eye's angle round z from the x axis, and its angle over the plane z = 0. */
const HOME = { azimuth: -0.98, elevation: 0.38 };
const ZOOMS = [0.5, 8];
/** The part of its room that the box fills, which leaves the rest for the axes' labels. */
const FILL = 0.86;
const FIT_SAMPLES = 12;

export class Camera {
  azimuth = HOME.azimuth;
  elevation = HOME.elevation;
  zoom = 1;

  reset() {
    Object.assign(this, HOME, { zoom: 1 });
  }

  /**
   * Turns the box, so that its near side follows a pointer.
   * @param {number} right in radians
   * @param {number} up
   */
  turn(right, up) {
    this.azimuth -= right;
    this.elevation = clamp(this.elevation - up, -Math.PI / 2, Math.PI / 2);
  }

  /** @param {number} factor */
  magnify(factor) {
    this.zoom = clamp(this.zoom * factor, ZOOMS[0], ZOOMS[1]);
  }

  /**
   * @param {number[]} lengths the box's
   * @param {Rect} room where it is to fit, however it is turned about z
   */
  perspective(lengths, room) {
    const half = unit(lengths);
    let [across, top, bottom] = [0, 0, 0];
    for (let sample = 0; sample < FIT_SAMPLES; sample++) {
      const azimuth = (Math.PI * sample) / FIT_SAMPLES;
      const trial = new Perspective(half, { ...HOME, azimuth }, [0, 0], 1);
      for (const [x, y] of corners(half).map((corner) => trial.project(corner))) {
        across = Math.max(across, Math.abs(x));
        [top, bottom] = [Math.min(top, y), Math.max(bottom, y)];
      }
    }
    const focal = FILL * Math.min(room.width / (2 * across), room.height / (bottom - top));
    // The nearest corner hangs lower than the farthest rises.
    const down = room.top + (room.height - focal * (top + bottom)) / 2;
    return new Perspective(half, this, [room.left + room.width / 2, down], focal * this.zoom);
  }
}

/** The box as the camera sees it at one moment. */
export class Perspective {
  /**
   * @param {Vector} half the box's half sides
   * @param {{azimuth: number, elevation: number}} angles
   * @param {Point} centre where the box's centre is on the screen
   * @param {number} focal in the screen's pixels
   */
  constructor(half, { azimuth, elevation }, centre, focal) {
    this.half = half;
    this.centre = centre;
    this.focal = focal;
    const level = Math.cos(elevation);
    this.back = [level * Math.cos(azimuth), level * Math.sin(azimuth), Math.sin(elevation)];
    this.right = [-Math.sin(azimuth), Math.cos(azimuth), 0];
    this.up = cross(this.back, this.right);
    this.eye = moved([0, 0, 0], this.back, DISTANCE);
  }

  /**
   * @param {Vector} position
   * @returns {Point} on the screen
   */
  project(position) {
    const scale = this.scaleAt(position);
    const [x, y] = this.centre;
    return [x + scale * dot(position, this.right), y - scale * dot(position, this.up)];
  }

  /**
   * The screen's pixels for each unit of length.
   * @param {Vector} position
   */
  scaleAt(position) {
    return this.focal / (DISTANCE - dot(position, this.back));
  }

  /**
   * What lies under a point of the screen, in the plane that faces the eye through the box's centre.
   * @param {Point} point
   */
  under([x, y]) {
    const scale = DISTANCE / this.focal;
    const across = moved([0, 0, 0], this.right, scale * (x - this.centre[0]));
    return moved(across, this.up, scale * (this.centre[1] - y));
  }

  /** @param {Vector} place in fractions of the box */
  positionOf(place) {
    return place.map((fraction, axis) => (2 * fraction - 1) * this.half[axis]);
  }
}

/**
 * The box's corners. Bit `axis` of an index tells whether that corner is at the far end of the axis.
 * @param {Vector} half
 */
export function corners(half) {
  return Array.from({ length: 8 }, (_, index) =>
    half.map((side, axis) => (index & (1 << axis) ? side : -side)),
  );
}

/** The box's twelve edges, each as its axis and the corners at its ends. */
export const EDGES = [0, 1, 2].flatMap((axis) =>
  [...Array(8).keys()]
    .filter((from) => !(from & (1 << axis)))
    .map((from) => ({ axis, from, to: from | (1 << axis) })),
);
