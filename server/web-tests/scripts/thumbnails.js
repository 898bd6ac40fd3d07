// Remakes the gallery's pictures: each built-in model, a few seconds after its start.

import { writeFileSync } from "node:fs";
import { until } from "../support/browser.js";
import { SHARPENING_MS, withSteppedPage } from "./stepped-page.js";

const SIZE = { width: 384, height: 240 };
/** A line's picture of x against t is full after this long. */
const LINE_SECONDS = 13.5;
/** The models that look best at another moment than four seconds, from closer, or stirred. */
const FRAMING = {
  "gpe.BECBreather": { seconds: 3.3, zoom: 2 },
  "gpe.BECVortexRing": { seconds: 1, zoom: 1.5 },
  "gpe.BrightSolitons": { seconds: 14.7 },
  "gpe.Droplets": { seconds: 1.5, zoom: 1.7 },
  "gpe.Harmonic": { zoom: 3.2 },
  "gpe.Interference": { seconds: 1.9, zoom: 2.1 },
  "gpe.Leapfrog": { seconds: 2.5, zoom: 1.7 },
  "gpe.Pool": { seconds: 0.3, isStirred: true },
  "gpe.Reconnection": { zoom: 1.7 },
  "gpe.SpinDomains": { seconds: 7 },
  "gpe.SplitCloud": { seconds: 9.5, zoom: 1.5 },
  "gpe.Tangle": { seconds: 1.5, zoom: 1.15 },
  "gpe.VortexLattice": { zoom: 1.4 },
  "gpe.VortexRing": { seconds: 2.5, zoom: 1.7 },
  "testing.HelloWorld": { zoom: 0.9 },
};
const folder = new URL("../../web/thumbnails/", import.meta.url);

await withSteppedPage(SIZE, async (stepped) => {
  const { page, observer, start } = stepped;
  const names = observer.latest.welcome.models.map(({ name }) => name);
  const devtools = await page.context().newCDPSession(page);
  // The views keep clear of the controls, so those go off the screen.
  await page.evaluate(() => {
    const axes = document.getElementById("axes");
    if (axes.checked) axes.click();
    document.querySelector("header").style.display = "none";
    document.querySelector("footer").style.translate = "0 200vh";
    for (const each of document.querySelectorAll("#stage > :not(#fluid)")) {
      each.style.visibility = "hidden";
    }
  });
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : names) {
    await start(name);
    const pose = [poseLine, posePlane, poseVolume][observer.state.shape.length - 1];
    await pose(stepped, FRAMING[name] ?? {});
    const { data } = await devtools.send("Page.captureScreenshot", { format: "webp", quality: 72 });
    writeFileSync(new URL(`${name}.webp`, folder), data, "base64");
  }
  writeFileSync(
    new URL("index.js", folder),
    "// Written by web-tests/scripts/thumbnails.js: the models that have a picture in this folder.\n\n" +
      `export const PICTURED = [\n${names.map((name) => `  "${name}",\n`).join("")}];\n`,
  );
});

/** Enlarges the fluid about the middle of the picture, with or without what is drawn over it. */
function frame(page, zoom, hasOverlay) {
  return page.$eval(
    "#fluid",
    (fluid, [by, visibility]) => {
      fluid.style.inset = `${50 - 50 * by}%`;
      fluid.lastElementChild.style.visibility = visibility;
    },
    [zoom, hasOverlay ? "" : "hidden"],
  );
}

/** It runs live, since the page keeps the past of a line only from the frames that it gets. */
async function poseLine({ page, observer, play }, { seconds = LINE_SECONDS, zoom = 1.02 }) {
  await frame(page, zoom, true);
  await observer.ask("go");
  const end = seconds * observer.state.values.speed;
  await until("it has run", async () => (await observer.ask("measure")).time > end);
  await play(0.01);
}

async function posePlane({ page, observer, play }, { seconds = 4, zoom, isStirred }) {
  // A wide box covers the picture, and a square one, which holds a bucket or a trap, fits in it.
  const shape = observer.state.size[0] / observer.state.size[1] / (SIZE.width / SIZE.height);
  await frame(page, zoom ?? (shape > 0.7 ? Math.max(shape, 1 / shape) : 1), false);
  for (let stop = 0; isStirred && stop < 24; stop++) {
    await observer.ask("touch", { touch: 0, at: [0.15 + stop / 36, 0.5 + Math.sin(stop / 4) / 8] });
    await play(0.08);
  }
  await play(seconds);
}

async function poseVolume({ page, play }, { seconds = 4, zoom = 1 }) {
  await frame(page, zoom, true);
  await play(seconds);
  await page.waitForTimeout(SHARPENING_MS);
}
