"""Turns a sweep into runs that carry all they need, each named by what decides its result."""

import dataclasses
import hashlib
import json
import os
import subprocess
import tomllib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Any

from .._binary import find_binary
from ._log import log
from ._plan import StrPath, Sweep, SweepError, Value, parse_toml, spelled, suggestion
from ._worker import RunInputs, ask, error_text

# Each question about a run starts the program, so a large sweep is only sampled.
_MOST_QUESTIONS = 16


@dataclasses.dataclass(frozen=True)
class Run:
    key: str
    point: dict[str, Value]
    flags: list[str]
    #: Its keys under earlier wordings of the same model.
    earlier_keys: tuple[str, ...] = ()

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.key, *self.earlier_keys)

    def __str__(self) -> str:
        return " ".join(f"{name}={spelled(v)}" for name, v in self.point.items()) or self.key


@dataclasses.dataclass(frozen=True)
class Study:
    sweep: Sweep
    inputs: RunInputs
    runs: list[Run]
    model_text: str
    #: Where the model's files are, among the inputs.
    model_folder: str
    #: The hash of each file that a run reads.
    hashes: dict[str, str]
    #: The names of the model's own observables.
    observables: list[str]
    #: The unit of each varied parameter, and of each result, that has one.
    units: dict[str, str]

    def with_wordings(self, texts: Iterable[str]) -> "Study":
        """Its runs also answer to their keys under those `texts` that mean the same as its own."""
        meaning = _meaning(self.model_text)
        same = [t for t in sorted(texts) if t != self.model_text and _meaning(t) == meaning]
        records = (_record(self.sweep, text, self.model_folder).encode() for text in same)
        earlier = [self.hashes | {"run.toml": _hash(record)} for record in records]
        runs = [
            dataclasses.replace(run, earlier_keys=tuple(_key(each, run.flags) for each in earlier))
            for run in self.runs
        ]
        return dataclasses.replace(self, runs=runs)


def source_of(module: str) -> str:
    """The text of a module that is sent to machines without this package."""
    return resources.files(__package__).joinpath(f"{module}.py").read_text(encoding="utf-8")


def prepare(sweep: Sweep, binary: StrPath | None) -> Study:
    program = find_binary(binary)
    description = json.loads(_describe(program, sweep.model, "--json"))
    text = _describe(program, sweep.model, "--source").removeprefix("\ufeff")
    if "name" not in parse_toml(text):
        # It was named after its file, which does not travel.
        text = f"name = {spelled(description['name'])}\n{text}"
    names = _true_names(sweep, description)
    if sweep.plays_stages and "stage" not in parse_toml(text):
        raise SweepError(
            "say how far to run with steps, time or ground_state, or give the model [[stage]] "
            "tables. In a sweep file, that key goes above the first [table]."
        )
    folder, files, unmoved = _inputs(sweep, text, description["file"])
    hashes = {name: _hash(data) for name, data in (files | unmoved).items()}
    if "defaults" in description:
        # Like the program's version, its rules for defaults are no part of a key.
        files["run.toml"] += f"defaults = {description['defaults']}\n".encode()
    runs = []
    for point in sweep.points():
        values = {names[name]: value for name, value in {**sweep.parameters, **point}.items()}
        flags = [f"--set={name}={spelled(values[name])}" for name in sorted(values)]
        if sweep.refine not in (None, 1):
            flags.append(f"--refine={sweep.refine}")
        if sweep.backend:
            flags.append(f"--backend={sweep.backend}")
        runs.append(Run(_key(hashes, flags), point, flags))
    inputs = RunInputs(
        binary=str(program),
        watchdog=source_of("_watchdog"),
        files=files,
        keep_psi=sweep.keep_psi,
        allow=list(sweep.allow),
    )
    _check_codes(program, inputs["allow"])
    for name in runs[0].point:
        if names[name] == "seed":
            _warn_of_idle_seeds(inputs, runs, name, description["name"])
    observables = description.get("observables", [])
    return Study(
        sweep, inputs, runs, text, folder, hashes, observables, _units(description, runs[0], names)
    )


def _units(description: dict[str, Any], run: Run, names: dict[str, str]) -> dict[str, str]:
    of_parameters = {each["name"]: each.get("unit") for each in description["parameters"]}
    units = {
        f"result_{name}" if name in run.point else name: unit
        for name, unit in description.get("units", {}).items()
    }
    return units | {name: unit for name in run.point if (unit := of_parameters[names[name]])}


def sample(runs: list[Run]) -> list[Run]:
    """A few of the runs, evenly spread from the first to the last."""
    last = _MOST_QUESTIONS - 1
    return [runs[at] for at in sorted({i * (len(runs) - 1) // last for i in range(last + 1)})]


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _key(hashes: dict[str, str], flags: list[str]) -> str:
    return _hash(json.dumps([hashes, flags], sort_keys=True).encode())[:16]


def _meaning(model_text: str) -> dict[str, Any] | None:
    """The model without its comments, its layout and the words that only people read."""
    try:
        model = parse_toml(model_text)
    except tomllib.TOMLDecodeError:
        return None
    for words in ("title", "description", "subject"):
        model.pop(words, None)
    for parameter in model.get("parameters", {}).values():
        if isinstance(parameter, dict):
            for words in ("label", "help"):
                parameter.pop(words, None)
    return model


def _check_codes(program: Path, codes: list[str]) -> None:
    if codes:
        # The program checks each flag that comes before --help.
        _output(program, ["run", *(f"--allow={code}" for code in codes), "--help"], "allow")


def _warn_of_idle_seeds(inputs: RunInputs, runs: list[Run], name: str, model: str) -> None:
    first = [run for run in runs if run.point[name] == runs[0].point[name]]
    if len(first) == len(runs):
        return
    is_idle = False
    for run in sample(first):
        if description := ask(inputs, "models", run.flags):
            is_idle = description.get("random") is False
            if not is_idle:
                return
    if is_idle:
        log.warning(
            "%s uses no random numbers at these values, so its %d seeds give the same result. "
            "Drop the seeds, or start from noise() or random().",
            model,
            len(runs) // len(first),
        )


def _describe(program: Path, model: StrPath, form: str) -> str:
    return _output(program, ["models", form, f"--model={os.fspath(model)}"], os.fspath(model))


def _output(program: Path, arguments: list[str], subject: str) -> str:
    command = [str(program), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=600)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise SweepError(f"cannot ask {program} about {subject!r}: {error}") from None
    if done.returncode != 0:
        raise SweepError(error_text(done.returncode, done.stderr))
    return done.stdout.decode()


def _true_names(sweep: Sweep, description: dict[str, Any]) -> dict[str, str]:
    """The model's spelling of each name, so that a typo is found before any run is queued."""
    known = [parameter["name"] for parameter in description["parameters"]]
    names: dict[str, str] = {}
    seed = ["seed"] if sweep.seeds else []
    for name in [*sweep.parameters, *sweep.grid, *sweep.together, *seed]:
        matches = [name] if name in known else [k for k in known if k.lower() == name.lower()]
        if len(matches) != 1:
            hint = suggestion(name, known)
            if name in (field.name for field in dataclasses.fields(Sweep)):
                hint = "It is a key of the sweep, which goes above the first [table]."
            raise SweepError(f"{description['name']} has no parameter `{name}`. {hint}")
        if matches[0] in names.values():
            raise SweepError(
                f"`{name}` is set twice. Keep it in one of parameters, grid, together and seeds."
            )
        names[name] = matches[0]
    return names


def _inputs(
    sweep: Sweep, text: str, model_file: str | None
) -> tuple[str, dict[str, bytes], dict[str, bytes]]:
    """The model's folder, the files that travel with a run, and those named by an absolute path."""
    given = Path(sweep.model)
    if model_file is None and given.is_file() and given.suffix == ".toml":
        raise SweepError(
            f"{given} records a run. Save its model with `super_hydro models FILE --source`, "
            "and put its values under [parameters]."
        )
    home = Path(model_file or ".").absolute().parent
    named = _files_named(text)
    unmoved = {name: _read(Path(name)) for name in named if Path(name).is_absolute()}
    relative = [name for name in named if name not in unmoved]
    # Deep enough that "../wall.png" stays inside the run's scratch folder.
    depth = max((Path(name).parts.count("..") for name in relative), default=0)
    folder = "/".join(["model"] * (depth + 1))
    files = {f"{folder}/{name}": _read(home / name) for name in relative}
    if sweep.initial is not None:
        files |= _initial_files(Path(sweep.initial))
    files["run.toml"] = _record(sweep, text, folder).encode()
    return folder, files, unmoved


def _initial_files(path: Path) -> dict[str, bytes]:
    """An array, or what a run's folder holds of its last state."""
    if not path.is_dir():
        return {"initial.npy": _read(path)}
    try:
        summary = json.loads((path / "summary.json").read_bytes())
        names = ["psi", *summary.get("reservoirs", [])]
    except (OSError, ValueError, AttributeError):
        raise SweepError(f"initial: {path} holds no run that has ended. Name its --out.") from None
    files = {f"initial/{name}.npy": _read(path / f"{name}.npy") for name in names}
    # Its timing would give the same state another key.
    summary.pop("step_seconds", None)
    return files | {"initial/summary.json": json.dumps(summary).encode()}


def _files_named(model_text: str) -> list[str]:
    model = parse_toml(model_text)
    entries = [*model.get("data", {}).values(), model.get("start", {}).get("file")]
    return [entry for entry in entries if isinstance(entry, str)]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SweepError(f"cannot read {path}: {error.strerror}.") from None


def _record(sweep: Sweep, text: str, folder: str) -> str:
    """A `run.toml`, since no machine's config files change a run that is given as one."""
    goal = '"stages"' if sweep.plays_stages else '"ground_state"'
    minimises_first = sweep.ground_state and (sweep.steps, sweep.time) != (None, None)
    if sweep.steps is not None:
        goal = f"{{ steps = {sweep.steps} }}"
    elif sweep.time is not None:
        goal = f"{{ time = {sweep.time!r} }}"
    is_from_run = sweep.initial is not None and Path(sweep.initial).is_dir()
    is_ensemble = sweep.trajectories not in (None, 1)
    version = 2 if is_from_run or minimises_first or sweep.plays_stages or is_ensemble else 1
    initial = "initial" if is_from_run else "initial.npy"
    lines = [
        f'format = {version}\nsuper_hydro = "sweep"\n[parameters]\n[run]\nbackend = "auto"',
        f"goal = {goal}",
        # Not even a blank line stands for these, or the keys of finished runs would change.
        *(["ground_state = true"] if minimises_first else []),
        *([f"trajectories = {sweep.trajectories}"] if is_ensemble else []),
        f"precision = {spelled(sweep.precision)}",
        f"spectra = {spelled(sweep.spectra)}",
        f"sample_every = {sweep.sample_every}" if sweep.sample_every else "",
        f'initial = "{initial}"' if sweep.initial is not None else "",
        f"[model]\nfolder = {spelled(folder)}\ntext = {spelled(text)}\n",
    ]
    return "\n".join(lines)
