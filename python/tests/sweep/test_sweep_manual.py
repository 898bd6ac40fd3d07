"""The manual's examples, as printed but for the length of their runs."""

import re
import subprocess
import sys
from pathlib import Path

from sweep_helpers import command, read_csv

PAGE = Path(__file__).parents[3] / "docs/sweeps.md"


def shortened_example(language):
    [text] = re.findall(rf"^```{language}\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    short, count = re.subn(r"\btime ?= ?200\b", "time = 0.5", text)
    assert count == 1
    return short


def statuses(folder):
    return [row["status"] for row in read_csv(folder / "flow/results.csv")]


def test_the_sweep_file_runs(tmp_path):
    (tmp_path / "flow.toml").write_text(shortened_example("toml"))
    done = command("run", "flow.toml", "--out", "flow", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert statuses(tmp_path) == 8 * ["done"]


def test_the_script_runs(tmp_path):
    subprocess.run([sys.executable, "-c", shortened_example("python")], cwd=tmp_path, check=True)
    assert statuses(tmp_path) == 3 * ["done"]
