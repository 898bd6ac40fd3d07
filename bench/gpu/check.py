"""Checks and times super_hydro on this host's GPU, in under eight minutes, and writes report.md.

It needs the NVIDIA driver and Python 3.10. The peers need NumPy, and each its own library.
"""

import argparse
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from ours import BINARY, HERE

TOTAL_SECONDS = 470


@dataclass(frozen=True)
class Section:
    title: str
    command: list[str]
    seconds: float
    # What this host lacks for it.
    lacking: str | None = None


def sections(small: bool) -> list[Section]:
    """The most telling come first, since the last get only the time that is left."""

    def unless_found(program: str) -> str | None:
        return None if shutil.which(program) else program

    doctor = [str(BINARY), "doctor", "--backend", "cuda"]
    validate = [str(BINARY), "validate", "--backend", "cuda"]
    size = ["--small"] if small else []
    numpy = None if importlib.util.find_spec("numpy") else "NumPy"
    sanitizer = "compute-sanitizer"
    sanitized = [
        Section(
            f"{sanitizer}, {tool}",
            [sanitizer, "--tool", tool, "--error-exitcode", "1", *doctor, "--quick"],
            90,
            "a real GPU" if small else unless_found(sanitizer),
        )
        for tool in ("memcheck", "racecheck")
    ]
    return [
        Section("The device", ["nvidia-smi"], 15, unless_found("nvidia-smi")),
        Section("Every kernel against the CPU", doctor + ["--quick"] * small, 120),
        Section("The physics", validate + ["--only", "faults: cross interaction"] * small, 120),
        Section("The peers", [sys.executable, str(HERE / "peers.py"), *size], 150, numpy),
        Section("The shapes of blocks", [sys.executable, str(HERE / "shapes.py"), *size], 120),
        *sanitized,
    ]


def run(section: Section, seconds: float) -> tuple[str, str]:
    """The verdict and the output."""
    if section.lacking:
        return f"skipped: it needs {section.lacking}", ""
    with subprocess.Popen(
        section.command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=max(0.1, seconds))
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as reason:
            os.killpg(process.pid, signal.SIGKILL)
            if isinstance(reason, KeyboardInterrupt):
                raise
            return "FAILED: out of time", process.communicate()[0]
    return f"FAILED: exit status {process.returncode}" if process.returncode else "ok", output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="tiny grids, for the stand-in driver")
    parser.add_argument("--report", type=Path, default=Path("report.md"), help="where to write")
    options = parser.parse_args()
    os.environ["PATH"] += f"{os.pathsep}/usr/local/cuda/bin"
    deadline = time.monotonic() + TOTAL_SECONDS
    failed = False
    with options.report.open("w", encoding="utf-8") as report:
        print("# super_hydro on a GPU", file=report)
        for section in sections(options.small):
            start = time.monotonic()
            limit = TOTAL_SECONDS if options.small else section.seconds
            verdict, output = run(section, min(limit, deadline - start))
            failed |= verdict.startswith("FAILED")
            heading = f"{section.title}: {verdict} ({time.monotonic() - start:.0f} s)"
            print(heading, flush=True)
            print(f"\n## {heading}", file=report, flush=True)
            if output:
                print(f"\n```\n{output.rstrip()}\n```", file=report, flush=True)
    print(f"The report is in {options.report}.")
    sys.exit(failed)


if __name__ == "__main__":
    main()
