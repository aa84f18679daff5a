"""One posterior through each interface: 4 chains × 1,000 draws × 5,000 cells, with errors, as the command gives."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import xarray as xr

import bayesaction as ba
from benchmarks.harness import best_time, spell

HEADER = "| loss | array | xarray | pandas | Polars | Dask | command on netCDF |\n|" + " --- |" * 7
LOSSES = ("squared", "pinball(0.9)", "linex(0.3)", "zero_one", "where(a > theta, 3*(a - theta)**2, theta - a)")


def decided(posterior, loss):
    with warnings.catch_warnings(action="ignore"):
        decision = ba.decide(posterior, loss).compute()
        return np.asarray(decision.risk).ravel(), decision.action_mcse


def command(path, loss):
    arguments = ["decide", path, "--loss", loss, "--format", "csv", "--output", path.with_suffix(".csv")]
    subprocess.run([sys.executable, "-m", "bayesaction", *arguments], check=True, capture_output=True)


def run():
    draws = np.random.default_rng(2).gamma(6, 1, (4000, 5000))
    labelled = xr.DataArray(draws.reshape(4, 1000, -1), dims=("chain", "draw", "cell"), name="theta")
    posteriors = draws, labelled, pd.DataFrame(draws), pl.DataFrame(draws), labelled.chunk(cell=1250)
    with tempfile.TemporaryDirectory() as folder:
        labelled.to_netcdf(path := Path(folder, "draws.nc"), engine="h5netcdf")
        for loss in LOSSES:
            found = [best_time(lambda each=each, loss=loss: decided(each, loss)) for each in posteriors]
            _, seconds = best_time(lambda loss=loss: command(path, loss))
            for risk in [*(risk for (risk, _), _ in found), pd.read_csv(path.with_suffix(".csv"))["risk"]]:
                np.testing.assert_allclose(risk, found[0][0][0], rtol=1e-5)
            times = [*(each for _, each in found), seconds]
            print(f"| `{loss}` |", " | ".join(map(spell, times)), "|", flush=True)
