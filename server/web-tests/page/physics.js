// The page shows the fluid that is there, and says when numbers are not to be trusted.

import assert from "node:assert/strict";
import { phaseColours } from "../../web/view/palettes.js";
import { dragThrough, onScreen, openTab, press, untilPicture } from "../support/actions.js";
import { until } from "../support/browser.js";
import { modelText, pageTest } from "../support/page-fixture.js";
import { startProxy } from "../support/proxy.js";
import { Observer } from "../support/observer.js";

const hasPhase = (now, x, turns) =>
  now.colour(x, 0.5).every((part, i) => {
    return Math.abs(part - phaseColours()[4 * (Math.round(256 * turns) & 255) + i]) < 24;
  });
const untilText = (page, selector, pattern) =>
  until(`${selector} matches ${pattern}`, async () =>
    pattern.test(await page.locator(selector).textContent()),
  );

pageTest(
  "slow: of two fluids, the phase, the loops and the count are of the one that is there",
  async (fixture) => {
    const observer = await fixture.prepare("halves");
    await observer.ask("edit", { text: `${modelText("halves")}phase = "pi/2"\n` });
    const page = await fixture.open();
    await page.keyboard.press("3");
    await untilPicture(
      page,
      "each half has its own phase",
      (now) => hasPhase(now, 0.25, 0) && hasPhase(now, 0.75, 0.25),
    );

    await observer.ask("vortex", { at: [0.75, 0.6], partner: [0.25, 0.6] });
    await untilText(page, "#status-fluid", /^2 vortices/);
    await page.keyboard.press("l");
    await page.mouse.click(...onScreen(page, [0.75, 0.6]));
    await page.mouse.click(...onScreen(page, [0.25, 0.6]));
    const across = [
      [0.4, 0.75],
      [0.85, 0.75],
      [0.85, 0.45],
      [0.4, 0.45],
    ];
    await dragThrough(page, ...across.map((point) => onScreen(page, point)));
    await untilText(
      page,
      "#readings",
      /^Circulation \+1 h.m · Circulation −1 h.m · .*net vortices \+1$/,
    );

    await page.keyboard.press("x");
    await page.keyboard.press("5");
    await openTab(page, "View");
    await page.getByLabel("Component", { exact: true }).selectOption("Second");
    await page.click("#close-panel");
    await untilPicture(page, "only the second shows, in its own colour", (now) => {
      const [red, , blue] = now.colour(0.75, 0.8);
      return now.brightness(0.25, 0.8) < 15 && red > blue + 40;
    });
    await untilText(page, "#status-fluid", /^1 vortex/);
    await page.keyboard.press("2");
    await untilText(page, "#legend", /second's density/);
  },
);

pageTest(
  "slow: a stream's phase and momentum are those of the picture's frame",
  async (fixture) => {
    const observer = await fixture.prepare("pool");
    // A uniform ψ with this dispersion moves right at v = 4π/96, as the model "stream" does.
    const text = `${modelText("pool")}dispersion = "(kx^2 + ky^2)/2 + 4*pi/96*kx"\n`;
    await observer.ask("edit", { text });
    const page = await fixture.open();
    await page.keyboard.press("3");
    await untilPicture(page, "the phase rises to the right", (now) =>
      [0.1, 0.3, 0.5, 0.625, 0.8].every((x) => hasPhase(now, x, 2 * (x - 0.5))),
    );

    await page.setViewportSize({ width: 800, height: 400 });
    await page.keyboard.press("6");
    const peakAt = async (check) => {
      let x;
      await untilPicture(page, "the peak shows", (now) => {
        const hot = now.where((red, green, blue) => red > 150 && red > blue + 10);
        x = hot.reduce((sum, at) => sum + at[0], 0) / hot.length;
        return x > 0.5 && check(x);
      });
      return x;
    };
    const streaming = await peakAt(() => true);
    await observer.hold("pool");
    await peakAt((x) => x < streaming - 0.005);
    await observer.ask("edit", { text: `${modelText("pool")}phase = "4*pi*x/Lx"\n` });
    await peakAt((x) => Math.abs(x - streaming) < 0.002);
  },
);

pageTest(
  "the first page is a still fluid, in which only a fast drag sheds vortices",
  async (fixture) => {
    const observer = (fixture.observer = await Observer.join(fixture.server));
    /** Drags through 48 healing lengths, at this part of the speed of sound. */
    const vorticesAfter = async (speed) => {
      await observer.ask("reset");
      for (let x = 100; x <= 148; x += 2) {
        await observer.ask("touch", { touch: 0, at: [x / 256, 0.5] });
        await observer.advance(2 / (speed * Math.SQRT1_2));
      }
      await observer.ask("lift", { touch: 0 });
      return (await observer.ask("measure", { vortices: true })).vortices.shape[0];
    };
    assert.equal(await vorticesAfter(0.25), 0);
    assert.ok((await vorticesAfter(1)) >= 2);
    await (await fixture.open()).getByRole("heading", { name: "A still superfluid" }).waitFor();
  },
  { model: null },
);

pageTest("wrong numbers are called so, and a button cures them", async (fixture) => {
  const observer = await fixture.prepare("pair");
  const page = await fixture.open();
  await observer.ask("set", { values: { dt: 0.9 } });
  await observer.ask("go");
  const { text, cure } = await until("the server has a cure", () =>
    observer.state.warnings.find(({ wrong, cure }) => wrong && cure),
  );
  const note = page.locator("#warnings p", { hasText: text.slice(0, 20) });
  await note.getByText("These numbers are wrong.").waitFor();
  await note.getByRole("button", { name: /^Set / }).click();
  // The cure follows the fluid, so its last digit may have moved on.
  await until("the cure is set", () => Math.abs(observer.state.settings.dt / cure.dt - 1) < 0.1);
  await note.waitFor({ state: "detached" });
});

pageTest("a slow start shows its progress, and can be cancelled", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const proxy = (fixture.proxy = await startProxy(fixture.server));
  const page = await fixture.open("", { script: proxy.script, bypassCSP: true });
  const held = proxy.hold(["reset", "cancel"]);
  await press(page, "Reset");
  await until("the request is held", () => held.length === 1);
  proxy.send({ ...observer.state, starting: { model: "gpe.Pool", progress: 0.25 } });
  const bar = page.getByRole("progressbar", { name: "Starting “A still superfluid”" });
  assert.equal(await bar.getAttribute("value"), "0.25");

  await press(page, "Cancel");
  await until("it asks to cancel", () => held[1]?.type === "cancel");
  proxy.send({ type: "error", id: held[0].id, code: "cancelled", text: "It was cancelled." });
  proxy.send(observer.state);
  await bar.waitFor({ state: "hidden" });
  proxy.send({ type: "notice", code: "starting", text: "It is starting." });
  await page.getByRole("progressbar", { name: "It is starting." }).waitFor();
  assert.deepEqual(await page.evaluate(() => window.notes), []);
});
