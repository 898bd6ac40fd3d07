// The timeline of stages, the plots' files, and modes. An ideal gas in a trap gives exact numbers.

import assert from "node:assert/strict";
import { downloaded, openTab, press } from "../support/actions.js";
import { Pixels, until } from "../support/browser.js";
import { modelText, pageTest } from "../support/page-fixture.js";
import { startProxy } from "../support/proxy.js";

const ROOMY = { viewport: { width: 800, height: 500 } };
const SHOT = modelText("shot");
const TRAP = SHOT.slice(0, SHOT.indexOf("[[theory]]"));
const frequencies = (page) => page.locator("#mode-list strong").allTextContents();

pageTest("the timeline follows the stages, says what each does, and replays", async (fixture) => {
  const observer = await fixture.prepare("shot");
  const page = await fixture.open("", ROOMY);
  const timeline = page.locator("#timeline");
  const stages = timeline.getByRole("listitem").getByRole("button");
  const says = (text) => timeline.locator("p").getByText(text).waitFor();
  await says("2 of 4");
  assert.deepEqual(await stages.evaluateAll((all) => all.map((each) => each.ariaLabel)), [
    "1 of 4 · Find the ground state",
    "2 of 4 · Imprint a phase, evolve for 10 ms",
    "3 of 4 · Ramp Trap to 60 Hz over 20 ms",
    "4 of 4 · Let the cloud fly for 2 ms",
  ]);

  await observer.advance(15);
  await says("3 of 4 · Ramp");
  await until("the ramp is a quarter done", async () => {
    const done = await stages.evaluateAll((all) =>
      all.map((each) => Math.round(parseFloat(each.style.getPropertyValue("--done")))),
    );
    return done.join() === "100,100,25,0";
  });
  await stages.last().hover();
  await says("4 of 4");
  await page.mouse.move(400, 250);
  await observer.advance(15);
  await observer.ask("play");
  await says("The experiment is over");

  await observer.ask("stage", { text: "ground_state = true" });
  await says("The experiment was interrupted");
  await observer.ask("set", { values: { speed: 0.01 } });
  await press(page, "Play again");
  await says("2 of 4");
  await until("it runs from the start", () => !observer.state.paused);
  assert.equal(observer.state.values.f, 50);
});

pageTest("a plot downloads as CSV, with the server's own numbers", async (fixture) => {
  const observer = await fixture.prepare("shot");
  const page = await fixture.open("", ROOMY);
  // The first is measured while the tab is shut.
  const measured = [await observer.ask("measure")];
  for (let sample = 0; sample < 2; sample++) {
    await observer.advance(2);
    measured.push(await observer.ask("measure"));
    await openTab(page, "Plots");
    const shown = Number(measured.at(-1).observables.place.toPrecision(4));
    await page.getByText(`measured ${shown}`).waitFor();
  }
  assert.equal(await page.getByRole("figure", { name: "Vortex" }).count(), 0);

  const save = (title) => downloaded(page, () => press(page, `Download ${title} as CSV`));
  const { name, bytes } = await save("Place (µm)");
  const [header, ...lines] = bytes.toString().trimEnd().split("\n");
  assert.equal(name, "shot-place.csv");
  assert.equal(header, `time (ms),place (um),"'=HYPERLINK(""x""), <b>Kohn</b> (um)"`);
  const rows = lines.map((line) => line.split(",").map(Number));
  for (const { time, observables } of measured) {
    assert.equal(rows.find(([at]) => at === time)[1], observables.place);
  }
  for (const [time, place, theory] of rows) {
    const exact = (0.5 * Math.sin(0.1 * Math.PI * time)) / (0.1 * Math.PI);
    assert.ok(Math.abs(place - exact) < 1e-3 && Math.abs(theory - exact) < 1e-9, `at ${time}`);
  }
  const spectrum = await save("Kinetic energy spectrum (Hz)");
  assert.match(`${spectrum.bytes}`, /^k \(1\/um\),incompressible \(Hz\),compressible \(Hz\)\n0,/);
});

pageTest("the modes of a trap are listed in hertz, and a click rings one", async (fixture) => {
  const observer = await fixture.prepare("shot");
  await observer.ask("load", { text: TRAP, values: { speed: 0.01 } });
  const page = await fixture.open("", ROOMY);
  await openTab(page, "Modes");
  await press(page, "Find the ground state");
  await page.getByText("E/h = 25 Hz per atom").waitFor();
  await page.getByLabel("How many modes").selectOption("4");
  await press(page, "List its modes");
  await page.getByRole("button", { name: "200 Hz" }).waitFor();
  assert.deepEqual(await frequencies(page), ["50 Hz", "100 Hz", "150 Hz", "200 Hz"]);

  // The first mode moves atoms from one side to the other, and the second from the middle to both.
  const sides = async (index) => {
    const picture = new Pixels(await page.locator("#mode-list canvas").nth(index).screenshot());
    const tints = [(red) => red > 220, (red, green, blue) => red < 120 && blue > 220];
    return tints.map((tint) => {
      const places = picture.where(tint).map(([across]) => across - 0.5);
      return Math.round((6 * places.reduce((sum, each) => sum + each)) / places.length);
    });
  };
  assert.deepEqual((await sides(0)).sort(), [-1, 1]);
  assert.deepEqual((await sides(1)).map(Math.abs), [0, 0]);

  await press(page, "50 Hz");
  await page.locator('#mode-list [aria-current="true"]').getByText("50 Hz").waitFor();
  await observer.ask("pause");
  const place = async () => (await observer.ask("measure")).observables.place;
  const swing = [await place()];
  for (let quarter = 0; quarter < 2; quarter++) {
    await observer.advance(5);
    swing.push(await place());
  }
  assert.ok(
    Math.hypot(swing[0], swing[1]) > 0.1 && Math.abs(swing[0] + swing[2]) < 0.01,
    `${swing}`,
  );

  await observer.ask("set", { values: { f: 60 } });
  await page.getByText("The model has changed since").waitFor();
  assert.ok(await page.getByRole("button", { name: "50 Hz", exact: true }).isDisabled());

  await observer.ask("edit", { text: TRAP.replace("[start]", 'loss = "1/s"\n[start]') });
  await press(page, "List its modes");
  await page
    .getByRole("alert")
    .getByText(/loss|lost/)
    .waitFor();
  assert.deepEqual(await frequencies(page), []);
});

pageTest("a search shows its progress, and cancelling it is no error", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const proxy = (fixture.proxy = await startProxy(fixture.server));
  const page = await fixture.open("", { ...ROOMY, script: proxy.script, bypassCSP: true });
  const held = proxy.hold(["stage", "cancel", "modes"]);
  await openTab(page, "Modes");
  await press(page, "List its modes");
  await until("the request is held", () => held.length === 1);
  const starting = { model: "pool", progress: 0.5, search: "ground_state" };
  proxy.send({ ...observer.state, starting });
  const bar = page.getByRole("progressbar", { name: "Finding the ground state" });
  assert.equal(await bar.getAttribute("value"), "0.5");
  await press(page, "Cancel");
  await until("it asks to cancel", () => held.length === 2);
  proxy.send({ type: "error", id: held[0].id, code: "cancelled", text: "It was cancelled." });
  proxy.send(observer.state);
  await press(page, "Find the ground state");
  await until("it may search again", () => held.length === 3);
  assert.deepEqual(
    held.map(({ type }) => type),
    ["stage", "cancel", "stage"],
  );
  assert.ok(await page.locator(".refusal").isHidden());
});

for (const [dimensions, side, expected] of [
  [2, 32, "50 Hz,70 Hz"],
  [3, 20, "50 Hz,60 Hz"],
]) {
  pageTest(`slow: in ${dimensions}D the slowest modes swing along their axes`, async (fixture) => {
    const observer = await fixture.prepare("shot");
    const others = dimensions === 2 ? "(1.4*y)^2" : "(1.4*y)^2 + (1.2*z)^2";
    const text = TRAP.replace("dimensions = 1", `dimensions = ${dimensions}`)
      .replace("(2*pi*f*x)^2", `(2*pi*f)^2*(x^2 + ${others})`)
      .replace("24 um", "16 um");
    await observer.ask("load", { text, values: { Nx: side } });
    const page = await fixture.open("", ROOMY);
    await openTab(page, "Modes");
    await page.getByLabel("How many modes").selectOption("2");
    await press(page, "List its modes");
    await until("they are listed", async () => (await frequencies(page)).join() === expected);
    for (const [index, canvas] of (await page.locator("#mode-list canvas").all()).entries()) {
      const orange = new Pixels(await canvas.screenshot()).where((red) => red > 200);
      const [across, up] = [0, 1].map((axis) => {
        return Math.abs(orange.reduce((sum, at) => sum + at[axis] - 0.5, 0) / orange.length);
      });
      assert.ok(index === 0 ? across > 0.05 && up < 0.02 : up > 0.05 && across < 0.02);
    }
  });
}
