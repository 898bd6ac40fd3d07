import assert from "node:assert/strict";
import { openTab, untilNote, untilPicture } from "../support/actions.js";
import { until } from "../support/browser.js";
import { modelText, pageTest } from "../support/page-fixture.js";
import { Observer } from "../support/observer.js";

const ROOMY = { viewport: { width: 800, height: 500 } };

pageTest("Go, Pause, Step and Reset drive the server's clock", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const page = await fixture.open();
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const step = async () => (await observer.ask("measure")).step;

  await press("Go");
  await until("it runs", async () => (await step()) > 20);
  await press("Pause");
  await until("it is paused", () => observer.state.paused);
  const pausedAt = await step();
  await press("Step");
  await until("it has taken one step", async () => (await step()) === pausedAt + 1);
  await press("Reset");
  await until("it is back at the start", async () => (await step()) === 0);
  await page.keyboard.press("Space");
  await until("Space lets it go", () => !observer.state.paused);
});

pageTest(
  "generated controls set the server's values, and follow other clients",
  async (fixture) => {
    const observer = await fixture.prepare("pool", { cooling: 0.3 });
    const page = await fixture.open("", ROOMY);
    await openTab(page, "Model");
    await page.getByText("More settings").click();
    for (const { name } of observer.latest.model.parameters) {
      assert.ok(await page.locator(`#parameter-${name}`).isVisible(), name);
    }

    await page.getByRole("slider", { name: "Hill" }).press("End");
    await until("the hill is up", () => observer.state.values.hill === 4);
    await observer.advance(30);
    await page.click("#close-panel");
    await untilPicture(
      page,
      "the top left is emptied",
      (now) => now.brightness(0.265, 0.25) < 20 && now.brightness(0.265, 0.75) > 50,
    );

    await openTab(page, "Model");
    const field = page.getByRole("textbox", { name: "Hill" });
    await observer.ask("set", { values: { hill: 1.5 } });
    await until("the field follows", async () => (await field.inputValue()) === "1.5");
    await field.fill("tall");
    await field.press("Enter");
    await page.locator("#toasts").getByText("hill").waitFor();
    await until("the field is put back", async () => (await field.inputValue()) === "1.5");

    await field.fill("2,5");
    await field.press("Enter");
    await until("a decimal comma is read", () => observer.state.values.hill === 2.5);

    await page.locator("#parameter-cooling ~ [type=range]").press("Home");
    await until("cooling is off", () => observer.state.values.cooling === 0);
    assert.equal(await page.inputValue("#parameter-cooling"), "off");

    await page.locator("#grid").selectOption({ label: "192 × 128" });
    await until("the grid doubles", () => observer.state.grid.join() === "192,128");
  },
);

pageTest(
  "the gallery starts a model, and the address shares it without the pause",
  async (fixture) => {
    const page = await fixture.open("?model=gpe.BEC&Nx=64&Ny=64&winding=2");
    await page.getByRole("heading", { name: /giant vortex/ }).waitFor();
    let observer = (fixture.observer = await Observer.join(fixture.server));
    await until("the address is obeyed", () => observer.state.values.winding === 2);

    await page.getByRole("button", { name: "Models" }).click();
    const { models } = observer.latest.welcome;
    const subjects = [...new Set(models.map(({ subject }) => subject))];
    assert.deepEqual(await page.locator("#cards h3").allTextContents(), subjects);
    for (const name of subjects) {
      const cards = page.getByRole("group", { name, exact: true }).getByRole("button");
      assert.deepEqual(
        await cards.evaluateAll((all) => all.map(({ title }) => title)),
        models.filter(({ subject }) => subject === name).map((model) => model.name),
      );
    }
    await page.waitForFunction(
      (count) => [...document.images].filter((image) => image.naturalWidth > 0).length === count,
      models.length,
    );
    await page.getByRole("button", { name: subjects.at(-1), exact: true }).click();
    assert.ok(await page.$eval("#cards", ({ scrollTop }) => scrollTop > 0));
    await page.click('#cards [title="gpe.BECFlow"]');
    await until("the model changes", () => observer.state.model === "gpe.BECFlow");
    await observer.ask("set", { values: { v_v_c: 0.25 } });
    await page.waitForURL("**/?model=gpe.BECFlow&v_v_c=0.25");

    const link = new URL(page.url()).search;
    await page.close();
    await observer.ask("load", { model: "gpe.BEC", values: { Nx: 64, Ny: 64 } });
    await observer.ask("pause");
    await until("the page has left", () => observer.state.clients === 1);
    observer.close();
    const next = await fixture.open(link);
    await next.getByRole("heading", { name: /obstacle/ }).waitFor();
    await next.getByRole("button", { name: "Pause" }).waitFor();
    observer = fixture.observer = await Observer.join(fixture.server);
    assert.deepEqual(
      [observer.state.model, observer.state.settings],
      ["gpe.BECFlow", { v_v_c: 0.25 }],
    );
  },
);

pageTest("a wrong address says why, and still shows a fluid", async (fixture) => {
  const page = await fixture.open("?model=gpe.BEK");
  await untilNote(page, /gpe\.BEK/);
  await untilPicture(
    page,
    "a fluid shows",
    (now) => now.where((red, green, blue) => blue > 80).length > 5000,
  );
});

pageTest(
  "the editor applies a model, shows its errors, and keeps its text as text",
  async (fixture) => {
    const observer = await fixture.prepare("pool");
    const page = await fixture.open("", ROOMY);
    await openTab(page, "Edit");
    const source = page.getByLabel("Model file");
    const text = modelText("pool");
    assert.equal(await source.inputValue(), text);

    await source.fill(text.replace("hill*exp", "hil*exp"));
    await page.getByRole("button", { name: "Apply" }).click();
    await page.locator("#source-error").getByText("hil").waitFor();
    const line = text.split("\n").findIndex((each) => each.includes("hill*exp")) + 1;
    assert.equal(await page.locator("#line-numbers mark").textContent(), `${line}`);
    assert.equal(observer.latest.model.text, text);

    const markup = "<img src=x><b>bold</b>";
    await source.fill(
      text.replace("A still pool", markup).replace("Uniform", markup).replace("Hill", markup),
    );
    await source.press("Control+Enter");
    await page.getByRole("heading", { name: markup }).waitFor();
    assert.equal(await page.locator("img, b").count(), 0);
    assert.ok(await page.locator("#source-error").isHidden());
  },
);

pageTest("a warning shows in words", async (fixture) => {
  const observer = await fixture.prepare("pair");
  const page = await fixture.open();
  await observer.ask("set", { values: { dx: 6 } });
  await observer.ask("go");
  await until("the page has the server's warning", async () => {
    const [warning] = observer.state.warnings;
    return warning && (await page.locator("#warnings").textContent()).includes(warning.text);
  });
});

pageTest("Quit asks, then stops the server", async (fixture) => {
  await fixture.prepare("pool");
  const page = await fixture.open();
  fixture.expectsOutage = true;
  await openTab(page, "Save");
  await page.getByRole("button", { name: "Quit" }).click();
  await page.getByRole("button", { name: "Stop the server" }).click();
  assert.deepEqual(await fixture.server.exited, [0, null]);
  await page.getByRole("alert").getByText("The server has stopped").waitFor();
});

pageTest(
  "a guest is shown only what the role allows",
  async (fixture) => {
    const tokenOf = fixture.server.token;
    for (const [role, tools] of [
      ["stir", "Stir Attract Vortex Pair Wall Erase Cool Boat Loop"],
      ["watch", "Boat Loop"],
    ]) {
      const page = await fixture.open(`?model=gpe.BEC&token=${tokenOf(role)}`);
      await page.click("#open-panel");
      const labels = async (selector) =>
        (await page.locator(`${selector}:visible`).allInnerTexts()).join(" ");
      assert.equal(await labels("#tools label"), tools);
      assert.equal(await labels("#tabs label"), "View Plots Save");
      await openTab(page, "Save");
      assert.doesNotMatch(await labels("button"), /Models|Invite|Rewind|Pause|Reset|Load|QR|Quit/);
      assert.match(await page.title(), /Hello/);
      await page.close();
    }
  },
  { flags: ["--token"] },
);
