"""Times super_hydro beside the GPU peers that this host has, once their answers agree."""

import importlib
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cufft
import numpy as np
import ours
from problem import Array, Problem, distance

OURS = "super_hydro"
CHECK_STEPS = 4
TOLERANCE = 1e-4

# The field after so many steps, and the seconds of a step.
Solve = Callable[[Problem, int], tuple[Array, float]]


def super_hydro(problem: Problem, steps: int) -> tuple[Array, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "start.npy", problem.start.astype(np.complex64))
        seconds = ours.run(folder, problem.model, steps, [*problem.flags, "--initial=start.npy"])
        return np.load(folder / "out/psi.npy"), seconds


def with_arrays(module: Any, send: Callable[[Array], Any], wait: Callable[[], None]) -> Solve:
    """The split step with merged half steps, as users write it for PyTorch or CuPy."""

    def solve(problem: Problem, steps: int) -> tuple[Array, float]:
        exponent, norm = problem.exponent, float(np.vdot(problem.start, problem.start).real)
        factors = [np.exp(exponent * problem.kinetic * part) for part in (0.5, 1)]
        half, full, psi = (send(each.astype(np.complex64)) for each in [*factors, problem.start])
        potential = send(problem.potential.astype(np.float32))
        psi = module.fft.ifftn(half * module.fft.fftn(psi))
        wait()
        start = time.perf_counter()
        for step in range(1, steps + 1):
            density = psi.real**2 + psi.imag**2
            psi *= module.exp(exponent * (potential + density))
            if problem.cooling:
                psi *= module.sqrt(norm / density.sum())
            psi = module.fft.ifftn((full if step < steps else half) * module.fft.fftn(psi))
        wait()
        seconds = time.perf_counter() - start
        return psi.get() if hasattr(psi, "get") else psi.cpu().numpy(), seconds / steps

    return solve


def pytorch() -> Solve:
    torch = importlib.import_module("torch")
    return with_arrays(
        torch, lambda values: torch.from_numpy(values).cuda(), torch.cuda.synchronize
    )


def cupy() -> Solve:
    module = importlib.import_module("cupy")
    return with_arrays(module, module.asarray, module.cuda.runtime.deviceSynchronize)


def working(makers: dict[str, Callable[[], Solve]]) -> dict[str, Solve]:
    found = {}
    for name, make in makers.items():
        try:
            solve = make()
            solve(Problem((32, 24), "f32"), 2)
            found[name] = solve
        # A library with no GPU support says so in many ways, and none should end the benchmark.
        except Exception as error:
            print(f"{name} is left out: {error}\n")
    return found


def row(gpu: cufft.Gpu, problem: Problem, peers: dict[str, Solve], small: bool) -> str:
    label = "×".join(map(str, problem.sides)) + ", cooling" * bool(problem.cooling)
    expected, _ = super_hydro(problem, CHECK_STEPS)
    for name, solve in peers.items():
        error = distance(solve(problem, CHECK_STEPS)[0], expected)
        if not error < TOLERANCE < distance(expected, problem.start) / 100:
            raise SystemExit(f"{label}: {name} disagrees with {OURS} by {error:.1e}")
    steps = ours.steps_for(problem.sides, small)
    # The peers are slower, and have nothing to start up.
    peer_steps = cufft.GRAPH_STEPS * max(1, steps // (10 * cufft.GRAPH_STEPS))
    own = super_hydro(problem, steps)[1]
    times = [solve(problem, peer_steps)[1] for solve in peers.values()]
    times.append(cufft.copy_seconds(gpu, problem, steps))
    cells = " | ".join(f"{seconds * 1e6:.1f} ({seconds / own:.2f}×)" for seconds in times)
    return f"| {label} | {own * 1e6:.1f} | {cells} |"


def main() -> None:
    small = "--small" in sys.argv
    gpu = cufft.Gpu()
    graph = partial(cufft.solve, gpu)
    peers = working({"cuFFT graph": lambda: graph, "PyTorch": pytorch, "CuPy": cupy})
    names = [OURS, *peers, "copy"]
    print(f"| µs a step, f32 (times ours) | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    grids = [(64, 48)] if small else ours.GRIDS
    cooled = Problem(grids[0], "f32", cooling=0.01)
    for problem in [cooled, *(Problem(sides, "f32") for sides in grids)]:
        print(row(gpu, problem, peers, small), flush=True)


if __name__ == "__main__":
    main()
