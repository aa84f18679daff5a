"""The exact losses on draws, and their Monte Carlo errors."""

import tracemalloc
import warnings

import arviz
import numpy as np
import pandas as pd
import polars as pl
import xarray as xr
from scipy import stats

import bayesaction as ba
from bayesaction import losses
from benchmarks.harness import Peer, answer, close, compare


def mean_and_variance(draws):
    return draws.mean(axis=0, dtype=float), draws.var(axis=0, dtype=float)


def median_and_risk(draws):
    median = np.median(draws, axis=0)
    return median, np.abs(draws - median).mean(axis=0, dtype=float)


def pinball_risk(draws, action, level, weights=None):
    error = action - draws
    return np.average(np.maximum((1 - level) * error, -level * error), axis=0, weights=weights)


def quantile_and_risk(draws, level, weights=None):
    action = np.quantile(draws, level, axis=0, method="inverted_cdf", weights=weights)
    return action, pinball_risk(draws, action, level, weights)


def transposed_partition(draws, level, scale=1):
    """The risk needs only the sums on either side of the partition."""
    rows, rank = np.ascontiguousarray(draws.T), int(np.ceil(level * len(draws))) - 1
    rows.partition(rank, axis=1)
    action = rows[:, rank]
    excess, shortfall = (
        rank * action - rows[:, :rank].sum(axis=1),
        rows[:, rank:].sum(axis=1) - (len(draws) - rank) * action,
    )
    return action, scale * ((1 - level) * excess + level * shortfall) / len(draws)


def with_expectile_risk(draws, action, ratio):
    error = action - draws
    return action, (np.where(error > 0, ratio, 1) * error**2).mean(axis=0)


def expectile_loop(draws, ratio):
    return with_expectile_risk(draws, np.array([stats.expectile(cell, 1 / (1 + ratio)) for cell in draws.T]), ratio)


def expectile_newton(draws, ratio):
    action, totals = draws.mean(axis=0), draws.sum(axis=0)
    while True:
        under = draws < action
        better = (totals + (ratio - 1) * np.einsum("i...,i...->...", under, draws)) / (
            len(draws) + (ratio - 1) * under.sum(axis=0)
        )
        if np.allclose(better, action, rtol=1e-12, atol=0):
            return with_expectile_risk(draws, action, ratio)
        action = better


def same_risk(ours, theirs):
    """Where actions tie, peers take an end and bayesaction the middle."""
    np.testing.assert_allclose(ours[1], theirs[1], rtol=1e-9)
    np.testing.assert_allclose(ours[0], theirs[0], atol=0.05)


def alike_on_average(ours, theirs):
    np.testing.assert_allclose(np.mean(ours[0] / theirs[0]), 1, atol=0.03)


def run():
    generator = np.random.default_rng(0)
    draws, weights = generator.gamma(4, 1, (4000, 5000)), generator.exponential(size=4000)
    _targets(draws, weights)
    _errors(draws)
    _interfaces(draws)
    _memory(draws, weights)


def _targets(draws, weights):
    def job(name, posterior, loss, *peers):
        compare(name, lambda: answer(ba.decide(posterior, loss)), *peers)

    job(
        "squared",
        draws,
        "squared",
        Peer("NumPy mean and variance", lambda: mean_and_variance(draws), 3),
        Peer("reading the array once", lambda: (draws.max(),), 1 / 1.5, lambda ours, theirs: None),
    )
    job(
        "absolute",
        draws,
        "absolute",
        Peer("`np.median` and risk", lambda: median_and_risk(draws), 8),
        Peer("transposed `np.partition`", lambda: transposed_partition(draws, 0.5, scale=2), 2, same_risk),
    )
    job(
        "pinball",
        draws,
        "pinball(0.9)",
        Peer("`np.quantile` and risk", lambda: quantile_and_risk(draws, 0.9), 8, same_risk),
        Peer("transposed `np.partition`", lambda: transposed_partition(draws, 0.9), 2, same_risk),
    )
    weighted = Peer("`np.quantile(weights=)` and risk", lambda: quantile_and_risk(draws, 0.9, weights), 10)
    job("weighted quantile", ba.Draws(draws, weights), "pinball(0.9)", weighted)
    job(
        "asymmetric squared",
        draws,
        losses.AsymmetricSquared(3),
        Peer("`scipy.stats.expectile` loop", lambda: expectile_loop(draws, 3), 100, close(1e-6)),
        Peer("vectorised Newton", lambda: expectile_newton(draws, 3), 5),
    )
    one = draws[:, 0].copy()
    job("one cell", one, "absolute", Peer("`np.median` and risk", lambda: median_and_risk(one), 1 / 4))


def _errors(draws):
    dataset = xr.Dataset({"x": (("chain", "draw", "cell"), draws.reshape(4, 1000, -1))})
    for loss, method in (("squared", "mean"), ("absolute", "median")):
        compare(
            f"MCSE of the {method}",
            lambda loss=loss: (ba.decide(dataset, loss).action_mcse.x.values,),
            Peer(
                "`az.mcse`", lambda method=method: (arviz.mcse(dataset, method=method).x.values,), 8, alike_on_average
            ),
        )


def _interfaces(draws):
    def flat(*results):
        return tuple(np.asarray(each).ravel() for each in results)

    labelled = xr.DataArray(draws.reshape(4, 1000, -1), dims=("chain", "draw", "cell"))
    frame, polars = pd.DataFrame(draws), pl.DataFrame(draws)
    peers = {
        "xarray": (labelled, lambda: flat(labelled.mean(("chain", "draw")), labelled.var(("chain", "draw")))),
        "pandas": (frame, lambda: flat(frame.mean(), frame.var(ddof=0))),
        "Polars": (polars, lambda: flat(polars.mean(), polars.var(ddof=0))),
    }
    for name, (posterior, peer) in peers.items():
        ours = lambda posterior=posterior: flat(*answer(ba.decide(posterior, "squared")))  # noqa: E731
        compare(f"squared, through {name}", ours, Peer(f"{name} mean and variance", peer))


def _memory(draws, weights):
    warnings.simplefilter("ignore", ba.ReliabilityWarning)
    peaks = []
    for loss in ("squared", "absolute", "asymmetric_squared(3)"):
        for posterior in (draws, ba.Draws(draws, weights)):
            tracemalloc.start()
            ba.decide(posterior, loss).action_mcse  # noqa: B018
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    print(f"\nWorking memory, errors included: {max(peaks) / 1e6:.0f} MB beside {draws.nbytes / 1e6:.0f} MB of draws.")
