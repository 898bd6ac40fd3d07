// Prints the size of a first load, without and with the 3D code, and the script time of a frame at
// 512² in each view. It fails if any misses its target.

import { startProxy } from "../support/proxy.js";
import { withSteppedPage } from "./stepped-page.js";

const SECONDS = 5;
const MOST_BYTES = 300_000;
const MOST_MILLISECONDS = 4;
const VIEWS = { relief: "1", both: "4" };

async function measure({ page, server, observer, start }) {
  await reportLoad(page, "first load");
  await start("gpe.VortexRing");
  await page.getByRole("radio", { name: "Turn" }).waitFor();
  await reportLoad(page, "with the 3D code");

  await start("gpe.Turbulence", { Nx: 512, Ny: 512, speed: 10, tracer_particles: 1000 });
  await observer.ask("watch", { fps: 0 });
  await observer.ask("go");
  const browser = page.context().browser();
  await page.close();
  for (const deflates of [false, true]) {
    const proxy = await startProxy(server, deflates);
    const page = await browser.newPage({ viewport: { width: 512, height: 512 }, bypassCSP: true });
    await page.addInitScript(stampFrames);
    await page.addInitScript(proxy.script);
    await page.goto(server.origin);
    await page.locator("#status-speed:not(:empty)").waitFor({ state: "attached" });
    for (const [view, key] of Object.entries(VIEWS)) {
      await page.keyboard.press(key);
      // The first seconds warm the compiler up.
      await page.waitForTimeout(SECONDS * 1000);
      await browser.startTracing(page, { categories: ["devtools.timeline", "v8.execute"] });
      await page.waitForTimeout(SECONDS * 1000);
      const { read, draw, worker } = perFrame(JSON.parse(await browser.stopTracing()).traceEvents);
      const [total, ...parts] = [read + draw, read, draw, worker].map((ms) => ms.toFixed(1));
      report(
        `${view}${deflates ? ", deflated" : ""}: ${total} ms ` +
          `(${parts[0]} to read, ${parts[1]} to draw), and ${parts[2]} ms in the worker`,
        read + draw < MOST_MILLISECONDS,
      );
    }
    await page.close();
    proxy.close();
  }
}

async function reportLoad(page, name) {
  // Files that are still on their way have no entry yet.
  await page.waitForTimeout(SECONDS * 1000);
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0),
  );
  report(`${name}: ${Math.round(bytes / 1000)} kB`, bytes < MOST_BYTES);
}

function report(text, isMet) {
  console.log(isMet ? text : `${text}: over the target`);
  if (!isMet) process.exitCode = 1;
}

/** Marks each frame in the trace, as the page acknowledges it. */
function stampFrames() {
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (bytes) {
    if (String.fromCharCode(...bytes).includes("ack")) console.timeStamp("frame");
    send.call(this, bytes);
  };
}

/** CPU time in callbacks and promises, so that other work on the machine is not counted. */
function perFrame(traceEvents) {
  const named = (kind) => traceEvents.filter(({ name }) => name === kind);
  const spans = ["FireAnimationFrame", "FunctionCall", "RunMicrotasks"].flatMap(named);
  const [frames, drawings] = [named("TimeStamp"), named("FireAnimationFrame")];
  const total = { read: 0, draw: 0, worker: 0 };
  const countedTo = {};
  for (const { name, tid, ts, dur, tdur } of spans.sort((one, other) => one.ts - other.ts)) {
    if (!tdur || ts < countedTo[tid]) continue;
    const part = name === "FireAnimationFrame" ? "draw" : "read";
    total[tid === frames[0].tid ? part : "worker"] += tdur / 1000;
    countedTo[tid] = ts + dur;
  }
  // Software WebGL draws only some of the frames that arrive, so each has its own count.
  return {
    read: total.read / frames.length,
    draw: total.draw / drawings.length,
    worker: total.worker / frames.length,
  };
}

await withSteppedPage({ width: 512, height: 512 }, measure);
