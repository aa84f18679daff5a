"""The whole command beside an ArviZ script, and a 500 MB Stan CSV beside pandas."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import xarray as xr

import bayesaction as ba
from benchmarks.harness import Peer, close, compare

STAN_BYTES = 500_000_000

ARVIZ_SCRIPT = """
import json, sys
import arviz as az
theta = az.from_netcdf(sys.argv[1]).posterior["theta"]
mean, variance = theta.mean(("chain", "draw")), theta.var(("chain", "draw"))
mcse = az.mcse(theta.to_dataset())["theta"]
rows = zip(mean.values.tolist(), variance.values.tolist(), mcse.values.tolist())
print(json.dumps({"decisions": [dict(zip(("action", "risk", "action_mcse"), row)) for row in rows]}))
"""


def whole_command(folder):
    path = folder / "small.nc"
    draws = np.random.default_rng(0).normal(size=(4, 1000, 8))
    posterior = xr.Dataset({"theta": (("chain", "draw", "school"), draws)}, {"school": list("abcdefgh")})
    xr.DataTree.from_dict({"posterior": posterior}).to_netcdf(path, engine="h5netcdf")
    # Both sides start as they do once installed, with their bytecode compiled.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}

    def process(*arguments):
        def launch():
            printed = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True)
            rows = json.loads(printed.stdout)["decisions"]
            return [row["action"] for row in rows], [row["risk"] for row in rows]

        return launch

    compare(
        "whole command, small netCDF",
        process("-m", "bayesaction", "decide", path, "--loss", "squared", "--format", "json"),
        Peer("an ArviZ script", process("-c", ARVIZ_SCRIPT, path), 2),
    )


def stan_csv(folder, columns):
    """Eight significant digits, as CmdStan writes by default. A block of rows repeats, to be quick to write."""
    rng = np.random.default_rng(0)
    block = rng.normal(size=(max(200_000 // columns, 4), columns)) * 10.0 ** rng.uniform(-3, 3, columns)
    text = "".join(",".join(f"{value:.8g}" for value in row) + "\n" for row in block)
    repeats = STAN_BYTES // len(text)
    path = folder / "chain.csv"
    with path.open("w") as file:
        file.write(f"# stan_version_major = 2\n# method = sample\n#   num_samples = {repeats * len(block)}\n")
        file.write(",".join(f"theta.{column + 1}" for column in range(columns)) + "\n# Adaptation terminated\n")
        file.writelines([text] * repeats)
        file.write("# \n#  Elapsed Time: 1 seconds (Total)\n")

    def agree(ours, theirs):
        close(rtol=1e-12)([ours[0][0, ::97]], [theirs[0].to_numpy()[::97]])

    compare(
        f"read a 500 MB Stan CSV, {repeats * len(block):,} × {columns:,}",
        lambda: (np.asarray(ba.read(path).find("theta").values),),
        Peer("`pandas.read_csv`", lambda: (pd.read_csv(path, comment="#"),), 2, agree),
    )


def run():
    with TemporaryDirectory() as name:
        whole_command(Path(name))
        for columns in (50, 10_000):
            stan_csv(Path(name), columns)
