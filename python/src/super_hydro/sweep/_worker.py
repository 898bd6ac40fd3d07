"""Does one run in a scratch folder, and returns its files as one parcel: a zip archive.

Every engine runs this same code. It is sent to machines that lack this package, so it needs only
Python 3.8 and imports nothing else.
"""

from __future__ import annotations

import base64
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import zipfile
from pathlib import Path
from typing import TypedDict

PARCEL_LABEL = b"super_hydro sweep result "
PARCEL_FORMAT = 1
ERROR = "error.txt"


class Kit(TypedDict):
    """What the runs of a sweep share."""

    binary: str
    guard: str
    files: dict[str, bytes]
    keep_psi: bool


def execute(
    kit: Kit,
    flags: list[str],
    threads: int,
    gpus: str | None = None,
    stop: threading.Event | None = None,
) -> bytes:
    """A failed run's parcel holds only `ERROR`. `gpus` replaces CUDA_VISIBLE_DEVICES."""
    binary = shutil.which(kit["binary"]) or shutil.which("super_hydro")
    if binary is None:
        return failure(f"this node has no {kit['binary']}, and no super_hydro on its PATH.")
    try:
        with tempfile.TemporaryDirectory(prefix="super_hydro-sweep-") as name:
            scratch = Path(name)
            for file, data in kit["files"].items():
                (scratch / file).parent.mkdir(parents=True, exist_ok=True)
                (scratch / file).write_bytes(data)
            out = scratch / "out"
            command = [sys.executable, "-I", "-S", "-c", kit["guard"], name, binary, "run"]
            command += [str(scratch / "run.toml"), f"--out={out}", f"--threads={threads}", *flags]
            status = _supervise(command, scratch / "log", gpus, stop)
            if status != 0:
                reason = complaint(status, (scratch / "log").read_bytes())
                # The scratch folder is about to go, so nothing may point into it.
                reason = reason.partition(" The observables until then")[0]
                return failure(reason.replace(name + os.sep, ""))
            if not kit["keep_psi"]:
                (out / "psi.npy").unlink()
            files = (path for path in sorted(out.rglob("*")) if path.is_file())
            return _parcel({path.relative_to(out).as_posix(): path.read_bytes() for path in files})
    except OSError as error:
        return failure(str(error))


def _supervise(
    command: list[str], log: Path, gpus: str | None, stop: threading.Event | None
) -> int:
    environment = {**os.environ, "NO_COLOR": "1", "RUST_LOG": "error"}
    if gpus is not None:
        environment["CUDA_VISIBLE_DEVICES"] = gpus
    with log.open("wb") as errors:
        # In its own session, the guard outlives a signal to this process group, and cleans up.
        guard = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=environment,
            start_new_session=True,
        )
    with guard:
        while guard.poll() is None:
            if stop is not None and stop.is_set():
                # Written as well as closed, in case a fork of this process shares the pipe.
                guard.communicate(b"\n")
            try:
                return guard.wait(timeout=0.1)
            except subprocess.TimeoutExpired:
                continue
    return guard.returncode


def complaint(status: int, stderr: bytes) -> str:
    """Why the program stopped, on one line."""
    said = " ".join(stderr.decode(errors="replace").split())
    if status < 0 or 128 < status < 160:
        number = -status if status < 0 else status - 128
        hint = " The machine may have run out of memory." if number == 9 else ""
        return f"killed by signal {number}.{hint} {said}".strip()
    return (
        said.split("error: ", 1)[-1].replace("--set: ", "")
        or f"the program ended with status {status}."
    )


def failure(reason: str) -> bytes:
    return _parcel({ERROR: reason.encode(errors="replace")})


def _parcel(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = PARCEL_LABEL + str(PARCEL_FORMAT).encode()
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def array_element(payload: str) -> int:
    """Does this Slurm array element's share of the runs, and returns its exit status."""
    # So that scancel and the time limit leave no scratch folder.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("cancelled"))
    job = json.loads(base64.b64decode(payload))
    index = os.environ.get("SLURM_ARRAY_TASK_ID", "")
    if not index.isdecimal() or int(index) >= job["elements"]:
        last = job["elements"] - 1
        sys.exit(f"Submit this script with sbatch, or set SLURM_ARRAY_TASK_ID to 0 to {last}.")
    kit = job["kit"]
    kit["files"] = {name: base64.b64decode(data) for name, data in kit["files"].items()}
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else job["folder"])
    folder.mkdir(parents=True, exist_ok=True)
    status = 0
    for key, flags in job["runs"][int(index) :: job["elements"]]:
        path = folder / f"{key}.zip"
        if _fault(path, kit):
            draft = path.with_suffix(f".{os.getpid()}.partial")
            draft.write_bytes(execute(kit, flags, int(os.environ.get("SLURM_CPUS_PER_TASK", 1))))
            draft.replace(path)
        fault = _fault(path, kit)
        print(f"{key}: {fault or 'done'}", flush=True)
        status |= bool(fault)
    return status


def _fault(parcel: Path, kit: Kit) -> str:
    """Why the file is not a finished run, or nothing if it is."""
    try:
        with zipfile.ZipFile(parcel) as archive:
            if ERROR in archive.namelist():
                return archive.read(ERROR).decode()
            return "no psi.npy" if kit["keep_psi"] and "psi.npy" not in archive.namelist() else ""
    except (FileNotFoundError, zipfile.BadZipFile) as error:
        return str(error)
