import { Tools } from "./tools.js";
import { TOOLS } from "./tools/catalogue.js";
import { brief } from "./ui/dom.js";
import { printed, quantity } from "./ui/units.js";
import { FluidView } from "./view/fluid-view.js";
import { AXES } from "./view/geometry.js";
import { Gestures } from "./view/gestures.js";
import { cropped, safeZoom } from "./view/momentum-pane.js";
import { DelayMeter } from "./wire/delay-meter.js";
import { shapeOf } from "./wire/messages.js";
import { toFlow, toMomentum, toSnapshot } from "./wire/snapshot.js";
import { LINE_HEADROOM, defaultChoices, suitedMode, watchFor } from "./choices.js";

/** @import { Choices } from "./choices.js" */
/** @import { Space } from "./tools/catalogue.js" */
/** @import { Frame, Messages, Model } from "./wire/messages.js" */

const MOST_TRACERS = 20_000;

/**
 * A session's fluid in an element, ready to be touched. It asks the server for just what it shows.
 * It fires `press` and `release` for each pointer, `space` when `space` or `axis` changes, and
 * `change` when its choices, its colour scale or the things that lie on it change.
 */
export class Fluid extends EventTarget {
  /** What the next press does: a name from TOOLS. */
  tool = "stir";
  /** What the last press did. */
  pressed = "";
  /** How many pointers are down. */
  touches = 0;
  /** What the pictures show. @type {Space} */
  space = "plane";
  /** The axis along which they are seen. */
  axis = "z";
  /** Where a slice lies, such as "z = 2 µm". */
  plane = "";
  /** The values at the two ends of the palette, at the least brightness. */
  range = [0, 0];
  /** How many decades momentum space's colours span. */
  decades = 0;
  meter = new DelayMeter();
  /** There once a 3D fluid has needed it. @type {import("./volume/volume-view.js").VolumeView | null} */
  volume = null;
  /** @type {Readonly<Choices>} */
  choices;
  #session;
  #modelName = "";
  #wantsFlow = false;
  #volumeCode = /** @type {"unneeded" | "wanted" | "missing"} */ ("unneeded");
  /** Momentum space starts close up, and only ever draws back, so that its axes keep still. */
  #zoom = Infinity;
  #closing = new AbortController();

  /**
   * @param {HTMLElement} element must be positioned, and have a size
   * @param {import("./session.js").Session} session
   */
  constructor(element, session) {
    super();
    this.#session = session;
    const { signal } = this.#closing;
    element.style.touchAction = "none";
    this.view = new FluidView(element);
    this.tools = new Tools(session, this.view, this.meter, () => this.choose({}));
    this.gestures = new Gestures(this.view, (point, other) => this.#press(point, other), signal);
    this.gestures.arrowsPress = () => ["stir", "attract", "turn"].includes(this.tool);
    this.gestures.arrowsTurn = () => this.tool === "turn";
    this.gestures.pinches = () => this.space === "volume";
    this.choices = defaultChoices(this.view);

    const { link } = session;
    this.view.addEventListener("resize", () => this.choose({}), { signal });
    link.on("model", (model) => this.#suit(model), signal);
    link.on("state", () => this.#update(), signal);
    link.on("frame", (frame) => this.#show(frame), signal);
    link.on("flow", (flow) => this.#keepFlow(flow), signal);
    link.on("momentum", (momentum) => this.#keepMomentum(momentum), signal);
    link.on("walls", ({ walls }) => this.#keepWalls(walls), signal);
    link.on("welcome", () => this.#keepWalls([]), signal);
    link.on("lost", () => this.#letGo(), signal);
    if (session.model) this.#suit(session.model);
  }

  /** How many components the fluid has. */
  get components() {
    return this.#session.model?.components ?? 1;
  }

  get dimensions() {
    const shape = this.#session.state ? shapeOf(this.#session.state) : [0, 0];
    return shape.length === 2 && shape[1] === 1 ? 1 : shape.length;
  }

  /** Whether it has axes to show. A plain plane has none, and fills the view. */
  get isFramed() {
    return this.space !== "plane" || Boolean(this.#session.model?.units?.length);
  }

  get canShowVolume() {
    return this.view.painterName === "WebGL2" && this.#volumeCode !== "missing";
  }

  /** How a 3D fluid is being asked for: as chosen, where this browser can show that. */
  get projection() {
    const { projection, mode } = this.choices;
    if (this.dimensions < 3) return null;
    if (projection === "slice" || projection === "column" || this.canShowVolume) return projection;
    const isPhased = mode === "phase" || mode === "both";
    return isPhased || this.#session.state?.projection !== "column" ? "slice" : "column";
  }

  /** The tools that work on what is shown, and that this client may use. */
  get offeredTools() {
    const isWatcher = this.#session.welcome?.role === "watch";
    return TOOLS.filter(({ spaces, isAlongZ, needs }) => {
      const fits = spaces.includes(this.space) && (!isAlongZ || this.axis === "z");
      return fits && (needs === "watch" || !isWatcher);
    });
  }

  /** @param {Partial<Choices>} changes */
  choose(changes) {
    this.choices = { ...this.choices, ...changes };
    this.#update();
    this.dispatchEvent(new Event("change"));
  }

  close() {
    this.gestures.endAll();
    this.#closing.abort();
    this.view.close();
  }

  #update() {
    const { view, choices, components, dimensions, projection, space } = this;
    const { mode, palette, gain, vortices, trails, arrows, walls } = choices;
    const { state, model } = this.#session;
    const count = Math.min(MOST_TRACERS, Number(state?.values.tracer_particles ?? 0));
    const tracers = choices.tracers && !choices.serverTracers ? count : 0;
    const { length, time, density } = model?.units ?? {};
    const axes = choices.axes && this.isFramed;
    view.units = { length: printed(length), time: printed(time), density: printed(density) };
    view.look = { mode, palette, gain: gain * (space === "line" ? LINE_HEADROOM : 1), components };
    view.layers = { vortices, trails, arrows, walls: walls && this.axis === "z", tracers, axes };
    if (mode !== "momentum") view.momentum = null;
    if (dimensions === 3 && this.#volumeCode === "unneeded") this.#loadVolumeCode();
    this.volume?.choose(choices);
    const hasFlow = tracers > 0 || arrows || view.scene.boats.length > 0;
    const hasLoops = view.scene.loops.length > 0;
    const { pixels } = view;
    const watch = watchFor(choices, {
      dimensions,
      components,
      projection,
      pixels,
      hasFlow,
      hasLoops,
    });
    this.#wantsFlow = watch.flow > 0;
    if (!this.#wantsFlow) view.scene.flow = null;
    view.redraw();
    this.#session.watch(watch);
  }

  async #loadVolumeCode() {
    this.#volumeCode = "wanted";
    const code = await import("./volume/index.js").catch(() => null);
    const { signal } = this.#closing;
    if (signal.aborted) return;
    if (code) {
      this.view.volume = this.volume = new code.VolumeView(this.view, signal);
      this.volume.onChange = () => this.dispatchEvent(new Event("change"));
      this.tools.spatial = new code.SpatialTools(this.view, this.volume, this.tools.brushes);
    } else {
      this.#volumeCode = "missing";
      this.#session.report("The 3D view could not be fetched. Reload the page to try again.");
    }
    this.choose({});
  }

  /** @param {Model} model */
  #suit(model) {
    const { name, components, reservoirs, spin } = model;
    const isNew = name !== this.#modelName;
    this.#modelName = name;
    let { mode, component, reservoir } = this.choices;
    if (isNew) mode = suitedMode(model);
    if (components < 2 || (component ?? 0) >= components) component = null;
    if (reservoir !== null && !reservoirs?.includes(reservoir)) reservoir = null;
    if ((components < 2 && mode === "components") || (!spin && mode === "spin")) mode = "relief";
    this.choose({ mode, component, reservoir, ...(isNew && { slice: 0.5 }) });
    if (!isNew) return;
    this.tools.clear();
    this.volume?.reset();
  }

  /** @param {Frame} frame */
  #show(frame) {
    const { state, welcome, model } = this.#session;
    if (!state || !welcome) return;
    // A frame may have set out before the grid changed.
    if (frame.projection && this.dimensions < 3) return;
    if (frame.epoch !== this.view.snapshot?.epoch && frame.rewound == null) this.#zoom = Infinity;
    const snapshot = toSnapshot(frame, state, welcome.client);
    this.view.show(snapshot);
    const mine = frame.inputs.find(([client]) => client === welcome.client);
    if (mine) this.meter.arrived(mine[1]);

    const axis = frame.projection === "volume" ? "z" : (frame.axis ?? "z");
    const space = frame.projection ?? snapshot.kind ?? "plane";
    const slice = space === "slice" ? (frame.slice ?? 0.5) : null;
    this.tools.section = { axis, slice, lengths: state.lengths ?? [] };
    const position = ((slice ?? 0) - 0.5) * (state.lengths?.[AXES.indexOf(axis)] ?? 0);
    const place = quantity(brief(position).replace("-", "−"), model?.units?.length);
    const plane = slice === null ? "" : `${axis} = ${place}`;
    const headroom = space === "line" && !snapshot.picture.isReservoir ? LINE_HEADROOM : 1;
    // A reservoir's range follows it, and the legend need not follow every digit.
    const range = [snapshot.floor ?? 0, (snapshot.fullScale ?? 0) / headroom].map((end) => {
      return Number(end.toPrecision(3));
    });
    const hasMoved = space !== this.space || axis !== this.axis;
    if (!hasMoved && plane === this.plane && range.join() === this.range.join()) return;
    Object.assign(this, { space, axis, plane, range });
    if (hasMoved) this.#enterSpace();
    else this.dispatchEvent(new Event("change"));
  }

  #enterSpace() {
    this.gestures.endAll();
    this.view.scene.restart();
    this.view.scene.flow = null;
    const offered = this.offeredTools.map(({ name }) => name);
    if (this.space === "volume" || !offered.includes(this.tool)) this.tool = offered[0] ?? "stir";
    this.dispatchEvent(new Event("space"));
    this.tools.clear();
  }

  /** @param {Messages["flow"]} flow */
  #keepFlow(flow) {
    const { snapshot } = this.view;
    if (snapshot && this.#wantsFlow) this.view.scene.flow = toFlow(flow, snapshot.picture);
    this.view.redraw();
  }

  /** @param {Messages["momentum"]} momentum */
  #keepMomentum(momentum) {
    const { state } = this.#session;
    if (!state || this.choices.mode !== "momentum") return;
    const whole = toMomentum(momentum, state);
    this.#zoom = Math.min(this.#zoom, safeZoom(whole));
    this.view.momentum = cropped(whole, this.#zoom);
    this.view.redraw();
    if (momentum.decades === this.decades) return;
    this.decades = momentum.decades;
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Messages["walls"]["walls"]} walls */
  #keepWalls(walls) {
    const { scene } = this.view;
    const hadAny = scene.walls.length > 0;
    scene.walls = walls;
    this.view.redraw();
    if (hadAny !== walls.length > 0) this.dispatchEvent(new Event("change"));
  }

  #letGo() {
    this.gestures.endAll();
    this.meter.forget();
    this.view.scene.restart();
  }

  /**
   * @param {import("./view/geometry.js").Point} point
   * @param {boolean} alternate
   * @returns {import("./view/gestures.js").Stroke | null}
   */
  #press(point, alternate) {
    // In a volume, the other button and a second finger turn the view, whatever the tool.
    const tool = alternate && this.space === "volume" ? "turn" : this.tool;
    const stroke = this.tools.begin(tool, point, alternate);
    if (!stroke) return null;
    this.touches++;
    this.pressed = tool;
    this.dispatchEvent(new Event("press"));
    return {
      move: stroke.move,
      end: (cancelled) => {
        stroke.end(cancelled);
        this.touches--;
        this.dispatchEvent(new Event("release"));
      },
    };
  }
}
