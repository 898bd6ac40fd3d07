// Saving pictures, videos and states, and loading states.

import { context2d } from "../view/flat-painter.js";
import { fit } from "../view/geometry.js";
import { byId, download, make, onClick } from "./dom.js";
import { toast } from "./messages.js";

/** @import { FluidView } from "../view/fluid-view.js" */

const VIDEO_TYPES = ["video/mp4;codecs=avc1", "video/webm;codecs=vp9", "video/webm"];
const VIDEO_BITS_PER_SECOND = 12e6;
/** A recording is held in memory, so one that is forgotten must end by itself. */
const LONGEST_VIDEO_MS = 5 * 60_000;

/** @param {string} name may come from a model */
export function safeName(name) {
  return name.replace(/[^\w.-]+/g, "_");
}

/**
 * @param {import("../session.js").Session} session
 * @param {FluidView} view
 */
export function setUpFiles(session, view) {
  /** @param {string} extension */
  const name = (extension) => {
    return safeName(
      `${session.state?.model}-t${Math.round(view.snapshot?.time ?? 0)}.${extension}`,
    );
  };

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
    toast(`To play it again: super_hydro replay ${file} --out FOLDER`);
  });

  const chooser = byId("state-file", HTMLInputElement);
  onClick("load-state", () => chooser.click());
  chooser.addEventListener("change", async () => {
    const file = chooser.files?.[0];
    if (!file || !session.state || !session.model) return;
    // The server hangs up on a message beyond its limit, so catch what cannot be a state here.
    const [Nx, Ny] = session.state.grid;
    if (file.size > 16 * Nx * Ny * session.model.components + 4096) {
      toast(
        `${file.name} is too large for this ${Nx} × ${Ny} grid. Set the grid that it was saved from.`,
      );
    } else {
      const npy = new Uint8Array(await file.arrayBuffer());
      if (await session.ask({ type: "set_field", npy })) toast(`Loaded ${file.name}.`);
    }
    chooser.value = "";
  });

  // Browsers keep the clipboard from pages that come unencrypted from another machine.
  byId("link-row").hidden = !navigator.clipboard;
  onClick("copy-link", () =>
    navigator.clipboard.writeText(location.href).then(
      () => toast("The link is copied."),
      () => toast("The browser refused. Copy the link from its address bar."),
    ),
  );
  setUpRecorder(view, name);
}

/**
 * @param {FluidView} view
 * @param {(extension: string) => string} name
 */
function setUpRecorder(view, name) {
  const mimeType = VIDEO_TYPES.find((type) => window.MediaRecorder?.isTypeSupported(type));
  byId("video-row").hidden = !mimeType;
  if (!mimeType) return;
  const button = byId("record");
  /** @type {MediaRecorder | null} */
  let recorder = null;

  button.addEventListener("click", () => {
    if (recorder) {
      recorder.stop();
      return;
    }
    const target = canvasFor(view, 1920);
    const copy = () => view.copyTo(target);
    const stream = target.canvas.captureStream(60);
    const limit = setTimeout(() => recorder?.stop(), LONGEST_VIDEO_MS);
    recorder = new MediaRecorder(stream, { mimeType, videoBitsPerSecond: VIDEO_BITS_PER_SECOND });
    recorder.ondataavailable = ({ data }) => {
      if (data.size > 0) download(name(mimeType.includes("mp4") ? "mp4" : "webm"), data);
      else toast("Nothing was recorded. Let the fluid run for a moment before you stop.");
    };
    recorder.onstop = () => {
      clearTimeout(limit);
      view.removeEventListener("draw", copy);
      for (const track of stream.getTracks()) track.stop();
      recorder = null;
      button.textContent = "Record";
      button.classList.remove("primary");
    };
    view.addEventListener("draw", copy);
    view.redraw();
    recorder.start();
    button.textContent = "Stop and save";
    button.classList.add("primary");
  });
}

/**
 * A canvas of the box's size on screen, with even sides as video encoders want.
 * @param {FluidView} view
 * @param {number} longestSide
 */
function canvasFor({ element, copyAspect }, longestSide) {
  const [across, down] = [element.clientWidth, element.clientHeight].map((side) => {
    return Math.min(longestSide, side * devicePixelRatio);
  });
  const box = fit(across, down, copyAspect);
  const [width, height] = [box.width, box.height].map((side) => 2 * Math.ceil(side / 2));
  return context2d(make("canvas", { width, height }));
}
