"""Times the way to an answer of a given accuracy in 3D, beside other methods. It prints tables."""

import argparse
import json
import math
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import solvers
from launch import timed_run
from problem import Array, Problem, distance
from xmds import Xmds

ERROR = 1e-8
TURNS = 7
MOST_STEPS = 640
QUENCH = Problem((64, 64, 64), "f64", smooth=True)
DURATION = 4.0
# A stored run with these defaults keeps Suzuki's composition.
STORED_RUN = """format = 1
super_hydro = "0.1.0"
run = {{ precision = "f64", backend = "cpu", spectra = false, goal = {{ steps = 1 }} }}
parameters = {{}}
model = {{ defaults = 2, text = {text} }}
"""

# A name, a count of steps, and what does the work and gives its seconds.
Row = tuple[str, int, Callable[[], float]]


def seconds_of(solve: solvers.Solve, steps: int) -> float:
    return solve(steps)[1]


def quench(options: argparse.Namespace, folder: Path) -> None:
    """A smooth cloud that is not at rest, and meets a beam."""

    def ours(model: Path | None) -> solvers.Solve:
        return lambda steps: solvers.super_hydro(
            replace(QUENCH, dt=DURATION / steps), options.binary, 4, model
        )(steps)

    text = json.dumps((solvers.MODELS / QUENCH.model).read_text())
    (folder / "run.toml").write_text(STORED_RUN.format(text=text))
    xmds = Xmds(QUENCH)
    solves: dict[str, solvers.Solve] = {
        "super_hydro, `order=4`": ours(None),
        "super_hydro, Suzuki's composition": ours(folder / "run.toml"),
        "XMDS2, RK4 in the interaction picture": lambda steps: xmds(steps, DURATION),
    }
    truth, _ = ours(None)(MOST_STEPS)
    rows: list[Row] = []
    for name, solve in solves.items():

        def is_enough(steps: int, solve: solvers.Solve = solve) -> bool:
            try:
                return distance(solve(steps)[0], truth) <= ERROR
            except SystemExit as refusal:
                if "unstable_dt" not in str(refusal):
                    raise
                return False

        if not (steps := fewest(is_enough, MOST_STEPS)):
            raise SystemExit(f"{name} does not reach an error of {ERROR:g}.")
        rows.append((name, steps, partial(seconds_of, solve, steps)))
    table(f"A quench on 64³ to an error of {ERROR:g} in ψ", rows)


class Sphere(Problem):
    """sphere.toml in imaginary time, with ψ scaled so that g is 1."""

    G = 125.484

    @property
    def exponent(self) -> Any:
        return complex(-self.dt)

    @cached_property
    def potential(self) -> Array:
        axes = zip(self.fractions, self.sides, strict=True)
        return np.asarray(sum(((part - 0.5) * side * self.dx) ** 2 for part, side in axes) / 2)

    @cached_property
    def start(self) -> Array:
        cloud = np.exp(-self.potential)
        return np.asarray(cloud * math.sqrt(self.G / (cloud**2).sum() / self.dx**3) + 0j)

    def energy(self, psi: Array) -> float:
        """For each particle."""
        density, power = np.abs(psi) ** 2, np.abs(np.fft.fftn(psi)) ** 2
        density *= self.G / density.sum() / self.dx**3
        local = (density * (self.potential + density / 2)).sum() / density.sum()
        return float((self.kinetic * power).sum() / power.sum() + local)


def fewest(is_enough: Callable[[int], bool], most: int) -> int | None:
    """The least count that is enough, to within a twentieth."""
    if not is_enough(most):
        return None
    least = 0
    while most - least > most / 20:
        middle = (least + most) // 2
        least, most = (least, middle) if is_enough(middle) else (middle, most)
    return most


def ground_state(options: argparse.Namespace, folder: Path) -> None:
    """Imaginary time gets the longest step and the fewest steps that will do, and no bill for
    the search."""
    sphere = Sphere((64, 64, 64), "f64", dx=14 / 64)
    usual = ["--ground-state", "--backend=cpu", "--threads=1", "--set=Nx=64"]
    model = solvers.MODELS / "sphere.toml"
    rows: list[Row] = []
    energies = []
    for flags, name in [(["--set=tolerance=1e-4"], "`tolerance=1e-4`"), ([], "to full precision")]:
        search = partial(timed_run, options.binary, model, folder, usual + flags)
        search()
        summary = json.loads((folder / "out/summary.json").read_text())
        rows.append((f"super_hydro, {name}", summary["ground_state"]["iterations"], search))
        energies.append(sphere.energy(np.load(folder / "out/psi.npy")))
    rough, least = energies
    if not abs(rough / least - 1) < ERROR:
        raise SystemExit(f"With a tolerance, the energy is {rough} in place of {least}.")
    for dt in (0.008 * 0.7**power for power in range(10)):
        peer = solvers.Fftw(replace(sphere, dt=dt), options.libraries)

        def is_enough(steps: int, peer: solvers.Solve = peer) -> bool:
            return abs(sphere.energy(peer(steps)[0]) / least - 1) < ERROR

        if steps := fewest(is_enough, round(3 / dt)):
            name = f"C, FFTW, imaginary time with dt = {dt:.2g}"
            rows.append((name, steps, partial(seconds_of, peer, steps)))
            return table(f"A ground state on 64³ to {ERROR:g} in energy", rows)
    raise SystemExit("Imaginary time does not reach the energy that super_hydro found.")


def table(title: str, rows: list[Row]) -> None:
    """The methods take turns, so that a busy spell slows them alike."""
    turns = [[work() for _, _, work in rows] for _ in range(TURNS)]
    best = [min(times) for times in zip(*turns, strict=True)]
    print(f"\n| {title} | Steps | Seconds | Times ours |\n|---|--:|--:|--:|")
    for (name, steps, _), seconds in zip(rows, best, strict=True):
        print(f"| {name} | {steps:,} | {seconds:.3g} | {seconds / best[0]:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="a release build of super_hydro")
    parser.add_argument("--libraries", type=Path, required=True, help="the folder of fftw_f64.so")
    parser.add_argument("--only", default="", help="quench or ground_state")
    options = parser.parse_args()
    for answer in (quench, ground_state):
        if options.only in answer.__name__:
            with tempfile.TemporaryDirectory() as name:
                answer(options, Path(name))


if __name__ == "__main__":
    main()
