import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { until } from "./browser.js";

const BINARY = path.resolve(
  process.env.HYDRO_BINARY ??
    fileURLToPath(new URL("../../../target/debug/super_hydro", import.meta.url)),
);

/** The real binary, on a free port with an empty home folder and its lightest model. */
export async function startServer({ port = 0, flags = [] } = {}) {
  if (!existsSync(BINARY)) throw new Error(`Build ${BINARY} first, or set HYDRO_BINARY.`);
  const home = mkdtempSync(path.join(tmpdir(), "super_hydro-page-"));
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    XDG_CONFIG_HOME: home,
    XDG_STATE_HOME: home,
    XDG_RUNTIME_DIR: home,
  };
  const args = [
    "local",
    "--port",
    `${port}`,
    "--no-browser",
    "--backend",
    "cpu",
    "--threads",
    "1",
    "--model",
    "testing.HelloWorld",
    ...flags,
  ];
  const child = spawn(BINARY, args, { cwd: home, env, stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const exited = once(child, "exit").finally(() => {
    process.off("exit", kill);
    rmSync(home, { recursive: true, force: true });
  });

  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const [, host, chosenPort] = await until("the server listens", () => {
    if (child.exitCode !== null) throw new Error(`The server exited:\n${output}`);
    return /listening on (\S+):(\d+)\n/.exec(output);
  });
  return {
    home,
    port: Number(chosenPort),
    origin: `http://${host.replace("0.0.0.0", "127.0.0.1")}:${chosenPort}`,
    exited,
    /** Runs another command in the same home folder. */
    run: (...args) => promisify(execFile)(BINARY, args, { cwd: home, env }),
    async stop() {
      kill();
      await exited;
    },
  };
}
