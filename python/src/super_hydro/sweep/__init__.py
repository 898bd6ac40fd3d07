"""Runs a model over a grid of parameters and seeds, and gathers one table.

from super_hydro import sweep

plan = sweep.Sweep(model="gpe.BECFlow", time=200, grid={"v_v_c": [0.2, 0.4, 0.6]})
table = sweep.run(plan, "flow")
print(table["v_v_c"], table["vortices"])
"""

from ._api import collect, run, write_slurm
from ._plan import Sweep, SweepError, load
from ._table import Table

__all__ = ["Sweep", "SweepError", "Table", "collect", "load", "run", "write_slurm"]
