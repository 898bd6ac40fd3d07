import assert from "node:assert/strict";
import {
  dragThrough,
  isNear,
  onScreen,
  press,
  touchscreen,
  untilPicture,
} from "../support/actions.js";
import { until } from "../support/browser.js";
import { pageTest } from "../support/page-fixture.js";

function drag(page, ...points) {
  return dragThrough(page, ...points.map((point) => onScreen(page, point)));
}

function untilVortex(observer, charge, point) {
  return until(`a vortex of ${charge} is at ${point}`, () =>
    observer.vortices.find((vortex) => vortex[2] === charge && isNear(vortex, point, 0.025)),
  );
}

const wallPoints = (observer) =>
  (observer.latest.walls?.walls ?? []).flatMap(({ points }) => points);
/** A wall's body is the only brown thing on the screen. */
const isWall = (now, x, y) => now.colour(x, 1 - y)[0] > now.colour(x, 1 - y)[2] + 10;

pageTest(
  "a tap, a curl and the keyboard place vortices, and a pair goes where it is aimed",
  async (fixture) => {
    const observer = await fixture.prepare("pool", { cooling: 0.02 });
    const page = await fixture.open();
    await page.getByRole("radio", { name: "Vortex", exact: true }).check();
    await page.getByText("Tap to place a vortex").waitFor();
    await drag(page, [0.3, 0.7]);
    await untilVortex(observer, 1, [0.3, 0.7]);
    await drag(page, [0.6, 0.6], [0.6, 0.7], [0.7, 0.7], [0.7, 0.6]);
    await untilVortex(observer, -1, [0.6, 0.6]);

    // The arrow keys only aim, so nothing comes of them until Enter.
    await observer.ask("reset");
    await page.keyboard.press("ArrowLeft");
    await untilPicture(
      page,
      "the cursor shows",
      (now) => now.where((red) => red > 150).length > 20,
    );
    assert.equal((await observer.ask("measure", { vortices: true })).vortices.shape[0], 0);
    await page.keyboard.press("Shift+Enter");
    await until("a clockwise vortex is left of the middle", () =>
      observer.vortices.some(
        ([x, y, charge]) => charge < 0 && x < 0.51 && Math.abs(y - 0.5) < 0.02,
      ),
    );

    await observer.ask("reset");
    await page.keyboard.press("d");
    await drag(page, [0.5, 0.4], [0.5, 0.6]);
    await untilVortex(observer, 1, [0.5 - 7 / 96, 0.4]);
    await untilVortex(observer, -1, [0.5 + 7 / 96, 0.4]);
    // A pair d apart moves at 1/d, on top of the mean flow 2πd/area that it has in a periodic box.
    await observer.advance(100);
    const height = 0.4 + (100 * (1 / 14 + (2 * Math.PI * 14) / (96 * 64))) / 64;
    await untilVortex(observer, 1, [0.5 - 7 / 96, height]);
    await untilVortex(observer, -1, [0.5 + 7 / 96, height]);
    assert.equal(observer.vortices.length, 2);

    // A wider window shows copies of the box at its sides.
    await observer.ask("reset");
    await page.setViewportSize({ width: 800, height: 320 });
    await page.keyboard.press("v");
    await page.mouse.click(736, 128);
    await untilVortex(observer, 1, [0.2, 0.6]);
  },
);

pageTest("walls are drawn, hold the fluid back, and are erased", async (fixture) => {
  const observer = await fixture.prepare("pool", { cooling: 0.3 });
  const page = await fixture.open();
  await page.keyboard.press("w");
  await drag(page, [0.2, 0.6], ...Array.from({ length: 12 }, (_, i) => [0.25 + i / 20, 0.6]));
  await until("the whole wall has come", () =>
    wallPoints(observer).some((at) => isNear(at, [0.8, 0.6])),
  );
  assert.ok(wallPoints(observer).every(([, y]) => Math.abs(y - 0.6) < 0.01));
  await observer.advance(20);
  await untilPicture(page, "the wall shows", (now) =>
    [0.3, 0.5, 0.7].every((x) => isWall(now, x, 0.6)),
  );

  await page.keyboard.press("e");
  await drag(page, [0.5, 0.75], [0.5, 0.45]);
  await untilPicture(
    page,
    "there is a gap",
    (now) => !isWall(now, 0.5, 0.6) && isWall(now, 0.3, 0.6),
  );
  await observer.advance(30);
  await page.getByRole("button", { name: "Clear walls" }).click();
  await press(page, "Clear them");
  await until("no wall is left", () => wallPoints(observer).length === 0);
  await untilPicture(
    page,
    "the fluid has filled the gap, and only the gap",
    (now) => now.brightness(0.3, 0.4) < 0.5 * now.brightness(0.5, 0.4),
  );
});

pageTest("ten fingers draw ten walls, and a cancelled touch places nothing", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const page = await fixture.open("", { hasTouch: true });
  const touch = await touchscreen(page);
  await page.keyboard.press("v");
  await touch("touchStart", [[0.5, 0.6]]);
  await touch("touchCancel");

  await page.keyboard.press("w");
  const row = (y) => Array.from({ length: 10 }, (_, i) => [0.05 + i / 10, y]);
  await touch("touchStart", row(0.45));
  for (const y of [0.55, 0.65, 0.75]) await touch("touchMove", row(y));
  await touch("touchEnd");
  await until("every wall is whole", () =>
    [...row(0.45), ...row(0.75)].every((end) => wallPoints(observer).some((at) => isNear(at, end))),
  );
  assert.deepEqual(observer.vortices, []);
});

pageTest("cooling calms the sound under the pointer, and only there", async (fixture) => {
  const observer = await fixture.prepare("ripples");
  const page = await fixture.open();
  await page.keyboard.press("2");
  const contrast = (now, x) => {
    const levels = Array.from({ length: 30 }, (_, i) => now.brightness(x + (i - 15) / 480, 0.5));
    return Math.max(...levels) - Math.min(...levels);
  };
  const before = (await observer.ask("measure")).observables;
  await page.keyboard.press("k");
  await page.mouse.move(...onScreen(page, [0.25, 0.5]));
  await page.mouse.down();
  await untilPicture(
    page,
    "the spot is calm",
    (now) => contrast(now, 0.25) < contrast(now, 0.75) / 2,
  );
  await page.mouse.up();
  const after = (await observer.ask("measure")).observables;
  assert.ok(after.energy < before.energy);
  assert.ok(Math.abs(after.norm / before.norm - 1) < 1e-4);
});

pageTest("Rewind scrubs both ways, and carries on from the moment shown", async (fixture) => {
  const observer = await fixture.prepare("pair");
  const page = await fixture.open();
  const step = async () => (await observer.ask("measure", { observables: false })).step;
  await observer.ask("go");
  await until("there is a past", () => observer.latest.frame.history > 2.5);
  await observer.ask("pause");
  const newest = await step();

  await page.keyboard.press("z");
  await until("it has gone back", () => observer.latest.frame.rewound > 1.5);
  assert.ok((await step()) < newest);
  const slider = page.getByRole("slider", { name: "Moment" });
  await slider.press("End");
  await until("it is at the newest moment", async () => (await step()) === newest);
  await slider.press("Home");
  await until("it is at the oldest", async () => (await step()) < newest / 5);
  assert.ok(parseFloat(await slider.getAttribute("aria-valuetext")) > 2.4);
  await untilPicture(page, "the pair is back where it began", (now) =>
    observer.vortices.every(
      ([x, y]) =>
        x < 0.6 && now.where((red) => red > 170).some((at) => isNear(at, [x, 1 - y], 0.02)),
    ),
  );

  const oldest = await step();
  const steps = [];
  observer.onFrame = (frame) => frame.rewound == null && steps.push(frame.step);
  await page.getByRole("button", { name: "Carry on" }).click();
  await until("it runs on", () => steps.some((each) => each > oldest));
  assert.ok(steps[0] >= oldest && steps[0] < newest);
  await slider.waitFor({ state: "hidden" });
});

pageTest("a wall that is drawn while rewound stays", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const page = await fixture.open();
  await observer.ask("go");
  await until("there is a past", () => observer.latest.frame.history > 0.5);
  await page.keyboard.press("z");
  await until("it has gone back", () => observer.latest.frame.rewound > 0);
  await page.keyboard.press("w");
  await drag(page, [0.3, 0.82], [0.6, 0.82]);
  // The scrubber, which could have undone it, has closed.
  await page.locator("#scrubber").waitFor({ state: "hidden" });
  await until("the wall is whole", () =>
    wallPoints(observer).some((at) => isNear(at, [0.6, 0.82])),
  );
  assert.ok(observer.state.paused);
});

pageTest("a second click or a later key does not repeat a button", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const page = await fixture.open();
  await press(page, "Reset");
  await page.keyboard.press("v");
  await page.keyboard.press("Enter");
  await untilVortex(observer, 1, [0.5, 0.5]);

  await observer.ask("wall", { points: [[0.2, 0.8]] });
  await page.getByRole("radio", { name: "Boat" }).click();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Clear boats" }).dblclick();
  assert.ok(await page.getByRole("radio", { name: "Boat" }).isChecked());
  await press(page, "Clear walls");
  await press(page, "Keep them");
  // The server answers in order, so a request to clear would have come before this one.
  await press(page, "Step");
  await until("the step is taken", () => observer.latest.frame.step === 1);
  assert.equal(wallPoints(observer).length, 1);
});

pageTest("taps on a paused fluid leave no fingers", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const page = await fixture.open();
  for (const x of [100, 200, 300]) await page.mouse.click(x, 120);
  await page.mouse.down();
  await until("only the finger that is held is there", () => {
    return observer.latest.frame.inputs[0]?.[1] >= 4 && observer.touches.length === 1;
  });
});

/** In this window the box is 480 wide, between margins of 160. */
const WIDE = { viewport: { width: 800, height: 320 } };
const inWide = ([x, y]) => [160 + 480 * x, 320 * (1 - y)];

/** Whether a wall's middle line passes a point. */
function hasWallAt(observer, point) {
  const along = (from, to, part) => from.map((at, axis) => at + part * (to[axis] - at));
  return (observer.latest.walls?.walls ?? []).some(({ points }) =>
    points
      .slice(1)
      .some((to, index) =>
        Array.from({ length: 200 }).some((_, i) =>
          isNear(along(points[index], to, i / 199), point),
        ),
      ),
  );
}

pageTest(
  "slow: strokes wrap where the fluid does, and elsewhere stop at the edge",
  async (fixture) => {
    const observer = await fixture.prepare("pool");
    const page = await fixture.open("", WIDE);
    const stroke = (...points) => dragThrough(page, ...points.map(inWide));
    const outAndBack = [
      [-0.2, 0.7],
      [0.2, 0.7],
      [-0.1, 0.7],
      [-0.1, 0.5],
      [0.2, 0.5],
    ];
    const walled = (...points) => points.map((point) => hasWallAt(observer, point));
    await page.keyboard.press("w");
    await stroke(...outAndBack);
    await until("the wall is whole", () => hasWallAt(observer, [0.19, 0.5]));
    assert.deepEqual(walled([0.85, 0.7], [0.1, 0.7], [0.9, 0.6]), [true, true, true]);
    assert.deepEqual(walled([0, 0.6], [1, 0.6], [0.5, 0.7]), [false, false, false]);
    await page.keyboard.press("e");
    await stroke([1.15, 0.5], [0.85, 0.5]);
    await until("both sides are erased", () => !walled([0.1, 0.5], [0.95, 0.5]).includes(true));

    const text = observer.latest.model.text.replace("amplitude = 1", 'amplitude = "abs(x) < 40"');
    await observer.ask("load", { text, values: { tracer_particles: 0 } });
    await untilPicture(page, "the margins are empty", (now) => now.brightness(0.1, 0.5) < 15);
    await page.keyboard.press("w");
    await stroke(...outAndBack.with(1, [0.3, 0.7]).with(4, [0.3, 0.5]));
    await until("the wall is whole", () => hasWallAt(observer, [0.29, 0.5]));
    assert.deepEqual(walled([0.02, 0.7], [0.02, 0.5]), [true, true]);
    assert.deepEqual(walled([0, 0.6], [0.85, 0.7], [0.9, 0.6]), [false, false, false]);
  },
);

pageTest(
  "slow: a loop counts a vortex once, across the edge and however often it is drawn",
  async (fixture) => {
    const observer = await fixture.prepare("pool");
    await observer.ask("vortex", { at: [0.97, 0.6] });
    const page = await fixture.open("", WIDE);
    await page.keyboard.press("l");
    const corners = [
      [0.1, 0.75],
      [-0.15, 0.75],
      [-0.15, 0.45],
      [0.1, 0.45],
    ];
    for (const points of [corners, [...corners, ...corners], [[0.01, 0.6]]]) {
      await dragThrough(page, ...points.map(inWide));
    }
    const readings = () => page.locator("#readings").textContent();
    await until("all are read", async () => (await readings()).split("·").length === 3);
    assert.equal(await readings(), Array(3).fill("Circulation +1 h/m").join(" · "));
  },
);
