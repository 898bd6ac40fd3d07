"""Runs super_hydro on the benchmark's problem, on CUDA. It needs only the standard library."""

import math
from pathlib import Path

from launch import timed_run

HERE = Path(__file__).resolve().parent
BINARY = HERE / "super_hydro"
GRIDS: list[tuple[int, ...]] = [
    *((side, side) for side in (512, 256, 1024, 2048, 4096)),
    (1920, 1080),
    *((side, side, side) for side in (64, 128, 256)),
]


def steps_for(sides: tuple[int, ...], small: bool) -> int:
    """Enough steps that starting up does not weigh, and a whole number of graphs."""
    return 32 if small else 64 * min(500, max(10, 2**27 // math.prod(sides)))


def run(
    folder: Path, model: str, steps: int, options: list[str], lines: int | None = None
) -> float:
    """Leaves its result in `folder`/out, and returns the seconds of a step.

    `lines` is the lines to a block, in place of the back end's own choice.
    """
    flags = [f"--steps={steps}", f"--sample-every={steps}", "--backend=cuda", "--precision=f32"]
    variables = {"HYDRO_CUDA_LINES": str(lines or "")}
    return timed_run(BINARY, HERE / model, folder, flags + options, variables) / steps
