"""The zero-one loss beside ArviZ and SciPy. `mode_accuracy` has the other half of the comparison."""

import warnings

import numpy as np
from scipy import stats

import bayesaction as ba
from bayesaction.losses import ZeroOne
from benchmarks.harness import Peer, compare

try:
    from arviz_stats.base import array_stats
except ImportError:  # ArviZ 0.x, the last for Python 3.11, has the same KDE and no `mode`.
    array_stats = None


def arviz_kde_peak(theta):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if array_stats is None:
            from arviz import kde
        else:
            kde = array_stats.kde
        return np.array([grid[density.argmax()] for grid, density, *_ in map(kde, theta.T)])


def half_sample_mode(theta):
    """`az.mode` without its rounding, or the same algorithm where ArviZ lacks it."""
    if array_stats is not None:
        return array_stats.mode(theta, axis=0)
    modes = []
    for values in np.sort(theta.T):
        while len(values) > 2:
            half = (len(values) + 1) // 2
            start = np.argmin(values[half:] - values[:-half])
            values = values[start : start + half]
        modes.append(values.mean())
    return np.array(modes)


def no_further_from(truth):
    def check(ours, theirs):
        assert np.mean((ours - truth) ** 2) <= np.mean((theirs - truth) ** 2)

    return check


def run():
    generator = np.random.default_rng(0)
    half_sample = "az.mode" if array_stats else "half-sample mode, as az.mode"
    for draws, cells, target in ((4000, 5000, 10), (4000, 1, None), (10_000_000, 1, None)):
        theta = generator.gamma(3, size=(draws, cells))
        check = no_further_from(2)
        compare(
            f"density mode, {draws:,} × {cells:,}",
            lambda theta=theta: ba.decide(theta, ZeroOne()).action,
            Peer("ArviZ KDE", lambda theta=theta: arviz_kde_peak(theta), target, check),
            Peer(half_sample, lambda theta=theta: half_sample_mode(theta), None, check),
        )
    counts = generator.poisson(6.5, (4000, 5000))
    compare(
        "counted mode, 4,000 × 5,000",
        lambda: (ba.decide(counts, ZeroOne()).action,),
        Peer("scipy.stats.mode", lambda: (stats.mode(counts, axis=0).mode,)),
    )
