import assert from "node:assert/strict";
import { test } from "node:test";
import { isOpen, playlistOf } from "../../web/kiosk/plan.js";
import { fitGrid } from "../../web/kiosk/sizing.js";

test("a grid has the screen's shape, quick sides, near-square cells and most of its allowance", () => {
  for (const aspect of [16 / 9, 9 / 16, 4 / 3, 1, 1366 / 768, 21 / 9, 32 / 9]) {
    for (const points of [5000, 36864, 83000, 1e6]) {
      const { Nx, Ny, dy } = fitGrid([0.5, 0.5], aspect, points);
      const what = `${Nx} by ${Ny} for ${aspect}, ${points}`;
      assert(Math.abs((Nx * 0.5) / (Ny * dy) / aspect - 1) < 1e-5, what);
      assert(Nx * Ny <= points && Nx * Ny > 0.65 * points, what);
      assert(Math.abs(dy / 0.5 - 1) < 0.1, what);
      assert(30n ** 24n % BigInt(Nx * Ny) === 0n, what);
    }
  }
  assert.deepEqual(fitGrid([1, 1], 16 / 9, 256 * 144), { Nx: 256, Ny: 144, dy: 1 });
});

test("hours hold their start and not their end, and run on past Sunday's midnight", () => {
  // Monday 09:00-17:00, and Sunday 22:00-02:00. The first of January 2024 was a Monday.
  const hours = [
    [540, 1020],
    [9960, 10200],
  ];
  const at = (time, staff = {}) => isOpen({ hours, staff }, new Date(`2024-01-${time}`));
  for (const time of ["01T09:00", "01T16:59", "07T22:00", "08T01:59"]) assert(at(time), time);
  for (const time of ["01T08:59", "01T17:00", "02T10:00", "08T02:00"]) assert(!at(time), time);
  assert(at("02T10:00", { open: true }) && !at("01T10:00", { open: false }));
  assert(isOpen({ hours: [], staff: {} }, new Date()));
});

test("staff's old choices cannot empty a new playlist", () => {
  const scenes = ["a", "b"].map((key) => ({ key, fluid: {} }));
  assert.deepEqual(playlistOf({ scenes, staff: { skipped: ["a"] } }), [scenes[1]]);
  assert.deepEqual(playlistOf({ scenes, staff: { skipped: ["a", "b"] } }), scenes);
});
