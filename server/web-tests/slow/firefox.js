// What Firefox writes to disk.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { TIMEOUT_MS, Pixels, until } from "../support/browser.js";
import { firefoxPage } from "../support/firefox.js";
import { Observer, modelText } from "../support/observer.js";
import { startServer } from "../support/server.js";

/** Runs in the page: how bright a video's last frame is, top left and bottom right. */
async function playToEnd(base64) {
  const player = document.createElement("video");
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  Object.assign(player, { src: URL.createObjectURL(new Blob([bytes])), muted: true });
  await new Promise((resolve, reject) => {
    Object.assign(player, { onended: resolve, onerror: () => reject(player.error.message) }).play();
  });
  const context = new OffscreenCanvas(40, 40).getContext("2d");
  context.drawImage(player, 0, 0, 40, 40);
  return [10, 30].map((at) => context.getImageData(at, at, 1, 1).data[2]);
}

test(
  "Firefox saves each kind of file, and a video that plays",
  { timeout: 4 * TIMEOUT_MS },
  async (context) => {
    const server = await startServer();
    context.after(() => server.stop());
    const observer = await Observer.join(server);
    context.after(() => observer.close());
    await observer.hold("pool", { hill: 4, cooling: 0.3 });
    await observer.advance(30);

    const folder = path.join(server.home, "downloads");
    mkdirSync(folder);
    const page = await firefoxPage(
      context,
      { width: 900, height: 700 },
      {
        "browser.download.folderList": 2,
        "browser.download.dir": folder,
        "browser.download.alwaysOpenPanel": false,
      },
    );
    await page.goto(server.origin);
    await page.waitForSelector("#status-speed:not(:empty)");
    const save = async (button, extension) => {
      await page.click(button);
      const file = await until(`a ${extension} file is whole`, () => {
        const names = readdirSync(folder).map((name) => path.join(folder, name));
        const found = names.find((name) => extension.test(name));
        return (
          !names.some((name) => name.endsWith(".part")) &&
          found &&
          statSync(found).size > 0 &&
          found
        );
      });
      return { file, bytes: readFileSync(file) };
    };

    await page.click("#open-panel");
    await page.click('[name="tab"][value="edit"]');
    const source = await save(".editing button::-p-text(Download)", /\.toml$/);
    assert.equal(String(source.bytes), modelText("pool"));

    await page.click('[name="tab"][value="save"]');
    const picture = new Pixels((await save("#save-picture", /\.png$/)).bytes);
    assert.ok(picture.brightness(0.25, 0.25) < 20 && picture.brightness(0.75, 0.75) > 50);
    const field = Buffer.from((await observer.ask("get_field")).npy);
    assert.deepEqual((await save("#save-state", /\.npy$/)).bytes, field);
    const { file } = await save("#save-recording", /\.replay$/);
    await server.run("replay", file, "--exact", "--out", "again");
    assert.deepEqual(readFileSync(path.join(server.home, "again", "psi.npy")), field);

    // The hill moves to the other corner while it is filmed, so the last frame is not the first.
    await page.click("#record");
    await observer.ask("go");
    await until("a second is filmed", () =>
      page.$eval("#recording-time", (time) => time.textContent !== "0:00"),
    );
    await observer.ask("edit", {
      text: modelText("pool").replace("x + 24", "x - 24").replace("y - 16", "y + 16"),
    });
    await observer.advance(60);
    await observer.ask("go");
    await page.evaluate(async () => {
      for (let i = 0; i < 60; i++) await new Promise(requestAnimationFrame);
    });
    const video = await save("#recording", /\.(webm|mp4)$/);
    const [topLeft, bottomRight] = await page.evaluate(playToEnd, video.bytes.toString("base64"));
    assert.ok(topLeft > 80 && bottomRight < 40, `${topLeft}, ${bottomRight}`);
  },
);
