import os

import pytest
import super_hydro


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test reads or writes the user's config, and each has a working folder of its own."""
    for name in list(os.environ):
        if name.startswith("SUPER_HYDRO_") and name != "SUPER_HYDRO_BINARY":
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("SUPER_HYDRO_THREADS", "1")
    for name in ["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"]:
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def uniform():
    """A still fluid with g = n = c = 1, in a box of 32 by 24."""
    values = {"Nx": 64, "Ny": 48, "dx": 0.5, "healing_length": 0.5**0.5, "cooling": 0}
    options = {"precision": "f64", "backend": "cpu", "threads": 1}
    with super_hydro.launch(
        "gpe.BEC", values, cylinder=False, winding=0, dt=0.02, **options
    ) as sim:
        yield sim
