"""A sweep's folder: `runs/KEY` for each finished run, and `runs/KEY.error` for each failed one."""

import io
import json
import shutil
import tempfile
import uuid
import zipfile
from pathlib import Path
from typing import Any

from ._plan import StrPath, SweepError
from ._worker import ERROR, PARCEL_FORMAT, PARCEL_LABEL

SUMMARY_FORMAT = 1


class Store:
    def __init__(self, folder: StrPath, keep_psi: bool) -> None:
        self.folder = Path(folder).absolute()
        self.returned = self.folder / "returned"
        self._runs = self.folder / "runs"
        self._needed = ["observables.csv", *(["psi.npy"] if keep_psi else [])]
        try:
            self._runs.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._runs).close()
        except OSError as error:
            raise SweepError(f"cannot write to {folder}: {error.strerror}.") from None

    def run_folder(self, key: str) -> Path:
        return self._runs / key

    def summary(self, key: str) -> dict[str, Any] | None:
        """None unless the run is finished and its files are there."""
        path = self.run_folder(key) / "summary.json"
        try:
            summary: dict[str, Any] = json.loads(path.read_bytes())
            version, completed = int(summary["format"]), summary["completed"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        _refuse_newer(path, "summary", version, SUMMARY_FORMAT)
        whole = completed and all(path.with_name(name).is_file() for name in self._needed)
        return summary if whole else None

    def error(self, key: str) -> str | None:
        try:
            return self._error_file(key).read_text(encoding="utf-8")
        except FileNotFoundError:
            return None

    def add(self, key: str, parcel: bytes, origin: object) -> None:
        """Unpacks a run. Its folder appears whole or not at all."""
        draft = self._runs / f".{uuid.uuid4().hex}.partial"
        try:
            with zipfile.ZipFile(io.BytesIO(parcel)) as archive:
                version = archive.comment.removeprefix(PARCEL_LABEL)
                if not archive.comment.startswith(PARCEL_LABEL) or not version.isdigit():
                    raise zipfile.BadZipFile("it is not a sweep's result")
                _refuse_newer(origin, "sweep result", int(version), PARCEL_FORMAT)
                if ERROR in archive.namelist():
                    self._error_file(key).write_bytes(archive.read(ERROR))
                    return
                archive.extractall(draft)
            # Another sweep into this folder may have finished the run meanwhile.
            if self.summary(key) is None:
                shutil.rmtree(self.run_folder(key), ignore_errors=True)
                draft.rename(self.run_folder(key))
            self._error_file(key).unlink(missing_ok=True)
        except zipfile.BadZipFile as error:
            reason = f"{origin} is damaged ({error}). Copy it again, or repeat the run."
            self._error_file(key).write_bytes(reason.encode(errors="replace"))
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _error_file(self, key: str) -> Path:
        return self._runs / f"{key}.error"


def write_whole(path: Path, text: str) -> None:
    """Replaces the file in one move, so that no reader meets half of it."""
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _refuse_newer(origin: object, kind: str, version: int, newest: int) -> None:
    if version > newest:
        raise SweepError(
            f"{origin} is {kind} format {version}, and this super_hydro reads format {newest}. "
            "Upgrade super_hydro."
        )
