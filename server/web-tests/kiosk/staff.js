import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { touchscreen } from "../support/actions.js";
import { until } from "../support/browser.js";
import { PATIENT, STILL_POND, kioskTest } from "./lobby.js";

const PIN = "080417";
const CONFIG = `${PATIENT}pin = "${PIN}"\n${STILL_POND}`;

function order({ origin }, body, headers = {}) {
  headers["content-type"] = "application/json";
  return fetch(`${origin}/kiosk/staff`, { method: "POST", headers, body: JSON.stringify(body) });
}

kioskTest("staff settings open to the PIN, which the page is never told", CONFIG, async (lobby) => {
  const bodies = [];
  const keep = (response) => bodies.push(response.text().catch(() => ""));
  const page = await lobby.open({ prepare: (page) => page.on("response", keep) });
  await lobby.untilFilled();
  const touch = await touchscreen(page);
  await touch("touchStart", [[0.02, 0.97]]);
  await page.locator("#lock").waitFor();
  await touch("touchEnd");
  const press = (name) => page.getByRole("button", { name, exact: true }).dispatchEvent("click");
  const enter = async (digits) => {
    for (const key of [...digits, "Enter"]) await press(key);
  };
  await enter("1234");
  await page.getByText("That is not the PIN.").waitFor();
  assert(await page.locator("#settings").isHidden());
  await enter(PIN);
  await page.getByRole("button", { name: "Ember" }).tap();
  assert(bodies.length > 20 && !(await Promise.all(bodies)).join().includes(PIN));
  await Promise.all([page.waitForEvent("load"), page.tap("#staff-save")]);
  await until("the fluid is red", async () => {
    const [red, , blue] = (await lobby.pixels()).colour(0.5, 0.5);
    return red > blue + 50;
  });

  assert((await order(lobby.kiosk, { pin: PIN, action: "exit" })).ok);
  assert.deepEqual(await lobby.kiosk.exited, [0, null]);
  assert(!lobby.kiosk.log.includes(PIN));
  await page.close();
  const { staff } = await (await fetch(`${(await lobby.start()).origin}/kiosk/plan`)).json();
  assert.equal(staff.palette, "ember", "the choice outlasts a restart");
});

kioskTest("the server checks each order itself", CONFIG, async (lobby) => {
  const kiosk = await lobby.start("--token");
  const tokens = readFileSync(`${lobby.folder}/.local/state/super_hydro/tokens.toml`, "utf8");
  const as = (role) => ({
    authorization: `Bearer ${new RegExp(`${role} = "(.*)"`).exec(tokens)[1]}`,
  });
  const status = async (body, role = "control") => (await order(kiosk, body, as(role))).status;
  assert.equal((await order(kiosk, { pin: PIN })).status, 401);
  assert.equal(await status({ pin: PIN }, "stir"), 403);
  assert.equal(await status({ pin: PIN, choices: { skipped: ["A pond"] } }), 400);
  assert.equal(await status({ pin: PIN, choices: { idle_seconds: 0 } }), 400);
  for (const pin of ["", "80417", "0804170", "1111", "2222"]) {
    assert.equal(await status({ pin, action: "exit", choices: { open: false } }), 403);
  }
  assert.equal(await status({ pin: PIN, action: "exit" }), 429);
  const plan = await (await fetch(`${kiosk.origin}/kiosk/plan`, { headers: as("control") })).json();
  assert.equal(plan.staff.open, null);
});
