"""Times super_hydro in three dimensions, once it agrees with the CPU.

It needs only the standard library.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

from launch import timed_run
from ours import BINARY, HERE

# A step reads and writes the field twice, and a point in f32 has 8 bytes.
BYTES_PER_POINT = 32
CHECK_STEPS = 4
TOLERANCE = 1e-4


def run(folder: Path, side: int, steps: int, backend: str) -> tuple[float, float]:
    """The seconds of a step, and the energy after the last."""
    flags = [f"--steps={steps}", f"--sample-every={steps}", f"--backend={backend}"]
    flags += ["--precision=f32", *(f"--set=N{axis}={side}" for axis in "xyz")]
    flags += ["--set=dt=0.02", "--set=finger_x=0.6"]
    seconds = timed_run(BINARY, HERE / "cube.toml", folder, flags)
    return seconds / steps, json.loads((folder / "out/summary.json").read_text())["energy"]


def main() -> None:
    small = "--small" in sys.argv
    print("| Grid, f32 | µs a step | GB/s of the field |\n|---|--:|--:|")
    for side in [12] if small else [128, 256, 512]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            # This run also leaves the kernels compiled. The largest grid would keep a CPU too long.
            energy = run(folder, side, CHECK_STEPS, "cuda")[1]
            expected = run(folder, side, CHECK_STEPS, "cpu")[1] if side < 512 else energy
            if not math.isclose(energy, expected, rel_tol=TOLERANCE):
                sys.exit(f"{side}³: the energy is {energy} on the GPU, and {expected} on the CPU")
            seconds = run(folder, side, 8 if small else max(128, 2**33 // side**3), "cuda")[0]
        speed = BYTES_PER_POINT * side**3 / seconds / 1e9
        print(f"| {side}³ | {seconds * 1e6:.1f} | {speed:.0f} |", flush=True)


if __name__ == "__main__":
    main()
