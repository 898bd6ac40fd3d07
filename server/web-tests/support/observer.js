import { once } from "node:events";
import { readFileSync } from "node:fs";
import WebSocket from "ws";
import { decodeMessage, encodeMessage } from "../../web/wire/codec.js";
import { until } from "./browser.js";

export function modelText(name) {
  return readFileSync(new URL(`../models/${name}.toml`, import.meta.url), "utf8");
}

/** A second client, through which a test sets up the server and reads its true state. */
export class Observer {
  /** The latest message of each type. */
  latest = {};
  /** Every notice, since one may follow another before a test has looked. */
  notices = [];
  onFrame = () => {};
  #socket;
  #waiting = new Map();
  #lastId = 0;

  static async join(server, { token, ...join } = {}) {
    const observer = new Observer();
    await observer.#connect(`${server.origin}/ws${token ? `?token=${token}` : ""}`);
    await observer.ask("hello", { protocol: 1 });
    await observer.ask("join", join);
    await observer.ask("watch", { fps: 30, pixels: [32, 32], vortices: true, deflate: false });
    return observer;
  }

  get state() {
    return this.latest.state;
  }

  /** The fingers that clients hold down. */
  get touches() {
    return this.latest.frame.fingers.filter((finger) => finger.client != null);
  }

  get vortices() {
    const { data, shape } = this.latest.frame.vortices;
    return Array.from({ length: shape[0] }, (_, i) => [...data.subarray(3 * i, 3 * i + 3)]);
  }

  async ask(type, fields) {
    const id = ++this.#lastId;
    const answered = new Promise((resolve) => this.#waiting.set(id, resolve));
    this.#send({ type, id, ...fields });
    const reply = await answered;
    if (reply.type === "error") throw new Error(`${type}: ${reply.text}`);
    return reply;
  }

  /** Holds a test model at its first step. */
  async hold(model, values = {}) {
    await this.ask("pause");
    await this.ask("load", {
      text: modelText(model),
      values: { tracer_particles: 0, speed: 50, ...values },
    });
    await this.ask("pause");
    await this.ask("reset");
    await until("a frame comes", () => this.latest.frame?.grid[0] === this.state.grid[0]);
  }

  /** Advances by a span of simulated time, however slow the machine is. */
  advance(time) {
    return this.ask("step", { steps: Math.ceil(time / this.state.dt) });
  }

  /** A lifted finger fades in simulated time, so this steps until none is left. */
  untilLifted() {
    return until("every finger has lifted", async () => {
      await this.advance(2);
      const { fingers } = await this.ask("measure", { observables: false });
      return this.touches.length === 0 && fingers.every((finger) => finger.client == null);
    });
  }

  close() {
    this.#socket.terminate();
  }

  #send(message) {
    this.#socket.send(encodeMessage(message));
  }

  async #connect(url) {
    this.#socket = new WebSocket(url);
    this.#socket.on("message", async (bytes) => {
      const message = await decodeMessage(bytes);
      this.latest[message.type] = message;
      if (message.type === "notice") this.notices.push(message);
      if (message.type === "ping") this.#send({ type: "pong", ping: message.ping });
      if (message.type === "frame") this.#send({ type: "ack", frame: message.frame });
      if (message.type === "frame") this.onFrame(message);
      this.#waiting.get(message.id)?.(message);
    });
    // Some tests kill the server.
    this.#socket.on("error", () => {});
    await once(this.#socket, "open");
  }
}
