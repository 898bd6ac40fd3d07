"""Prints what one step costs the pass kernels, as the stand-in driver counts it."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

MODEL = Path(__file__).resolve().parents[3] / "bench" / "problem.toml"
SIDES = [256, 512, 1024, 2048, 4096, 360, 640, 1000, 1080, 1920, 1009]
LINES = 32


def counted(binary: Path, nx: int, ny: int, steps: int) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(binary), "run", str(MODEL), "--steps", str(steps), "--out", "out"]
        command += ["--sample-every", "1000"]
        command += ["--backend=cuda", "--precision=f32", f"--set=Nx={nx}", f"--set=Ny={ny}"]
        settings = {"HOME": folder, "STAND_IN_COUNTING": "1", "STAND_IN_REPORT": "report"}
        subprocess.run(
            command, cwd=folder, env=os.environ | settings, check=True, capture_output=True
        )
        counts: Counter[str] = Counter()
        for line in Path(folder, "report").read_text().splitlines():
            kernel, what, count = line.split()
            if kernel.startswith(("fused", "mixed", "plain")) and kernel != f"fused_{LINES}_f32":
                counts[what] += int(count)
        return counts


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    print(
        "| Side | PTX instructions a point | Rounds a shared access | Sector bytes a byte stored |"
    )
    print("|--:|--:|--:|--:|")
    for side in SIDES:
        # Two more steps are one more pass along each axis.
        passes = [
            counted(binary, *grid, 4) - counted(binary, *grid, 2)
            for grid in [(side, LINES), (LINES, side)]
        ]
        both = passes[0] + passes[1]
        instructions = 32 * both["warp_instructions"] / (both["launches"] * side * LINES)
        rounds = both["shared_rounds"] / both["shared_requests"]
        sectors = both["sector_bytes_stored"] / both["bytes_stored"]
        print(f"| {side} | {instructions:.0f} | {rounds:.2f} | {sectors:.2f} |", flush=True)


if __name__ == "__main__":
    main()
