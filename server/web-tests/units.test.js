import assert from "node:assert/strict";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { readAddress, writeAddress } from "../web/address.js";
import { PICTURED } from "../web/thumbnails/index.js";
import { RequestQueue } from "../web/tools/request-queue.js";
import { lineOfError } from "../web/panels/line-of-error.js";
import { sliderScale } from "../web/panels/slider-scale.js";
import { haveParted } from "../web/panels/theory-notes.js";
import { readTyped } from "../web/panels/typed-value.js";
import { circulation } from "../web/view/circulation.js";
import { Flow } from "../web/view/flow.js";
import { cropped, safeZoom } from "../web/view/momentum-pane.js";
import { PALETTES, densityColours, phaseColours } from "../web/view/palettes.js";
import { shownVortices } from "../web/view/shown-vortices.js";
import { followVortices } from "../web/view/trails.js";

/** Samples a function of the box on a square grid, y fastest. */
function sampled(ArrayType, side, at) {
  return ArrayType.from({ length: side * side }, (_, i) =>
    at(Math.floor(i / side) / side, (i % side) / side),
  );
}

test("an address carries every kind of value there and back", () => {
  const values = {
    Nx: 64,
    cooling: 1e-10,
    cylinder: false,
    dt: "auto",
    finger_Vxy: [0.4, 0.45],
    v: -0.5,
  };
  const choice = { simulation: "a & b", model: "gpe.BEC", values };
  assert.deepEqual(readAddress(writeAddress(choice)), choice);
  assert.deepEqual(readAddress("?a=&b=Infinity&token=secret").values, { a: "", b: "Infinity" });
});

test("a typed comma is read as it is meant, or queried", () => {
  const read = (text, kind = "number") => readTyped(text, { kind, off: false });
  assert.deepEqual(
    ["1,5", "−0,125", "2,5e-3", "1,000,000", "1,000.5", "1,2,3"].map((text) => read(text).value),
    [1.5, -0.125, 0.0025, 1e6, 1000.5, "1,2,3"],
  );
  assert.deepEqual([read("1,024", "integer").value, read("1,5", "point").value], [1024, [1, 5]]);
  assert.match(read("1,500").problem, /1500 or 1.500/);
});

test("a plot has left its theory when the gap shows, and not where both pass zero", () => {
  assert.equal(
    haveParted([
      [3, 3],
      [0.02, -0.01],
    ]),
    false,
  );
  assert.equal(
    haveParted([
      [3, 3],
      [2, 3],
    ]),
    true,
  );
});

test("a logarithmic slider has an off, and even decades", () => {
  const scale = sliderScale({ kind: "number", log: true, off: true, step: 0.5 }, [1e-4, 1]);
  assert.deepEqual([0, 1, 2, 3, scale.notches].map(scale.valueAt), [0, 1e-4, 3.2e-4, 1e-3, 1]);
  assert.deepEqual([0, 1e-10, 1e-3, 50].map(scale.positionOf), [0, 0, 3, scale.notches]);
});

test("a linear slider gives round values, zero among them", () => {
  const scale = sliderScale({ kind: "number", step: 0.1 }, [-0.7, 0.7]);
  assert.deepEqual([0, 7, 10, scale.notches].map(scale.valueAt), [-0.7, 0, 0.3, 0.7]);
  assert.equal(sliderScale({ kind: "integer" }, [3, 8]).notches, 5);
});

test("an error is traced to its line, or to none", () => {
  const source = '[[component]]\npotential = "hill"\n[[component]]\npotential = "hil"\nphase = "("';
  assert.equal(lineOfError(source, "TOML parse error at line 3, column 1"), 3);
  assert.equal(lineOfError(source, 'component.potential: "hil" is not defined.'), 4);
  assert.equal(lineOfError(source, "component.phase: a bracket is not closed."), 5);
  assert.equal(lineOfError(source, "component.potential: it is infinite at x = 0."), 0);
  assert.equal(lineOfError(source, "The server is not connected."), 0);
});

test("a point carried round a rigid rotation comes back, and does not spiral out", () => {
  const flow = new Flow(
    { size: [32, 32], grid: [32, 32], bin: 1 },
    sampled(Float32Array, 32, (x, y) => 0.5 - y),
    sampled(Float32Array, 32, (x) => x - 0.5),
  );
  const point = { x: 0.75, y: 0.5 };
  const carry = (steps) => Array.from({ length: steps }, () => flow.carry(point, Math.PI / 50));
  carry(25);
  assert.ok(Math.hypot(point.x - 0.5, point.y - 0.75) < 1e-3);
  carry(75);
  assert.ok(Math.hypot(point.x - 0.75, point.y - 0.5) < 2e-3);
});

test("a binned flow is read at the centres of its cells", () => {
  // Cell i is the mean of nodes 4i to 4i + 3, so this is the field vx = x.
  const means = sampled(Float32Array, 8, (x) => x + 1.5 / 32);
  const flow = new Flow({ size: [8, 8], grid: [32, 32], bin: 4 }, means, means);
  flow.sample(0.4, 0.9);
  assert.ok(Math.abs(flow.vx - 0.4) < 1e-6);
});

test("a loop counts the turns inside it, and refuses to leave the fluid", () => {
  const picture = {
    size: [64, 64],
    grid: [64, 64],
    bin: 1,
    density: sampled(Uint16Array, 64, (x) => (x < 0.85 ? 30000 : 0)),
    phase: sampled(Uint8Array, 64, (x, y) =>
      Math.round((-3 * 128 * Math.atan2(y - 0.5, x - 0.5)) / Math.PI),
    ),
  };
  const box = (left, right) => [
    [left, 0.3],
    [right, 0.3],
    [right, 0.7],
    [left, 0.7],
  ];
  assert.equal(circulation(picture, box(0.3, 0.7), 1), -3);
  assert.equal(circulation(picture, box(0.3, 0.7).reverse(), 1), -3);
  assert.equal(circulation(picture, box(0.1, 0.3), 1), 0);
  const figureOfEight = [
    [0.3, 0.3],
    [0.8, 0.7],
    [0.8, 0.3],
    [0.3, 0.9],
  ];
  assert.equal(circulation(picture, figureOfEight, 1), -3);
  assert.equal(circulation(picture, box(0.3, 0.95), 1), null);
});

test("two fluids show a shared vortex once, and none in a mere trace", () => {
  // The left half is an even mix, and the right nearly all the second.
  const density = sampled(Uint16Array, 64, (x) => (x < 0.5 ? 15000 : 100));
  const second = density.map((first) => 30000 - first);
  const picture = { size: [64, 64], grid: [64, 64], bin: 1, density, second };
  const [shared, twin, trace, own] = [
    [0.25, 0.99],
    [0.26, 0.01],
    [0.75, 0.2],
    [0.75, 0.6],
  ].map(([x, y]) => ({ x, y, charge: 1 }));
  const found = [
    [shared, trace],
    [twin, own],
  ];
  assert.deepEqual(shownVortices(picture, found), [shared, own]);
  assert.deepEqual(shownVortices({ ...picture, component: 0 }, found), [shared, trace]);
});

test("a trail follows its own sign, and breaks at a jump", () => {
  const vortex = (x, charge) => ({ x, y: 0.5, charge });
  const first = followVortices([], [vortex(0.5, 1), vortex(0.51, -1), vortex(0.99, 1)], 1);
  const second = followVortices(first, [vortex(0.51, 1), vortex(0.5, -1), vortex(0.01, 1)], 1);
  assert.deepEqual(
    second.map(({ path }) => path.map(([x]) => x)),
    [[0.5, 0.51], [0.51, 0.5], [0.01]],
  );
});

/** Luminance, and blue against yellow: what is left without red-green vision. */
function dichromatic(colours, entry) {
  const [red, green, blue] = [...colours.subarray(4 * entry, 4 * entry + 3)].map(
    (byte) => (byte / 255) ** 2.2,
  );
  const lightness = Math.cbrt(0.2126 * red + 0.7152 * green + 0.0722 * blue);
  return [lightness, Math.cbrt(0.02 * red + 0.11 * green + 0.87 * blue) - lightness];
}

test("the palettes can be read without red-green vision", () => {
  for (const name of Object.keys(PALETTES)) {
    const colours = densityColours(name);
    for (let entry = 8; entry < 256; entry += 8) {
      assert.ok(
        dichromatic(colours, entry)[0] > dichromatic(colours, entry - 8)[0],
        `${name} at ${entry}`,
      );
    }
  }
  const eighths = Array.from({ length: 8 }, (_, i) => dichromatic(phaseColours(), 32 * i));
  for (const [i, one] of eighths.entries()) {
    for (const other of eighths.slice(0, i))
      assert.ok(Math.hypot(one[0] - other[0], one[1] - other[1]) > 0.1);
  }
});

test("the gallery has a picture of each built-in model, and of no other", () => {
  const stems = (folder, suffix) =>
    readdirSync(new URL(folder, import.meta.url))
      .filter((name) => name.endsWith(suffix))
      .map((name) => name.slice(0, -suffix.length))
      .sort();
  const builtIn = stems("../../models/builtin/", ".toml");
  const fix = "Run: npm run thumbnails";
  assert.deepEqual(PICTURED.toSorted(), builtIn, fix);
  assert.deepEqual(stems("../web/thumbnails/", ".webp"), builtIn, fix);
});

test("the whole page, thumbnails aside, is under 300 kB compressed", () => {
  const web = new URL("../web/", import.meta.url);
  const files = readdirSync(web, { recursive: true })
    .filter((name) => !name.endsWith(".webp"))
    .map((name) => new URL(name, web))
    .filter((file) => statSync(file).isFile());
  const bytes = files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
  assert.ok(files.length > 20 && bytes < 300_000, `${bytes} bytes`);
});

test("momentum space is cropped about k = 0, and keeps all that is bright", () => {
  const density = new Uint8Array(64 * 32);
  const picture = { size: [64, 32], density };
  const momentum = { picture, first: [-32, -32], step: [1, 2] };
  density[32 * 32 + 16] = 255;
  assert.equal(safeZoom(momentum), 4);
  // k = (12, −4)
  density[44 * 32 + 14] = 200;
  assert.equal(safeZoom(momentum), 2);
  const { picture: close, first } = cropped(momentum, 2);
  const at = close.density.indexOf(200);
  const [ix, iy] = [Math.floor(at / close.size[1]), at % close.size[1]];
  assert.deepEqual([...close.size, first[0] + ix, first[1] + 2 * iy], [32, 16, 12, -4]);
  density[0] = 200;
  assert.equal(safeZoom(momentum), 1);
});

test("requests go one at a time, each written when its turn comes", async () => {
  const [sent, replies] = [[], []];
  const queue = new RequestQueue((message) => {
    sent.push(message);
    return new Promise((resolve) => replies.push(resolve));
  });
  let position = 0;
  const buildRequest = () => position;
  for (position of [1, 2, 3]) queue.push(buildRequest);
  assert.deepEqual(sent, [1]);
  const answered = new Promise((resolve) => queue.push(buildRequest, resolve));
  replies[0]({});
  await new Promise(setImmediate);
  replies[1](null);
  assert.equal(await answered, false);
  assert.deepEqual(sent, [1, 3]);
});
