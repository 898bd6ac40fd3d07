import { FlatPainter } from "./flat-painter.js";
import { GlPainter } from "./gl-painter.js";

const RETRY_MS = 1000;
const MOST_RETRIES = 10;

/** Keeps a working painter in an element: WebGL2 where it can, and Canvas 2D while that is away. */
export class Surface {
  /** @type {GlPainter | FlatPainter} */
  painter;
  #onChange;
  #retry = 0;
  #closed = false;

  /**
   * @param {HTMLElement} parent
   * @param {() => void} onChange called when the picture must be painted again
   */
  constructor(parent, onChange) {
    this.#onChange = onChange;
    this.painter = this.#tryWebGl() ?? new FlatPainter(layer());
    parent.prepend(this.painter.canvas);
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#retry);
    this.painter.close();
    this.painter.canvas.remove();
  }

  #tryWebGl() {
    const canvas = layer();
    const painter = GlPainter.create(canvas);
    canvas.addEventListener("webglcontextlost", () => {
      if (this.#closed || this.painter !== painter) return;
      // A browser need never restore a context, so ask for a new one on a new canvas.
      this.#swap(new FlatPainter(layer()));
      this.#recover(MOST_RETRIES);
    });
    return painter;
  }

  /** @param {number} tries */
  #recover(tries) {
    this.#retry = setTimeout(() => {
      const painter = this.#tryWebGl();
      if (painter) this.#swap(painter);
      else if (tries > 1) this.#recover(tries - 1);
    }, RETRY_MS);
  }

  /** @param {GlPainter | FlatPainter} painter */
  #swap(painter) {
    this.painter.canvas.replaceWith(painter.canvas);
    this.painter = painter;
    this.#onChange();
  }
}

/** A canvas that covers its parent. */
export function layer() {
  const canvas = document.createElement("canvas");
  Object.assign(canvas.style, { position: "absolute", inset: "0", width: "100%", height: "100%" });
  return canvas;
}

/**
 * Setting a canvas's size clears and reallocates it, even where the size is the same.
 * @param {HTMLCanvasElement} canvas
 * @param {[number, number]} pixels
 */
export function resize(canvas, [width, height]) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
