import assert from "node:assert/strict";
import { isNear, touchscreen } from "../support/actions.js";
import { until } from "../support/browser.js";
import { LONG_TIMEOUTS, STILL_POND, kioskTest, plainPicture } from "./fixture.js";

const points = ({ state: { grid } }) => grid[0] * grid[1];
const CAPTIONED = `${LONG_TIMEOUTS}${STILL_POND}title = "<b>Still</b>"\ncaption = "<a href=/>out</a>"\n`;

kioskTest(
  "slow: the fluid takes the screen's shape, and there is no way out",
  CAPTIONED,
  async (fixture) => {
    const page = await fixture.open();
    const observer = await fixture.observe();
    for (const [width, height] of [
      [480, 270],
      [300, 500],
    ]) {
      await page.setViewportSize({ width, height });
      await until("the box has the screen's shape", () => {
        const [Lx, Ly] = observer.state.size;
        return observer.state.model === "pond" && Math.abs(Lx / Ly - width / height) < 1e-4;
      });
      await fixture.untilFilled();
      for (const button of await page.locator("button:visible").all()) {
        const box = await button.boundingBox();
        assert(Math.min(box.width, box.height) >= 48, await button.textContent());
        assert(box.x >= 0 && box.x + box.width <= width && box.y + box.height <= height);
      }
    }
    assert.equal(await page.textContent("#title"), "<b>Still</b>");
    assert.equal(await page.textContent("#caption"), "<a href=/>out</a>");
    assert.equal(await page.locator("a, input, select, textarea, iframe").count(), 0);

    await page.evaluate(() => {
      window.allowed = [];
      for (const type of ["contextmenu", "keydown", "wheel"]) {
        addEventListener(type, (event) => event.defaultPrevented || window.allowed.push(type));
      }
    });
    const words = await page.locator("#title").boundingBox();
    await page.mouse.click(words.x + 5, words.y + 5, { clickCount: 3 });
    await page.mouse.click(150, 250, { button: "right" });
    for (const keys of ["F5", "Alt+ArrowLeft", "Control+a", "Control+="])
      await page.keyboard.press(keys);
    const touch = await touchscreen(page);
    for (const [step, spread] of [0.05, 0.1, 0.2, 0.3].entries()) {
      await touch(step ? "touchMove" : "touchStart", [
        [0.5 - spread, 0.5],
        [0.5 + spread, 0.5],
      ]);
    }
    await touch("touchEnd");
    const left = await page.evaluate(() => [
      window.allowed,
      `${getSelection()}`,
      visualViewport.scale,
    ]);
    assert.deepEqual(left, [[], "", 1]);
  },
);

const LEFT_ALONE = `${LONG_TIMEOUTS}idle_seconds = 2
stuck_seconds = 1000
[[kiosk.playlist]]
model = "pond.toml"
seconds = 1000
`;

kioskTest(
  "slow: alone it stirs itself, and after a visitor it resets",
  LEFT_ALONE,
  async (fixture) => {
    const page = await fixture.open();
    const observer = await fixture.observe();
    const isStirring = () => observer.state.model === "pond" && observer.touches.length > 0;
    await until("it makes vortices by itself", () => isStirring() && observer.vortices.length > 0);
    const { epoch } = observer.latest.frame;
    const afterTap = await page.$eval("[value=boat]", (boat) => {
      for (const type of ["pointerdown", "pointerup"]) {
        boat.dispatchEvent(new PointerEvent(type, { bubbles: true }));
      }
      return [boat.ariaPressed, document.querySelector("#auto-stir.down")];
    });
    assert.deepEqual(afterTap, ["true", null]);
    await page.locator("[value=stir][aria-pressed=true]").waitFor();
    await until(
      "it stirs a fresh fluid",
      () => observer.latest.frame.epoch !== epoch && isStirring(),
    );
  },
);

const SLIDES = `${LONG_TIMEOUTS}idle_seconds = 1000
stuck_seconds = 1000
${STILL_POND}seconds = 1
[[kiosk.playlist]]
image = "red.png"
seconds = 1000
`;

kioskTest(
  "slow: the touch that ends a slide is already a finger in the fluid",
  SLIDES,
  async (fixture) => {
    fixture.write("red.png", plainPicture("ff0000"));
    const page = await fixture.open();
    const observer = await fixture.observe();
    const colour = async () => `${(await fixture.pixels()).colour(0.5, 0.3)}`;
    await until("the slide shows", async () => (await colour()) === "255,0,0");
    const touch = await touchscreen(page);
    await touch("touchStart", [[0.8, 0.7]]);
    assert.equal(await page.locator("#card.shown").count(), 0);
    await until("the finger is down", () =>
      observer.touches.some(({ at }) => isNear(at, [0.8, 0.7])),
    );
    await until("its hole shows", async () => (await fixture.pixels()).brightness(0.8, 0.3) < 50);
    await fixture.untilFilled();
  },
);

const TWO = `${LONG_TIMEOUTS}idle_seconds = 1000
${STILL_POND}
[[kiosk.playlist]]
model = "gpe.Harmonic"
values = { Nx = 32, Ny = 32, dx = 0.5 }
`;

kioskTest("a visitor's drag sheds vortices, and the buttons work", TWO, async (fixture) => {
  const page = await fixture.open();
  const observer = await fixture.observe();
  await fixture.untilFilled();
  const touch = await touchscreen(page);
  await touch("touchStart", [[0.2, 0.6]]);
  for (let step = 1; observer.vortices.length < 2; step++) {
    assert(step < 400, "no vortices were shed");
    const { frame } = observer.latest;
    await touch("touchMove", [[0.5 - 0.3 * Math.cos(step / 3), 0.6]]);
    await until("time passes", () => observer.latest.frame.time > frame.time + 2);
  }
  await touch("touchEnd");
  const { epoch } = observer.latest.frame;
  await page.tap("#again");
  await until(
    "the pond is new",
    () => observer.latest.frame.epoch !== epoch && observer.vortices.length === 0,
  );
  await page.tap("[value=vortex]");
  await page.touchscreen.tap(336, 108);
  await until("a vortex is placed", () =>
    observer.vortices.some((at) => isNear(at, [0.7, 0.6], 0.1)),
  );
  await page.tap("#next");
  await until("the trap keeps its own box", () => `${observer.state.size}` === "16,16");
  assert.equal(observer.state.model, "gpe.Harmonic");
});

const PACES = `${LONG_TIMEOUTS}most_points = 12000
${STILL_POND}seconds = 1
values = { speed = 1 }
[[kiosk.playlist]]
model = "pond.toml"
values = { speed = 1e6 }
seconds = 1000
`;

kioskTest(
  "slow: a grid grows where the machine keeps up, and shrinks where not",
  PACES,
  async (fixture) => {
    const page = await fixture.open();
    const observer = await fixture.observe();
    const runsAt = (speed) => observer.state.values.speed === speed;
    await until(
      "the fast scene starts at its own size",
      () => runsAt(1e6) && points(observer) > 4000,
    );
    await until("it shrinks", () => runsAt(1e6) && points(observer) <= 72 * 40);
    await page.tap("#next");
    await until("the slow scene has grown", () => runsAt(1) && points(observer) > 96 * 64);
    assert(points(observer) <= 12000);
  },
);

const HOURS = `${LONG_TIMEOUTS}hours = ["Mon-Fri 09:00-17:00"]\nclosed_caption = "Back at nine"\n${STILL_POND}`;

kioskTest(
  "outside its hours it is dark, and takes no frames and no touch",
  HOURS,
  async (fixture) => {
    const prepare = (page) => page.clock.setFixedTime("2024-01-01T08:59:00+09:00");
    const sent = [];
    const page = await fixture.open({
      timezoneId: "Asia/Tokyo",
      prepare: (page) => {
        page.on("websocket", (socket) =>
          socket.on("framesent", ({ payload }) => sent.push(`${payload}`)),
        );
        return prepare(page);
      },
    });
    await page.getByText("Back at nine").waitFor();
    await page.touchscreen.tap(300, 100);
    await until("it has answered a ping", () => sent.some((text) => text.includes("pong")));
    assert.deepEqual(
      sent.filter((text) => /touch|\back\b/.test(text)),
      [],
    );
    assert.equal((await fixture.pixels()).brightness(0.5, 0.2), 0);

    await page.clock.setFixedTime("2024-01-01T09:00:00+09:00");
    await fixture.untilFilled();
    await page.clock.setFixedTime("2024-01-01T17:00:00+09:00");
    await until("it is dark", async () => (await fixture.pixels()).brightness(0.5, 0.2) === 0);
  },
);
