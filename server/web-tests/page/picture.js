import assert from "node:assert/strict";
import { isNear, openTab, untilPicture } from "../support/actions.js";
import { densityColours, phaseColours } from "../../web/view/palettes.js";
import { Pixels, until } from "../support/browser.js";
import { pageTest } from "../support/page-fixture.js";
import { PAINTERS } from "../support/painters.js";
import { startProxy } from "../support/proxy.js";
import { Observer } from "../support/observer.js";

function matches(colour, palette, entry, tolerance = 12) {
  return colour.every((part, i) => Math.abs(part - palette[4 * entry + i]) < tolerance);
}

const extent = (values) => Math.max(...values) - Math.min(...values);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

for (const [painter, script] of PAINTERS) {
  pageTest(`${painter}: HelloWorld is upright`, async (fixture) => {
    const viewport = { width: 512, height: 256 };
    const page = await fixture.open("", { script, viewport });
    await page.keyboard.press("2");
    // The model's file spells the words out in rows of dots and hashes, as a reader sees them.
    const rows = (await page.inputValue("#source")).match(/[.#]{20,}/g);
    assert.ok(rows.join("").split("#").length > 100);
    await untilPicture(page, "the screen matches the file", (now) =>
      rows.every((row, down) =>
        [...row].every((cell, across) => {
          const lit = now.brightness((across + 0.5) / row.length, (down + 0.5) / rows.length) > 50;
          return lit === (cell === "#");
        }),
      ),
    );
    await openTab(page, "Plots");
    await page.locator("#facts").getByText(painter).waitFor();
  });

  pageTest(`${painter}: density and phase have the legend's colours`, async (fixture) => {
    await fixture.prepare("stream");
    const page = await fixture.open("", { script });
    await page.keyboard.press("2");
    await untilPicture(page, "the density is half of the scale", (now) =>
      matches(now.colour(0.5, 0.5), densityColours("ocean"), 128),
    );
    assert.match(
      await page.locator("#legend").getAttribute("aria-label"),
      /density, from 0 to 2\b/,
    );

    // The phase is 0 in the middle, and rises by two turns across the box. The pixels that lie
    // between the nodes at 2π and 0 would show π if phases were blended as numbers.
    await page.keyboard.press("3");
    await untilPicture(page, "the phase shows", (now) =>
      Array.from({ length: 200 }, (_, i) => 0.3 + i / 480).every((x) => {
        return matches(now.colour(x, 0.5), phaseColours(), Math.round(512 * x) % 256, 24);
      }),
    );
  });

  pageTest(
    `${painter}: a view with no socket shows a coarse, one-byte picture`,
    async (fixture) => {
      const page = await fixture.open("", { script });
      await page.evaluate(async () => {
        const { FluidView } = await import("./view/fluid-view.js");
        const host = document.getElementById("fluid").appendChild(document.createElement("div"));
        Object.assign(host.style, { position: "absolute", inset: 0 });
        const view = new FluidView(host);
        // Indexed [ix, iy]: only the top left quarter holds fluid.
        const density = Uint8Array.from({ length: 96 }, (_, i) => (i < 48 && i % 8 >= 4 ? 128 : 0));
        const picture = {
          size: [12, 8],
          grid: [96, 64],
          bin: 8,
          density,
          phase: null,
          second: null,
        };
        view.look.mode = "density";
        view.show({
          epoch: 0,
          time: 0,
          aspect: 1.5,
          picture,
          fingers: [],
          vortices: null,
          tracers: null,
        });
      });
      await untilPicture(
        page,
        "one quarter is lit",
        (now) =>
          matches(now.colour(0.25, 0.25), densityColours("ocean"), 128) &&
          now.brightness(0.25, 0.75) < 15 &&
          now.brightness(0.75, 0.25) < 15,
      );
    },
  );

  pageTest(`${painter}: each component has its own colour, or shows alone`, async (fixture) => {
    await fixture.prepare("halves");
    const page = await fixture.open("", { script });
    await page.keyboard.press("5");
    await untilPicture(page, "the halves differ", (now) => {
      const [[leftRed, , leftBlue], [rightRed, , rightBlue]] = [0.25, 0.75].map((x) =>
        now.colour(x, 0.5),
      );
      return leftBlue > leftRed + 40 && rightRed > rightBlue + 40;
    });
    await page.keyboard.press("2");
    await openTab(page, "View");
    await page.getByLabel("Component", { exact: true }).selectOption("Second");
    await page.click("#close-panel");
    await untilPicture(
      page,
      "only the right is lit",
      (now) => now.brightness(0.25, 0.5) < 15 && now.brightness(0.75, 0.5) > 50,
    );
  });
}

pageTest("slow: the aspect ratio holds at every window shape", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const disk = observer.latest.model.text.replace(
    "amplitude = 1",
    'amplitude = "x^2 + y^2 < 28^2"',
  );
  await observer.ask("load", { text: disk, values: { tracer_particles: 0 } });
  await observer.ask("pause");
  await observer.ask("reset");
  const page = await fixture.open();
  await page.keyboard.press("2");
  for (const [width, height] of [
    [480, 320],
    [300, 560],
    [700, 200],
  ]) {
    await page.setViewportSize({ width, height });
    const diameter = 56 * Math.min(width / 96, height / 64);
    await untilPicture(page, `the disk is round and centred at ${width} × ${height}`, (now) => {
      const lit = now.where((red, green, blue) => blue > 80);
      const [across, down] = [0, 1].map((axis) => lit.map((point) => point[axis]));
      const sides = [extent(across) * width, extent(down) * height];
      return (
        sides.every((side) => Math.abs(side / diameter - 1) < 0.03) &&
        isNear([mean(across), mean(down)], [0.5, 0.5])
      );
    });
  }
});

pageTest("vortices are marked with their signs, and a loop counts them", async (fixture) => {
  await fixture.prepare("pair");
  const page = await fixture.open("", {
    script: () => {
      const fillText = CanvasRenderingContext2D.prototype.fillText;
      CanvasRenderingContext2D.prototype.fillText = function (...args) {
        window.lastLabel = args[0];
        fillText.apply(this, args);
      };
    },
  });
  await untilPicture(page, "a plus is above and a minus below", (now) => {
    const amber = now.where((red, green, blue) => red > 170 && blue < 100);
    const pink = now.where((red, green, blue) => red > 170 && blue > green + 30);
    return (
      amber.some((at) => isNear(at, [0.5, 0.25], 0.02)) &&
      pink.some((at) => isNear(at, [0.5, 0.75], 0.02))
    );
  });

  await page.keyboard.press("l");
  // Drawn clockwise, which must not change the sign.
  for (const [top, bottom, label] of [
    [60, 120, "+1"],
    [190, 270, "−1"],
    [60, 270, "0"],
  ]) {
    await page.mouse.move(200, top);
    await page.mouse.down();
    for (const corner of [
      [280, top],
      [280, bottom],
      [200, bottom],
    ])
      await page.mouse.move(...corner);
    await page.mouse.up();
    await page.waitForFunction((text) => window.lastLabel === text, `Circulation ${label} h/m`);
  }
});

pageTest("slow: a boat, tracers and arrows follow the flow", async (fixture) => {
  const observer = await fixture.prepare("stream");
  const page = await fixture.open();
  const boatAt = (x) => (now) => {
    const hull = now.where((red, green, blue) => red > 220 && blue < 110);
    return (
      hull.length > 0 &&
      isNear(
        [0, 1].map((axis) => mean(hull.map((at) => at[axis]))),
        [x, 0.5],
        0.015,
      )
    );
  };
  const hasMarks = (now) => now.where((red) => red > 40).length > 200;
  const toggle = async (label) => {
    await openTab(page, "View");
    await page.getByRole("checkbox", { name: label, exact: true }).click();
    await page.click("#close-panel");
  };

  // Arrows need the flow too, so once they show the boat has something to ride on.
  await toggle("Flow arrows");
  await untilPicture(page, "arrows show", hasMarks);
  await page.keyboard.press("b");
  await page.mouse.click(120, 160);
  await untilPicture(page, "the boat floats", boatAt(0.25));
  await observer.advance(24 / ((4 * Math.PI) / 96));
  await untilPicture(page, "the boat has gone a quarter of the way across", boatAt(0.5));
  await page.keyboard.press("x");
  await toggle("Flow arrows");
  await untilPicture(page, "the fluid is bare", (now) => !hasMarks(now));

  await observer.ask("set", { values: { tracer_particles: 1000 } });
  await observer.ask("go");
  await untilPicture(page, "the browser's tracers show", hasMarks);
  await toggle("Tracers");
  await untilPicture(page, "the fluid is bare", (now) => !hasMarks(now));
  await toggle("Move tracers on the server");
  await toggle("Tracers");
  await untilPicture(page, "the server's tracers show", hasMarks);
});

pageTest("the plots show the server's numbers, even while paused", async (fixture) => {
  await fixture.prepare("pair");
  const page = await fixture.open();
  await openTab(page, "Plots");
  const { observables } = await fixture.observer.ask("measure");
  await until("the energy is right", async () => {
    const total = /total ([\d.]+)/.exec(await page.locator("#plots").textContent());
    return Math.abs(total?.[1] / observables.energy - 1) < 1e-3;
  });
  await page.locator("#plots").getByText("vortices 2").waitFor();
  await page.locator("#plots").getByText("sound").waitFor();
});

for (const [painter, script] of PAINTERS) {
  pageTest(
    `${painter}: momentum space shows a stream's wavevector, beside the fluid`,
    async (fixture) => {
      const observer = await fixture.prepare("stream");
      const slanted = observer.latest.model.text.replace("4*pi*x/Lx", "26*pi*x/Lx + 8*pi*y/Ly");
      await observer.ask("edit", { text: slanted });
      const page = await fixture.open("", { script, viewport: { width: 800, height: 400 } });
      await page.keyboard.press("6");
      const inPlot = (now) => {
        // Its frame is grey, and its peak is the only warm colour.
        const frame = now.where(
          (red, green, blue) => red > 30 && green - red < 5 && blue > red && blue - red < 12,
        );
        const [across, down] = [0, 1].map((axis) => frame.map((at) => at[axis]).sort());
        const ends = (values) => [values[values.length >> 4], values.at(-(values.length >> 4))];
        const [[left, right], [top, bottom]] = [across, down].map(ends);
        const hot = now.where((red, green, blue) => red > 150 && red > blue + 10);
        return hot.map(([x, y]) => [(x - left) / (right - left), (bottom - y) / (bottom - top)]);
      };
      // k is (13π/48, π/8), and the plot has closed in on ±π/2.
      await untilPicture(page, "one peak is up and to the right", (now) => {
        const hot = inPlot(now);
        return hot.length > 0 && hot.every((at) => isNear(at, [0.5 + 13 / 48, 0.625], 0.04));
      });

      // The fluid now has the left half of what the tools leave, and only it can be touched.
      await page.mouse.click(600, 200);
      const tools = await page.locator("#tools").boundingBox();
      await page.mouse.move(200 + 0.75 * (tools.x + tools.width), 200);
      await page.mouse.down();
      await until("the finger is on the fluid", () =>
        observer.touches.some(({ target }) => Math.abs(target[0] - 0.5) < 0.01),
      );
      assert.equal(observer.touches.length, 1);

      await page.setViewportSize({ width: 300, height: 600 });
      await untilPicture(page, "a tall window has the fluid above", (now) => {
        const [red, , blue] = now.colour(0.9, 0.3);
        return blue > red + 60 && now.brightness(0.9, 0.6) < 15;
      });
    },
  );
}

pageTest("deflated pictures are read, by a worker", async (fixture) => {
  await fixture.prepare("stream");
  const proxy = (fixture.proxy = await startProxy(fixture.server, true));
  const page = await fixture.open("", { script: proxy.script, bypassCSP: true });
  await page.keyboard.press("3");
  await untilPicture(page, "the phase shows", (now) =>
    matches(now.colour(0.625, 0.5), phaseColours(), 64, 24),
  );
  assert.equal(page.workers().length, 1);
});

pageTest("slow: theory is drawn over the measurement, and agrees with it", async (fixture) => {
  const observer = (fixture.observer = await Observer.join(fixture.server));
  await observer.ask("load", { model: "gpe.Harmonic", values: { tracer_particles: 0 } });
  await observer.ask("pause");
  await observer.ask("reset");
  const page = await fixture.open();
  await openTab(page, "Plots");
  const chart = page.getByRole("figure", { name: "Centre of the cloud" });
  for (let sample = 0; sample < 3; sample++) {
    await observer.advance(0.4);
    const exact = observer.state.values.kick * Math.sin((await observer.ask("measure")).time);
    await until("both follow the Kohn mode", async () => {
      const shown = /measured ([\d.]+).*Kohn mode ([\d.]+)/.exec(await chart.textContent());
      return shown?.slice(1).every((value) => Math.abs(value / exact - 1) < 5e-3);
    });
  }
  const drawn = new Pixels(await chart.locator("canvas").screenshot());
  const dashes = drawn.where((red, green) => red > 200 && green > 200);
  const dots = drawn.where((red, green, blue) => red < 150 && blue > 230);
  assert.ok(dashes.length > 20 && dots.length > 10);
  assert.ok(dots.every((dot) => dashes.some((dash) => isNear(dot, dash, 0.08))));

  assert.ok(await chart.locator(".caution").isHidden());
  await observer.ask("wall", { points: [[0.5, 0.5]] });
  await chart.getByText(/The theory leaves out .*wall/).waitFor();
  await observer.ask("set", { values: { cooling: 0.1 } });
  await chart.getByText(/does not hold at these settings.*Cooling/).waitFor();
});
