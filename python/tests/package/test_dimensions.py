"""One and three dimensions, and reservoirs: live, in a run's folder, and in a sweep."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import super_hydro
from super_hydro import sweep

# A plane wave along each axis, as three components, and a reservoir that decays.
FED = Path(__file__).parents[3] / "server/tests/cli/fixtures/fed.toml"
LINE = """
format = 1
grid = { dimensions = 1, Nx = 64, Lx = 32 }
parameters = { k = 1.0, dt = 0.01 }
[[component]]
amplitude = "exp(-x^2/4)"
phase = "k*x"
"""


@pytest.fixture
def line() -> Path:
    Path("line.toml").write_text(LINE)
    return Path("line.toml").absolute()


def run(model: Path, *flags: str) -> Path:
    command = [super_hydro.find_binary(), "run", model, "--out=out", "--steps=20", *flags]
    subprocess.run(command, check=True, capture_output=True)
    return Path("out").absolute()


def test_a_volume_is_read_and_written_live() -> None:
    with super_hydro.launch(FED, precision="f64") as sim:
        assert (sim.shape, sim.reservoirs) == ((8, 6, 4), ["R"]) and "8×6×4" in repr(sim)
        np.testing.assert_allclose(sim.z, [-2.5, -1.25, 0, 1.25])
        wave = np.broadcast_to(3 * np.exp(2j * np.pi * sim.z / 5), sim.shape)
        np.testing.assert_allclose(sim.psi[2], wave, atol=1e-12)
        sim.psi = sim.psi.conj()
        assert sim.diagnostics()["momentum_z"] == pytest.approx(-9 / 14 * 2 * np.pi / 5)
        assert sim.diagnostics().vortex_lines == []

        start = np.random.default_rng(0).random(sim.shape)
        sim.set_reservoir("R", start)
        sim.step(20)
        np.testing.assert_allclose(sim.get_reservoir("R"), start * np.exp(-0.2), rtol=1e-5)
        with pytest.raises(super_hydro.Refused, match=r"\[8, 6, 4\]"):
            sim.set_reservoir("R", start.T)
        with pytest.raises(ValueError, match="all along z"):
            sim.cool((0, 0, 0))

        for projection, density in [("slice", 14), ("column", 14 * 5)]:
            frame = next(sim.frames(1, projection=projection))
            assert (frame.projection, frame.density.shape) == (projection, (8, 6))
            np.testing.assert_allclose(frame.density, density, rtol=1e-4)


def test_tools_of_three_dimensions_take_physical_places() -> None:
    grid = {"Nx": 24, "Ny": 32, "Nz": 28, "dx": 1}
    box = {"format": 1, "grid": grid, "equation": {"g": 1}, "component": [{"amplitude": 1}]}
    with super_hydro.launch(box) as sim:
        sim.vortex_ring((2.2, -3, 1), (1, 0, 0), radius=5)
        (ring,) = sim.diagnostics().vortex_lines
        np.testing.assert_allclose(np.linalg.norm(ring - [2.2, -3, 1], axis=1), 5, atol=0.15)
        sim.reset()
        sim.vortex_line([(-5.5, 3.5, -8), (-5.5, 3.5, 8)])
        assert sim.diagnostics()["vortex_length"] == pytest.approx(2 * 28, rel=0.01)
        sim.reset()
        sim.touch((4, -6, 7))
        sim.step(150)
        hole = np.unravel_index(np.abs(sim.psi).argmin(), sim.shape)
        assert np.hypot(np.hypot(sim.x[hole[0]] - 4, sim.y[hole[1]] + 6), sim.z[hole[2]] - 7) < 3
        with pytest.raises(ValueError, match=r"\|z\| ≤ 14"):
            sim.touch((0, 0, 15), direction=(1, 1, 0))


def test_a_mode_rings_and_a_soliton_is_placed() -> None:
    trap = {"format": 1, "grid": {"dimensions": 1, "Nx": 128, "Lx": 20}, "equation": {"g": 50}}
    with super_hydro.launch(
        {**trap, "start": {"norm": 1}, "component": [{"potential": "x^2/2"}]}
    ) as sim:
        sim.ground_state()
        sim.modes(1)
        sim.excite(0, 0.01)
        centre = sim.diagnostics()["centre_x"]
        sim.evolve(np.pi)
        assert abs(centre) > 1e-3
        assert sim.diagnostics()["centre_x"] == pytest.approx(-centre, rel=1e-2)
        sim.soliton(sim.x[70])
        assert abs(sim.psi[70]) < 1e-9 < abs(sim.psi[60])


def test_a_line_takes_x_alone(line: Path) -> None:
    with super_hydro.launch(line, precision="f64") as sim:
        np.testing.assert_allclose(sim.psi, np.exp(-(sim.x**2) / 4 + 1j * sim.x), atol=1e-12)
        assert not hasattr(sim, "y") and next(sim.frames(1)).density.shape == (64,)
        sim.touch(4)
        assert sim.diagnostics().fingers[-1, 0] == pytest.approx(4)
        sim.wall([1], radius=1)
        assert abs(sim.psi[sim.x == 1]) < 0.1 < 0.3 < abs(sim.psi[sim.x == -2])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("flags", [["--every=10"], []])
def test_a_run_opens_with_z_and_its_reservoir(flags: list[str]) -> None:
    opened = super_hydro.open_run(run(FED, *flags))
    assert opened.psi.dims == ("t", "component", "x", "y", "z")
    assert opened.R.dims == ("t", "x", "y", "z")
    k = 2 * np.pi / 5
    wave = 3 * np.exp(1j * (k * opened.z - k**2 / 2 * opened.t))
    assert abs(opened.psi.sel(component=3) - wave).max() < 1e-10
    start = 2 + np.cos(k * opened.z) + np.sin(2 * np.pi * opened.x / 8)
    assert abs(opened.R - start * np.exp(-opened.t)).max() < 2e-5


@pytest.mark.parametrize("flags", [["--every=10"], []])
def test_a_line_opens_with_x_alone(line: Path, flags: list[str]) -> None:
    opened = super_hydro.open_run(run(line, *flags))
    assert opened.psi.dims == ("t", "x") and "centre_y" not in opened
    density = abs(opened.psi.isel(t=-1)) ** 2
    assert float((density * opened.x).sum() / density.sum()) == pytest.approx(0.2)


def test_sweeps_cover_lines_and_volumes_and_may_start_from_a_run(line: Path) -> None:
    table = sweep.run(sweep.Sweep(model=line, time=0.5, grid={"k": [1, 2]}, backend="cpu"), "lines")
    assert table["centre_x"] == pytest.approx([0.5, 1]) and "centre_y" not in table.columns

    plan = sweep.Sweep(model=FED, steps=10, initial=run(FED), refine=2, backend="cpu")
    table = sweep.run(plan, "volumes")
    assert (table["Nz"], table["vortex_length"]) == ([8], [0])
    assert table["momentum_z"] == pytest.approx([9 / 14 * 2 * np.pi / 5])
    mean = float(super_hydro.open_run(table.folders[0]).R.mean())
    assert mean == pytest.approx(2 * np.exp(-0.3), rel=1e-5)
