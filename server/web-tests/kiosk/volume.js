import assert from "node:assert/strict";
import { touchscreen } from "../support/actions.js";
import { until } from "../support/browser.js";
import { modelText } from "../support/observer.js";
import { withoutWebGl } from "../support/painters.js";
import { LONG_TIMEOUTS, STILL_POND, kioskTest } from "./fixture.js";

/** @param {number} speed no machine reaches a great one, and every machine a tiny one */
const cube = (speed) => `[[kiosk.playlist]]
model = "cube.toml"
view = "volume"
stir = false
values = { speed = ${speed} }
`;
const POND = `${STILL_POND}seconds = 1\n`;

async function open(fixture, script) {
  fixture.write("cube.toml", modelText("cube"));
  return fixture.open({
    async prepare(page) {
      if (script) await page.addInitScript(script);
      await page.addInitScript(listFluids);
    },
  });
}

/** Lists in `window.fluids` the title of each fluid that is uncovered. */
function listFluids() {
  window.fluids = [];
  new MutationObserver((changes) => {
    const isUncovered = ({ target }) => target.id === "card" && !target.matches(".shown");
    if (changes.some(isUncovered)) window.fluids.push(document.getElementById("title").textContent);
  }).observe(document, { attributeFilter: ["class"], subtree: true });
}

kioskTest(
  "slow: a 3D scene turns until a visitor stirs it",
  LONG_TIMEOUTS + cube(0.2),
  async (fixture) => {
    const page = await open(fixture);
    const observer = await fixture.observe();
    await page.getByRole("button", { name: "Ring" }).waitFor();
    await page.locator("#card").waitFor({ state: "hidden" });
    assert.ok(await page.getByRole("button", { name: "Wall" }).isHidden());
    // The box is all that there is to see, and its outline changes as it turns.
    const outline = async () => (await fixture.pixels()).where((red) => red > 50).map(String);
    const first = new Set(
      await until("the box shows", async () => {
        const lit = await outline();
        return lit.length > 100 && lit;
      }),
    );
    await until("it has turned", async () => {
      const lit = await outline();
      return lit.filter((at) => !first.has(at)).length > lit.length / 2;
    });

    const touch = await touchscreen(page);
    const beamAt = async (at) => {
      await touch("touchStart", [at]);
      const { touch: id, direction } = await until("a beam is there", () => observer.touches[0]);
      await touch("touchEnd");
      await observer.ask("reset");
      await until("it has gone", () => observer.touches.every((finger) => finger.touch !== id));
      return direction;
    };
    const direction = await beamAt([0.5, 0.6]);
    assert.ok(direction[2] < -0.1 && Math.hypot(direction[0], direction[1]) > 0.8, `${direction}`);
    assert.deepEqual(await beamAt([0.5, 0.6]), direction);
  },
);

for (const [reason, speed, script] of [
  ["the server is too slow", 1e6],
  ["there is no WebGL2", 0.2, withoutWebGl],
]) {
  kioskTest(
    `slow: a 3D scene is passed over if ${reason}`,
    LONG_TIMEOUTS + POND + cube(speed),
    async (fixture) => {
      const page = await open(fixture, script);
      await page.waitForFunction(() => window.fluids.length >= 3);
      assert.ok(!(await page.evaluate(() => window.fluids)).includes("A cube"));
    },
  );
}

kioskTest(
  "slow: a 3D scene that keeps up takes its turn",
  LONG_TIMEOUTS + POND + cube(0.2),
  async (fixture) => {
    const page = await open(fixture);
    await page.waitForFunction(() => window.fluids.includes("A cube"));
  },
);
