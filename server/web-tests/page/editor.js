// The editor keeps people's text, and says what is running.

import assert from "node:assert/strict";
import { openTab, press, untilNote } from "../support/actions.js";
import { until } from "../support/browser.js";
import { modelText, pageTest, untilShown } from "../support/page-fixture.js";

const ROOMY = { viewport: { width: 800, height: 500 } };
const POOL = modelText("pool");
const titled = (title) => POOL.replace("A still pool", title);
const source = (page) => page.getByLabel("Model file");
const warning = (page) => page.getByText("This text is not running");

pageTest(
  "slow: text outlasts a reload and another model, and a link says that it lacks it",
  async (fixture) => {
    const observer = await fixture.prepare("pool");
    const page = await fixture.open("", { ...ROOMY, permissions: ["clipboard-write"] });
    const reload = async () => {
      await page.reload();
      await openTab(await untilShown(page), "Edit");
    };
    await openTab(page, "Edit");
    assert.ok(await warning(page).isHidden());
    await source(page).fill(titled("Mine"));
    await reload();
    assert.equal(await source(page).inputValue(), titled("Mine"));
    assert.ok(await warning(page).isVisible());

    await press(page, "Apply");
    await untilNote(page, /applied/);
    assert.ok(await warning(page).isHidden());
    await reload();
    await openTab(page, "Save");
    await press(page, "Copy link");
    await untilNote(page, /does not hold the edited text/);

    await page.keyboard.press("m");
    await page.click('#cards [title="testing.HelloWorld"]');
    await page.getByRole("heading", { name: "Hello" }).waitFor();
    await page.keyboard.press("m");
    await page.getByRole("button", { name: "Mine Your edit" }).click();
    await until("the edit runs again", () => observer.latest.model.text === titled("Mine"));
  },
);

pageTest("slow: Apply asks before it replaces an edit that came in meanwhile", async (fixture) => {
  const observer = await fixture.prepare("pool");
  const page = await fixture.open("", ROOMY);
  await openTab(page, "Edit");
  await source(page).fill(titled("Mine"));
  await observer.ask("edit", { text: titled("Theirs") });
  await page.getByText("Another edit has been applied").waitFor();
  await press(page, "Apply");
  await press(page, "Keep it");
  assert.equal(observer.latest.model.title, "Theirs");
  await press(page, "Apply");
  await press(page, "Apply mine");
  await untilNote(page, /applied/);
  await until("it is applied", () => observer.latest.model.title === "Mine");

  // With nothing unapplied, the editor follows what runs.
  await observer.ask("edit", { text: titled("Later") });
  await until("it follows", async () => (await source(page).inputValue()) === titled("Later"));
});

pageTest("slow: a default that is edited replaces the slider's value", async (fixture) => {
  await fixture.prepare("pool", { hill: 2 });
  const page = await fixture.open("", ROOMY);
  await openTab(page, "Edit");
  await source(page).fill(POOL.replace("default = 0", "default = 3"));
  await press(page, "Apply");
  await until("it is 3", async () => (await page.inputValue("#parameter-hill")) === "3");
});

pageTest(
  "slow: colours follow typing and undo, and lie under their own letters",
  async (fixture) => {
    await fixture.prepare("pool");
    const page = await fixture.open("", { viewport: { width: 360, height: 640 } });
    await openTab(page, "Edit");
    const copy = async () => (await page.locator("#coloured div").allTextContents()).join("\n");
    const typed = 'imprint = "tanh(x/2) + 0*(y + y + y + y + y + y + y + y + y)*sqrt(2)"';
    await source(page).press("Control+End");
    await page.keyboard.press("Enter");
    await page.keyboard.type(typed);
    assert.equal(await copy(), `${POOL}\n${typed}`);
    const colours = await page
      .locator("#coloured div:last-child span")
      .evaluateAll((all) => all.map((each) => getComputedStyle(each).color));
    assert.equal(new Set(colours).size, 5);

    // The field has scrolled both ways to keep the caret in sight.
    const [word, field] = await Promise.all(
      [page.locator("#coloured .function").last(), page.locator("#editor")].map((each) =>
        each.boundingBox(),
      ),
    );
    assert.ok(word.x + word.width < field.x + field.width && word.y < field.y + field.height);
    await page.mouse.dblclick(word.x + word.width / 2, word.y + word.height / 2);
    const selected = await source(page).evaluate(({ value, selectionStart, selectionEnd }) => {
      return value.slice(selectionStart, selectionEnd);
    });
    assert.equal(selected, "sqrt");

    await until("all is undone", async () => {
      await page.keyboard.press("Control+z");
      return (await source(page).inputValue()) === POOL;
    });
    assert.equal(await copy(), POOL);
    assert.ok(await warning(page).isHidden());
  },
);
