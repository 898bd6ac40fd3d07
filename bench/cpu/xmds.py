"""The problem as a script for XMDS2, which writes and compiles a C++ program from it."""

import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
from problem import DX, Array, Problem

# RK4 in the interaction picture is its manual's method for this equation. The potential is a table.
SCRIPT = """<?xml version="1.0" encoding="UTF-8"?>
<simulation xmds-version="2">
  <name>{name}</name>
  <features>
    <auto_vectorise/>
    <fftw plan="measure"/>
    <globals><![CDATA[
      #include <chrono>
      std::chrono::steady_clock::time_point begun;
    ]]></globals>
  </features>
  <geometry>
    <propagation_dimension>t</propagation_dimension>
    <transverse_dimensions>{dimensions}</transverse_dimensions>
  </geometry>
  <vector name="trap" type="real">
    <components>V</components>
    <initialisation kind="hdf5"><filename>start.h5</filename></initialisation>
  </vector>
  <vector name="field" type="complex">
    <components>psi</components>
    <initialisation kind="hdf5"><filename>start.h5</filename></initialisation>
  </vector>
  <sequence>
    <filter><![CDATA[ begun = std::chrono::steady_clock::now(); ]]></filter>
    <integrate algorithm="RK4" interval="{duration!r}" steps="{steps}">
      <operators>
        <operator kind="ip" constant="yes">
          <operator_names>K</operator_names>
          <![CDATA[ K = -0.5*i*({squares}); ]]>
        </operator>
        <integration_vectors>field</integration_vectors>
        <dependencies>trap</dependencies>
        <![CDATA[ dpsi_dt = K[psi] - i*(V + mod2(psi))*psi; ]]>
      </operators>
    </integrate>
    <filter><![CDATA[
      std::chrono::duration<double> spent = std::chrono::steady_clock::now() - begun;
      printf("seconds %.9f\\n", spent.count());
    ]]></filter>
    <breakpoint filename="end.xsil" format="hdf5">
      <dependencies basis="{axes}">field</dependencies>
    </breakpoint>
  </sequence>
  <output format="hdf5"/>
</simulation>
"""


class Xmds:
    """It takes f64, one thread and no cooling. It is of fourth order."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self.temporary.name)
        sides = dict(zip("xyz", problem.sides, strict=False))
        self.geometry = {
            "dimensions": "".join(
                f'<dimension name="{axis}" lattice="{side}" domain="(0, {side * DX})"/>'
                for axis, side in sides.items()
            ),
            "squares": " + ".join(f"k{axis}*k{axis}" for axis in sides),
            "axes": " ".join(sides),
        }
        with h5py.File(self.folder / "start.h5", "w") as file:
            file.update({axis: DX * np.arange(side) for axis, side in sides.items()})
            file.update(V=problem.potential, psiR=problem.start.real, psiI=problem.start.imag)

    def call(self, *command: str) -> str:
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if result.returncode != 0:
            raise SystemExit(result.stdout + result.stderr)
        return result.stdout

    def __call__(self, steps: int, duration: float | None = None) -> tuple[Array, float]:
        duration = duration or steps * self.problem.dt
        # The number of steps is compiled in.
        name = f"peer_{steps}_{hash(duration)}"
        if not (self.folder / name).exists():
            script = SCRIPT.format(name=name, steps=steps, duration=duration, **self.geometry)
            (self.folder / "peer.xmds").write_text(script)
            self.call("xmds2", "peer.xmds")
        output = self.call(f"./{name}")
        with h5py.File(self.folder / "end.h5") as file:
            field = file["1/psiR"][()] + 1j * file["1/psiI"][()]
        return field, float(output.rpartition("seconds ")[2].split()[0])
