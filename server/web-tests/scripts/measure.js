// Prints the size of a first load, and the script time of a frame at 512² in each view.

import { inStudio } from "./studio.js";

const FRAMES = 120;

await inStudio({ width: 640, height: 640 }, async ({ page, observer, start, play }) => {
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0),
  );
  console.log(`first load: ${Math.round(bytes / 1000)} kB`);

  await start("gpe.BEC", { Nx: 512, Ny: 512 });
  await play(1);
  const devtools = await page.context().newCDPSession(page);
  // Thread time, so that other work on the machine is not counted.
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const scriptSeconds = async () => {
    const { metrics } = await devtools.send("Performance.getMetrics");
    return metrics.find(({ name }) => name === "ScriptDuration").value;
  };
  for (const [key, view] of [
    ["1", "relief"],
    ["4", "both"],
  ]) {
    await page.keyboard.press(key);
    const before = await scriptSeconds();
    // Each step of a paused fluid makes exactly one frame.
    for (let frame = 0; frame < FRAMES; frame++) await play(1e-9);
    const each = (1000 * ((await scriptSeconds()) - before)) / FRAMES;
    console.log(
      `${view}, ${observer.vortices.length} vortices: ${each.toFixed(2)} ms of script a frame`,
    );
  }
});
