"""The problem that every solver is given. It is bench/problem.toml, as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DX = 0.5
DT = 0.02
FINGER = {"finger_x": 0.6, "finger_y": 0.45, "finger_r0": 2.0, "finger_V0_mu": 2.0}


@dataclass(frozen=True)
class Problem:
    nx: int
    ny: int
    precision: str
    threads: int = 1
    cooling: float = 0.0
    dt: float = DT
    # The kink at the edge of a Thomas-Fermi cloud would hide any order above the second.
    smooth: bool = False

    @property
    def flags(self) -> list[str]:
        """What makes bench/problem.toml this problem."""
        values = {"Nx": self.nx, "Ny": self.ny, "dt": self.dt, "cooling": self.cooling, **FINGER}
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
    def fractions(self) -> tuple[Array, Array]:
        """Each node's place in the box, from 0 to 1."""
        return np.arange(self.nx)[:, None] / self.nx, np.arange(self.ny)[None, :] / self.ny

    @cached_property
    def trap(self) -> Array:
        x, y = self.fractions
        return np.asarray((2 * x - 1) ** 2 + (2 * y - 1) ** 2 - 1)

    @cached_property
    def potential(self) -> Array:
        x, y = self.fractions
        across = (x - FINGER["finger_x"]) * self.nx * DX, (y - FINGER["finger_y"]) * self.ny * DX
        finger = np.exp(-(across[0] ** 2 + across[1] ** 2) / (2 * FINGER["finger_r0"] ** 2))
        return np.asarray(self.trap + FINGER["finger_V0_mu"] * finger)

    @cached_property
    def kinetic(self) -> Array:
        kx, ky = (2 * np.pi * np.fft.fftfreq(side, DX) for side in (self.nx, self.ny))
        return np.asarray((kx[:, None] ** 2 + ky[None, :] ** 2) / 2)

    @cached_property
    def start(self) -> Array:
        """A cloud with ripples, so that a wrong term shows within a few steps."""
        x, y = self.fractions
        ripples = np.sin(2 * np.pi * (self.nx // 16) * x) * np.cos(2 * np.pi * (self.ny // 24) * y)
        soft, sharp = np.exp(-24 * (1 + self.trap) ** 2), np.sqrt(np.maximum(0, -self.trap))
        return np.asarray((soft if self.smooth else sharp) * (1 + 0.3 * ripples) + 0j)


def distance(a: Array, b: Array) -> float:
    """The largest difference between two fields, after one complex factor is fitted."""
    a, b = a.astype(np.complex128), b.astype(np.complex128)
    return float(np.abs(a * (np.vdot(a, b) / np.vdot(a, a)) - b).max())
