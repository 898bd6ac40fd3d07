import assert from "node:assert/strict";
import { test } from "node:test";
import { History, ROWS } from "../web/view/line/history.js";
import { componentColour } from "../web/view/tints.js";
import { Camera, corners } from "../web/volume/camera.js";
import { smoothed } from "../web/volume/segments.js";
import { cross, moved } from "../web/volume/vectors.js";
import { inSection, placeOf, throughCamera } from "../web/volume/viewpoints.js";

const ROOM = { left: 30, top: 50, width: 400, height: 700 };

test("a box of any shape stays in its room as it turns about z", () => {
  for (const lengths of [
    [1, 1, 1],
    [80, 8, 8],
    [5, 5, 60],
    [40, 40, 1],
  ]) {
    const camera = new Camera();
    for (let turn = 0; turn < 40; turn++, camera.turn(0.17, 0)) {
      const perspective = camera.perspective(lengths, ROOM);
      for (const [x, y] of corners(perspective.half).map((at) => perspective.project(at))) {
        assert.ok(x > 30 && x < 430 && y > 50 && y < 750, `${lengths}: ${x}, ${y}`);
      }
    }
  }
});

test("what is placed under a pointer is in the box, and is drawn under that pointer", () => {
  const camera = new Camera();
  camera.turn(0.7, -0.4);
  camera.magnify(1.3);
  const perspective = camera.perspective([60, 20, 30], ROOM);
  const viewpoint = throughCamera(perspective, ROOM);
  let hits = 0;
  for (let index = 0; index < 400; index++) {
    const point = [(index % 20) / 19, Math.floor(index / 20) / 19];
    const found = viewpoint.inside(point);
    if (!found) continue;
    hits++;
    assert.ok(found.at.every((at, axis) => Math.abs(at) < viewpoint.half[axis]));
    assert.ok(viewpoint.project(found.at).every((at, axis) => Math.abs(at - point[axis]) < 1e-12));
    assert.ok(Math.hypot(...cross(moved(found.at, perspective.eye, -1), found.sight)) < 1e-12);
  }
  assert.ok(hits > 40 && hits < 300, `${hits}`);
});

test("a slice is seen from the side on which its axes run right and up", () => {
  for (const [axis, place] of [
    ["x", [0.75, 0.25, 0.5]],
    ["y", [0.25, 0.75, 0.5]],
    ["z", [0.25, 0.5, 0.75]],
  ]) {
    const viewpoint = inSection({ axis, slice: 0.75, lengths: [2, 2, 2] });
    const { at, sight } = viewpoint.inside([0.25, 0.5]);
    assert.deepEqual(placeOf(viewpoint, at), place);
    const [right, up] = [
      [0.75, 0.5],
      [0.25, 1],
    ].map((to) => moved(viewpoint.under(to), at, -1));
    assert.equal(Math.hypot(...moved(cross(right, up), sight, 1)), 0);
  }
});

test("a ring of few points is drawn round, and a repeated point does no harm", () => {
  const ring = [0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0].map((hour) => {
    return [Math.cos((hour * Math.PI) / 6), Math.sin((hour * Math.PI) / 6), 0];
  });
  // Straight pieces would come within 0.966 of the centre.
  const radii = smoothed(ring).map((point) => Math.hypot(...point));
  assert.ok(radii.length > 100 && radii.every((radius) => Math.abs(radius - 1) < 0.003));
  assert.deepEqual(smoothed([ring[0], ring[0]]), [ring[0]]);
});

test("a line's past is even in time however frames come, and follows a rewind", () => {
  const history = new History();
  // The density is 100 times the time, and a row lasts for one unit.
  const add = (time, rest) => {
    const density = new Uint16Array(4).fill(100 * time);
    const picture = { size: [4, 1], grid: [4, 1], bin: 1, density, phase: null, second: null };
    history.add({ epoch: 0, time, pace: 24, picture, ...rest });
  };
  const newest = (count) => {
    const [{ density }] = history.paintable({ mode: "density", palette: "ocean", gain: 1 });
    return [...density.subarray(ROWS - count, ROWS)].map((value) => Math.round(value / 10) / 10);
  };
  for (const time of [1, 1.2, 1.4, 5, 6, 6.5]) add(time);
  assert.deepEqual(newest(8), [0, 1, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5]);
  add(3.5, { epoch: 1, isRewound: true });
  assert.deepEqual(newest(3), [1.5, 2.5, 3.5]);
  add(6.5, { epoch: 2, isRewound: true });
  assert.deepEqual(newest(3), [4.5, 5.5, 6.5]);
  add(7.5, { epoch: 2 });
  assert.deepEqual(newest(3), [5.5, 6.5, 7.5]);
  add(0, { epoch: 3 });
  assert.ok(newest(ROWS).every((value) => value === 0));
});

test("each of sixteen components has a colour of its own", () => {
  const colours = Array.from({ length: 16 }, (_, index) => componentColour(index, 16, "ocean"));
  for (const [index, one] of colours.entries()) {
    for (const other of colours.slice(0, index)) {
      assert.ok(Math.hypot(...moved(one, other, -1)) > 35, `${index}: ${one} and ${other}`);
    }
  }
});
