import assert from "node:assert/strict";
import { Pixels, fluidPixels, until } from "../support/browser.js";
import { openTab } from "../support/actions.js";
import { pageTest } from "../support/page-fixture.js";

const CONTROLS = "button, input, select, textarea, summary, [tabindex]";

/** The controls that Tab never comes to. One radio button stands for its group. */
async function missedByTab(page) {
  const count = await page.evaluate((selector) => {
    const scope = document.querySelector("dialog[open]") ?? document;
    window.missed = [...scope.querySelectorAll(selector)].filter((control) => {
      const isPassedOver = control.disabled || (control.type === "radio" && !control.checked);
      return control.checkVisibility() && !isPassedOver;
    });
    window.onkeyup = () =>
      (window.missed = window.missed.filter((each) => each !== document.activeElement));
    return window.missed.length;
  }, CONTROLS);
  assert.ok(count > 0);
  for (let press = 0; press < count + 3; press++) await page.keyboard.press("Tab");
  return page.evaluate(() =>
    window.missed.map((control) => control.id || control.name || control.textContent),
  );
}

pageTest("every control has a name, and the keyboard reaches it", async (fixture) => {
  await fixture.prepare("pair");
  const page = await fixture.open("", { viewport: { width: 640, height: 360 } });
  for (const key of ["Tab", "l", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("status").getByText("Circulation 0 h/m").waitFor({ state: "attached" });
  await page.$eval("#scrubber", (scrubber) => (scrubber.hidden = false));
  const nameless =
    /^\s*- (button|radio|checkbox|slider|textbox|combobox|application|dialog)(?! ").*/gm;
  assert.match("  - slider: 3", nameless);
  for (const tab of ["Model", "View", "Edit", "Save"]) {
    await openTab(page, tab);
    assert.deepEqual((await page.locator("body").ariaSnapshot()).match(nameless), null);
  }
  assert.deepEqual(await missedByTab(page), []);
});

pageTest("with reduced motion, only the fluid moves", async (fixture) => {
  const observer = await fixture.prepare("stream", { tracer_particles: 1000 });
  const page = await fixture.open("", { reducedMotion: "reduce" });
  await page.locator("#hint-finger").waitFor();
  await observer.advance(20);
  assert.equal(await page.evaluate(() => document.getAnimations().length), 0);
  assert.equal(await page.isChecked("#tracers"), false);
  assert.equal(await page.isChecked("#trails"), false);
  assert.deepEqual(
    (await fluidPixels(page)).where((red) => red > 40),
    [],
  );
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await page.waitForFunction(() => document.getAnimations().length > 0);
});

pageTest("no control is cut off or covered, from a phone to a 4K wall", async (fixture) => {
  await fixture.prepare("halves");
  const page = await fixture.open();
  await page.keyboard.press("b");
  await page.mouse.click(240, 120);
  // Only the layout matters here, and painting 4K in software is slow.
  await page.$eval("#fluid", (fluid) => (fluid.hidden = true));
  await page.$eval("#scrubber", (scrubber) => (scrubber.hidden = false));
  for (const [width, height] of [
    [320, 568],
    [390, 844],
    [667, 335],
    [844, 390],
    [900, 650],
    [900, 768],
    [1280, 800],
    [1366, 650],
    [1080, 1920],
    [3840, 2160],
  ]) {
    await page.setViewportSize({ width, height });
    const faults = await page.$$eval("#stage :is(button, input)", (controls) =>
      controls.flatMap((control) => {
        if (!control.checkVisibility()) return [];
        const { left, top, right, bottom, width, height } = control.getBoundingClientRect();
        const isOnTop = control.contains(
          document.elementFromPoint(left + width / 2, top + height / 2),
        );
        const isWithin = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
        return isOnTop && isWithin && Math.min(width, height) >= 24
          ? []
          : control.id || control.value;
      }),
    );
    assert.deepEqual(
      [...faults, ...(await page.evaluate(legibilityFaults))],
      [],
      `${width} × ${height}`,
    );
  }
});

pageTest(
  "slow: plots, slices and volumes keep their axes clear of the controls",
  async (fixture) => {
    const observer = await fixture.prepare("shot");
    const page = await fixture.open();
    const assertClear = async () => {
      for (const [width, height] of [
        [390, 664],
        [844, 390],
        [800, 560],
        [1366, 768],
      ]) {
        await page.setViewportSize({ width, height });
        await until(`the axes are clear at ${width} × ${height}`, () =>
          page.evaluate(areAxesClear),
        );
      }
    };
    await page.locator("#timeline").waitFor();
    await assertClear();
    await observer.hold("cube");
    await page.getByRole("radio", { name: "Turn" }).waitFor();
    await assertClear();
    await page.getByRole("radio", { name: "Slice" }).check();
    await page.getByRole("radio", { name: "Wall" }).waitFor();
    await assertClear();
  },
);

/** Runs in the page. Whether the overlay has been drawn on, and nowhere under a control. */
function areAxesClear() {
  const canvas = document.getElementById("fluid").lastElementChild;
  const isInked = ({ x, y, width, height }) => {
    if (width * height === 0) return false;
    const { data } = canvas.getContext("2d").getImageData(x, y, width, height);
    return data.some((byte, at) => at % 4 === 3 && byte > 0);
  };
  const controls = document.querySelectorAll(
    "#title, #description, #timeline, #projection-bar, #legend, #status, #dock > *",
  );
  return (
    canvas.width === innerWidth &&
    isInked(canvas.getBoundingClientRect()) &&
    [...controls].every((control) => !isInked(control.getBoundingClientRect()))
  );
}

/** Runs in the page. */
function legibilityFaults() {
  const box = (id) => document.getElementById(id).getBoundingClientRect();
  const ids = ["title", "description", "tools", "modes", "transport", "legend", "status", "clear"];
  const overlaps = ids.flatMap((one, index) =>
    ids.slice(0, index).flatMap((other) => {
      const [a, b] = [box(one), box(other)];
      const isOver = a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      return isOver ? `${one} is over ${other}` : [];
    }),
  );
  const small = [...document.querySelectorAll("#dock span, #legend span")]
    .filter((label) => parseFloat(getComputedStyle(label).fontSize) < 12)
    .map((label) => `${label.textContent} is small`);
  return [
    ...overlaps,
    ...small,
    ...(box("legend").width < 80 ? ["the legend is missing"] : []),
    ...(box("go").width < 44 ? ["Go is narrow"] : []),
  ];
}

pageTest("the description can be read over a white picture", async (fixture) => {
  await fixture.prepare("pool");
  const page = await fixture.open("", { viewport: { width: 640, height: 500 } });
  await page.$eval("#fluid", (fluid) => (fluid.style.filter = "brightness(0) invert(1)"));
  await until(
    "the picture is white",
    async () => (await fluidPixels(page)).brightness(0.5, 0.5) > 250,
  );
  for (const id of ["title", "description", "status-speed"]) {
    await page.$eval(`#${id}`, (words) => (words.style.webkitTextFillColor = "transparent"));
    const behind = new Pixels(await page.locator(`#${id}`).screenshot());
    // The dimmest of these texts has a contrast of 4.5 to 1 against this grey.
    assert.deepEqual(behind.where((red, green) => green > 86).slice(0, 3), [], id);
  }
});
