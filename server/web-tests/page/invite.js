import assert from "node:assert/strict";
import { networkInterfaces } from "node:os";
import { openTab, scan } from "../support/actions.js";
import { until } from "../support/browser.js";
import { pageTest } from "../support/page-fixture.js";
import { Observer } from "../support/observer.js";

const OWN_ADDRESSES = Object.values(networkInterfaces())
  .flat()
  .filter(({ family, internal }) => family === "IPv4" && !internal)
  .map(({ address }) => address);

async function untilExplained(page) {
  await openTab(page, "Save");
  await page.getByRole("button", { name: "Show QR code" }).click();
  await page.getByRole("dialog").getByText("--host 0.0.0.0").waitFor();
  assert.ok(await page.locator("#open-invite").isHidden());
}

pageTest(
  "slow: the QR code lets a guest stir the lecturer's simulation",
  async (fixture) => {
    const tokenOf = fixture.server.token;
    const join = { token: tokenOf("control"), simulation: "class" };
    const observer = (fixture.observer = await Observer.join(fixture.server, join));
    await observer.hold("pool");
    const viewport = { width: 620, height: 500 };
    const page = await fixture.open(`?simulation=class&token=${tokenOf("control")}`, { viewport });
    // A machine with no network can only say why there is no code.
    if (OWN_ADDRESSES.length === 0) return untilExplained(page);

    await page.getByRole("button", { name: "Invite" }).click();
    const link = new URL(await until("the code can be read", () => scan(page)));
    assert.ok(OWN_ADDRESSES.includes(link.hostname), link.hostname);
    assert.equal(link.port, `${fixture.server.port}`);
    assert.equal(link.searchParams.get("token"), tokenOf("stir"));
    await page.getByLabel("Guests may").selectOption("Only watch");
    await until("the code changes", async () => (await scan(page))?.includes(tokenOf("watch")));

    const guest = await fixture.open(link.search, { origin: link.origin });
    await page.getByText("2 joined").waitFor();
    await guest.mouse.move(240, 160);
    await guest.mouse.down();
    await until("the guest stirs", () => observer.touches.length === 1);
    assert.deepEqual(await guest.evaluate(async () => (await fetch("addresses")).json()), []);
  },
  { flags: ["--host", "0.0.0.0"] },
);

pageTest("a server that only this machine can reach says how to open it", async (fixture) => {
  await untilExplained(await fixture.open());
});
