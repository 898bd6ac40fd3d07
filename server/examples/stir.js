// Stirs a server's fluid until new vortices appear, and counts them all.
//
//   node --experimental-websocket stir.js 127.0.0.1:27372      (Node 22 needs no flag)

import process from "node:process";
import { decode, encode } from "../web/vendor/msgpack.js"; // The npm package @msgpack/msgpack.

/** @import { Frame } from "../web/wire/messages.js" */

const address = process.argv[2] ?? "127.0.0.1:27372";
const socket = new WebSocket(`ws://${address}/ws?token=${process.env.TOKEN ?? ""}`);
socket.binaryType = "arraybuffer";

/** @type {Frame | undefined} */
let start;

/** @param {object} request */
function send(request) {
  socket.send(encode(request));
}

/** @param {Frame} frame */
function onFrame(frame) {
  send({ type: "ack", frame: frame.frame });
  // The finger circles by the simulation's clock, so it does the same on any machine.
  start ??= frame;
  const elapsed = frame.time - start.time;
  if (vortices(frame) > vortices(start) || elapsed > 3000) {
    console.log(`${vortices(frame)} vortices`);
    process.exit(0);
  }
  const at = [0.5 + 0.2 * Math.cos(elapsed / 10), 0.5 + 0.2 * Math.sin(elapsed / 10)];
  send({ type: "touch", touch: 0, at });
}

/** @param {Frame} frame */
function vortices(frame) {
  return frame.vortices?.shape[0] ?? 0;
}

socket.onopen = () => {
  send({ type: "hello", protocol: 1 });
  send({ type: "join" });
  send({ type: "watch", vortices: true });
};

socket.onmessage = ({ data }) => {
  const message = /** @type {any} */ (decode(new Uint8Array(data)));
  if (message.type === "frame") onFrame(message);
  if (message.type === "ping") send({ type: "pong", ping: message.ping });
  if (message.type === "error") throw new Error(message.text);
};

socket.onclose = () => {
  throw new Error(`No super_hydro server at ${address} would talk to this client.`);
};
