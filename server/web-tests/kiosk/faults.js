import assert from "node:assert/strict";
import { touchscreen } from "../support/actions.js";
import { until } from "../support/browser.js";
import { LONG_TIMEOUTS, STILL_POND, kioskTest } from "./fixture.js";
import { POND, poison } from "./processes.js";
import { supervisionTest } from "./supervision.js";

const TWO_PONDS = `${LONG_TIMEOUTS}stuck_seconds = 1.5\nidle_seconds = 1000\n${STILL_POND.repeat(2)}title = "Another"\n`;

kioskTest(
  "slow: a NaN, a lost WebGL context and a stuck touch pass",
  TWO_PONDS,
  async (fixture) => {
    const page = await fixture.open();
    const observer = await fixture.observe();
    const touch = await touchscreen(page);
    await fixture.untilFilled();
    await poison(observer);
    await until(
      "the scene is as it was",
      () => observer.state.settings.dy && !observer.state.settings.finger_V0_mu,
    );
    await fixture.untilFilled();

    const context = `document.querySelector("#fluid canvas").getContext("webgl2")`;
    await page.evaluate(`${context}.getExtension("WEBGL_lose_context").loseContext()`);
    await until("WebGL is back", () => page.evaluate(`${context}?.isContextLost() === false`));
    await fixture.untilStirrable(touch);

    await until("no finger is left", () => observer.touches.length === 0);
    await touch("touchStart", [[0.7, 0.6]]);
    await until("the finger is down", () => observer.touches.length === 1);
    await until("it is lifted", () => observer.touches.length === 0);
    // Buttons work beside it, and it is a finger again once it moves.
    const { x, y } = await page.locator("#next").boundingBox();
    const onNext = [(x + 20) / 480, 1 - (y + 20) / 270];
    await touch("touchStart", [[0.7, 0.6], onNext]);
    await touch("touchMove", [[0.7, 0.6]]);
    await page.getByText("Another").waitFor();
    await touch("touchMove", [[0.5, 0.6]]);
    await until("it is down again", () => observer.touches.length === 1);
  },
);

const UNSTABLE = `${LONG_TIMEOUTS}[[kiosk.playlist]]\nmodel = "doomed.toml"\n${STILL_POND}`;

kioskTest(
  "slow: a scene that keeps blowing up gives way to the next",
  UNSTABLE,
  async (fixture) => {
    fixture.write(
      "doomed.toml",
      `${POND.replace('"pond"', '"doomed"')}potential = "sqrt(1 - t)"\n`,
    );
    await fixture.open();
    const observer = await fixture.observe();
    await until("the pond runs", () => observer.state.model === "pond" && !observer.state.paused);
    await fixture.untilFilled();
  },
);

const SHORT_VISITS = `${LONG_TIMEOUTS}idle_seconds = 1\n${STILL_POND}`;

kioskTest(
  "slow: it computes here while its host is away, and there again after",
  SHORT_VISITS,
  async (fixture) => {
    const serve = (...flags) => fixture.listen("server", "--model", "testing.HelloWorld", ...flags);
    const first = await serve();
    first.child.kill("SIGKILL");
    await first.exited;
    const kiosk = await fixture.start(first.address);
    const touch = await touchscreen(await fixture.open());
    await fixture.untilStirrable(touch);

    const host = await serve("--port", first.port);
    const physicist = await fixture.observe(host);
    const ours = await until("the kiosk runs there", async () => {
      const { simulations } = await physicist.ask("list");
      return simulations.find(
        ({ model, steps_per_second }) => model === "pond" && steps_per_second > 0,
      );
    });
    assert.match(ours.name, /^kiosk-/);
    assert.equal(physicist.state.model, "testing.HelloWorld", "main is left alone");
    await fixture.untilStirrable(touch);

    host.child.kill("SIGKILL");
    await until("it computes here", () => kiosk.log.includes("computing here"));
    const observer = await fixture.observe();
    await touch("touchStart", [[0.3, 0.6]]);
    await until("a touch reaches this machine", async () => {
      await touch("touchMove", [[0.3 + 0.2 * Math.random(), 0.6]]);
      return observer.touches.length > 0;
    });
  },
);

supervisionTest("a dead browser or server is replaced", "SIGKILL");
