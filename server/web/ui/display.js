import { PALETTES } from "../view/palettes.js";
import { toFlow, toSnapshot } from "../wire/snapshot.js";
import { Radios, byId } from "./dom.js";
import { drawSwatch, showLegend } from "./legend.js";
import { recall, remember } from "./storage.js";

/** @import { Look } from "../view/picture.js" */

/** The flow is asked for on at most this many cells a side. */
const FLOW_CELLS = 128;
const MOST_TRACERS = 20_000;

/** Feeds the view, applies the user's choices to it, and asks the server for just what they need. */
export class Display {
  #session;
  #view;
  #modes = new Radios("mode");
  #palette = byId("palette", HTMLSelectElement);
  #component = byId("component", HTMLSelectElement);
  #gain = byId("gain", HTMLInputElement);
  #fullScale = 0;
  #modelName = "";
  #wantsFlow = false;

  /**
   * @param {import("../session.js").Session} session
   * @param {import("../view/fluid-view.js").FluidView} view
   */
  constructor(session, view) {
    this.#session = session;
    this.#view = view;
    this.#restoreChoices();
    this.#drawSwatches();
    this.#palette.addEventListener("change", () => this.#drawSwatches());
    this.#modes.onChange(() => this.update());
    document.querySelector('[data-tab="view"]')?.addEventListener("input", () => this.update());
    view.addEventListener("resize", () => this.update());

    const { link } = session;
    link.on("model", (model) => this.#suit(model));
    link.on("state", () => this.update());
    link.on("frame", (frame) => this.#show(frame));
    link.on("lost", () => view.scene.restart());
    link.on("flow", (flow) => {
      if (session.state && this.#wantsFlow) view.scene.flow = toFlow(flow, session.state);
      view.redraw();
    });
  }

  update() {
    const view = this.#view;
    const mode = /** @type {Look["mode"]} */ (this.#modes.value);
    const look = { mode, palette: this.#palette.value, gain: 2 ** this.#gain.valueAsNumber };
    if (JSON.stringify(look) !== JSON.stringify(view.look)) showLegend(look, this.#fullScale);
    view.look = look;

    const onServer = isOn("server-tracers");
    const count = Math.min(MOST_TRACERS, Number(this.#session.state?.values.tracer_particles ?? 0));
    const tracers = isOn("tracers") && !onServer ? count : 0;
    view.layers = {
      vortices: isOn("vortices"),
      trails: isOn("trails"),
      arrows: isOn("arrows"),
      tracers,
    };
    this.#wantsFlow = tracers > 0 || view.layers.arrows || view.scene.boats.length > 0;
    if (!this.#wantsFlow) view.scene.flow = null;
    view.redraw();

    const plotting = !byId("plots").closest("[hidden]");
    const chosen = this.#component.value ? [Number(this.#component.value)] : [];
    this.#session.watch({
      pixels: view.pixels,
      components: mode === "components" ? [0, 1] : chosen,
      phase: mode === "phase" || mode === "both" || view.scene.loops.length > 0,
      vortices: view.layers.vortices || view.layers.trails || plotting,
      observables: plotting,
      spectra: plotting,
      tracers: isOn("tracers") && onServer,
      flow: this.#wantsFlow ? FLOW_CELLS : 0,
    });
  }

  /** @param {import("../wire/messages.js").Frame} frame */
  #show(frame) {
    const { state, welcome } = this.#session;
    if (!state || !welcome) return;
    this.#view.show(toSnapshot(frame, state, welcome.client));
    if (frame.full_scale === this.#fullScale) return;
    this.#fullScale = frame.full_scale;
    showLegend(this.#view.look, frame.full_scale);
  }

  /** @param {import("../wire/messages.js").Model} model */
  #suit({ name, components, view }) {
    const single = components < 2;
    byId("mode-components").hidden = byId("component-row").hidden = single;
    if (single) this.#component.value = "";
    if (name !== this.#modelName) this.#modes.value = view === "density" ? "relief" : view;
    this.#modelName = name;
    this.#modes.keepVisible();
  }

  #restoreChoices() {
    for (const [name, { label }] of Object.entries(PALETTES))
      this.#palette.add(new Option(label, name));
    const palette = recall("palette");
    if (palette && Object.hasOwn(PALETTES, palette)) this.#palette.value = palette;
    this.#palette.addEventListener("change", () => remember("palette", this.#palette.value));

    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const weak = this.#view.painterName !== "WebGL2";
    const defaults = {
      vortices: true,
      trails: !calm,
      arrows: false,
      tracers: !calm,
      "server-tracers": weak,
    };
    for (const [id, on] of Object.entries(defaults)) {
      const box = byId(id, HTMLInputElement);
      box.checked = (recall(id) ?? String(on)) === "true";
      box.addEventListener("change", () => remember(id, String(box.checked)));
    }
  }

  #drawSwatches() {
    for (const input of this.#modes.inputs) {
      const canvas = input.parentElement?.querySelector("canvas");
      if (canvas) drawSwatch(canvas, input.value, this.#palette.value);
    }
  }
}

/** @param {string} id a checkbox */
function isOn(id) {
  return byId(id, HTMLInputElement).checked;
}
