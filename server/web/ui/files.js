// Saving pictures, states, replays and links, and loading states.

import { context2d } from "../view/flat-painter.js";
import { fit } from "../view/geometry.js";
import { Refusal } from "../wire/link.js";
import { shapeOf } from "../wire/messages.js";
import { byId, download, make, onClick, safeName } from "./dom.js";
import { toast } from "./messages.js";

/** @import { Session } from "../session.js" */
/** @import { FluidView } from "../view/fluid-view.js" */

/** More bytes than the header of an array takes. */
const NPY_HEADER = 4096;
const LACKS_EDIT = "It does not hold the edited text. To pass that on, download it from Edit.";

/**
 * A name for a file that holds the moment on show.
 * @param {Session} session
 * @param {FluidView} view
 * @param {string} extension
 */
export function fileName({ state }, { snapshot }, extension) {
  return safeName(`${state?.model}-t${Math.round(snapshot?.time ?? 0)}.${extension}`);
}

/**
 * @param {Session} session
 * @param {FluidView} view
 */
export function setUpFiles(session, view) {
  /** @param {string} extension */
  const name = (extension) => fileName(session, view, extension);

  onClick("save-picture", () => {
    const target = canvasFor(view, Infinity);
    const save = () => {
      view.copyTo(target);
      target.canvas.toBlob((blob) => blob && download(name("png"), blob));
    };
    view.addEventListener("draw", save, { once: true });
    view.redraw();
  });

  onClick("save-state", async () => {
    const field = await session.ask({ type: "get_field" });
    if (field) download(name("npy"), new Blob([field.npy]));
  });

  onClick("save-recording", async () => {
    const recording = await session.ask({ type: "get_recording" });
    if (!recording) return;
    const file = safeName(recording.name);
    download(file, new Blob([recording.file]));
    toast(`To play it again: super_hydro replay ${file} --exact --out FOLDER`);
  });

  const chooser = byId("state-file", HTMLInputElement);
  onClick("load-state", () => chooser.click());
  chooser.addEventListener("change", async () => {
    const file = chooser.files?.[0];
    if (!file || !session.state || !session.model) return;
    // The server hangs up on a message beyond its limit, so catch what cannot be a state here.
    const shape = shapeOf(session.state);
    const values = shape.reduce((count, side) => count * side, session.model.components);
    const limit = session.welcome?.field_mb ?? Infinity;
    if (file.size > 16 * values + NPY_HEADER) {
      toast(
        `${file.name} is too large for this ${shape.join(" × ")} grid. Set the grid that it was saved from.`,
      );
    } else if (file.size > limit * 2 ** 20 + NPY_HEADER) {
      toast(`${file.name} is over the server's limit of ${limit} MB (limits.field_mb).`);
    } else {
      const npy = new Uint8Array(await file.arrayBuffer());
      try {
        await session.link.request({ type: "set_field", npy });
        toast(`Loaded ${file.name}.`);
      } catch (refusal) {
        if (!(refusal instanceof Refusal)) throw refusal;
        toast(`${file.name} was not loaded: ${refusal.message}`);
      }
    }
    chooser.value = "";
  });

  let offered = "";
  session.link.on("state", ({ saved }) => {
    const title = (session.mayControl && saved) || "";
    byId("saved-row").hidden = !title;
    byId("saved-title").textContent = title;
    if (title && title !== offered) {
      toast(`The earlier fluid, “${title}”, is kept. Bring it back from the Save tab of Controls.`);
    }
    offered = title;
  });
  onClick("restore", () => session.ask({ type: "restore" }));

  // Browsers keep the clipboard from pages that come unencrypted from another machine.
  byId("link-row").hidden = !navigator.clipboard;
  session.link.on("model", ({ from_text }) => {
    byId("link-caveat").textContent = from_text ? LACKS_EDIT : "";
  });
  const caveat = () => (session.model?.from_text ? ` ${LACKS_EDIT}` : "");
  onClick("copy-link", () =>
    navigator.clipboard.writeText(location.href).then(
      () => toast(`The link is copied.${caveat()}`),
      () => toast("The browser refused. Copy the link from its address bar."),
    ),
  );
}

/**
 * A canvas of the box's size on screen, with even sides as video encoders want.
 * @param {FluidView} view
 * @param {number} longestSide
 */
export function canvasFor({ element, copyAspect }, longestSide) {
  const [across, down] = [element.clientWidth, element.clientHeight].map((side) => {
    return Math.min(longestSide, side * devicePixelRatio);
  });
  const box = fit(across, down, copyAspect);
  const [width, height] = [box.width, box.height].map((side) => 2 * Math.ceil(side / 2));
  return context2d(make("canvas", { width, height }));
}
