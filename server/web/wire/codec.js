import { decode, encode } from "../vendor/msgpack.js";

/** @import { Message } from "./messages.js" */

/** @typedef {{dtype: string, data: Uint8Array<ArrayBuffer>, deflated?: boolean}} WireArray */

export const CAN_INFLATE = typeof DecompressionStream === "function";

/** @param {Message} message */
export function encodeMessage(message) {
  return encode(message, { ignoreUndefined: true });
}

/**
 * Decodes a message, and turns the `data` of each of its arrays into a typed array.
 * @param {ArrayBuffer | Uint8Array} bytes
 * @returns {Promise<Message>}
 */
export async function decodeMessage(bytes) {
  const message = /** @type {Message} */ (decode(bytes));
  /** @type {(WireArray | null | undefined)[]} */
  const arrays = [];
  if (message.type === "flow") arrays.push(message.density, message.velocity);
  if (message.type === "momentum") arrays.push(message.power);
  if (message.type === "frame") {
    arrays.push(message.vortices, message.tracers);
    for (const picture of message.pictures) arrays.push(picture.density, picture.phase);
  }
  await Promise.all(
    arrays.map(async (array) => array && Object.assign(array, { data: await read(array) })),
  );
  return message;
}

/** @param {WireArray} array */
async function read({ dtype, data, deflated }) {
  if (dtype === "uint8") return deflated ? runningSum(await inflate(data)) : data;
  // A copy, since the bytes are not aligned in the message.
  const { buffer } = new Uint8Array(data);
  return dtype === "uint16" ? new Uint16Array(buffer) : new Float32Array(buffer);
}

/** @param {Uint8Array<ArrayBuffer>} data */
async function inflate(data) {
  const stream = new Response(data).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {Uint8Array} bytes */
function runningSum(bytes) {
  for (let i = 0, sum = 0; i < bytes.length; i++) bytes[i] = sum = (sum + bytes[i]) & 255;
  return bytes;
}
