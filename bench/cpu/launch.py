"""Runs super_hydro on the benchmark's model. It needs only the standard library."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path


def isolated(home: Path) -> dict[str, str]:
    """An environment in which the user's own config cannot change the problem.

    The cache stays, so that a GPU is checked, and its kernels compiled, only once.
    """
    kept = {
        "XDG_CACHE_HOME": str(Path.home() / ".cache"),
        "CUDA_CACHE_PATH": str(Path.home() / ".nv/ComputeCache"),
    }
    moved = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"], str(home))
    return {**kept, **os.environ, **moved}


def timed_run(
    binary: Path, model: Path, folder: Path, flags: list[str], variables: Mapping[str, str] = {}
) -> float:
    """Leaves its result in `folder`/out, and returns the seconds that it spent stepping."""
    command = [str(binary.resolve()), "run", str(model.resolve()), "--out=out", "--force", *flags]
    # In a long run some fluid reaches the edge of the box. That changes no timing.
    command.append("--allow=seam_potential")
    environment = {**isolated(folder), **variables}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    return float(json.loads((folder / "out/summary.json").read_text())["step_seconds"])
