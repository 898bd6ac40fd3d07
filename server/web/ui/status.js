import { brief, byId, make } from "./dom.js";

const INTERVAL_MS = 500;
const MOST_UNANSWERED = 256;

/** Times the way from a touch to the first frame that shows it. */
export class DelayMeter {
  /** Milliseconds, smoothed. @type {number | null} */
  delay = null;
  /** @type {{input: number, sent: number}[]} */
  #unanswered = [];
  #lastInput = 0;

  /** The number to send with an input that leaves now. */
  stamp() {
    this.#unanswered.push({ input: ++this.#lastInput, sent: performance.now() });
    if (this.#unanswered.length > MOST_UNANSWERED) this.#unanswered.shift();
    return this.#lastInput;
  }

  /** @param {number} input the last one that a frame reflects */
  arrived(input) {
    while (this.#unanswered.length > 0 && this.#unanswered[0].input <= input) {
      const delay = performance.now() - this.#unanswered[0].sent;
      this.delay = this.delay === null ? delay : 0.9 * this.delay + 0.1 * delay;
      this.#unanswered.shift();
    }
  }

  forget() {
    this.#unanswered = [];
  }
}

/**
 * @param {import("../session.js").Session} session
 * @param {import("../view/fluid-view.js").FluidView} view
 * @param {DelayMeter} meter
 */
export function setUpStatus(session, view, meter) {
  /** @type {import("../wire/messages.js").Frame | null} */
  let frame = null;
  let drawn = view.snapshot;
  let [draws, since] = [0, performance.now()];
  let fps = 0;
  session.link.on("lost", () => meter.forget());
  session.link.on("frame", (latest) => {
    frame = latest;
    const mine = latest.inputs.find(([client]) => client === session.welcome?.client);
    if (mine) meter.arrived(mine[1]);
  });
  view.addEventListener("draw", () => {
    if (view.snapshot !== drawn) draws++;
    drawn = view.snapshot;
  });

  setInterval(() => {
    const now = performance.now();
    fps = (fps + (1000 * draws) / (now - since)) / 2;
    [draws, since] = [0, now];
    const { state, welcome } = session;
    if (!state || !frame || !welcome || document.hidden) return;

    const vortices = view.snapshot?.vortices?.length;
    const steps = Math.round(frame.steps_per_second).toLocaleString("en");
    const delay = meter.delay === null ? "" : `${Math.round(meter.delay)} ms`;
    const pace = state.paused ? ["paused"] : [`${steps} steps/s`, `${Math.round(fps)} fps`, delay];
    byId("status-fluid").textContent = line([
      vortices !== undefined && `${vortices} ${vortices === 1 ? "vortex" : "vortices"}`,
      state.clients > 1 && `${state.clients} here`,
    ]);
    byId("status-speed").textContent = session.joined ? line([state.backend, ...pace]) : "";

    if (byId("facts").closest("[hidden]")) return;
    const facts = {
      Time: brief(frame.time, 5),
      Step: frame.step.toLocaleString("en"),
      "Time step": brief(state.dt),
      Grid: state.grid.join(" × "),
      "Back end": `${state.backend}, ${state.precision}`,
      "Touch to frame": delay || "touch to measure",
      "Drawn with": view.painterName,
      Version: welcome.version,
    };
    byId("facts").replaceChildren(
      ...Object.entries(facts).flatMap(([name, fact]) => [
        make("dt", {}, name),
        make("dd", {}, fact),
      ]),
    );
  }, INTERVAL_MS);
}

/** @param {(string | false)[]} parts */
function line(parts) {
  return parts.filter(Boolean).join(" · ");
}
