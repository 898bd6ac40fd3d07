"""The strongest peer: cuFFT between fused pointwise kernels, in a CUDA graph. And a bare copy.

It calls the driver and libcufft through ctypes, so the host needs no compiler.
"""

import ctypes
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_float, c_int, c_size_t, c_ulonglong, c_void_p
from pathlib import Path

import numpy as np
from problem import Array, Problem

GRAPH_STEPS = 32
THREADS = 256
COMPLEX_TO_COMPLEX, FORWARD, INVERSE = 0x29, -1, 1
NON_BLOCKING, THREAD_LOCAL_CAPTURE = 1, 1


class Job(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("psi", "table", "sum", "next_sum")),
        *((name, c_float) for name in ("decay", "half_turns", "norm")),
        ("pairs", c_int),
    )


def call(library: ctypes.CDLL, name: str, *arguments: object) -> None:
    if status := getattr(library, name)(*arguments):
        raise RuntimeError(f"{name} failed with status {status}")


def create(library: ctypes.CDLL, name: str, *arguments: object) -> c_void_p:
    """Calls a function whose first parameter receives a handle."""
    handle = c_void_p()
    call(library, name, byref(handle), *arguments)
    return handle


def find_cufft() -> ctypes.CDLL:
    """The toolkit's cuFFT, or the one that PyTorch or CuPy installed."""
    names = ["libcufft.so", "libcufft.so.12", "libcufft.so.11"]
    places = [(Path("/usr/local/cuda"), "lib64")] + [
        (Path(top), "nvidia/*/lib") for top in sys.path
    ]
    names += [str(path) for top, lib in places for path in top.glob(f"{lib}/libcufft.so*")]
    for name in names:
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    raise ImportError("no libcufft was found")


class Gpu:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        call(self.driver, "cuInit", 0)
        call(self.driver, "cuCtxSetCurrent", create(self.driver, "cuDevicePrimaryCtxRetain", 0))
        self.stream = create(self.driver, "cuStreamCreate", NON_BLOCKING)
        ptx = Path(__file__).with_name("peer.ptx").read_bytes()
        module = create(self.driver, "cuModuleLoadData", ptx)
        self.kernels = {
            name: create(self.driver, "cuModuleGetFunction", module, name.encode())
            for name in ("local_step", "kinetic_step", "copy")
        }

    def wait(self) -> None:
        call(self.driver, "cuStreamSynchronize", self.stream)

    @contextmanager
    def holding(self, values: Array) -> Iterator[c_void_p]:
        values = np.ascontiguousarray(values)
        size, host = c_size_t(values.nbytes), c_void_p(values.ctypes.data)
        address = create(self.driver, "cuMemAlloc_v2", size)
        call(self.driver, "cuMemcpyHtoD_v2", address, host, size)
        call(self.driver, "cuCtxSynchronize")
        yield address
        self.wait()
        call(self.driver, "cuMemFree_v2", address)

    def read(self, address: c_void_p, into: Array) -> Array:
        size, host = c_size_t(into.nbytes), c_void_p(into.ctypes.data)
        self.wait()
        call(self.driver, "cuMemcpyDtoH_v2", host, address, size)
        return into

    def launch(self, name: str, job: Job) -> None:
        shape = -(-job.pairs // THREADS), 1, 1, THREADS, 1, 1, 4 * THREADS // 32
        parameters = (c_void_p * 1)(ctypes.addressof(job))
        call(
            self.driver, "cuLaunchKernel", self.kernels[name], *shape, self.stream, parameters, None
        )

    def time_graph(self, step: Callable[[int], None], steps: int) -> float:
        """Runs `steps` steps, which must fit in one graph or fill several. Returns the seconds."""
        length = min(steps, GRAPH_STEPS)
        call(self.driver, "cuStreamBeginCapture_v2", self.stream, THREAD_LOCAL_CAPTURE)
        for index in range(length):
            step(index)
        recording = c_void_p()
        call(self.driver, "cuStreamEndCapture", self.stream, byref(recording))
        graph = create(self.driver, "cuGraphInstantiateWithFlags", recording, c_ulonglong(0))
        self.wait()
        start = time.perf_counter()
        for _ in range(steps // length):
            call(self.driver, "cuGraphLaunch", graph, self.stream)
        self.wait()
        seconds = time.perf_counter() - start
        call(self.driver, "cuGraphExecDestroy", graph)
        call(self.driver, "cuGraphDestroy", recording)
        return seconds


def copy_seconds(gpu: Gpu, problem: Problem, steps: int) -> float:
    with gpu.holding(problem.start.astype(np.complex64)) as psi:
        job = Job(psi=psi, table=psi, pairs=problem.start.size // 2)
        return gpu.time_graph(lambda _: gpu.launch("copy", job), steps) / steps


def solve(gpu: Gpu, problem: Problem, steps: int) -> tuple[Array, float]:
    """The field after `steps` steps, and the seconds of a step."""
    cufft, points = find_cufft(), problem.start.size
    plan = c_int()
    call(cufft, f"cufftPlan{len(problem.sides)}d", byref(plan), *problem.sides, COMPLEX_TO_COMPLEX)
    call(cufft, "cufftSetStream", plan, gpu.stream)
    with ExitStack() as held:
        half, full, half_back, psi = (
            held.enter_context(gpu.holding(values.astype(np.complex64)))
            for values in [
                *(np.exp(problem.exponent * problem.kinetic * t) / points for t in (0.5, 1, -0.5)),
                problem.start,
            ]
        )
        potential = held.enter_context(gpu.holding(problem.potential.astype(np.float32)))
        sums = [held.enter_context(gpu.holding(np.zeros(1))) for _ in range(2)]
        numbers = problem.exponent.imag / np.pi, np.vdot(problem.start, problem.start).real

        def job(table: c_void_p, index: int, decay: float) -> Job:
            turns = sums[index % 2], sums[1 - index % 2]
            return Job(psi, table, *turns, decay, *numbers, points // 2)

        def kinetic(factors: c_void_p, index: int = 0, decay: float = 0) -> None:
            call(cufft, "cufftExecC2C", plan, psi, psi, FORWARD)
            gpu.launch("kinetic_step", job(factors, index, decay))
            call(cufft, "cufftExecC2C", plan, psi, psi, INVERSE)

        def step(index: int) -> None:
            gpu.launch("local_step", job(potential, index, problem.exponent.real))
            kinetic(full, index, problem.exponent.real)

        kinetic(half)
        seconds = gpu.time_graph(step, steps)
        kinetic(half_back)
        field = gpu.read(psi, np.empty(problem.start.shape, np.complex64))
    call(cufft, "cufftDestroy", plan)
    return field, seconds / steps
