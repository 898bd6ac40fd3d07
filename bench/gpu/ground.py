"""Times the ground state of a cube, on the GPU and the CPU. It needs only the standard library."""

import json
import math
import sys
import tempfile
from pathlib import Path

from launch import timed_run
from ours import BINARY, HERE

TOLERANCE = 1e-9


def search(folder: Path, side: int, backend: str) -> tuple[float, int, float]:
    """Its seconds, its iterations and its energy."""
    flags = ["--ground-state", f"--backend={backend}", "--precision=f64", f"--set=Nx={side}"]
    seconds = timed_run(BINARY, HERE / "sphere.toml", folder, flags)
    summary = json.loads((folder / "out/summary.json").read_text())
    return seconds, summary["ground_state"]["iterations"], summary["energy"]


def main() -> None:
    print("| Grid, f64 | GPU, ms | CPU, ms | Iterations |\n|---|--:|--:|--:|")
    for side in [24] if "--small" in sys.argv else [64, 128, 256]:
        with tempfile.TemporaryDirectory() as name:
            # The first search leaves the kernels compiled.
            _, gpu, cpu = (search(Path(name), side, on) for on in ("cuda", "cuda", "cpu"))
        if not math.isclose(gpu[2], cpu[2], rel_tol=TOLERANCE):
            sys.exit(f"{side}³: the energy is {gpu[2]} on the GPU, and {cpu[2]} on the CPU")
        print(f"| {side}³ | {gpu[0] * 1e3:.1f} | {cpu[0] * 1e3:.1f} | {gpu[1]} |", flush=True)


if __name__ == "__main__":
    main()
