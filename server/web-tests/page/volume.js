import assert from "node:assert/strict";
import { cross, dot, moved, unit } from "../../web/volume/vectors.js";
import { dragThrough, touchscreen, untilPicture } from "../support/actions.js";
import { until } from "../support/browser.js";
import { pageTest } from "../support/page-fixture.js";
import { withoutWebGl } from "../support/painters.js";

const viewport = { width: 660, height: 560 };
/** Where the two clouds of the model "ball" are. */
const [HIGH, LOW] = [
  [-12, 8, 7],
  [12, -8, 0],
];

const isFluid = (red, green, blue) => blue > red + 50;
const isTube = (red, green, blue) => red > blue + 50;
const mean = (points) =>
  points[0].map((_, i) => points.reduce((sum, at) => sum + at[i], 0) / points.length);
const span = (points, axis) =>
  Math.max(...points.map((at) => at[axis])) - Math.min(...points.map((at) => at[axis]));
const inPixels = ([across, down]) => [across * viewport.width, down * viewport.height];
const physical = (place, { lengths }) => [...place].map((at, axis) => (at - 0.5) * lengths[axis]);
const choose = (page, name) => page.getByRole("radio", { name, exact: true }).check();

function hideAxes() {
  localStorage.setItem("super_hydro.1.axes", "false");
}

/** Waits until the picture holds pixels of some kind, and gives them. */
function untilFound(page, what, isOne, check = () => true) {
  return untilPicture(page, what, (now) => {
    const found = now.where(isOne);
    return found.length > 20 && check(found) && found;
  });
}

/** Each vortex line, as physical positions. */
async function linesOf(observer) {
  const { vortex_lines: lines } = await observer.ask("measure", {
    observables: false,
    vortex_lines: true,
  });
  return lines.map(({ data, shape }) => {
    const numbers = new Float32Array(Uint8Array.from(data).buffer);
    return Array.from({ length: shape[0] }, (_, i) =>
      physical(numbers.subarray(3 * i, 3 * i + 3), observer.state),
    );
  });
}

function untilLines(observer, count) {
  return until(`there are ${count} lines`, async () => {
    const lines = await linesOf(observer);
    return lines.length === count && lines;
  });
}

pageTest(
  "a beam goes through the cloud that is under the pointer, however the box is turned",
  async (fixture) => {
    const observer = await fixture.prepare("ball");
    const page = await fixture.open("", { viewport });
    const sent = [];
    const devtools = await page.context().newCDPSession(page);
    devtools.on("Network.webSocketFrameSent", ({ response }) =>
      sent.push(atob(response.payloadData)),
    );
    await devtools.send("Network.enable");

    /** Stirs at the cloud on the left of the screen, and checks that the beam goes through a place. */
    const assertHits = async (found, place) => {
      await choose(page, "Stir");
      await page.mouse.move(...inPixels(mean(found.filter(([across]) => across < 0.5))));
      await page.mouse.down();
      const [{ target, target_z: z, direction }] = await until(
        "a beam is there",
        () => observer.touches[0] && observer.touches,
      );
      await page.mouse.up();
      await until("it has gone", () => observer.touches.length === 0);
      const miss = Math.hypot(
        ...cross(moved(physical([...target, z], observer.state), place, -1), direction),
      );
      assert.ok(miss < 1, `${miss}`);
    };
    const isApart = (found) =>
      found.some(([across]) => across < 0.49) &&
      found.every(([across]) => Math.abs(across - 0.5) > 0.004);

    // A drag turns the box at first. Seen from the side, the higher cloud is higher on the screen.
    await page.getByRole("radio", { name: "Turn", checked: true }).waitFor();
    assert.match(await page.textContent("#gesture"), /^Drag to turn/);
    const first = await untilFound(page, "both clouds show", isFluid, isApart);
    const [left, right] = [-1, 1].map((side) =>
      mean(first.filter(([across]) => side * (across - 0.5) > 0)),
    );
    assert.ok(left[1] < right[1] - 0.1);
    await assertHits(first, HIGH);
    assert.match(await page.textContent("#gesture"), /laser beam/);

    // The right button turns with any tool, and the server has no part in that.
    sent.length = 0;
    await page.mouse.move(150, 150);
    await page.mouse.down({ button: "right" });
    await page.mouse.move(450, 150);
    await page.mouse.up({ button: "right" });
    const turned = await untilFound(page, "the lower cloud is on the left", isFluid, (found) => {
      const [onLeft, onRight] = [-1, 1].map((side) =>
        found.filter(([across]) => side * (across - 0.5) > 0),
      );
      return isApart(found) && onRight.length > 0 && mean(onLeft)[1] > mean(onRight)[1];
    });
    assert.deepEqual(
      sent.filter((bytes) => !/ack|pong/.test(bytes)),
      [],
    );
    await assertHits(turned, LOW);
    assert.ok(sent.some((bytes) => /touch/.test(bytes)));
  },
);

pageTest(
  "a flick launches a ring that way, a stroke draws a line, and a pinch does neither",
  async (fixture) => {
    const observer = await fixture.prepare("cube");
    const page = await fixture.open("", { viewport, hasTouch: true });
    await choose(page, "Ring");
    await dragThrough(page, [330, 240], [330, 200], [330, 160]);
    const [ring] = await untilLines(observer, 1);
    // Up the screen is nearly z, since the camera looks a little down.
    const [start, next] = [mean(ring), ring[ring.length >> 2]];
    assert.ok(Math.abs(unit(cross(moved(ring[0], start, -1), moved(next, start, -1)))[2]) > 0.85);
    await observer.advance(8);
    const travel = moved(mean((await untilLines(observer, 1))[0]), start, -1);
    assert.ok(dot(unit(travel), [0, 0, 1]) > 0.8 && Math.hypot(...travel) > 1, `${travel}`);
    const small = await untilFound(page, "the ring glows", isTube);

    const touch = await touchscreen(page);
    for (const [step, spread] of [0.04, 0.07, 0.1].entries()) {
      await touch(
        step ? "touchMove" : "touchStart",
        [-1, 1].map((side) => [0.5 + side * spread, 0.6]),
      );
    }
    await touch("touchEnd");
    await untilFound(
      page,
      "the ring is larger",
      isTube,
      (found) => span(found, 0) > 1.7 * span(small, 0),
    );
    assert.equal((await linesOf(observer)).length, 1);

    await observer.ask("reset");
    await page.keyboard.press("0");
    await choose(page, "Line");
    await dragThrough(page, ...[260, 230, 200, 170, 140].map((down) => [300, down]));
    // A periodic box needs an opposite line too.
    for (const line of await untilLines(observer, 2)) assert.ok(span(line, 2) > 29);
    await untilFound(page, "the lines stand upright", isTube, (found) => span(found, 1) > 0.25);
  },
);

pageTest("without WebGL2, a slice moves through the box and a ball stirs it", async (fixture) => {
  const observer = await fixture.prepare("ball");
  const script = `(${withoutWebGl})(); (${hideAxes})();`;
  const page = await fixture.open("", { script, viewport: { width: 750, height: 500 } });
  const untilLit = (what, expected, ...points) =>
    untilPicture(
      page,
      what,
      (now) => points.map((at) => now.brightness(...at) > 80).join() === expected.join(),
    );
  const alongZ = [
    [0.25, 0.25],
    [0.75, 0.75],
  ];
  assert.ok(await page.getByRole("radio", { name: "Volume" }).isDisabled());
  await untilLit("the column holds both", [true, true], ...alongZ);
  assert.match(await page.getAttribute("#legend", "aria-label"), /column density/);
  await choose(page, "Slice");
  await untilLit("the lower one is in the slice", [false, true], ...alongZ);
  await page.getByLabel("Position of the slice").fill("13");
  await page.locator("#slice-place").getByText("z = 7.5").waitFor();
  await untilLit("the higher one is in the slice", [true, false], ...alongZ);

  // With x across and z up, the box is twice as wide as it is high.
  await choose(page, "y");
  await page.getByLabel("Position of the slice").fill("48");
  await page.locator("#slice-place").getByText("y = 8").waitFor();
  await untilLit("it is up and to the left", [true, false], [0.25, 0.5 - 7 / 32], [0.75, 0.5]);
  assert.equal(await page.getByRole("radio", { name: "Wall" }).count(), 0);
  await page.mouse.move(187.5, 203);
  await page.mouse.down();
  const {
    target,
    target_z: z,
    direction,
  } = await until("a ball is there", () => observer.touches[0]);
  const miss = moved(physical([...target, z], observer.state), [-12, 8, 3], -1);
  assert.ok(Math.hypot(...miss) < 0.2 && !direction, `${miss}`);
});

pageTest(
  "3D code is fetched only for a 3D fluid, shows others' fingers, and outlives its context",
  async (fixture) => {
    const observer = await fixture.prepare("pool");
    const page = await fixture.open("", { viewport });
    const fetched = () =>
      page.evaluate(() =>
        performance.getEntriesByType("resource").some(({ name }) => name.includes("/volume/")),
      );
    assert.equal(await fetched(), false);
    await observer.hold("ball");
    await choose(page, "Surface");
    await page.getByRole("radio", { name: "Turn" }).waitFor();
    await untilFound(page, "the surface shows", isFluid);
    assert.equal(await fetched(), true);
    // The slider begins at a fifth of the legend's range, and its reading follows it.
    const level = async () => parseFloat((await page.textContent("#slice-place")).slice(4));
    const fifth = await level();
    await page.getByLabel("Density of the surface").fill("20");
    assert.ok(fifth > 0 && Math.abs((await level()) / fifth - 2) < 0.1);

    await observer.ask("touch", { touch: 1, at: [0.5, 0.5], z: 0.5, direction: [0, 0, 1] });
    await untilFound(
      page,
      "the beam stands upright",
      isTube,
      (found) => span(found, 1) > 3 * span(found, 0),
    );

    await page.evaluate(() => {
      document
        .querySelector("#fluid canvas")
        .getContext("webgl2")
        .getExtension("WEBGL_lose_context")
        .loseContext();
    });
    await page
      .locator('[name="projection"][value="column"]:checked')
      .waitFor({ state: "attached" });
    await page.locator('[name="tool"][value="turn"]:checked').waitFor({ state: "attached" });
    await untilFound(page, "the surface is back", isFluid, (found) => span(found, 0) < 0.3);
  },
);
