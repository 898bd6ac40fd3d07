"""A live simulation, as a script sees it."""

import inspect
import io
import math
import operator
import os
import warnings
import weakref
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from copy import deepcopy
from itertools import count as count_from
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias
from urllib.parse import urlencode

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Refused, Timeout
from ._link import Link, Message, check_timeout
from ._readings import (
    Diagnostics,
    Floats,
    Frame,
    Modes,
    lengths_of,
    shape_of,
    to_diagnostics,
    to_frame,
)
from ._server import Server
from ._stages import StageVerbs
from ._toml import ModelTable, model_text
from ._tools import ToolVerbs

if TYPE_CHECKING:
    from anywidget import AnyWidget

Value: TypeAlias = float | bool | str | Sequence[float] | np.generic | NDArray[Any]
Values: TypeAlias = Mapping[str, Value]
FilePath: TypeAlias = str | os.PathLike[str]
Field: TypeAlias = NDArray[np.complexfloating[Any, Any]]


class Simulation(StageVerbs, ToolVerbs):
    """A simulation on a server. `launch` and `connect` make one.

    Positions and lengths are physical: the box is centred on (0, 0), with y upwards. In 1D a
    position may be x alone. In 3D, a finger or a tool at (x, y) acts all along z.
    """

    timeout: float
    """The seconds that each call waits for the server."""

    def __init__(self, link: Link, server: Server | None, timeout: float) -> None:
        self.timeout = timeout
        self._link = link
        self._release = weakref.finalize(self, _release, link, server)

    def close(self) -> None:
        """Disconnects. A server that `launch` started is stopped, and its port freed."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = self._link.latest["state"]
        doing = "paused" if state["paused"] else "running"
        grid = "×".join(map(str, shape_of(state)))
        where = f"on {self.address}, {doing if self._release.alive else 'closed'}"
        return f"<Simulation {state['model']} {grid} {state['precision']} {where}>"

    # The server and the model

    @property
    def address(self) -> str:
        """The server's "HOST:PORT"."""
        return self._link.place.address

    @property
    def token(self) -> str | None:
        """What `connect` needs to join this server, if anything."""
        return self._link.place.token

    @property
    def url(self) -> str:
        """The full page, for a browser that can reach `address`. It holds the token."""
        fields = {"simulation": self._link.place.simulation, "token": self.token}
        return f"http://{self.address}/?{urlencode({k: v for k, v in fields.items() if v})}"

    @property
    def models(self) -> dict[str, str]:
        """The title of each of the server's models, by name."""
        return {each["name"]: each["title"] for each in self._latest("welcome")["models"]}

    @property
    def model(self) -> str:
        return str(self._latest("state")["model"])

    def load(
        self, model: FilePath | ModelTable, values: Values | None = None, /, **more: Value
    ) -> None:
        """Starts afresh with one of `models`, a .toml file of this machine, or such a dict."""
        self._ask("load", **name_or_text(model), values={**(values or {}), **more})

    # Parameters

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        """What each parameter is: its `kind`, `default`, `range`, `help` and so on."""
        return {each["name"]: deepcopy(each) for each in self._latest("model")["parameters"]}

    @property
    def values(self) -> dict[str, Any]:
        """A copy of every parameter's present value."""
        return deepcopy(dict(self._latest("state")["values"]))

    def set(self, values: Values | None = None, /, **more: Value) -> None:
        """Sets parameters, all or none. One that shapes the grid or the start restarts it."""
        self._ask("set", values={**(values or {}), **more})

    def __getitem__(self, name: str) -> Any:
        values = self.values
        for spelling in (name, *(each for each in values if each.lower() == name.lower())):
            if spelling in values:
                return values[spelling]
        raise KeyError(f"{self.model} has no parameter {name}. It has {', '.join(values)}")

    def __setitem__(self, name: str, value: Value) -> None:
        self.set({name: value})

    # The grid and the clock

    @property
    def shape(self) -> tuple[int, ...]:
        """The sides of the grid, one for each dimension."""
        return shape_of(self._latest("state"))

    @property
    def x(self) -> Floats:
        return self._axis(0)

    @property
    def y(self) -> Floats:
        return self._axis(1)

    @property
    def z(self) -> Floats:
        return self._axis(2)

    @property
    def dt(self) -> float:
        return float(self._latest("state")["dt"])

    @property
    def time(self) -> float:
        return float(self._clock()["time"])

    @property
    def paused(self) -> bool:
        return bool(self._latest("state")["paused"])

    def step(self, steps: int = 1, *, timeout: float | None = None) -> None:
        """Pauses, and takes exactly this many steps.

        With no `timeout` it waits for as long as steps are being taken. A time-out or an interrupt
        cancels the steps that remain.
        """
        if operator.index(steps) < 0:
            raise ValueError(f"steps is {steps}, and cannot be negative.")
        self._wait_for_steps({"type": "step", "steps": steps}, timeout)

    def _wait_for_steps(self, request: Message, timeout: float | None) -> None:
        reached = None

        def is_advancing() -> bool:
            nonlocal reached
            before, reached = reached, self._clock()["step"]
            return bool(reached != before)

        try:
            if timeout is None:
                self._link.request(request, self.timeout, is_advancing)
            else:
                self._link.request(request, timeout)
        except (KeyboardInterrupt, Timeout):
            self._link.tell({"type": "pause"})
            raise
        finally:
            pass_on_remarks(self._link)

    def go(self) -> None:
        """Runs at the pace of the `speed` parameter, and returns at once."""
        # A simulation computes only while some client watches it.
        self._ask("watch", fps=1, pixels=[1, 1])
        self._ask("go")

    def pause(self) -> None:
        self._ask("pause")

    def reset(self) -> None:
        """Returns to the model's start, at the present values."""
        self._ask("reset")

    def rewind(self, seconds: float) -> None:
        """Pauses at the kept moment nearest to this many seconds of running ago."""
        self._ask("rewind", seconds=seconds)

    # Data

    @property
    def psi(self) -> Field:
        """ψ, as `get_psi` gives it. Assign to it as a whole: the array itself is read-only."""
        psi = self.get_psi()
        psi.flags.writeable = False
        return psi

    @psi.setter
    def psi(self, psi: ArrayLike) -> None:
        self.set_psi(psi)

    def get_psi(self) -> Field:
        """A copy of ψ, of shape ([components,] Nx[, Ny[, Nz]]), in the simulation's precision."""
        psi: Field = np.load(io.BytesIO(self._ask("get_field")["npy"]))
        return psi

    def set_psi(self, psi: ArrayLike) -> None:
        """Replaces ψ exactly as given."""
        single = self._latest("state")["precision"] == "f32"
        self._upload("set_field", np.asarray(psi, np.complex64 if single else np.complex128))

    @property
    def reservoirs(self) -> list[str]:
        """The names of the model's reservoirs."""
        return list(self._latest("model").get("reservoirs") or [])

    def get_reservoir(self, name: str) -> NDArray[np.floating[Any]]:
        """A copy of a reservoir, of shape `shape`, in the simulation's precision."""
        values: NDArray[np.floating[Any]] = np.load(
            io.BytesIO(self._ask("get_reservoir", name=name)["npy"])
        )
        return values

    def set_reservoir(self, name: str, values: ArrayLike) -> None:
        """Replaces a reservoir by real values of shape `shape`."""
        self._upload("set_reservoir", np.asarray(values), name=name)

    def diagnostics(self, *, spectra: bool = False) -> Diagnostics:
        """Measures the present step."""
        measured = self._ask("measure", vortices=True, vortex_lines=True, spectra=spectra)
        return to_diagnostics(measured, self._latest("state"))

    def modes(self, count: int) -> Modes:
        """The `count` Bogoliubov modes of least |ω|. The present state must be stationary."""
        if operator.index(count) < 1:
            raise ValueError(f"count is {count}, and must be 1 or more.")
        found = self._ask_patiently("modes", math.inf, count=count)
        shapes = np.load(io.BytesIO(found["npy"]))
        return Modes(np.array(found["frequencies"], float) @ [1, 1j], shapes[:, 0], shapes[:, 1])

    def excite(self, mode: int, amplitude: float = 0.1) -> None:
        """Replaces ψ by the state whose `modes` were last found, with one of them added."""
        self._ask("excite", mode=operator.index(mode), amplitude=amplitude, go=False)

    def frames(
        self,
        count: int | None = None,
        *,
        fps: float = 30,
        pixels: tuple[int, int] | None = None,
        phase: bool = False,
        vortices: bool = False,
        projection: Literal["slice", "column"] | None = None,
    ) -> Generator[Frame, None, None]:
        """Streams pictures while it runs. Each is the newest: a slow loop skips some.

        In 3D, `projection` chooses between the slice at z = 0 and the column density along z.
        """
        wanted = {"fps": _check_fps(fps), "pixels": pixels, "phase": phase, "vortices": vortices}
        self._link.check_open()
        with closing(Link(self._link.place)) as link:
            link.greet(self.timeout)
            watch = {"type": "watch", "deflate": False, "adapt": False, **wanted}
            link.request({**watch, "projection": projection}, self.timeout)
            for _ in count_from() if count is None else range(count):
                self._link.check_open()
                if (frame := link.next_frame(check_timeout(self.timeout))) is None:
                    fix = "The simulation is paused: call go()" if self.paused else "Raise timeout"
                    raise Timeout(f"No frame came within {self.timeout:g} s. {fix}.")
                yield to_frame(frame, link.latest["state"])

    def save_recording(self, path: FilePath) -> Path:
        """Writes all that has been done to the fluid to a file, for `super_hydro replay`."""
        Path(path).write_bytes(self._ask("get_recording")["file"])
        return Path(path)

    def widget(self, *, height: int = 480, fps: float = 30, play: bool = True) -> "AnyWidget":
        """A view to stir in Jupyter. With `play`, the simulation runs while it is on show."""
        from ._widget import Widget

        self._link.check_open()
        widget = Widget(self, self._link, height, _check_fps(fps))
        if play and self._latest("welcome")["role"] == "control":
            self._ask("watch", fps=0)
            self._ask("go")
        return widget

    def _ask(self, kind: str, **fields: object) -> Message:
        return self._ask_patiently(kind, None, **fields)

    def _ask_patiently(self, kind: str, timeout: float | None, **fields: object) -> Message:
        try:
            reply = self._link.request({"type": kind, **fields}, timeout or self.timeout)
        except KeyboardInterrupt:
            if kind in ("stage", "modes"):
                self._link.tell({"type": "cancel"})
            raise
        if kind in ("load", "set", "reset", "edit", "set_field", "set_reservoir", "stage"):
            # In a scan of values, each one whose numbers are wrong must say so.
            self._link.repeat_warnings(only_wrong=kind != "load")
        pass_on_remarks(self._link)
        return reply

    def _upload(self, kind: str, values: NDArray[Any], **fields: object) -> None:
        # The server would hang up on a message beyond its limit.
        limit = self._latest("welcome").get("field_mb")
        if limit is not None and values.nbytes > limit << 20:
            size = f"{values.nbytes / 2**20:.1f} MB, and the server's limit is {limit}"
            raise Refused(f"The array is {size} (limits.field_mb).", "limit")
        file = io.BytesIO()
        np.save(file, np.asarray(values, order="C"), allow_pickle=False)
        self._ask(kind, npy=file.getvalue(), **fields)

    def _latest(self, kind: str) -> Message:
        self._link.check_open()
        return self._link.latest[kind]

    def _clock(self) -> Message:
        return self._ask("measure", observables=False)

    def _axis(self, axis: int) -> Floats:
        state = self._latest("state")
        shape, lengths = shape_of(state), lengths_of(state)
        if axis >= len(shape):
            raise AttributeError(f"{self.model} is {len(shape)}D, so it has no {'xyz'[axis]}.")
        return np.linspace(-lengths[axis] / 2, lengths[axis] / 2, shape[axis], endpoint=False)


def pass_on_remarks(link: Link) -> None:
    """Warns of the server's notices, from the line that called this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    while link.remarks:
        warnings.warn(link.remarks.popleft(), RuntimeWarning, level)


def name_or_text(model: FilePath | ModelTable) -> Message:
    """A model as the wire names it. No request holds a path, so a file goes as its text."""
    if isinstance(model, Mapping):
        return {"text": model_text(model)}
    if isinstance(model, str) and not model.lower().endswith(".toml"):
        return {"model": model}
    data = Path(model).read_bytes()
    return {
        "text": data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    }


def _check_fps(fps: float) -> float:
    if not fps > 0:
        raise ValueError(f"fps is {fps}, and must be above 0.")
    return fps


def _release(link: Link, server: Server | None) -> None:
    link.close()
    if server:
        server.stop()
