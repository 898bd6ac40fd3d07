// Remakes docs/images/tangle.webp: the page, showing a tangle of vortex lines.

import { writeFileSync } from "node:fs";
import { SHARPENING_MS, withSteppedPage } from "./stepped-page.js";

await withSteppedPage({ width: 1280, height: 780 }, async ({ page, observer, start, play }) => {
  await start("gpe.Tangle");
  await play(1.5);
  await page.getByRole("radio", { name: "Turn" }).waitFor();
  // Or the page would count it as a second person.
  observer.close();
  await page.waitForTimeout(SHARPENING_MS);
  const devtools = await page.context().newCDPSession(page);
  const { data } = await devtools.send("Page.captureScreenshot", { format: "webp", quality: 88 });
  writeFileSync(new URL("../../../docs/images/tangle.webp", import.meta.url), data, "base64");
});
