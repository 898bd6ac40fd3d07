import { lengthsOf, shapeOf } from "../wire/messages.js";
import { brief, byId, make, write } from "./dom.js";
import { quantity } from "./units.js";

const INTERVAL_MS = 500;
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/**
 * @param {import("../session.js").Session} session
 * @param {import("../fluid.js").Fluid} fluid
 */
export function setUpStatus(session, fluid) {
  const { view, meter } = fluid;
  /** @type {import("../wire/messages.js").Frame | null} */
  let frame = null;
  let drawn = view.snapshot;
  let [draws, since] = [0, performance.now()];
  let fps = 0;
  session.link.on("frame", (latest) => (frame = latest));
  view.addEventListener("draw", () => {
    if (view.snapshot !== drawn) draws++;
    drawn = view.snapshot;
  });

  setInterval(() => {
    const now = performance.now();
    fps = (fps + (1000 * draws) / (now - since)) / 2;
    [draws, since] = [0, now];
    show();
  }, INTERVAL_MS);
  view.addEventListener("draw", show, { once: true });

  function show() {
    const { state, welcome } = session;
    if (!state || !frame || !welcome || document.hidden) return;

    const vortices = view.snapshot?.vortices?.length;
    const counted = `${vortices} ${vortices === 1 ? "vortex" : "vortices"}`;
    const steps = WHOLE.format(frame.steps_per_second);
    const delay = meter.delay === null ? "" : `${Math.round(meter.delay)} ms`;
    const pace = state.paused ? ["paused"] : [`${steps} steps/s`, `${Math.round(fps)} fps`, delay];
    list("status-fluid", [
      vortices !== undefined && (fluid.plane ? `${counted} at ${fluid.plane}` : counted),
      shapeOf(state).length === 3 && vortices === undefined && shapeOf(state).join(" × "),
      state.clients > 1 && `${state.clients}\u00a0here`,
    ]);
    list("status-speed", session.joined ? [state.backend, ...pace] : []);

    // The loops' labels are painted, so a screen reader needs them as text too.
    list(
      "readings",
      view.scene.loops.map(({ label }) => label),
    );

    if (byId("facts").closest("[hidden]")) return;
    const { time, length } = session.model?.units ?? {};
    const sides = lengthsOf(state).map((side) => brief(side));
    const facts = {
      Time: quantity(brief(frame.time, 5), time),
      Step: WHOLE.format(frame.step),
      "Time step": quantity(brief(state.dt), time),
      Grid: shapeOf(state).join(" × "),
      Box: quantity(sides.join(" × "), length),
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
  }
}

/**
 * @param {string} id
 * @param {(string | false)[]} parts
 */
function list(id, parts) {
  write(byId(id), parts.filter(Boolean).join(" · "));
}
