"""Runs super_hydro on the benchmark's problem, on CUDA. It needs only the standard library."""

import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
BINARY = HERE / "super_hydro"


def steps_for(nx: int, ny: int, small: bool) -> int:
    """Enough steps that starting up does not weigh, and a whole number of graphs."""
    return 32 if small else 32 * min(1000, max(20, 2**28 // (nx * ny)))


def run(folder: Path, steps: int, options: list[str], lines: int | None = None) -> float:
    """Leaves its result in `folder`/out, and returns the seconds of a step.

    `lines` is the lines to a block, in place of the back end's own choice.
    """
    command = [str(BINARY), "run", str(HERE / "problem.toml"), "--steps", str(steps), *options]
    command += ["--sample-every", str(steps)]
    command += ["--out", "out", "--force", "--backend", "cuda", "--precision", "f32"]
    # The user's own config must not change the problem.
    environment = {**os.environ, "HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    environment["HYDRO_CUDA_LINES"] = str(lines or "")
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    return float(json.loads((folder / "out/summary.json").read_text())["step_seconds"]) / steps
