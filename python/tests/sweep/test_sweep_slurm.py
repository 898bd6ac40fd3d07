"""The script runs as Slurm would run it: by itself, with SLURM_ARRAY_TASK_ID set."""

import os
import re
import shutil
import subprocess
import zipfile

import pytest
from super_hydro import sweep
from super_hydro.sweep import _slurm
from sweep_helpers import FIXTURES, bumpy_trap, command, trap


def run_elements(script, *arguments, only=None):
    last = int(re.search(r"^#SBATCH --array=0-(\d+)", script.read_text(), re.MULTILINE)[1])
    # The node has a Python, but not this package.
    node = {"PATH": os.environ["PATH"]}
    return [
        subprocess.run(
            [shutil.which("bash"), script, *arguments],
            env=node | {"SLURM_ARRAY_TASK_ID": str(index)},
            cwd=script.parent,
            timeout=120,
        ).returncode
        for index in only or range(last + 1)
    ]


def test_an_array_gives_the_local_table(tmp_path):
    plan = trap(model=bumpy_trap(tmp_path), grid={"dt": [0.001, -1, 0.002]})
    out = tmp_path / 'it\'s "$(touch oops)" `touch oops`\nEND_OF_PYTHON\n#SBATCH %j'
    script = sweep.write_slurm(plan, out, jobs=2, threads=3, gpus=1)
    assert re.findall("^#SBATCH (.*)", script.read_text(), re.MULTILINE) == [
        "--job-name=super_hydro",
        "--array=0-2%2",
        "--cpus-per-task=3",
        "--gres=gpu:1",
    ]
    assert run_elements(script, only=[0]) == [0]
    assert sweep.collect(plan, out)["status"] == ["done", "pending", "pending"]
    assert run_elements(sweep.write_slurm(plan, out)) == [1, 0]
    local = sweep.run(plan, tmp_path / "local")
    assert sweep.collect(plan, out).rows == local.rows
    assert local["status"] == ["done", "failed", "done"]
    assert not list(tmp_path.rglob("oops"))


def test_a_long_sweep_on_nodes_that_share_no_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(_slurm, "MOST_ELEMENTS", 2)
    home, node = tmp_path / "home", tmp_path / "node"
    home.mkdir()
    node.mkdir()
    plan = trap(model=bumpy_trap(home), grid={}, seeds=range(5))
    shutil.copy(sweep.write_slurm(plan, home / "out"), node)
    home.rename(tmp_path / "away")
    assert run_elements(node / "sweep.sbatch", "results") == [0, 0]
    (tmp_path / "away").rename(home)

    cut_short = next(node.glob("results/*.zip"))
    cut_short.write_bytes(cut_short.read_bytes()[:1000])
    [failed] = sweep.collect(plan, home / "out", sources=[node / "results"]).failed
    assert f"{cut_short} is damaged" in failed["error"]
    assert run_elements(node / "sweep.sbatch", "results") == [0, 0]
    assert sweep.collect(plan, home / "out", sources=[node / "results"])["status"] == 5 * ["done"]
    assert sweep.write_slurm(plan, home / "out") is None


def test_result_format_1_opens_and_a_newer_one_is_refused(tmp_path):
    file = FIXTURES / "sweep-1.toml"
    done = command("collect", file, "--out", tmp_path / "old", "--from", FIXTURES / "result-1")
    assert (done.returncode, "1 done, 0 failed, 11 pending" in done.stderr) == (1, True)
    assert sweep.collect(file, tmp_path / "old")["energy"][0] == pytest.approx(0.8)

    newer = shutil.copytree(FIXTURES / "result-1", tmp_path / "newer")
    with zipfile.ZipFile(next(newer.iterdir()), "a") as archive:
        archive.comment = b"super_hydro sweep result 2"
    with pytest.raises(sweep.SweepError, match="is sweep result format 2"):
        sweep.collect(file, tmp_path / "new", sources=[newer])
