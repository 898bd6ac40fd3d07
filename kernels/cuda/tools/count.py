"""Prints what one step costs the pass kernels, as the stand-in driver counts it."""

import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

BENCH = Path(__file__).resolve().parents[3] / "bench"
SIDES = [256, 512, 1024, 2048, 4096, 360, 640, 1000, 1080, 1920, 1009]
CUBE_SIDES = [128, 256, 512, 1024]
LINES = 32
STILL = "(2*x/Lx)^2 + (2*y/Ly)^2 - mu"
# What takes the place of that potential, in a line of the model.
TERMS = {
    "a trap that moves": '"(2*x/Lx - 0.1*sin(t))^2 + (2*y/Ly)^2 - mu"',
    "a wave that moves": '"0.1*cos(2*pi*(x/Lx + y/Ly) - t)"',
    "an interaction n^1.5": f'"{STILL}"\ninteraction = "0.1*n^1.5"',
}


def counted(binary: Path, model: str, grid: tuple[int, ...], steps: int) -> Counter[str]:
    """Only the kernel of the longest side is counted."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.toml").write_text(model)
        command = [str(binary), "run", "model.toml", "--steps", str(steps), "--out", "out"]
        command += ["--sample-every", "1000", "--backend=cuda", "--precision=f32"]
        command += [f"--set=N{axis}={side}" for axis, side in zip("xyz", grid, strict=False)]
        settings = {"HOME": folder, "STAND_IN_COUNTING": "1", "STAND_IN_REPORT": "report"}
        # So few lines would be spread more thinly over the blocks than those of a whole grid.
        settings["HYDRO_CUDA_LINES"] = "4"
        subprocess.run(
            command, cwd=folder, env=os.environ | settings, check=True, capture_output=True
        )
        counts: Counter[str] = Counter()
        stems = (f"fused_{max(grid)}_", *(["mixed", "plain"] if len(grid) == 2 else []))
        for line in Path(folder, "report").read_text().splitlines():
            kernel, what, count = line.split()
            if kernel.startswith(stems):
                counts[what] += int(count)
        return counts


def row(label: str, binary: Path, model: str, grids: list[tuple[int, ...]]) -> str:
    """The mean of a pass along the long axis of each grid."""
    total: Counter[str] = Counter()
    for grid in grids:
        # Two more steps are one more pass along each axis, or two along the middle one of three.
        total += counted(binary, model, grid, 4) - counted(binary, model, grid, 2)
    instructions = 32 * total["warp_instructions"] / (total["launches"] * math.prod(grids[0]))
    rounds = total["shared_rounds"] / total["shared_requests"]
    sectors = total["sector_bytes_stored"] / total["bytes_stored"]
    return f"| {label} | {instructions:.0f} | {rounds:.2f} | {sectors:.2f} |"


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    plane, cube = ((BENCH / name).read_text() for name in ("problem.toml", "cube.toml"))
    print("| Side | Instructions per point | Transactions per access | Sector bytes per byte |")
    print("|---|--:|--:|--:|")
    for side in SIDES:
        print(row(str(side), binary, plane, [(side, LINES), (LINES, side)]), flush=True)
    for name, text in TERMS.items():
        model = plane.replace(f'"{STILL}"', text)
        print(row(f"1024, with {name}", binary, model, [(1024, LINES), (LINES, 1024)]), flush=True)
    for side in CUBE_SIDES:
        grids: list[tuple[int, ...]] = [(side, 4, 4), (4, side, 4), (4, 4, side)]
        print(row(f"{side}, in three dimensions", binary, cube, grids), flush=True)


if __name__ == "__main__":
    main()
