import { Fluid, Link, Session, pageSocket } from "../mount.js";
import { byId } from "../ui/dom.js";
import { inflateInWorker } from "../wire/inflate.js";
import { shapeOf } from "../wire/messages.js";
import { Scheduler } from "./scheduler.js";
import { AutoStir } from "./auto-stir.js";
import { Pointers, blockBrowserGestures, onTap } from "./pointers.js";
import { fetchPlan } from "./plan.js";
import { Heartbeat } from "./heartbeat.js";
import { Screen, stayAwake } from "./screen.js";
import { Staff } from "./staff.js";
import { SceneLoader } from "./scene-loader.js";

blockBrowserGestures();
stayAwake();
const plan = await fetchPlan();
const heartbeat = new Heartbeat();
const link = new Link(pageSocket(), { inflate: inflateInWorker() });
/** @type {Session} */
const session = new Session(link, {
  report: (text) => heartbeat.report(text),
  enter: () => scheduler.enter(),
});
const fluid = new Fluid(byId("fluid"), session);
const loader = new SceneLoader(session, fluid);
const screen = new Screen(plan, fluid, session);
/** @type {Pointers} */
const pointers = new Pointers(byId("touch-area"), fluid, plan.stuck_seconds, () =>
  scheduler.touch(),
);
const autoStir = new AutoStir(
  fluid,
  /** @type {SVGElement} */ (document.querySelector("#auto-stir")),
);
const scheduler = new Scheduler(plan, { session, loader, screen, pointers, autoStir, heartbeat });

for (const type of ["pointerdown", "keydown"]) {
  byId("dock").addEventListener(type, () => scheduler.touch());
}
onTap(byId("again"), () => scheduler.again());
onTap(byId("next"), () => scheduler.next());
link.on("lost", () => pointers.liftOlderThan(0));
addEventListener("error", ({ message }) => heartbeat.report(message));
addEventListener("unhandledrejection", ({ reason }) => heartbeat.report(String(reason)));
if (plan.has_staff) new Staff(plan, facts);
link.start();
heartbeat.start(plan.edition);

function facts() {
  const { state, welcome } = session;
  if (!state || !welcome) return "No server has answered yet.";
  const place = loader.simulation ? "on the remote host" : "on this machine";
  const pace = Number.isFinite(loader.pace)
    ? ` at ${Math.round(100 * loader.pace)}% of its pace`
    : "";
  const grid = shapeOf(state).join(" × ");
  return `super_hydro ${welcome.version} computes ${grid} points ${place} (${state.backend})${pace}.`;
}
