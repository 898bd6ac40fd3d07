// Prints the size of a first load, and the script time of a frame at 512² in each view.

import { inStudio } from "./studio.js";

const SECONDS = 6;

await inStudio({ width: 512, height: 512 }, async ({ page, observer, start }) => {
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0),
  );
  console.log(`first load: ${Math.round(bytes / 1000)} kB`);

  await start("gpe.BEC", { Nx: 512, Ny: 512, speed: 10 });
  await observer.ask("watch", { fps: 0 });
  await observer.ask("go");
  const browser = page.context().browser();
  for (const [key, view] of [
    ["1", "relief"],
    ["4", "both"],
  ]) {
    await page.keyboard.press(key);
    // The first seconds warm the compiler up.
    await page.waitForTimeout(SECONDS * 500);
    await browser.startTracing(page, { categories: ["devtools.timeline", "v8.execute"] });
    await page.waitForTimeout(SECONDS * 1000);
    const { traceEvents } = JSON.parse(await browser.stopTracing());
    const frames = traceEvents.filter(({ name }) => name === "FireAnimationFrame").length;
    const each = scriptMicroseconds(traceEvents) / 1000 / frames;
    console.log(`${view}: ${each.toFixed(1)} ms of script a frame, over ${frames} frames`);
  }
});

/** CPU time in callbacks and promises, so that other work on the machine is not counted. */
function scriptMicroseconds(traceEvents) {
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
