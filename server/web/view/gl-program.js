/** One triangle that covers the viewport. */
export const COVER = `#version 300 es
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}`;

/** Each sampler's texture unit. A unit keeps one texture bound for life. */
export const UNITS = {
  density: 0,
  phase: 1,
  second: 2,
  field: 3,
  densityColours: 4,
  secondColours: 5,
  phaseColours: 6,
  tints: 7,
  voxels: 8,
  voxelTints: 9,
  segments: 10,
  marched: 11,
  volumeColours: 12,
};

/** @typedef {Record<string, number[]>} Uniforms each a float or a vector */

export class Program {
  #gl;
  #program;
  /** @type {Map<string, WebGLUniformLocation | null>} */
  #locations = new Map();

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string} fragment
   * @param {string} [vertex]
   */
  constructor(gl, fragment, vertex = COVER) {
    const program = gl.createProgram();
    this.#gl = gl;
    this.#program = program;
    const shaders = [vertex, fragment].map((text, index) => {
      const shader = gl.createShader(index === 0 ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER);
      if (!shader) return null;
      gl.shaderSource(shader, text);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      return shader;
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
      const logs = shaders.map((shader) => shader && gl.getShaderInfoLog(shader));
      throw new Error(`A shader did not build: ${logs.join(" ")} ${gl.getProgramInfoLog(program)}`);
    }
    gl.useProgram(program);
    for (const [name, unit] of Object.entries(UNITS)) gl.uniform1i(this.#locate(name), unit);
  }

  /** @param {Uniforms} uniforms */
  use(uniforms) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    for (const [name, values] of Object.entries(uniforms)) {
      const location = this.#locate(name);
      if (values.length === 1) gl.uniform1fv(location, values);
      else if (values.length === 2) gl.uniform2fv(location, values);
      else if (values.length === 3) gl.uniform3fv(location, values);
      else gl.uniform4fv(location, values);
    }
  }

  /**
   * Draws over the whole viewport.
   * @param {Uniforms} uniforms
   */
  draw(uniforms) {
    this.use(uniforms);
    this.#gl.drawArrays(this.#gl.TRIANGLES, 0, 3);
  }

  /** @param {string} name */
  #locate(name) {
    if (!this.#locations.has(name)) {
      this.#locations.set(name, this.#gl.getUniformLocation(this.#program, name));
    }
    return this.#locations.get(name) ?? null;
  }
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {number} unit
 * @param {number} filter
 * @param {number} edge
 * @param {number} [target]
 */
export function addTexture(gl, unit, filter, edge, target = gl.TEXTURE_2D) {
  const texture = gl.createTexture();
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(target, texture);
  gl.texParameteri(target, gl.TEXTURE_MIN_FILTER, filter);
  gl.texParameteri(target, gl.TEXTURE_MAG_FILTER, filter);
  for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T, gl.TEXTURE_WRAP_R]) {
    gl.texParameteri(target, axis, edge);
  }
  return texture;
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {number} unit
 * @param {Uint8ClampedArray} rgba one row
 */
export function loadColours(gl, unit, rgba) {
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, rgba.length / 4, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
}
