import { Program, UNITS, addTexture, loadColours } from "./gl-program.js";
import { densityColours, partner, phaseColours } from "./palettes.js";
import { fullScale, openness, pixelMap } from "./picture.js";
import { paint, prepare } from "./shaders.js";

/** @import { Rect } from "./geometry.js" */
/** @import { Picture, Style } from "./picture.js" */

/** The relief's height at the top of the palette, in nodes. */
const RELIEF_HEIGHT = 22;

/** Paints pictures with WebGL2. It is finished once its context is lost: make another. */
export class GlPainter {
  name = "WebGL2";
  #framebuffer;
  /** @type {Map<string, Program[]>} */
  #programs = new Map();
  #layout = "";
  #palette = "";

  /**
   * @param {HTMLCanvasElement} canvas
   * @returns {GlPainter | null} null where the browser cannot do it
   */
  static create(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false });
    const drawsFloats =
      gl?.getExtension("EXT_color_buffer_float") ?? gl?.getExtension("EXT_color_buffer_half_float");
    return gl && drawsFloats ? new GlPainter(canvas, gl) : null;
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {WebGL2RenderingContext} gl
   */
  constructor(canvas, gl) {
    this.canvas = canvas;
    this.gl = gl;
    const info = gl.getExtension("WEBGL_debug_renderer_info");
    const device = String(gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
    this.isSoftware = /swiftshader|llvmpipe|software|basic render/i.test(device);
    /** The most pixels worth painting. The fluid is smooth, so stretching it costs little. */
    this.pixelBudget = this.isSoftware ? 4e5 : 4e6;
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    addTexture(gl, UNITS.density, gl.NEAREST, gl.REPEAT);
    addTexture(gl, UNITS.phase, gl.NEAREST, gl.REPEAT);
    addTexture(gl, UNITS.second, gl.NEAREST, gl.REPEAT);
    addTexture(gl, UNITS.tints, gl.NEAREST, gl.REPEAT);
    addTexture(gl, UNITS.secondColours, gl.LINEAR, gl.CLAMP_TO_EDGE);
    addTexture(gl, UNITS.densityColours, gl.LINEAR, gl.CLAMP_TO_EDGE);
    addTexture(gl, UNITS.phaseColours, gl.LINEAR, gl.REPEAT);
    loadColours(gl, UNITS.phaseColours, phaseColours());
    const field = addTexture(gl, UNITS.field, gl.LINEAR, gl.REPEAT);
    this.#framebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, field, 0);
  }

  /**
   * @param {Picture} picture
   * @param {Style} look
   * @param {Rect} rect where the box lies, in the canvas's own pixels
   */
  paint(picture, look, rect) {
    const gl = this.gl;
    if (gl.isContextLost()) return;
    this.#upload(picture, look);
    const [first, second] = this.#programsFor(look.mode);

    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffer);
    gl.viewport(0, 0, picture.size[1], picture.size[0]);
    first.draw({ scale: [look.gain / fullScale(picture.density)] });

    const [x, y] = [pixelMap(picture, 0), pixelMap(picture, 1)];
    const { left, top, width, height } = rect;
    const bottom = this.canvas.height - top - height;
    const shortSide = Math.min(width, height);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, this.canvas.width, this.canvas.height);
    second.draw({
      canvasToBox: [1 / width, 1 / height, -left / width, -bottom / height],
      boxToPixel: [x.scale, y.scale, x.offset, y.offset],
      openness: openness(picture, look.gain),
      boxShape: [width / shortSide, height / shortSide],
      steepness: [RELIEF_HEIGHT / Math.sqrt(picture.bin)],
    });
  }

  /** Gives the context back at once; browsers allow a page only a few. */
  close() {
    if (!this.gl.isContextLost()) this.gl.getExtension("WEBGL_lose_context")?.loseContext();
  }

  /**
   * @param {Picture} picture
   * @param {Style} look
   */
  #upload({ size: [rows, columns], density, phase, second, tints }, look) {
    const gl = this.gl;
    const target = gl.TEXTURE_2D;
    const bytes = [gl.R8UI, gl.RED_INTEGER, gl.UNSIGNED_BYTE];
    const depth =
      density instanceof Uint8Array ? bytes : [gl.R16UI, gl.RED_INTEGER, gl.UNSIGNED_SHORT];
    const textures = [
      [UNITS.density, ...depth],
      [UNITS.phase, ...bytes],
      [UNITS.second, ...depth],
      [UNITS.tints, gl.RGBA8UI, gl.RGBA_INTEGER, gl.UNSIGNED_BYTE],
      [UNITS.field, gl.RGBA16F, gl.RGBA, gl.HALF_FLOAT],
    ];
    const layout = [rows, columns, depth[0]].join();
    const resized = this.#layout !== layout;
    this.#layout = layout;
    textures.forEach(([unit, storage, format, type], index) => {
      const data = [density, phase, second, tints && new Uint8Array(tints.buffer)][index];
      gl.activeTexture(gl.TEXTURE0 + unit);
      if (resized) gl.texImage2D(target, 0, storage, columns, rows, 0, format, type, null);
      if (data) gl.texSubImage2D(target, 0, 0, 0, columns, rows, format, type, data);
    });
    if (this.#palette !== look.palette) {
      this.#palette = look.palette;
      loadColours(gl, UNITS.densityColours, densityColours(look.palette));
      loadColours(gl, UNITS.secondColours, densityColours(partner(look.palette)));
    }
  }

  /** @param {Style["mode"]} mode */
  #programsFor(mode) {
    const programs =
      this.#programs.get(mode) ?? [prepare, paint].map((text) => new Program(this.gl, text(mode)));
    this.#programs.set(mode, programs);
    return programs;
  }
}
