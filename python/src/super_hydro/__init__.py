"""Drive the super_hydro superfluid solver from Python."""

from ._binary import find_binary
from ._errors import Error, LaunchError

__all__ = ["Error", "LaunchError", "find_binary"]
