// The Rewind button and its scrubber. The slider counts seconds from the newest moment, so its
// values are negative.

import { RequestQueue } from "../tools/request-queue.js";
import { byId, onClick } from "./dom.js";
import { toast } from "./messages.js";

/** How far each press of the button goes back. */
const JUMP_SECONDS = 2;

/**
 * @param {import("../session.js").Session} session
 * @param {import("../fluid.js").Fluid} fluid
 */
export function setUpRewind(session, fluid) {
  const scrubber = byId("scrubber");
  const slider = byId("moment", HTMLInputElement);
  const queue = new RequestQueue((message) => session.ask(message));
  let history = 0;
  /** The slider is this user's until the server has caught up with it. */
  let isAhead = false;
  let sent = 0;
  const buildRequest = () => ({ type: "rewind", seconds: (sent = Math.abs(slider.valueAsNumber)) });

  const describe = () => {
    const seconds = Math.abs(slider.valueAsNumber).toFixed(1);
    byId("moment-text").textContent = slider.valueAsNumber < 0 ? `−${seconds} s` : "now";
    slider.ariaValueText = `${seconds} seconds ago`;
  };
  const scrub = () => {
    describe();
    isAhead = true;
    queue.push(buildRequest, (accepted) => {
      isAhead = accepted && sent !== Math.abs(slider.valueAsNumber);
      if (!accepted) close();
    });
  };
  const close = () => {
    if (scrubber.contains(document.activeElement)) byId("rewind").focus();
    scrubber.hidden = true;
    slider.valueAsNumber = 0;
  };
  // It waits its turn, or a rewind still on its way would pause the fluid again.
  const carryOn = () => queue.push(() => ({ type: "go" }));

  session.link.on("frame", (frame) => {
    history = frame.history ?? 0;
    if (isAhead || !session.mayControl) return;
    if (frame.rewound == null) {
      if (!scrubber.hidden) close();
      return;
    }
    const wasHidden = scrubber.hidden;
    scrubber.hidden = false;
    slider.min = (-history).toFixed(1);
    // The kept moments may be further apart than the slider's steps, and must not pull it back.
    if (wasHidden || document.activeElement !== slider) slider.valueAsNumber = -frame.rewound;
    describe();
  });
  session.link.on("lost", close);

  onClick("rewind", () => {
    if (history < 0.1) {
      toast("There is nothing to rewind yet. Let the fluid run first.");
      return;
    }
    scrubber.hidden = false;
    slider.min = (-history).toFixed(1);
    slider.valueAsNumber -= JUMP_SECONDS;
    slider.focus();
    scrub();
  });
  slider.addEventListener("input", scrub);
  onClick("carry-on", carryOn);
  fluid.addEventListener("press", () => {
    if (!scrubber.hidden && ["stir", "attract"].includes(fluid.pressed)) carryOn();
  });
}
