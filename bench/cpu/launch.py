"""Runs super_hydro on the benchmark's model. It needs only the standard library."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path


def timed_run(
    binary: Path, model: Path, folder: Path, flags: list[str], variables: Mapping[str, str] = {}
) -> float:
    """Leaves its result in `folder`/out, and returns the seconds that it spent stepping."""
    command = [str(binary.resolve()), "run", str(model.resolve()), "--out=out", "--force", *flags]
    # The user's own config must not change the problem.
    environment = {**os.environ, "HOME": str(folder), "XDG_CONFIG_HOME": str(folder), **variables}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    return float(json.loads((folder / "out/summary.json").read_text())["step_seconds"])
