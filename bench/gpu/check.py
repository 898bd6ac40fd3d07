"""Checks and times super_hydro on this host's GPU, in under eight minutes, and writes report.md.

It needs the NVIDIA driver and Python 3.10. The peers need NumPy, and each its own library.
"""

import argparse
import gzip
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ours import BINARY, HERE

TOTAL_SECONDS = 470
SIZES = "--sizes=1024", "--sizes=128x128x128"


@dataclass(frozen=True)
class Section:
    title: str
    command: list[str]
    seconds: float
    # What this host lacks for it.
    lacking: str | None = None
    # Its time is kept for it, and the report opens with it, though it runs last.
    is_main_job: bool = False
    # One that times nothing may share the GPU.
    is_timed: bool = True


@dataclass(frozen=True)
class Result:
    title: str
    verdict: str
    seconds: float
    output: str


def sections(small: bool) -> list[Section]:
    """The most telling come first, since later ones get only the time that is left."""

    def unless_found(program: str) -> str | None:
        return None if shutil.which(program) else program

    def script(name: str) -> list[str]:
        return [sys.executable, str(HERE / name), *["--small"] * small]

    doctor = [str(BINARY), "doctor", "--backend", "cuda"]
    validate = [str(BINARY), "validate", "--backend", "cuda"]
    validate += ["--only", "faults: cross interaction"] * small
    bench = [str(BINARY), "bench", "--backend", "cuda", f"--seconds={0 if small else 0.2}"]
    square, cube = ("--sizes=32", "--sizes=12x12x12") if small else SIZES
    numpy = None if importlib.util.find_spec("numpy") else "NumPy"
    sanitizer = "compute-sanitizer"
    sanitized = [
        Section(
            f"{sanitizer}, {tool}",
            [sanitizer, "--tool", tool, "--error-exitcode", "1", *doctor, "--quick"],
            90,
            "a real GPU" if small else unless_found(sanitizer),
            is_timed=False,
        )
        for tool in ("memcheck", "racecheck")
    ]
    return [
        Section("The device", ["nvidia-smi"], 15, unless_found("nvidia-smi"), is_timed=False),
        Section("Every kernel against the CPU", doctor + ["--quick"] * small, 180, is_timed=False),
        Section("The physics in f32", [*validate, "--precision=f32"], 120, is_timed=False),
        Section("The physics in f64", [*validate, "--precision=f64"], 120, is_timed=False),
        *sanitized,
        Section("The peers", script("peers.py"), 150, numpy),
        Section("Three dimensions", script("cubes.py"), 100),
        Section("The terms on a square", [*bench, square, "--only=terms"], 30),
        Section("The terms on a cube", [*bench, cube, "--only=terms"], 30),
        Section("An ensemble", [*bench, square, "--only=trajectories"], 30),
        Section("A ground state", script("ground.py"), 60),
        Section("Frames", [*bench, square, "--only=watching"], 30),
        Section("The check before a first use", script("first_use.py"), 30),
        Section("The status command", script("status.py"), 20),
        Section("The shapes of blocks", script("shapes.py"), 120),
        Section("The main job", script("live.py"), 75, is_main_job=True),
    ]


def run(section: Section, seconds: float) -> tuple[str, str]:
    """The verdict and the output."""
    if section.lacking:
        return f"skipped: it needs {section.lacking}", ""
    if seconds < 1:
        return "skipped: no time was left", ""
    with subprocess.Popen(
        section.command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=seconds)
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as reason:
            os.killpg(process.pid, signal.SIGKILL)
            if isinstance(reason, KeyboardInterrupt):
                raise
            return "FAILED: out of time", process.communicate()[0]
    return f"FAILED: exit status {process.returncode}" if process.returncode else "ok", output


def report(results: list[Result]) -> str:
    lines = ["# super_hydro on a GPU", "", "| Check | Verdict | Seconds |", "|---|---|--:|"]
    lines += [f"| {each.title} | {each.verdict} | {each.seconds:.0f} |" for each in results]
    for each in results:
        if each.output:
            lines += ["", f"## {each.title}", "", "```", each.output.rstrip(), "```"]
    return "\n".join(lines) + "\n"


def unpack_programs() -> None:
    """They travel compressed, which keeps the folder small."""
    for packed in HERE.glob("*.gz"):
        program = packed.with_suffix("")
        program.write_bytes(gzip.decompress(packed.read_bytes()))
        program.chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="tiny grids, for the stand-in driver")
    parser.add_argument("--report", type=Path, default=Path("report.md"), help="where to write")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the trials' titles")
    options = parser.parse_args()
    unpack_programs()
    os.environ["PATH"] += f"{os.pathsep}/usr/local/cuda/bin"
    deadline = time.monotonic() + TOTAL_SECONDS
    wanted = [part.lower() for part in options.only]
    planned = [
        section
        for section in sections(options.small)
        if any(part in section.title.lower() for part in wanted)
    ]
    if not planned:
        parser.error("--only matches the title of no trial")
    kept = sum(section.seconds for section in planned if section.is_main_job)
    results: list[Result] = []

    def attempt(section: Section) -> Result:
        start = time.monotonic()
        limit = TOTAL_SECONDS if options.small else section.seconds
        left = deadline - start - (0 if section.is_main_job else kept)
        verdict, output = run(section, min(limit, left))
        return Result(section.title, verdict, time.monotonic() - start, output)

    def record(section: Section, result: Result) -> None:
        print(f"{result.title}: {result.verdict} ({result.seconds:.0f} s)", flush=True)
        results.insert(0 if section.is_main_job else len(results), result)
        # Written each time, so that a host that takes the job back leaves a report.
        options.report.write_text(report(results), encoding="utf-8")

    untimed = [section for section in planned if not section.is_timed]
    with ThreadPoolExecutor() as pool:
        for section, result in zip(untimed, pool.map(attempt, untimed), strict=True):
            record(section, result)
    for section in planned:
        if section.is_timed:
            record(section, attempt(section))
    print(f"The report is in {options.report}.")
    sys.exit(any(result.verdict.startswith("FAILED") for result in results))


if __name__ == "__main__":
    main()
