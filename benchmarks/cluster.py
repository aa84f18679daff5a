"""``python -m benchmarks.cluster [CAP_MB]``: a posterior four times the memory of a local two-worker cluster.

It is written to a temporary zarr store, and decided in memory, on the cluster, and on the cluster with a worker
killed midway. The first of these needs a machine that can hold it.
"""

import logging
import os
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import dask.array as da
import numpy as np
import xarray as xr
from distributed import Client, LocalCluster

import bayesaction as ba
from bayesaction.decisions.solved import HEADLINES

CHAINS, DRAWS, WORKERS, TIMES_THE_CAP = 4, 1000, 2, 4
STORED_CHUNKS = {"by cell": (CHAINS, DRAWS, 1000), "by draw, as a sampler writes": (1, 25, -1)}


def write_posterior(path, cells, chunks):
    values = da.random.default_rng(0).standard_gamma(5, (CHAINS, DRAWS, cells), chunks=chunks)
    dataset = xr.Dataset({"demand": (("chain", "draw", "product"), values)})
    dataset.to_zarr(path, zarr_format=2, encoding={"demand": {"compressors": None}})


def timed_decision(draws):
    start = time.perf_counter()
    decision = ba.decide(draws, "pinball(0.9)", var="demand").compute()
    return [getattr(decision, name).values for name in HEADLINES], time.perf_counter() - start


def peak_megabytes(client):
    def peak():
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) // 1000

    return max(client.run(peak).values())


def kill_midway(scheduler, process):
    """Once the scheduler has taken half as many steps again as in the run before."""
    midway = 1.5 * scheduler.transition_counter
    while scheduler.transition_counter < midway:
        time.sleep(0.05)
    os.kill(process, signal.SIGKILL)


def main(cap):
    cells = TIMES_THE_CAP * WORKERS * cap * 10**6 // (8 * CHAINS * DRAWS)
    print(f"{8 * CHAINS * DRAWS * cells / 1e9:.1f} GB of draws; {WORKERS} workers of {cap} MB each\n")
    print("| stored | run | seconds | a worker's peak, MB | largest relative difference |\n|" + " --- |" * 5)
    for layout, chunks in STORED_CHUNKS.items():
        with tempfile.TemporaryDirectory() as folder:
            write_posterior(path := Path(folder, "posterior.zarr"), cells, chunks)
            expected, seconds = timed_decision(xr.open_zarr(path).load())
            print(f"| {layout} | in memory, once loaded | {seconds:.1f} | | |", flush=True)
            settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
            cluster = LocalCluster(n_workers=WORKERS, threads_per_worker=1, memory_limit=f"{cap}MB", **settings)
            with cluster, Client(cluster) as client:
                for run in ("on the cluster", "with a worker killed"):
                    before = set(client.run(os.getpid).values())
                    if killing := run.endswith("killed"):
                        threading.Thread(target=kill_midway, args=(cluster.scheduler, min(before)), daemon=True).start()
                    found, seconds = timed_decision(xr.open_zarr(path))
                    client.wait_for_workers(WORKERS)
                    assert len(before - set(client.run(os.getpid).values())) == killing
                    difference = np.abs(np.divide(found, expected) - 1).max()
                    assert difference < 1e-12
                    row = [layout, run, f"{seconds:.1f}", peak_megabytes(client), f"{difference:.0g}"]
                    print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
