// Prints the size of a first load, and the script time of a frame at 512² in each view.

import { inStudio } from "./studio.js";

const FRAMES = 40;

await inStudio({ width: 512, height: 512 }, async ({ page, start, play }) => {
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0),
  );
  console.log(`first load: ${Math.round(bytes / 1000)} kB`);

  await start("gpe.BEC", { Nx: 512, Ny: 512 });
  const browser = page.context().browser();
  for (const [key, view] of [
    ["1", "relief"],
    ["4", "both"],
  ]) {
    await page.keyboard.press(key);
    // Each step of a paused fluid makes exactly one frame. The first ones warm the compiler up.
    for (let frame = 0; frame < FRAMES / 2; frame++) await play(1e-9);
    await browser.startTracing(page, { categories: ["devtools.timeline", "v8.execute"] });
    for (let frame = 0; frame < FRAMES; frame++) await play(1e-9);
    const each = scriptMicroseconds(JSON.parse(await browser.stopTracing())) / 1000 / FRAMES;
    console.log(`${view}: ${each.toFixed(1)} ms of script a frame`);
  }
});

/** CPU time in callbacks and promises, so that other work on the machine is not counted. */
function scriptMicroseconds({ traceEvents }) {
  const spans = traceEvents.filter(
    ({ name, tdur }) => tdur && /^(FunctionCall|RunMicrotasks)$/.test(name),
  );
  let [total, countedTo] = [0, 0];
  for (const { ts, dur, tdur } of spans.sort((one, other) => one.ts - other.ts)) {
    if (ts < countedTo) continue;
    total += tdur;
    countedTo = ts + dur;
  }
  return total;
}
