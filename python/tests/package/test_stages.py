"""The verbs of the stages, `run`, and models as dicts."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import super_hydro

TRAP = {
    "units": {"atom": "Rb87"},
    "grid": {"dimensions": 1, "Nx": 64, "Lx": 24},
    "parameters": {"f": "50 Hz", "shift": "0 um"},
    "equation": {"scattering_length": "100 a0", "confinement": "500 Hz"},
    "component": [{"potential": "m*(2*pi*f)^2*(x - shift)^2/2"}],
    "start": {"norm": 50},
}
STAGES = [
    {"ground_state": True},
    {"time": 5, "ramp": {"shift": "500 nm"}},
    {"imprint": "0.2*x/(1 um)"},
    {"time": "0.01 s", "sample": 2.5},
    {"time_of_flight": 10},
]
OMEGA = 2 * np.pi * 0.05


def perform(sim):
    sim.ground_state()
    sim.evolve(5, ramp={"shift": "500 nm"})
    sim.imprint("0.2*x/(1 um)")
    series = sim.evolve("0.01 s", sample=2.5)
    sim.time_of_flight(10)
    return series


def replayed(sim, *flags):
    command = [super_hydro.find_binary(), "replay", sim.save_recording("a.replay"), "--force"]
    return subprocess.run([*command, "--out=again", *flags], capture_output=True, text=True)


def test_the_verbs_the_file_and_a_replay_agree():
    result = super_hydro.run({**TRAP, "stage": STAGES})
    # Only a file that has stages gets this tolerance by default.
    with super_hydro.launch(TRAP, tolerance=1e-6) as sim:
        series = perform(sim)
        assert (sim.time, sim["shift"], sim.psi.dtype) == (25, 0.5, np.complex128)
        np.testing.assert_array_equal(sim.psi, result.psi[-1])
        np.testing.assert_allclose(sim.x, result.x)
        assert "bit for bit" in replayed(sim, "--exact").stdout
        assert replayed(sim, "--refine=2").returncode == 0
        finer = super_hydro.open_run("again")
        assert finer.attrs["time"] == 25
        assert finer.attrs["width"][0] == pytest.approx(sim.diagnostics()["width_x"], rel=1e-3)
    assert list(series.time) == [5, 7.5, 10, 12.5, 15]
    assert (series.time.units, series.centre_x.units) == ("ms", result.x.units)
    # Half a period after the ramp, the centre is mirrored about the trap's.
    after_ramp = 0.5 * (1 - np.sin(5 * OMEGA) / (5 * OMEGA))
    np.testing.assert_allclose(series.centre_x[[0, -1]], [after_ramp, 1 - after_ramp], atol=1e-4)


def test_a_live_simulation_plays_its_file_and_runs_on():
    with super_hydro.launch({**TRAP, "stage": STAGES}) as sim:
        assert list(sim.play().time) == [0, 5, 7.5, 10, 12.5, 15, 25]
        width = sim.x[-1]
        sim.step(3)
        assert sim.time > 25
        assert sim.x[-1] > width
        assert "bit for bit" in replayed(sim, "--exact").stdout
        sim.reset()
        assert (sim.time, sim["shift"], sim.x[0]) == (0, 0, -12)


def test_an_array_imprints_as_its_formula_does_in_flight_too():
    with super_hydro.launch(TRAP) as sim:
        sim.time_of_flight(20)
        before = sim.psi
        sim.imprint(0.1 * sim.x)
        assert sim.diagnostics()["momentum_x"] == pytest.approx(0.1, abs=1e-6)
        sim.imprint("-0.1*x/(1 um)")
        np.testing.assert_allclose(sim.psi, before, atol=1e-12)


def test_the_modes_of_a_trap_begin_with_its_own_frequency():
    with super_hydro.launch(TRAP) as sim:
        with pytest.raises(super_hydro.Refused, match="ground state first"):
            sim.modes(2)
        sim.ground_state()
        modes = sim.modes(2)
        norms = (abs(modes.u) ** 2 - abs(modes.v) ** 2).sum(axis=1) * (sim.x[1] - sim.x[0])
    np.testing.assert_allclose(norms, [1, 1])
    assert modes.frequencies[0] == pytest.approx(OMEGA, rel=1e-6)
    # The breathing mode lies between its limits for a dense cloud and an ideal one.
    assert 3**0.5 < modes.frequencies[1].real / OMEGA < 2


@pytest.mark.filterwarnings("ignore:There is fluid on the edge")
def test_run_gives_modes_and_ensembles():
    found = super_hydro.run(TRAP, ground_state=True, modes=1)
    assert found.mode_frequency.item() == pytest.approx(OMEGA, rel=1e-6)
    assert found.mode_u.dims == ("mode", "x")
    noisy = {**TRAP, "start": {"norm": 500, "wigner": True}, "stage": STAGES[:2]}
    for every in (None, 1_000_000):
        ensemble = super_hydro.run(noisy, trajectories=3, every=every)
        norms = (abs(ensemble.psi.isel(t=-1)) ** 2).sum("x") * ensemble.attrs["dx"]
        assert norms.dims == ("trajectory",)
        assert norms.mean().item() == pytest.approx(ensemble.norm[-1].item())
        assert norms.std(ddof=1).item() == pytest.approx(3**0.5 * ensemble.norm_error[-1].item())


def test_mistakes_change_nothing_and_name_the_fix():
    with super_hydro.launch(TRAP) as sim:
        with pytest.raises(super_hydro.Refused, match=r"ramp\.shfit.*Did you mean"):
            sim.evolve(1, ramp={"shfit": 1})
        with pytest.raises(super_hydro.Refused, match="is a length, and must be a time"):
            sim.evolve("1 um")
        with pytest.raises(ValueError, match="does not fit"):
            sim.imprint(np.zeros(5))
        assert sim.time == 0
        with pytest.warns(RuntimeWarning, match="edge"):
            sim.evolve(10, set={"shift": 5})
    with pytest.raises(super_hydro.Refused, match="say how far"):
        super_hydro.run(TRAP)


def test_run_keeps_its_folder_and_the_config_may_choose_the_precision():
    result = super_hydro.run(TRAP, out="a", ground_state=True, time="2 ms", converge=True, f=60)
    assert result.identical(super_hydro.open_run("a"))
    assert result.attrs["errors"]["energy"]["dx"] < 1e-3
    Path("single.toml").write_text('format = 1\n[compute]\nprecision = "f32"')
    with super_hydro.launch(TRAP, config="single.toml") as sim:
        assert sim.psi.dtype == np.complex64


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The recording has reached")
def test_a_field_of_256_cubed_passes_both_ways():
    cube = {"grid": {"dimensions": 3, "Nx": 256}, "component": [{"amplitude": 1}]}
    with super_hydro.launch(cube, timeout=200) as sim:
        psi = sim.get_psi() * np.exp(2j * np.pi * sim.z / 256)
        sim.set_psi(psi)
        assert np.array_equal(sim.get_psi(), psi)
