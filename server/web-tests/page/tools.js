import assert from "node:assert/strict";
import { isNear, onScreen, touchscreen, untilPicture } from "../support/actions.js";
import { until } from "../support/browser.js";
import { pageTest } from "../support/lab.js";

async function drag(page, start, ...points) {
  await page.mouse.move(...onScreen(page, start));
  await page.mouse.down();
  for (const point of points) await page.mouse.move(...onScreen(page, point));
  await page.mouse.up();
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
  async (lab) => {
    const observer = await lab.prepare("pool", { cooling: 0.02 });
    const page = await lab.open();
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

pageTest("walls are drawn, hold the fluid back, and are rubbed out", async (lab) => {
  const observer = await lab.prepare("pool", { cooling: 0.3 });
  const page = await lab.open();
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
  await until("no wall is left", () => wallPoints(observer).length === 0);
  await untilPicture(
    page,
    "the fluid has filled the gap, and only the gap",
    (now) => now.brightness(0.3, 0.4) < 0.5 * now.brightness(0.5, 0.4),
  );
});

pageTest("ten fingers draw ten walls, and a cancelled touch places nothing", async (lab) => {
  const observer = await lab.prepare("pool");
  const page = await lab.open("", { hasTouch: true });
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

pageTest("cooling calms the sound under the pointer, and only there", async (lab) => {
  const observer = await lab.prepare("ripples");
  const page = await lab.open();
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

pageTest("Rewind scrubs both ways, and carries on from the moment shown", async (lab) => {
  const observer = await lab.prepare("pair");
  const page = await lab.open();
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
