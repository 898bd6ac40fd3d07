import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { downloaded, openTab, untilNote } from "../support/actions.js";
import { Pixels, until } from "../support/browser.js";
import { pageTest } from "../support/page-fixture.js";

pageTest(
  "slow: a picture, a video and the state are saved, and the state loads back",
  async (fixture) => {
    const observer = await fixture.prepare("pool", { hill: 4, cooling: 0.3 });
    await observer.advance(30);
    const page = await fixture.open();
    await openTab(page, "Save");
    const save = (name) => downloaded(page, () => page.getByRole("button", { name }).click());

    const picture = new Pixels((await save("Save PNG")).bytes);
    assert.ok(Math.abs(picture.width / picture.height - 1.5) < 0.02);
    assert.ok(picture.brightness(0.25, 0.25) < 20 && picture.brightness(0.75, 0.75) > 50);

    const state = await save("Save .npy");
    assert.equal(state.name, "pool-t30.npy");
    assert.deepEqual(state.bytes, Buffer.from((await observer.ask("get_field")).npy));

    const kinetic = async () => (await observer.ask("measure")).observables.kinetic;
    const saved = await kinetic();
    await observer.ask("reset");
    assert.ok((await kinetic()) < saved / 100);
    const load = (buffer) =>
      page.setInputFiles("#state-file", { name: "psi.npy", mimeType: "", buffer });
    await load(state.bytes.subarray(0, 1000));
    assert.doesNotMatch(await untilNote(page, /^psi.npy was not loaded/), /--\w/);
    assert.ok((await kinetic()) < saved / 100);
    await load(state.bytes);
    await until("the state is back", async () => Math.abs((await kinetic()) / saved - 1) < 1e-3);

    await observer.ask("go");
    await page.getByRole("button", { name: "Record" }).click();
    await page.evaluate(async () => {
      for (let i = 0; i < 60; i++) await new Promise(requestAnimationFrame);
    });
    await page.click("#close-panel");
    const video = await save(/^Recording \d:\d\d/);
    await page.locator("#recording").waitFor({ state: "hidden" });
    const width = await page.evaluate(
      async (bytes) => {
        const player = document.createElement("video");
        player.src = URL.createObjectURL(new Blob([new Uint8Array(bytes)]));
        await new Promise((resolve, reject) =>
          Object.assign(player, { onloadeddata: resolve, onerror: reject }),
        );
        return player.videoWidth;
      },
      [...video.bytes],
    );
    assert.equal(width, picture.width);
  },
);

pageTest("a saved replay plays again to the same field", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const page = await fixture.open();
  await page.keyboard.press("d");
  await page.mouse.click(240, 120);
  await until("the pair is there", () => observer.vortices.length === 2);
  await observer.advance(10);
  await openTab(page, "Save");
  const { name, bytes } = await downloaded(page, () =>
    page.getByRole("button", { name: "Save replay" }).click(),
  );
  writeFileSync(path.join(fixture.server.home, name), bytes);
  const [, command] = (await untilNote(page, /super_hydro replay/)).split("super_hydro ");
  await fixture.server.run(...command.replace("FOLDER", "again").split(" "));
  const live = Buffer.from((await observer.ask("get_field")).npy);
  assert.deepEqual(readFileSync(path.join(fixture.server.home, "again", "psi.npy")), live);
});
