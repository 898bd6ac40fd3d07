"""super_hydro and its peers, behind one call: steps in, the field and the seconds out."""

import ctypes
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import torch
from launch import timed_run
from problem import DX, Array, Problem
from pygpe import scalar as pygpe

Solve = Callable[[int], tuple[Array, float]]

MODELS = Path(__file__).parent.parent


def super_hydro(problem: Problem, binary: Path, order: int = 2, model: Path | None = None) -> Solve:
    flags = [*problem.flags, f"--set=order={order}", "--backend=cpu", "--initial=start.npy"]
    flags += [f"--threads={problem.threads}", f"--precision={problem.precision}"]
    variables = {"HYDRO_CPU_INSTRUCTIONS": "AVX2"} if problem.avx2 else {}
    file = model or MODELS / problem.model

    def solve(steps: int) -> tuple[Array, float]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            np.save(folder / "start.npy", problem.start)
            # The peers measure nothing as they step, and observables would empty the caches.
            length = [f"--steps={steps}", f"--sample-every={steps}"]
            seconds = timed_run(binary, file, folder, flags + length, variables)
            return np.load(folder / "out/psi.npy"), seconds

    return solve


class Fftw:
    """fftw_peer.c, with whichever padding of its rows is fastest."""

    def __init__(self, problem: Problem, libraries: Path) -> None:
        self.problem = problem
        name = f"fftw_{problem.precision}{'_avx2' * problem.avx2}.so"
        self.library = ctypes.CDLL(str(libraries.resolve() / name))
        whole, real, pointer = ctypes.c_int, ctypes.c_double, ctypes.c_void_p
        self.library.peer_new.argtypes = [whole] * 5 + [real] * 3 + [pointer]
        self.library.peer_new.restype = pointer
        self.library.peer_run.argtypes = [pointer, pointer, real, whole]
        self.library.peer_run.restype = real
        self.library.peer_free.argtypes = [pointer]
        peers = [self.plan(padding) for padding in (0, 8)]
        self.peer = min(peers, key=lambda peer: min(self.run(peer, 2)[1] for _ in range(3)))
        for peer in set(peers) - {self.peer}:
            self.library.peer_free(peer)

    def plan(self, padding: int) -> int:
        problem = self.problem
        potential: Array = problem.potential.astype(problem.real)
        shape = *(1, 1, *problem.sides)[-3:], padding, problem.threads, problem.dx
        exponent = problem.exponent.real, problem.exponent.imag
        return int(self.library.peer_new(*shape, *exponent, potential.ctypes.data))

    def run(self, peer: int, steps: int) -> tuple[Array, float]:
        psi: Array = self.problem.start.astype(self.problem.complex)
        norm = np.vdot(self.problem.start, self.problem.start).real
        return psi, self.library.peer_run(peer, psi.ctypes.data, norm, steps)

    def __call__(self, steps: int) -> tuple[Array, float]:
        return self.run(self.peer, steps)

    def __del__(self) -> None:
        self.library.peer_free(self.peer)


def _with_arrays(
    problem: Problem, module: Any, convert: Callable[[Array], Any], turn: Callable[[Any], Any]
) -> Solve:
    """The split step with merged half steps, for NumPy, SciPy or PyTorch."""
    half, full = (
        convert(np.exp(problem.exponent * problem.kinetic * part).astype(problem.complex))
        for part in (0.5, 1)
    )
    potential = convert(problem.potential.astype(problem.real))

    def kinetic(psi: Any, factors: Any) -> Any:
        modes = module.fft.fftn(psi)
        modes *= factors
        return module.fft.ifftn(modes)

    def solve(steps: int) -> tuple[Array, float]:
        norm = float(np.vdot(problem.start, problem.start).real)
        psi = kinetic(convert(problem.start.astype(problem.complex)), half)
        start = time.perf_counter()
        for step in range(1, steps + 1):
            density = psi.real**2 + psi.imag**2
            psi *= turn(potential + density)
            if problem.cooling:
                psi *= (norm / float(density.sum())) ** 0.5
            psi = kinetic(psi, full if step < steps else half)
        seconds = time.perf_counter() - start
        return np.asarray(psi), seconds

    return solve


def numpy(problem: Problem) -> Solve:
    """The method of the Python super_hydro."""
    return _with_arrays(problem, np, np.asarray, lambda energy: np.exp(problem.exponent * energy))


def with_scipy(problem: Problem) -> Solve:
    """SciPy's transforms, with the real cos and sin, which are vectorised. It takes no cooling."""

    def turn(energy: Any) -> Any:
        angle = energy * problem.exponent.imag
        factor: Array = np.empty(energy.shape, problem.complex)
        factor.real, factor.imag = np.cos(angle), np.sin(angle)
        return factor

    return _with_arrays(problem, scipy, np.asarray, turn)


def pytorch(problem: Problem) -> Solve:
    torch.set_num_threads(problem.threads)

    def turn(energy: Any) -> Any:
        # Real cos and sin are vectorised; polar and the complex exp are not.
        angle = energy * problem.exponent.imag
        cos, sin = torch.cos(angle), torch.sin(angle)
        if problem.cooling:
            size = torch.exp(energy * problem.exponent.real)
            cos *= size
            sin *= size
        return torch.complex(cos, sin)

    return _with_arrays(problem, torch, torch.from_numpy, turn)


def published(problem: Problem) -> Solve:
    """PyGPE's scalar solver, as its documentation uses it."""
    grid = pygpe.Grid(problem.sides, (DX,) * len(problem.sides))
    step = -problem.exponent.imag
    parameters = {"g": 1, "trap": problem.potential, "dt": step, "gamma": problem.cooling}

    def solve(steps: int) -> tuple[Array, float]:
        psi = pygpe.ScalarWavefunction(grid)
        psi.set_wavefunction(problem.start.copy())
        psi.fft()
        start = time.perf_counter()
        for _ in range(steps):
            pygpe.step_wavefunction(psi, parameters)
        seconds = time.perf_counter() - start
        psi.ifft()
        return psi.component, seconds

    return solve
