// The parts of the panels that need no browser.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { toCsv } from "../web/panels/csv.js";
import { describeFrequency } from "../web/panels/modes.js";
import { plotsOf } from "../web/panels/plot-list.js";
import { tokenise } from "../web/panels/syntax.js";
import { describeStage } from "../web/panels/timeline.js";

const joined = (lines) => lines.map((line) => line.map(([, text]) => text).join("")).join("\n");
/** The pieces of a text that have this kind. */
const ofKind = (source, wanted) =>
  tokenise(source)
    .flat()
    .filter(([kind]) => kind === wanted)
    .map(([, text]) => text);

test("colouring keeps every character, of a whole model and of a half-typed one", () => {
  const folder = new URL("../../models/builtin/", import.meta.url);
  const models = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), "utf8"));
  assert.ok(models.length > 20);
  for (const text of [...models, 'a = "\\', "é = '''😀\n\n", '"', "[[", "\t\u2028 = 1e"]) {
    for (let end = text.length; end > 0; end -= 97) {
      assert.equal(joined(tokenise(text.slice(0, end))), text.slice(0, end));
    }
  }
});

test("formulas are coloured within their strings, and prose is not", () => {
  const source = `title = "exp(x) # 2"  # why
[parameters]
f = { default = "50 Hz", label = "sin(t)" }
[define]
title = """2*f
  + x"""
"bump(r)" = 'exp(-r^2)'
[[component]]
potential = "m*bump(y/1.5e-3 um)*(t > 0 and typo)"
[units]
time = "ms"`;
  assert.deepEqual(ofKind(source, "comment"), ["# why"]);
  assert.deepEqual(ofKind(source, "text"), ['"exp(x) # 2"', '"sin(t)"', '"ms"']);
  assert.deepEqual(ofKind(source, "table"), [
    "[parameters]",
    "[define]",
    "[[component]]",
    "[units]",
  ]);
  assert.deepEqual(ofKind(source, "own"), ["f", "title", "f", '"bump(r)"', "bump"]);
  assert.deepEqual(ofKind(source, "function"), ["exp"]);
  assert.deepEqual(ofKind(source, "unit"), ["Hz", "um"]);
  assert.deepEqual(ofKind(source, "number"), ["50", "2", "2", "1.5e-3", "0"]);
  assert.deepEqual(ofKind(source, "variable"), ["x", "m", "y", "t"]);
});

test("a string that is not closed colours only its own line", () => {
  assert.deepEqual(ofKind('g = "2*\n[start]\nnorm = 1', "key"), ["g", "norm"]);
});

test("a CSV file keeps every bit, names its units, and holds no formula", () => {
  const values = [0.1 + 0.2, -1e-300, NaN];
  const names = ["=1+1", " @SUM(A1)", "a;-2", 'say "b", c', "x\n+y"];
  const columns = [
    { name: "time", unit: "ms", values },
    { name: "ratio", unit: "1", values },
    ...names.map((name) => ({ name, values })),
  ];
  const [header, ...rows] = toCsv(columns).split("\n");
  assert.equal(header, `time (ms),ratio,'=1+1,' @SUM(A1),"a;'-2","say ""b"", c",x +y`);
  assert.deepEqual(
    rows.map((row) => row.split(",")[0]),
    ["0.30000000000000004", "-1e-300", "", ""],
  );
  assert.equal(toCsv([{ name: "k⁻³", values: [1] }]), "\ufeffk⁻³\n1\n");
});

test("a frequency is in hertz only where time has a unit", () => {
  assert.deepEqual(describeFrequency([0.1 * Math.PI, 0], "ms"), ["50 Hz", ""]);
  assert.deepEqual(describeFrequency([2 * Math.PI, 0.5], "s"), ["1 Hz", "grows at 0.5 /s"]);
  assert.deepEqual(describeFrequency([0.001 * Math.PI, 0], "µs"), ["500 Hz", ""]);
  assert.deepEqual(describeFrequency([-2.042684, 0.147269]), ["ω = -2.0427", "grows at 0.147"]);
});

test("a stage says all that it does, in its order", () => {
  const model = { parameters: [{ name: "V", label: "Barrier", unit: "um" }], units: {} };
  const stage = { kind: "time", duration: 10, set: { tilt: 0 }, ramp: { V: 16 }, imprint: true };
  assert.equal(
    describeStage(stage, model),
    "Set tilt to 0, imprint a phase, ramp Barrier to 16 µm over a time of 10",
  );
});

test("each number of dimensions has its own plots", () => {
  const plotted = (dimensions) =>
    plotsOf({ components: 1 }, dimensions)
      .flatMap(({ labels }) => Object.keys(labels))
      .filter((name) => /^(vort|width)/.test(name));
  assert.deepEqual([1, 2, 3].map(plotted), [
    ["width_x"],
    ["vortices", "width_x", "width_y"],
    ["vortex_length", "width_x", "width_y", "width_z"],
  ]);
});
