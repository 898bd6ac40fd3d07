"""Runs on this machine, from a pool of threads that each wait on one process."""

import os
import queue
import subprocess
import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed

from ._study import Run, Study
from ._worker import execute


def parcels(
    study: Study, runs: list[Run], jobs: int | None, threads: int | None
) -> Generator[tuple[Run, bytes], None, None]:
    gpus = [] if study.sweep.backend == "cpu" else _gpus()
    jobs = min(jobs or len(gpus) or max(1, _cores() // (threads or 1)), len(runs))
    threads_each = threads or max(1, _cores() // jobs)
    seats: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    for seat in range(jobs):
        seats.put(gpus[seat % len(gpus)] if gpus else None)
    stop = threading.Event()

    def work(run: Run) -> bytes:
        gpu = seats.get()
        try:
            return execute(study.kit, run.flags, threads_each, gpu, stop)
        finally:
            seats.put(gpu)

    pool = ThreadPoolExecutor(jobs)
    try:
        waiting = {pool.submit(work, run): run for run in runs}
        for future in as_completed(waiting):
            yield waiting.pop(future), future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _gpus() -> list[str]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in visible.split(",") if gpu.strip() not in ("", "-1")]
    command = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    try:
        return subprocess.check_output(
            command, text=True, stderr=subprocess.DEVNULL, timeout=30
        ).split()
    except (OSError, subprocess.SubprocessError):
        return []
