"""Times super_hydro with each candidate shape of block. It needs only the standard library."""

import sys
import tempfile
from pathlib import Path

import ours

LINES = [None, 2, 4, 8, 16]


def main() -> None:
    small = "--small" in sys.argv
    titles = [f"{lines} to a block" if lines else "default" for lines in LINES]
    print(f"| µs a step, f32 | {' | '.join(titles)} |\n|---|{'--:|' * len(LINES)}")
    with tempfile.TemporaryDirectory() as folder:
        for sides in [(32, 24)] if small else ours.GRIDS:
            options = [f"--set=N{axis}={side}" for axis, side in zip("xyz", sides, strict=False)]
            options += ["--set=dt=0.02", "--set=finger_x=0.6"]
            model = "problem.toml" if len(sides) == 2 else "cube.toml"
            steps = ours.steps_for(sides, small)
            # The first steps of a grid wait for its kernels to be compiled.
            ours.run(Path(folder), model, 2, options)
            times = [ours.run(Path(folder), model, steps, options, lines) for lines in LINES]
            cells = " | ".join(f"{seconds * 1e6:.1f}" for seconds in times)
            print(f"| {'×'.join(map(str, sides))} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
