import { gesturesInVolume, hintFor } from "../../../../server/web/tools/catalogue.js";
import { make } from "../../../../server/web/ui/dom.js";
import {
  showLegend,
  subjectOf,
  subjectOptions,
  subjectValue,
} from "../../../../server/web/ui/legend.js";
import {
  PROJECTIONS,
  projectionReading,
  projectionSlider,
} from "../../../../server/web/ui/projection-bar.js";
import { AXES } from "../../../../server/web/view/geometry.js";

/** @import { Choices } from "../../../../server/web/choices.js" */
/** @import { Fluid, Session } from "../../../../server/web/mount.js" */

const MODES = {
  relief: "Relief",
  density: "Density",
  phase: "Phase",
  both: "Density and phase",
  components: "Components",
  spin: "Spin",
};

/**
 * The choice of tool and of picture, and the legend.
 * @param {Session} session
 * @param {Fluid} fluid
 */
export function displayControls(session, fluid) {
  const tool = list("Tool", [], (value) => {
    fluid.tool = value;
    refresh();
  });
  const mode = list("Picture", Object.entries(MODES), (value) => {
    fluid.choose({ mode: /** @type {Choices["mode"]} */ (value) });
  });
  const subject = list("Component", [], (value) => fluid.choose(subjectOf(value)));
  const projection = list("Projection", PROJECTIONS, (value) => {
    fluid.choose({ projection: /** @type {Choices["projection"]} */ (value) });
  });
  const axes = AXES.map((name) => [name, `Along ${name}`]);
  const axis = list("Axis", axes, (value) => fluid.choose({ axis: value }));
  const place = make("span");
  const home = make("button", { onclick: () => fluid.volume?.reset() }, "Reset the view");
  const gesture = make("p", { id: "gesture" });
  const legend = make("div", { id: "legend", role: "img" });

  function refresh() {
    const { choices, space, offeredTools } = fluid;
    const names = offeredTools.map(({ name }) => name);
    // A list that is rebuilt while it is open would close.
    if (names.join() !== [...tool.options].map(({ value }) => value).join()) {
      tool.replaceChildren(...offeredTools.map(({ name, label }) => new Option(label, name)));
    }
    tool.value = fluid.tool;
    const chosen = offeredTools.find(({ name }) => name === fluid.tool);
    tool.title = chosen ? hintFor(chosen, space) : "";
    home.hidden = gesture.hidden = space !== "volume";
    gesture.textContent = chosen && !gesture.hidden ? gesturesInVolume(chosen) : "";
    mode.value = choices.mode;
    for (const option of mode.options) {
      if (option.value === "components") option.hidden = fluid.components < 2;
      if (option.value === "spin") option.hidden = !session.model?.spin;
    }
    subject.hidden = subject.length < 2;
    subject.value = subjectValue(choices);
    projection.hidden = fluid.projection === null;
    projection.value = fluid.projection ?? "";
    for (const option of [...projection.options].slice(0, 2))
      option.disabled = !fluid.canShowVolume;
    axis.hidden = fluid.projection !== "slice" && fluid.projection !== "column";
    axis.value = choices.axis;
    place.textContent = projectionReading(session, fluid);
    showLegend(legend, fluid, session.model);
  }
  fluid.addEventListener("change", refresh);
  session.link.on("state", refresh);
  session.link.on("model", (model) => {
    subject.replaceChildren(...subjectOptions(model));
    refresh();
  });
  refresh();
  const slider = projectionSlider(session, fluid);
  const readings = make("div", { className: "readings" }, home, gesture, legend);
  return make("div", {}, tool, mode, subject, projection, axis, slider, place, readings);
}

/**
 * @param {string} name
 * @param {(string | undefined)[][]} entries each a value and its label
 * @param {(value: string) => void} choose
 */
function list(name, entries, choose) {
  const options = entries.map(([value, label]) => new Option(label, value));
  const select = make("select", { ariaLabel: name }, ...options);
  select.onchange = () => choose(select.value);
  return select;
}
