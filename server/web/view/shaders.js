// Pictures are stored y fastest, so a texture's s axis is the box's y and its t axis is x.

import { BACKDROP, PALETTE_SIZE } from "./palettes.js";
import { EMPTY } from "./picture.js";

/** @param {import("./picture.js").Style["mode"]} mode */
const header = (mode) => `#version 300 es
#define ${mode.toUpperCase()}
precision highp float;
precision highp usampler2D;
const float TURN = 6.28318530718;
out vec4 result;
`;

/**
 * The first pass, at the picture's own size: density with either its slope or ψ as a vector.
 * It sharpens by as much as the second pass's B-spline blurs, so that cores stay dark.
 * @param {import("./picture.js").Style["mode"]} mode
 */
export const prepare = (mode) => `${header(mode)}
uniform usampler2D density, phase, second, tints;
uniform float scale;

vec4 node(ivec2 offset) {
  ivec2 size = textureSize(density, 0);
  ivec2 at = (ivec2(gl_FragCoord.xy) + offset + size) % size;
  float n = float(texelFetch(density, at, 0).r) * scale;
#if defined(PHASE) || defined(BOTH)
  float angle = float(texelFetch(phase, at, 0).r) * TURN / 256.0;
  return vec4(n, sqrt(n) * vec2(cos(angle), sin(angle)), 0.0);
#elif defined(COMPONENTS)
  return vec4(n, 0.0, 0.0, float(texelFetch(second, at, 0).r) * scale);
#elif defined(TINTED)
  return vec4(n, vec3(texelFetch(tints, at, 0).rgb) / 255.0);
#else
  return vec4(n, 0.0, 0.0, 0.0);
#endif
}

void main() {
  vec4 here = node(ivec2(0));
  vec4 east = node(ivec2(0, 1)), west = node(ivec2(0, -1));
  vec4 north = node(ivec2(1, 0)), south = node(ivec2(-1, 0));
  result = here + (4.0 * here - east - west - north - south) / 6.0;
#if defined(RELIEF) || defined(COMPONENTS)
  result.yz = (vec2(east.x - west.x, north.x - south.x) + vec2(east.w - west.w, north.w - south.w)) / 2.0;
#endif
}`;

/**
 * The second pass, at the screen's size.
 * @param {import("./picture.js").Style["mode"]} mode
 */
export const paint = (mode) => `${header(mode)}
uniform highp sampler2D field;
uniform sampler2D densityColours, secondColours, phaseColours;
uniform vec4 canvasToBox, boxToPixel;  // each a scale, then an offset
uniform vec2 openness, boxShape;
uniform float steepness;

const vec3 BACKDROP = vec3(${BACKDROP.join(", ")}) / 255.0;
const float ENTRIES = ${PALETTE_SIZE}.0;

// A cubic B-spline from four bilinear reads.
vec4 smoothField(vec2 pixel) {
  vec2 size = vec2(textureSize(field, 0));
  vec2 cell = floor(pixel.yx), f = pixel.yx - cell, g = 1.0 - f;
  vec2 first = g * g * g / 6.0, last = f * f * f / 6.0;
  vec2 second = 2.0 / 3.0 - f * f * (1.0 - f / 2.0);
  vec2 lowWeight = first + second;
  vec2 low = (cell - 0.5 + second / lowWeight) / size;
  vec2 high = (cell + 1.5 + last / (1.0 - lowWeight)) / size;
  return mix(
    mix(texture(field, high), texture(field, vec2(low.x, high.y)), lowWeight.x),
    mix(texture(field, vec2(high.x, low.y)), texture(field, low), lowWeight.x),
    lowWeight.y);
}

vec3 along(sampler2D colours, float n) {
  return texture(colours, vec2((n * (ENTRIES - 1.0) + 0.5) / ENTRIES, 0.5)).rgb;
}

vec3 phaseColour(vec2 psi) {
  float turns = atan(psi.y, psi.x + 1e-12) / TURN;
  return texture(phaseColours, vec2(turns + 0.5 / ENTRIES, 0.5)).rgb;
}

vec3 lit(sampler2D colours, float n, vec2 slope) {
  const vec3 LAMP = normalize(vec3(-0.5, 0.62, 0.6));
  const vec3 HALFWAY = normalize(LAMP + vec3(0.0, 0.0, 1.0));
  // Steep slopes are compressed, so that faint sound and deep cores both catch the light.
  vec2 tilt = steepness * slope;
  vec3 normal = normalize(vec3(-tilt * inversesqrt(1.0 + 2.5 * length(tilt)), 1.0));
  float presence = smoothstep(0.0, 0.25, n);
  float shade = dot(normal, LAMP) - LAMP.z;
  float glint = pow(max(dot(normal, HALFWAY), 0.0), 48.0);
  vec3 body = along(colours, n + 0.3 * shade * presence);
  vec3 rim = along(colours, 0.75) * (1.0 - normal.z) * 0.5;
  return body + presence * (rim + 0.5 * glint * along(colours, 0.92));
}

void main() {
  vec2 box = gl_FragCoord.xy * canvasToBox.xy + canvasToBox.zw;
  vec4 value = smoothField(fract(box) * boxToPixel.xy + boxToPixel.zw);
  float n = max(value.x, 0.0);
#if defined(RELIEF)
  vec3 colour = lit(densityColours, n, value.yz);
#elif defined(COMPONENTS)
  vec3 colour = lit(densityColours, n, value.yz) + lit(secondColours, value.w, value.yz) - BACKDROP;
#elif defined(DENSITY)
  vec3 colour = along(densityColours, n);
#elif defined(TINTED)
  vec3 colour = mix(BACKDROP, value.yzw, min(1.1, 1.3 * n / (n + 0.15)));
#elif defined(PHASE)
  vec3 colour = mix(BACKDROP, phaseColour(value.yz), smoothstep(0.0, ${EMPTY}, n));
#else
  vec3 colour = mix(BACKDROP, phaseColour(value.yz), 1.3 * n / (n + 0.2) * (0.8 + 0.3 * min(n, 1.0)));
#endif
  // Where the fluid crosses the periodic edge, its next copy fills the margin, dimmed.
  vec2 beyond = max(abs(box - 0.5) - 0.5, 0.0) * boxShape;
  vec2 copy = mix(vec2(1.0), 0.62 * openness * exp(-0.7 * beyond), sign(beyond));
  float dither = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
  result = vec4(mix(BACKDROP, colour, copy.x * copy.y) + dither / 255.0, 1.0);
}`;
