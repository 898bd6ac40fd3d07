// Prints the size of a first load, and the script time of a frame at 512² in each view.

import { inStudio } from "./studio.js";

const SECONDS = 6;

await inStudio({ width: 512, height: 512 }, async ({ page, observer, start }) => {
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0),
  );
  console.log(`first load: ${Math.round(bytes / 1000)} kB`);

  // A busy machine looks like a slow link, so the server would deflate. `--deflate` lets it.
  if (!process.argv.includes("--deflate")) {
    await page.addInitScript(() => delete window.DecompressionStream);
    await page.reload();
  }
  await start("gpe.BEC", { Nx: 512, Ny: 512, speed: 10 });
  await observer.ask("watch", { fps: 0 });
  await observer.ask("go");
  await page.evaluate(() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (bytes) {
      if (String.fromCharCode(...bytes).includes("ack")) console.timeStamp("frame");
      send.call(this, bytes);
    };
  });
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
    // Software WebGL draws only some of the frames that arrive, so each has its own count.
    const count = (kind) => traceEvents.filter(({ name }) => name === kind).length;
    const { drawing, other } = scriptMilliseconds(traceEvents);
    const [read, draw] = [other / count("TimeStamp"), drawing / count("FireAnimationFrame")];
    console.log(`${view}: ${read.toFixed(1)} ms to read a frame, ${draw.toFixed(1)} ms to draw it`);
  }
});

/** CPU time in callbacks and promises, so that other work on the machine is not counted. */
function scriptMilliseconds(traceEvents) {
  const spans = traceEvents.filter(
    ({ name, tdur }) => tdur && /^(FireAnimationFrame|FunctionCall|RunMicrotasks)$/.test(name),
  );
  const total = { drawing: 0, other: 0 };
  let countedTo = 0;
  for (const { name, ts, dur, tdur } of spans.sort((one, other) => one.ts - other.ts)) {
    if (ts < countedTo) continue;
    total[name === "FireAnimationFrame" ? "drawing" : "other"] += tdur / 1000;
    countedTo = ts + dur;
  }
  return total;
}
