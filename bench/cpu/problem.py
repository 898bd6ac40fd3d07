"""The problem that every solver is given, as arrays and as a model file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DX = 0.5
DT = 0.02
FINGER = {"finger_x": 0.6, "finger_y": 0.45, "finger_r0": 2.0, "finger_V0_mu": 2.0}
# The model file of the problem in one, two and three dimensions.
MODELS = ["line.toml", "problem.toml", "cube.toml"]


@dataclass(frozen=True)
class Problem:
    sides: tuple[int, ...]
    precision: str
    threads: int = 1
    cooling: float = 0.0
    dt: float = DT
    dx: float = DX
    # The kink at the edge of a Thomas-Fermi cloud would hide any order above the second.
    smooth: bool = False
    # Whether the solvers keep to AVX2 on a processor that has more.
    avx2: bool = False

    @property
    def model(self) -> str:
        return MODELS[len(self.sides) - 1]

    @property
    def flags(self) -> list[str]:
        """What makes its model file this problem."""
        sides = dict(zip(["Nx", "Ny", "Nz"], self.sides, strict=False))
        values = {**sides, "dt": self.dt, "cooling": self.cooling, **FINGER}
        return [f"--set={key}={value}" for key, value in values.items()]

    @property
    def real(self) -> type:
        return np.float32 if self.precision == "f32" else np.float64

    @property
    def complex(self) -> type:
        return np.complex64 if self.precision == "f32" else np.complex128

    @property
    def exponent(self) -> Any:
        """What multiplies an energy in the exponent of one step."""
        return -(1j + self.cooling) / (1 + self.cooling**2) ** 0.5 * self.dt

    @cached_property
    def fractions(self) -> tuple[Array, ...]:
        """Each node's place in the box along each axis, from 0 to 1."""
        return np.ix_(*(np.arange(side) / side for side in self.sides))

    @cached_property
    def trap(self) -> Array:
        return np.asarray(sum((2 * fraction - 1) ** 2 for fraction in self.fractions) - 1)

    @cached_property
    def potential(self) -> Array:
        """In three dimensions the finger is a beam along z."""
        centre = FINGER["finger_x"], FINGER["finger_y"]
        axes = zip(self.fractions, centre, self.sides, strict=False)
        # It is measured from its nearest periodic image.
        square = sum(
            (((part - at + 0.5) % 1 - 0.5) * side * self.dx) ** 2 for part, at, side in axes
        )
        finger = np.exp(-square / (2 * FINGER["finger_r0"] ** 2))
        return np.asarray(self.trap + FINGER["finger_V0_mu"] * finger)

    @cached_property
    def kinetic(self) -> Array:
        wavenumbers = np.ix_(*(2 * np.pi * np.fft.fftfreq(side, self.dx) for side in self.sides))
        return np.asarray(sum(k**2 for k in wavenumbers) / 2)

    @cached_property
    def start(self) -> Array:
        """A cloud with ripples, so that a wrong term shows within a few steps."""
        x, *others = self.fractions
        ripples = np.sin(2 * np.pi * (self.sides[0] // 16) * x)
        for fraction, side in zip(others, self.sides[1:], strict=True):
            ripples = ripples * np.cos(2 * np.pi * (side // 24) * fraction)
        soft, sharp = np.exp(-24 * (1 + self.trap) ** 2), np.sqrt(np.maximum(0, -self.trap))
        return np.asarray((soft if self.smooth else sharp) * (1 + 0.3 * ripples) + 0j)


def distance(a: Array, b: Array) -> float:
    """The largest difference between two fields, after one complex factor is fitted."""
    a, b = a.astype(np.complex128), b.astype(np.complex128)
    return float(np.abs(a * (np.vdot(a, b) / np.vdot(a, a)) - b).max())
