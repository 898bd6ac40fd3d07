// The QR code that lets a class join.

import { context2d } from "../view/flat-painter.js";
import { byId, onClick } from "./dom.js";

/** A scanner needs this many blank squares round the code. */
const QUIET_ZONE = 4;
const LOOPBACK = /^(localhost|.*\.localhost|127\..*|\[::1?\]|0\.0\.0\.0)$/;

/** @param {import("../session.js").Session} session */
export function setUpInvite(session) {
  const role = byId("invite-role", HTMLSelectElement);
  const address = byId("invite-address", HTMLSelectElement);

  async function refresh() {
    const token = session.welcome?.invite?.[role.value];
    byId("invitation").hidden = !token || !address.value;
    byId("no-invitation").hidden = !byId("invitation").hidden;
    if (!token || !address.value) return;
    const link = new URL(address.value);
    link.searchParams.set("token", token);
    const simulation = session.state?.simulation ?? "main";
    if (simulation !== "main") link.searchParams.set("simulation", simulation);
    const { encode } = await import("../vendor/uqr.js");
    drawCode(encode(link.href, { ecc: "M", border: QUIET_ZONE }).data);
    byId("invite-link").textContent = link.href;
  }

  session.link.on("welcome", async ({ invite }) => {
    const pages = invite ? await reachablePages() : [];
    address.replaceChildren(...pages.map((page) => new Option(new URL(page).host, page)));
    byId("invite-address-row").hidden = pages.length < 2;
    byId("open-invite").hidden = pages.length === 0;
    if (byId("invite", HTMLDialogElement).open) refresh();
  });
  session.link.on("state", ({ clients }) => {
    const text = clients > 1 ? `${clients - 1} joined` : "Nobody has joined yet";
    if (byId("invite-count").textContent !== text) byId("invite-count").textContent = text;
  });
  for (const select of [role, address]) select.addEventListener("change", refresh);
  for (const id of ["open-invite", "show-invite"]) {
    onClick(id, async () => {
      await refresh();
      byId("invite", HTMLDialogElement).showModal();
    });
  }
}

/** This page's addresses as another machine would type them, the likeliest first. */
async function reachablePages() {
  const own = LOOPBACK.test(location.hostname) ? [] : [location.origin + location.pathname];
  /** @type {string[]} */
  const addresses = await fetch("addresses")
    .then((reply) => reply.json())
    .catch(() => []);
  return [...new Set([...own, ...addresses.map((address) => `http://${address}/`)])];
}

/** @param {boolean[][]} rows true for black */
function drawCode(rows) {
  const canvas = byId("invite-code", HTMLCanvasElement);
  canvas.width = canvas.height = rows.length;
  const context = context2d(canvas);
  rows.forEach((row, y) =>
    row.forEach((black, x) => {
      context.fillStyle = black ? "black" : "white";
      context.fillRect(x, y, 1, 1);
    }),
  );
}
