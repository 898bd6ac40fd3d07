import assert from "node:assert/strict";
import { PALETTE_SIZE, densityColours } from "../../web/view/palettes.js";
import { componentColour, spinColour } from "../../web/view/tints.js";
import { dragThrough, openTab, untilPicture } from "../support/actions.js";
import { until } from "../support/browser.js";
import { pageTest } from "../support/page-fixture.js";
import { PAINTERS } from "../support/painters.js";

const viewport = { width: 640, height: 520 };

/** Whether two colours differ only in brightness. */
function isShadeOf(colour, expected) {
  const [one, other] = [colour, expected].map((parts) =>
    parts.map((part) => part / Math.hypot(...parts)),
  );
  return Math.hypot(...one.map((part, index) => part - other[index])) < 0.06;
}

function isLike(colour, expected) {
  return colour.every((part, index) => Math.abs(part - expected[index]) < 10);
}

/** The pixels of a component's curve. */
function curveOf(picture, index, components) {
  const own = componentColour(index, components, "ocean");
  return picture.where((...colour) => isLike(colour, own));
}

async function showAlone(page, label) {
  await openTab(page, "View");
  await page.locator("#component").selectOption({ label });
  await page.click("#close-panel");
}

pageTest("slow: a soliton leaves a track whose slope is its velocity", async (fixture) => {
  const observer = await fixture.prepare("channel", { speed: 2 });
  const script = () => localStorage.setItem("super_hydro.1.axes", "false");
  const page = await fixture.open("", { viewport, script });
  await page.keyboard.press("2");
  await page.keyboard.press("t");
  // The plots fill the width, and a drag across a fifth of it gives 0.9 of the speed of sound.
  await dragThrough(page, [160, 200], [200, 200], [224, 200]);
  const placeNow = async () => 0.25 + (0.45 * (await observer.ask("measure")).time) / 64;
  for (const time of [0, 5, 5]) {
    if (time) await observer.advance(time);
    const place = await placeNow();
    await untilPicture(page, `the density's curve dips at ${place}`, (now) => {
      const curve = curveOf(now, 0, 1);
      const lowest = curve.reduce((low, at) => (at[1] > low[1] ? at : low), [0, 0]);
      return Math.abs(lowest[0] - place) < 0.01;
    });
  }
  const end = await placeNow();
  // The legend runs from 0 to twice the still fluid's density.
  const still = densityColours("ocean").subarray(2 * PALETTE_SIZE);

  await untilPicture(page, "the track runs from where it was placed to where it is", (now) => {
    const darkest = [];
    for (let down = 0.4; down < 1; down += 1 / now.height) {
      const row = Array.from({ length: now.width }, (_, x) => now.brightness(x / now.width, down));
      const least = Math.min(...row.slice(10, -10));
      const isHistory = isLike(now.colour(0.9, down), still);
      if (isHistory && least < 0.7 * row[now.width - 60])
        darkest.push(row.indexOf(least) / now.width);
    }
    return (
      darkest.length > 30 &&
      Math.abs(darkest[2] - end) < 0.02 &&
      Math.abs(darkest.at(-3) - 0.25) < 0.02
    );
  });

  await page.keyboard.press("s");
  await page.mouse.move(480, 300);
  await page.mouse.down();
  await until("a finger is there", () => Math.abs(observer.touches[0]?.target[0] - 0.75) < 0.01);
});

pageTest("slow: a line has a curve for each component, and can be refined", async (fixture) => {
  const observer = await fixture.prepare("thirds");
  const page = await fixture.open("", { viewport });
  /** Where along the screen each component's curve is highest. */
  const peaks = (now) => [0, 1, 2].map((index) => curveOf(now, index, 3)[0]?.[0]);
  await untilPicture(page, "they peak in order", (now) => {
    const [first, second, third] = peaks(now);
    return first < second - 0.2 && second < third - 0.2;
  });
  await showAlone(page, "Component 3");
  await untilPicture(
    page,
    "only the third shows",
    (now) => peaks(now).map(Boolean).join() === "false,false,true",
  );

  await openTab(page, "Model");
  await page.locator('#grid optgroup[label^="Same box"]').waitFor({ state: "attached" });
  await page.locator("#grid").selectOption(JSON.stringify({ Nx: 192, dx: 0.25 }));
  await until("the line is finer", () => observer.state.shape.join() === "192");
  assert.deepEqual(observer.state.lengths, [48]);
});

for (const [painter, script] of PAINTERS) {
  pageTest(
    `${painter}: spin, its states and a reservoir have their legends' colours`,
    async (fixture) => {
      await fixture.prepare("spins");
      const page = await fixture.open("", { script });
      const legend = () => page.getAttribute("#legend", "aria-label");
      const stripes = (now) => [1, 3, 5, 7].map((eighths) => now.colour(eighths / 8, 0.5));
      const expected = [
        spinColour(0, 0, 1),
        spinColour(1, 0, 0),
        spinColour(0, 1, 0),
        spinColour(0, 0, -1),
      ];
      await untilPicture(page, "each stripe shows its direction", (now) =>
        stripes(now).every((colour, index) => isShadeOf(colour, expected[index])),
      );
      assert.match(await legend(), /spin along z, from down to up/);

      await page.keyboard.press("5");
      await untilPicture(page, "up and down have their states' colours", (now) => {
        const [up, , , down] = stripes(now);
        return (
          isShadeOf(up, componentColour(0, 3, "ocean")) &&
          isShadeOf(down, componentColour(2, 3, "ocean"))
        );
      });
      assert.match(await legend(), /m = \+1.*m = 0.*m = −1/);

      await showAlone(page, "Reservoir pool");
      await untilPicture(page, "the reservoir fills the upper half", (now) => {
        return now.brightness(0.4, 0.25) > 100 && now.brightness(0.4, 0.75) < 20;
      });
      assert.match(await legend(), /reservoir pool, from 0 to [3-6]/);
    },
  );
}
