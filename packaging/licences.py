"""Checks that every dependency may ship with an MIT program.

    licences.py VENV

VENV holds the Python package's requirements.
"""

import json
import sys
import tomllib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from crates import ROOT, VENDOR, crates
from packaging.requirements import Requirement
from spdx import PERMISSIVE, is_allowed

# Its copyleft covers only its own files, and pip fetches those: we ship none.
ALLOWED_IN_PYTHON = PERMISSIVE | {"MPL-2.0"}
# Older Python packages name their licence in words.
SPELLINGS = {
    "Apache 2.0": "Apache-2.0",
    "Apache Software License": "Apache-2.0",
    "BSD License": "BSD-3-Clause",
    "ISC License (ISCL)": "ISC",
    "MIT License": "MIT",
    "Mozilla Public License 2.0 (MPL 2.0)": "MPL-2.0",
    "Python Software Foundation License": "PSF-2.0",
}
# The npm package that each stem in the vendor folder comes from.
VENDORED = {"inter": "@fontsource-variable/inter", "msgpack": "@msgpack/msgpack", "uqr": "uqr"}

Licensed = Iterator[tuple[str, str]]


def rust() -> Licensed:
    return ((crate.name, crate.licence) for crate in crates())


def javascript() -> Licensed:
    locked = json.loads((ROOT / "server/package-lock.json").read_bytes())["packages"]
    for stem in sorted({path.name.partition(".")[0] for path in VENDOR.iterdir()}):
        if stem not in VENDORED or not (VENDOR / f"{stem}.LICENSE.txt").is_file():
            sys.exit(f"The vendored {stem} needs {stem}.LICENSE.txt, and an entry in VENDORED.")
        yield stem, locked[f"node_modules/{VENDORED[stem]}"].get("license", "")


def licence_of(package: metadata.Distribution) -> str:
    fields = package.metadata
    classifiers = [str(line) for line in fields.get_all("Classifier", [])]
    names = [line.split(" :: ")[-1] for line in classifiers if line.startswith("License ::")]
    names = fields.get_all("License-Expression") or names or fields.get_all("License", [])
    return " OR ".join(SPELLINGS.get(name, name) for name in names)


def python(venv: Path) -> Licensed:
    """What `pip install` brings, with every extra."""
    project = tomllib.loads((ROOT / "python/pyproject.toml").read_text(encoding="utf-8"))["project"]
    folders = [str(folder) for folder in venv.glob("lib/python*/site-packages")]
    lists = [project["dependencies"], *project["optional-dependencies"].values()]
    waiting = [Requirement(line) for lines in lists for line in lines]
    seen = {project["name"]}
    while waiting:
        wanted = waiting.pop()
        if wanted.name in seen or (wanted.marker and not wanted.marker.evaluate({"extra": ""})):
            continue
        seen.add(wanted.name)
        package = next(iter(metadata.distributions(name=wanted.name, path=folders)), None)
        if package is None:
            sys.exit(f"{wanted.name} is not installed in {venv}.")
        waiting += [Requirement(line) for line in package.requires or []]
        yield wanted.name, licence_of(package)


def main(venv: Path) -> int:
    refused = 0
    for language, found, allowed in [
        ("Rust", rust(), PERMISSIVE),
        ("JavaScript", javascript(), PERMISSIVE),
        ("Python", python(venv), ALLOWED_IN_PYTHON),
    ]:
        licences = dict(found)
        print(f"{language}: {len(licences)} dependencies")
        for name, licence in licences.items():
            if not is_allowed(licence, allowed):
                print(f"    {name} is under {licence[:60]!r}, which spdx.py does not allow.")
                refused += 1
    return int(refused > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
