"""The fingers and the tools of a live simulation, at physical positions."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ._link import Message
from ._readings import Floats, lengths_of, shape_of

_MOST_POINTS = 256


class ToolVerbs(ABC):
    def touch(
        self,
        at: ArrayLike,
        *,
        finger: int = 0,
        strength: float = 1,
        direction: ArrayLike | None = None,
    ) -> None:
        """Puts a finger down at (x, y), or pulls it there. A negative `strength` attracts.

        In 3D, one at (x, y, z) is a ball, or a beam if it has a `direction`.
        """
        is_volume = len(shape_of(self._latest("state"))) == 3
        if direction is None and not (is_volume and np.shape(at) == (3,)):
            self._ask("touch", touch=finger, at=self._fractions(at), strength=strength)
            return
        x, y, z = self._places(at)
        along = None if direction is None else np.asarray(direction, float)
        self._ask("touch", touch=finger, at=[x, y], z=z, direction=along, strength=strength)

    def lift(self, finger: int = 0) -> None:
        self._ask("lift", touch=finger)

    def vortex(self, at: ArrayLike, *, charge: int = 1, partner: ArrayLike | None = None) -> None:
        """Places a vortex of charge ±1, and the opposite one at `partner` or out of the way."""
        other = None if partner is None else self._fractions(partner)
        self._ask("vortex", at=self._fractions(at), charge=charge, partner=other)

    def vortex_ring(
        self, at: ArrayLike, direction: ArrayLike, *, radius: float | None = None
    ) -> None:
        """Launches a vortex ring from (x, y, z), which travels along `direction`."""
        place, side = self._places(at), min(lengths_of(self._latest("state")))
        reach = None if radius is None else radius / side
        self._ask("vortex_ring", at=place, direction=np.asarray(direction, float), radius=reach)

    def vortex_line(self, points: ArrayLike, *, closed: bool = False) -> None:
        """Places a vortex line whose vorticity runs through a list of (x, y, z)."""
        self._ask("vortex_line", points=self._places(points, dimensions=2), closed=closed)

    def soliton(self, at: ArrayLike, *, velocity: float = 0) -> None:
        """Places a soliton at x, in 1D. `velocity` is in units of the speed of sound."""
        self._ask("soliton", at=self._fractions(at), velocity=velocity)

    def wall(self, points: ArrayLike, *, radius: float | None = None) -> None:
        """Draws a wall through a list of (x, y)."""
        self._stroke("wall", points, radius)

    def erase(self, points: ArrayLike | None = None, *, radius: float | None = None) -> None:
        """Erases the drawn walls along a list of (x, y), or all of them."""
        if points is None:
            self._ask("clear_walls")
        else:
            self._stroke("erase", points, radius)

    def cool(self, at: ArrayLike, *, radius: float | None = None) -> None:
        """Damps the sound around (x, y), once."""
        self._ask("cool", at=self._fractions(at), radius=self._reach(radius))

    @abstractmethod
    def _ask(self, kind: str, **fields: object) -> Message: ...

    @abstractmethod
    def _latest(self, kind: str) -> Message: ...

    def _size(self) -> Floats:
        return np.array(self._latest("state")["size"], float)

    def _fractions(self, positions: ArrayLike, dimensions: int = 1) -> Floats:
        points, size = np.asarray(positions, float), self._size()
        shape = shape_of(self._latest("state"))
        if len(shape) == 1 and points.shape[dimensions - 1 :] in ((), (1,)):
            x = points.reshape(points.shape[: dimensions - 1])
            points = np.stack([x, np.zeros_like(x)], axis=-1)
        if points.ndim != dimensions or points.shape[-1] != 2 or points.size == 0:
            wanted = "a pair (x, y)" if dimensions == 1 else "a list of pairs (x, y)"
            if len(shape) == 1:
                wanted = "a number x" if dimensions == 1 else "a list of numbers x"
            elif len(shape) == 3:
                wanted += ", since this tool acts all along z"
            raise ValueError(f"Expected {wanted}, not an array of shape {points.shape}.")
        _check_within(points, size, len(shape))
        return np.asarray(points / size + 0.5)

    def _reach(self, radius: float | None) -> float | None:
        if radius is None:
            return None
        is_line = self._latest("state")["grid"][1] == 1
        side = float(self._size()[0] if is_line else self._size().min())
        if not 0.002 <= radius / side <= 0.5:
            raise ValueError(f"radius is {radius}. Give one from {0.002 * side:g} to {side / 2:g}.")
        return radius / side

    def _stroke(self, kind: str, points: ArrayLike, radius: float | None) -> None:
        path, reach = self._fractions(points, dimensions=2), self._reach(radius)
        for first in range(0, max(1, len(path) - 1), _MOST_POINTS - 1):
            self._ask(kind, points=path[first : first + _MOST_POINTS], radius=reach)

    def _places(self, places: ArrayLike, dimensions: int = 1) -> Floats:
        points, size = np.asarray(places, float), np.array(lengths_of(self._latest("state")))
        if len(size) != 3:
            raise ValueError(f"That needs three dimensions, and this model has {len(size)}.")
        if points.ndim != dimensions or points.shape[-1] != 3:
            wanted = "a point (x, y, z)" if dimensions == 1 else "a list of points (x, y, z)"
            raise ValueError(f"Expected {wanted}, not an array of shape {points.shape}.")
        _check_within(points, size, 3)
        return np.asarray(points / size + 0.5)


def _check_within(points: Floats, size: Floats, dimensions: int) -> None:
    if not (np.abs(points) <= size / 2).all():
        halves = zip("xyz", size[:dimensions] / 2, strict=False)
        reach = " and ".join(f"|{axis}| ≤ {half:g}" for axis, half in halves)
        raise ValueError(f"A position is outside the box, where {reach}.")
