// The controls that choose how the fluid is shown.

import { PALETTES } from "../view/palettes.js";
import { Radios, byId } from "./dom.js";
import { drawSwatch, showLegend, subjectOf, subjectOptions, subjectValue } from "./legend.js";
import { projectionBar } from "./projection-bar.js";
import { recall, remember } from "./storage.js";

/** @import { Choices } from "../choices.js" */
/** @import { Fluid } from "../fluid.js" */

/** Each checkbox's id, the choice that it makes, and where that has an effect. */
const SWITCHES = /** @type {const} */ ([
  ["vortices", "vortices", ["plane", "slice", "volume"]],
  ["trails", "trails", ["plane", "slice"]],
  ["arrows", "arrows", ["plane", "slice", "column"]],
  ["walls", "walls", ["plane", "slice", "column"]],
  ["axes", "axes", ["line", "slice", "column", "volume", "units"]],
  ["tracers", "tracers", ["plane", "slice", "column"]],
  ["server-tracers", "serverTracers", ["plane", "slice", "column"]],
]);

/**
 * @param {import("../session.js").Session} session
 * @param {Fluid} fluid
 */
export function setUpDisplay(session, fluid) {
  const modes = new Radios("mode");
  const component = byId("component", HTMLSelectElement);
  const opaque = byId("opaque", HTMLSelectElement);
  const gain = byId("gain", HTMLInputElement);
  modes.onChange(() => fluid.choose({ mode: /** @type {Choices["mode"]} */ (modes.value) }));
  component.addEventListener("input", () => fluid.choose(subjectOf(component.value)));
  opaque.addEventListener("input", () => {
    fluid.choose({ opaque: /** @type {Choices["opaque"]} */ (opaque.value || null) });
  });
  gain.addEventListener("input", () => fluid.choose({ gain: 2 ** gain.valueAsNumber }));
  session.link.on("model", (model) => {
    component.replaceChildren(...subjectOptions(model));
    component.value = subjectValue(fluid.choices);
    byId("component-row").hidden = component.length < 2;
    byId("mode-components").hidden = model.components < 2;
    byId("mode-spin").hidden = !model.spin;
  });
  fluid.addEventListener("change", () => {
    const { choices, space } = fluid;
    modes.value = choices.mode;
    component.value = subjectValue(choices);
    byId("opaque-row").hidden = fluid.projection !== "volume";
    const facts = [space, session.model?.units?.length && "units"];
    for (const [id, , effective] of SWITCHES) {
      const row = /** @type {HTMLElement} */ (byId(id).parentElement);
      row.hidden = !effective.some((each) => facts.includes(each));
    }
    showLegend(byId("legend"), fluid, session.model);
  });

  byId("tray").prepend(projectionBar(session, fluid));
  watchMargins(fluid.view);
  setUpPalette(fluid, modes);
  for (const [id, choice] of SWITCHES) {
    const box = byId(id, HTMLInputElement);
    box.checked = (recall(id) ?? String(fluid.choices[choice])) === "true";
    fluid.choose({ [choice]: box.checked });
    box.addEventListener("change", () => {
      remember(id, String(box.checked));
      fluid.choose({ [choice]: box.checked });
    });
  }
}

/**
 * @param {Fluid} fluid
 * @param {Radios} modes
 */
function setUpPalette(fluid, modes) {
  const select = byId("palette", HTMLSelectElement);
  const apply = () => {
    fluid.choose({ palette: select.value });
    for (const input of modes.inputs) {
      const canvas = input.parentElement?.querySelector("canvas");
      if (canvas) drawSwatch(canvas, input.value, select.value);
    }
  };
  for (const [name, { label }] of Object.entries(PALETTES)) select.add(new Option(label, name));
  const remembered = recall("palette");
  if (remembered && Object.hasOwn(PALETTES, remembered)) select.value = remembered;
  select.addEventListener("change", () => {
    remember("palette", select.value);
    apply();
  });
  apply();
}

/**
 * Tells the view how much of it the caption and the dock hide.
 * @param {import("../view/fluid-view.js").FluidView} view
 */
function watchMargins(view) {
  const above = ["open-help", "caption", "description", "timeline"];
  const ids = ["fluid", "tools", "dock", "legend", "projection-bar", ...above];
  /** @param {string} id */
  const boundsOf = (id) => byId(id).getBoundingClientRect();
  /** @param {string} id */
  const isAtSide = (id) => !byId(id).hidden && getComputedStyle(byId(id)).position === "absolute";
  const observer = new ResizeObserver(() => {
    const [whole, tools, dock, legend, bar] = ids.map(boundsOf);
    const hasSideBar = isAtSide("projection-bar");
    const middle = whole.bottom - Math.min(dock.top, (!hasSideBar && bar.top) || Infinity);
    view.hidden = {
      top: Math.max(...above.map((id) => boundsOf(id).bottom)) - whole.top,
      bottom: Math.max(middle, whole.bottom - (legend.top || Infinity)),
      middle,
      left: isAtSide("tools") ? tools.right - whole.left : 0,
      right: hasSideBar ? whole.right - bar.left : 0,
    };
    view.redraw();
  });
  for (const id of ids) observer.observe(byId(id));
}
