"""LINEX, the geometric median, cost matrices and the other standard losses. One peer needs the package geom-median."""

from importlib.util import find_spec

import numpy as np
from scipy import optimize, special, stats

import bayesaction as ba
from bayesaction import losses
from benchmarks.harness import Peer, answer, close, compare


def linex_by_logsumexp(draws, a):
    action = (np.log(len(draws)) - special.logsumexp(-a * draws, axis=0)) / a
    return action, a * (draws.mean(axis=0) - action)


def weiszfeld(draws):
    median = draws.mean(axis=0)
    while True:
        offsets = draws - median
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        pulls = 1 / distances
        force = pulls @ offsets
        if np.linalg.norm(force) <= 1e-13 * len(draws):
            return median, distances.mean()
        median = median + force / pulls.sum()


def geom_median(draws):
    from geom_median.numpy import compute_geometric_median

    found = compute_geometric_median(draws)
    return found.median, found.logs[-1]


def product_and_argmin(probabilities, costs):
    risks = probabilities @ costs
    action = risks.argmin(axis=1)
    return action, risks[np.arange(len(risks)), action]


def huber_by_root(draws, delta):
    cells = np.ascontiguousarray(draws.T)
    action = np.array(
        [optimize.brentq(lambda a, x=x: np.clip(a - x, -delta, delta).mean(), x.min(), x.max()) for x in cells]
    )
    return action, special.huber(delta, action - draws).mean(axis=0)


def shortest_by_sorting(draws, mass):
    ordered, held = np.sort(draws, axis=0), int(np.ceil(mass * len(draws)))
    widths = ordered[held - 1 :] - ordered[: len(draws) - held + 1]
    first, cells = widths.argmin(axis=0), np.arange(draws.shape[1])
    return np.stack([ordered[first, cells], ordered[first + held - 1, cells]], axis=1), widths[first, cells]


def mean_direction(draws):
    return stats.circmean(draws, np.pi, -np.pi, axis=0), stats.circvar(draws, axis=0)


def harmonic_mean(draws):
    action = stats.hmean(draws, axis=0)
    return action, np.log(draws).mean(axis=0) - np.log(action)


def run():
    generator = np.random.default_rng(0)
    draws = generator.gamma(4.0, 0.25, size=(4000, 5000))
    compare(
        "LINEX",
        lambda: answer(ba.decide(draws, losses.Linex(0.7))),
        Peer("`logsumexp`", lambda: linex_by_logsumexp(draws, 0.7), 5),
    )

    for shape, targets in (((20_000, 20), (2, 50)), ((4000, 2), (None, None))):
        cloud = generator.gamma(2.0, size=shape)
        peers = [Peer("NumPy Weiszfeld", lambda cloud=cloud: weiszfeld(cloud), targets[0])]
        if find_spec("geom_median"):
            peers.append(Peer("geom-median", lambda cloud=cloud: geom_median(cloud), targets[1], close(1e-6)))
        job = f"geometric median, {shape[0]:,} × {shape[1]}"
        compare(job, lambda cloud=cloud: answer(ba.decide(cloud, losses.Euclidean())), *peers)

    probabilities, costs = generator.dirichlet(np.ones(10), 1_000_000), generator.uniform(size=(10, 10))
    compare(
        "cost matrix, 10⁶ × 10",
        lambda: answer(ba.decide(ba.Categorical(probabilities), losses.CostMatrix(costs))),
        Peer("NumPy product and argmin", lambda: product_and_argmin(probabilities, costs), 2),
    )

    some = np.ascontiguousarray(draws[:, :1000])
    for loss, name, peer in (
        (losses.Huber(0.5), "`brentq` loop", lambda: huber_by_root(some, 0.5)),
        (losses.ShortestInterval(0.9), "NumPy sort", lambda: shortest_by_sorting(some, 0.9)),
        (losses.Circular(), "`circmean` and `circvar`", lambda: mean_direction(some)),
        (losses.Stein(), "`hmean` and risk", lambda: harmonic_mean(some)),
    ):
        compare(f"{loss}, 1,000 cells", lambda loss=loss: answer(ba.decide(some, loss)), Peer(name, peer))
