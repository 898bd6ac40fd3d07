"""Gathers JavaScript modules for a browser that cannot fetch them, so that no bundler is needed."""

import functools
import re
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_WEB_IN_CHECKOUT = "../../../../server/web/"
_IMPORT = re.compile(r'^((?:import|export)\b[^;"]*?\bfrom |import )"(\.[^"]+)"', re.MULTILINE)


@functools.cache
def linked_modules(entry: Path) -> list[str]:
    """The sources that `entry` needs, each after those that it imports as "module:INDEX"."""
    sources: list[str] = []
    indices: dict[Path, int | None] = {}

    def add(path: Path) -> int:
        def link(found: re.Match[str]) -> str:
            return f'{found[1]}"module:{add(_resolve(path, found[2]))}"'

        if path not in indices:
            indices[path] = None
            sources.append(_IMPORT.sub(link, path.read_text(encoding="utf-8")))
            indices[path] = len(sources) - 1
        if (index := indices[path]) is None:
            raise ImportError(f"{path} is in a cycle of imports, which a widget cannot load.")
        return index

    add(entry)
    return sources


def _resolve(importer: Path, specifier: str) -> Path:
    # A wheel carries the page's folder.
    if specifier.startswith(_WEB_IN_CHECKOUT) and (_PACKAGE / "web").is_dir():
        return (_PACKAGE / "web" / specifier.removeprefix(_WEB_IN_CHECKOUT)).resolve()
    return (importer.parent / specifier).resolve()
