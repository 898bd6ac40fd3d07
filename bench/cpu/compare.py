"""Times super_hydro beside its CPU peers, and prints a Markdown table of the results."""

import argparse
import sys
from pathlib import Path

import solvers
import torch
from matplotlib.figure import Figure
from problem import Problem, distance
from xmds import Xmds

OURS = "super_hydro"
NAMES = [OURS, "C, FFTW", "PyTorch", "NumPy", "PyGPE", "XMDS2", "SciPy"]
CHECK_STEPS = 4

Timings = dict[str, float]


def problems() -> list[Problem]:
    squares = [(side, side) for side in (256, 512, 1024, 2048)]
    others = [(640, 360), (960, 540), (384, 384), (1000, 1000)]
    cases = [Problem(shape, precision) for precision in ("f32", "f64") for shape in squares]
    cases += [Problem(shape, "f32") for shape in others]
    cases += [Problem((512, 512), precision, cooling=0.01) for precision in ("f32", "f64")]
    cases += [Problem((side, side), "f32", threads=2) for side in (512, 2048)]
    for precision in ("f32", "f64"):
        cases += [Problem((side,) * 3, precision) for side in (64, 128, 256)]
    cases += [Problem((side,) * 3, "f32", threads=2) for side in (128, 256)]
    if torch.backends.cpu.get_cpu_capability() == "AVX512":
        narrower = [(256, 256), (512, 512), *((side,) * 3 for side in (64, 128, 256))]
        cases += [Problem(sides, "f32", avx2=True) for sides in narrower]
    return cases + [Problem((4096,), precision) for precision in ("f32", "f64")]


def label(problem: Problem) -> str:
    cooling = ", cooling" if problem.cooling else ""
    threads = f", {problem.threads} threads" if problem.threads > 1 else ""
    sides = "×".join(map(str, problem.sides))
    return f"{sides}, {problem.precision}{cooling}{threads}{', AVX2' * problem.avx2}"


def entrants(problem: Problem, options: argparse.Namespace) -> dict[str, solvers.Solve]:
    """The solvers that have this problem's precision and number of threads."""
    found: dict[str, solvers.Solve] = {
        OURS: solvers.super_hydro(problem, options.binary),
        "C, FFTW": solvers.Fftw(problem, options.libraries),
        "PyTorch": solvers.pytorch(problem),
    }
    if len(problem.sides) == 1:
        found["SciPy"] = solvers.with_scipy(problem)
    # The slowest solvers would take minutes on the largest grid.
    elif problem.precision == "f64" and problem.threads == 1 and problem.start.size <= 2048**2:
        found |= {"NumPy": solvers.numpy(problem), "PyGPE": solvers.published(problem)}
        if not problem.cooling:
            found["XMDS2"] = Xmds(problem)
    return found


def measure(problem: Problem, options: argparse.Namespace) -> Timings:
    """Checks that the solvers agree, then takes each one's best seconds a step, in turns."""
    solves = entrants(problem, options)
    trials = {name: solve(CHECK_STEPS) for name, solve in solves.items()}
    for name, (field, _) in trials.items():
        # With cooling, the solvers rescale at different points of the step. XMDS2 does not split.
        is_rough = problem.cooling or problem.precision == "f32" or name == "XMDS2"
        tolerance = 1e-4 if is_rough else 1e-11
        error = distance(field, trials["PyTorch"][0])
        if not error < tolerance < distance(field, problem.start) / 100:
            raise SystemExit(f"{label(problem)}: {name} disagrees with PyTorch by {error:.1e}")
    steps = {
        name: max(2, 2 * round(options.seconds * CHECK_STEPS / seconds / 2))
        for name, (_, seconds) in trials.items()
    }
    if problem.avx2:
        del solves["PyTorch"]
    # A run's time includes its opening half step, which must not weigh.
    steps[OURS] = max(steps[OURS], 30)
    best = dict.fromkeys(solves, float("inf"))
    for _ in range(options.rounds):
        for name, solve in solves.items():
            best[name] = min(best[name], solve(steps[name])[1] / steps[name])
    return best


def row(problem: Problem, timings: Timings) -> str:
    def cell(name: str) -> str:
        if name not in timings:
            return ""
        ratio = "" if name == OURS else f" ({timings[name] / timings[OURS]:.1f}×)"
        return f"{timings[name] * 1e6:,.0f}{ratio}"

    return f"| {label(problem)} | {' | '.join(map(cell, NAMES))} |"


def plot(results: dict[Problem, Timings], path: Path) -> None:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for panel, precision in zip(panels, ("f32", "f64"), strict=True):
        shown = [Problem((side, side), precision) for side in (256, 512, 1024, 2048)]
        for index, name in enumerate(NAMES[:-1]):
            timed = [problem for problem in shown if name in results.get(problem, {})]
            sides = [problem.sides[0] for problem in timed]
            costs = [results[one][name] / one.sides[0] ** 2 * 1e9 for one in timed]
            panel.loglog(sides, costs, "o-", c=f"C{index}", label=name)
        sides = [problem.sides[0] for problem in shown]
        panel.set_xticks(sides, [f"{side}²" for side in sides])
        panel.set_xticks([], minor=True)
        panel.set_title(f"{precision}, one thread")
        panel.grid(alpha=0.3, which="both")
    panels[0].set_ylabel("ns a point and step (lower is faster)")
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="a release build of super_hydro")
    parser.add_argument("--libraries", type=Path, required=True, help="the folder of fftw_f32.so")
    parser.add_argument("--plot", type=Path, help="where to write the plot of a whole run")
    parser.add_argument("--only", default="", help="run the cases whose label has this text")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each solver")
    parser.add_argument("--seconds", type=float, default=0.15, help="the length of a turn")
    options = parser.parse_args()
    print(f"| µs a step (times ours) | {' | '.join(NAMES)} |\n|---|{'--:|' * len(NAMES)}")
    results = {}
    for problem in problems():
        if options.only in label(problem):
            results[problem] = measure(problem, options)
            print(row(problem, results[problem]))
            sys.stdout.flush()
    if options.plot and not options.only:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
