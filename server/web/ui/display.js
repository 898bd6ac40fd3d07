// The controls that choose how the fluid is shown.

import { PALETTES } from "../view/palettes.js";
import { Radios, byId } from "./dom.js";
import { drawSwatch, showLegend, subjectOf, subjectOptions, subjectValue } from "./legend.js";
import { watchMargins } from "./margins.js";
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
    byId("vortices-note").hidden = space === "volume";
    const facts = [space, session.model?.units?.length && "units"];
    for (const [id, , effective] of SWITCHES) {
      const row = /** @type {HTMLElement} */ (byId(id).parentElement);
      row.hidden = !effective.some((each) => facts.includes(each));
    }
    byId("stage").classList.toggle("framed", fluid.isFramed);
    byId("stage").dataset.space = space;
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
