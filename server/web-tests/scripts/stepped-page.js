import { launchBrowser, until } from "../support/browser.js";
import { Observer } from "../support/observer.js";
import { startServer } from "../support/server.js";

/** A volume that stands still is sharp after this long. */
export const SHARPENING_MS = 8000;

/**
 * Runs `body` with the real page on the real server. The fluid is stepped by hand, so what is
 * recorded does not depend on this machine's speed.
 */
export async function withSteppedPage(viewport, body) {
  const server = await startServer();
  const browser = await launchBrowser();
  const observer = await Observer.join(server);
  try {
    const page = await browser.newPage({ viewport });
    await page.goto(server.origin);
    await page.locator("#status-speed:not(:empty)").waitFor({ state: "attached" });
    const stepped = {
      page,
      server,
      observer,
      async start(model, values) {
        await observer.ask("load", { model, values });
        await observer.ask("pause");
        await observer.ask("reset");
      },
      /** Advances by what would take this many seconds live, and lets the page draw it. */
      async play(seconds) {
        await observer.advance(seconds * observer.state.values.speed);
        const { step } = await observer.ask("measure", { observables: false });
        await until("the frame comes", () => observer.latest.frame?.step === step);
        await page.evaluate(async () => {
          for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
        });
      },
    };
    await body(stepped);
  } finally {
    observer.close();
    await browser.close();
    await server.stop();
  }
}
