"""Finds the super_hydro program."""

import os
import shutil
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from ._errors import LaunchError

SETTING = "SUPER_HYDRO_BINARY"


def find_binary(binary: str | os.PathLike[str] | None = None) -> Path:
    """The program's path: `binary`, else $SUPER_HYDRO_BINARY, else pip's copy, else one on PATH."""
    if chosen := binary or os.environ.get(SETTING):
        source = "binary" if binary else SETTING
        found = shutil.which(Path(chosen).expanduser() if str(chosen).startswith("~") else chosen)
        if found is None:
            raise LaunchError(f"{source} is {str(chosen)!r}, which is not a program that can run.")
        if _is_python_script(Path(found)):
            raise LaunchError(f"{source} is {found!r}, a Python script. Name the compiled program.")
        return Path(found).absolute()
    for folder in _folders():
        found = shutil.which("super_hydro", path=folder)
        if found and not _is_python_script(Path(found)):
            return Path(found).absolute()
    raise LaunchError(
        "The super_hydro program was not found. Install the wheel that carries it, "
        f"put it on PATH, or set {SETTING} to its path."
    )


def _folders() -> Iterator[str]:
    # A Jupyter kernel's environment is often not on PATH.
    yield sysconfig.get_path("scripts")
    yield sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))
    yield from filter(None, os.get_exec_path())


def _is_python_script(path: Path) -> bool:
    """A script of this name is the Python super_hydro's, or would only import this package."""
    try:
        with path.open("rb") as file:
            head = file.read(512)
    except OSError:
        return False
    return head.startswith(b"#!") and (
        b"python" in head.split(b"\n")[0] or b"from super_hydro" in head
    )
