// The controls of a three-dimensional fluid, which float over it.

import { AXES } from "../view/geometry.js";
import { shapeOf } from "../wire/messages.js";
import { brief, icon, make, write } from "./dom.js";
import { quantity } from "./units.js";

/** @import { Choices } from "../choices.js" */

/** @type {[Choices["projection"], label: string, title: string, key?: string][]} */
export const PROJECTIONS = [
  ["volume", "Volume", "The whole fluid, lit and translucent (8)", "8"],
  ["surface", "Surface", "A surface of equal density"],
  ["slice", "Slice", "One plane of the fluid (9)", "9"],
  ["column", "Column", "The density integrated along an axis"],
];
const ZOOM_STEP = 1.25;
const LEVELS = 50;

/**
 * What the slider has set: the place of the slice, or the density of the surface.
 * @param {import("../session.js").Session} session
 * @param {import("../fluid.js").Fluid} fluid
 */
export function projectionReading({ model }, { projection, plane, choices, range, space }) {
  if (projection === "slice") return plane;
  if (projection !== "surface" || space !== "volume") return "";
  const { level, gain, reservoir } = choices;
  const value = brief(range[0] + (level / gain) * (range[1] - range[0]), 2);
  return reservoir === null
    ? `n = ${quantity(value, model?.units?.density)}`
    : `${reservoir} = ${value}`;
}

/**
 * A slider that moves the slice from node to node, or sets the surface's density.
 * @param {import("../session.js").Session} session
 * @param {import("../fluid.js").Fluid} fluid
 */
export function projectionSlider(session, fluid) {
  const slider = make("input", { type: "range" });
  const nodes = () =>
    (session.state && shapeOf(session.state)[AXES.indexOf(fluid.choices.axis)]) || 1;
  slider.addEventListener("input", () => {
    const notch = slider.valueAsNumber;
    // The server takes the plane just below, so rounding must not fall short of it.
    fluid.choose(
      fluid.projection === "slice"
        ? { slice: (notch + 0.01) / nodes() }
        : { level: notch / LEVELS },
    );
  });
  const refresh = () => {
    const isSlice = fluid.projection === "slice";
    slider.hidden = !isSlice && fluid.projection !== "surface";
    slider.ariaLabel = slider.title = isSlice ? "Position of the slice" : "Density of the surface";
    slider.ariaValueText = projectionReading(session, fluid);
    [slider.min, slider.max] = (isSlice ? [0, nodes() - 1] : [1, LEVELS - 1]).map(String);
    const { slice, level } = fluid.choices;
    slider.valueAsNumber = isSlice ? Math.floor(slice * nodes()) : Math.round(level * LEVELS);
  };
  fluid.addEventListener("change", refresh);
  session.link.on("state", refresh);
  refresh();
  return slider;
}

/**
 * @param {import("../session.js").Session} session
 * @param {import("../fluid.js").Fluid} fluid
 */
export function projectionBar(session, fluid) {
  const kinds = PROJECTIONS.map(([projection, label, title, key]) => {
    return radio("projection", projection, label, { title, key }, () =>
      fluid.choose({ projection }),
    );
  });
  const axes = AXES.map((axis) => {
    return radio("axis", axis, axis, { title: `Look along ${axis}` }, () => fluid.choose({ axis }));
  });
  const along = make("fieldset", { ariaLabel: "Axis" }, ...axes.map(({ label }) => label));
  const slider = projectionSlider(session, fluid);
  const reading = make("span", { id: "slice-place" });
  /** @param {number} notches */
  const nudge = (notches) => () => {
    slider.valueAsNumber += notches;
    slider.dispatchEvent(new Event("input"));
  };
  const range = make(
    "div",
    { id: "projection-range" },
    slider,
    reading,
    keyed("[", nudge(-1)),
    keyed("]", nudge(1)),
  );
  const zoomIn = () => fluid.volume?.magnify(ZOOM_STEP);
  const camera = make(
    "div",
    { id: "camera" },
    button("Zoom out", "-", "M6 12h12", () => fluid.volume?.magnify(1 / ZOOM_STEP)),
    button("Zoom in", "+", "M6 12h12M12 6v12", zoomIn),
    keyed("=", zoomIn),
    button("Reset the view", "0", "M4 11l8-7 8 7M6.5 9.5V20h11V9.5", () => fluid.volume?.reset()),
  );
  const bar = make(
    "div",
    {
      id: "projection-bar",
      className: "glass",
      role: "group",
      ariaLabel: "Three dimensions",
      hidden: true,
    },
    make("fieldset", { ariaLabel: "Projection" }, ...kinds.map(({ label }) => label)),
    along,
    range,
    camera,
  );

  const refresh = () => {
    const { projection } = fluid;
    const isSolid = projection === "volume" || projection === "surface";
    bar.hidden = projection === null;
    for (const [index, { input, label }] of kinds.entries()) {
      input.checked = input.value === projection;
      input.disabled = index < 2 && !fluid.canShowVolume;
      label.title = input.disabled
        ? "This view needs WebGL2, which this browser is not giving"
        : PROJECTIONS[index][2];
    }
    for (const { input } of axes) input.checked = input.value === fluid.choices.axis;
    along.hidden = isSolid;
    camera.hidden = !isSolid;
    range.hidden = slider.hidden;
    write(reading, projectionReading(session, fluid));
  };
  fluid.addEventListener("change", refresh);
  session.link.on("state", refresh);
  return bar;
}

/**
 * @param {string} name
 * @param {string} value
 * @param {string} text
 * @param {{title: string, key?: string}} details
 * @param {() => void} choose
 */
function radio(name, value, text, { title, key }, choose) {
  const input = make("input", { type: "radio", name, value, onchange: choose });
  if (key) input.dataset.key = key;
  return { input, label: make("label", { title }, input, text) };
}

/**
 * @param {string} name
 * @param {string} key
 * @param {string} outline
 * @param {() => void} onclick
 */
function button(name, key, outline, onclick) {
  const element = make(
    "button",
    { ariaLabel: name, title: `${name} (${key})`, onclick },
    icon(outline),
  );
  element.dataset.key = key;
  return element;
}

/**
 * A shortcut that has no button of its own, and works while its parent is shown.
 * @param {string} key
 * @param {() => void} onclick
 */
function keyed(key, onclick) {
  const element = make("i", { onclick });
  element.dataset.key = key;
  return element;
}
