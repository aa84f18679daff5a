"""Decisions under distributions, beside SciPy's `expect` under `minimize_scalar`."""

import time
import warnings

import numpy as np
from scipy import integrate, optimize, stats

import bayesaction as ba
from bayesaction import losses
from benchmarks.harness import Peer, answer, best_time, close, compare, print_row

PEER = "`expect` under `minimize_scalar`"
AGREE = close(rtol=2e-3, atol=1e-4)  # The peer's accuracy.
CELLS, CELLS_TIMED = 5000, 5


def by_scipy(frozen, loss):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = optimize.minimize_scalar(
            lambda action: frozen.expect(lambda theta: loss(theta, action)), bounds=frozen.ppf([0.001, 0.999])
        )
    return found.x, found.fun


def smooth(theta, action):
    return np.sqrt(1 + (theta - action) ** 2)


def stepped(theta, action):
    return np.where(action > theta, 3.0, theta - action)


def one_cell():
    for name, frozen, loss in [
        ("normal, absolute", stats.norm(3, 2), losses.Absolute()),
        ("gamma, squared", stats.gamma(3), losses.Squared()),
        ("gamma, pinball", stats.gamma(3), losses.Pinball(0.9)),
        ("beta, asymmetric squared", stats.beta(4, 9), losses.AsymmetricSquared(3)),
        ("Weibull, LINEX", stats.weibull_min(1.5), losses.Linex(0.5)),
        ("t, Huber", stats.t(4, 1), losses.Huber(1)),
        ("Poisson, pinball", stats.poisson(40), losses.Pinball(0.9)),
        ("gamma, own smooth loss", stats.gamma(3), smooth),
        ("gamma, own loss with a jump", stats.gamma(3), stepped),
    ]:
        peer = Peer(PEER, lambda frozen=frozen, loss=loss: by_scipy(frozen, loss), 10, AGREE)
        compare(f"one {name}", lambda frozen=frozen, loss=loss: answer(ba.decide(frozen, loss)), peer)


def many_cells():
    """The peer is timed on a few of the cells, and its time scaled up."""
    shapes = np.random.default_rng(0).uniform(2, 20, CELLS)
    for name, family, loss in [
        ("normals, absolute", stats.norm, losses.Absolute()),
        ("gammas, pinball", stats.gamma, losses.Pinball(0.9)),
        ("Weibulls, asymmetric squared", stats.weibull_min, losses.AsymmetricSquared(3)),
        ("Poissons, pinball", stats.poisson, losses.Pinball(0.9)),
        ("gammas, own smooth loss", stats.gamma, smooth),
    ]:
        ours, seconds = best_time(lambda family=family, loss=loss: answer(ba.decide(family(shapes), loss)))
        frozen, start = [family(each) for each in shapes[:CELLS_TIMED]], time.perf_counter()
        theirs = [by_scipy(each, loss) for each in frozen]
        peer_seconds = (time.perf_counter() - start) * CELLS / CELLS_TIMED
        AGREE(np.array(ours)[:, :CELLS_TIMED], np.transpose(theirs))
        print_row(f"{CELLS:,} {name}", seconds, f"{PEER}, scaled from {CELLS_TIMED} cells", peer_seconds, 10)


def log_density():
    def function(theta):
        return stats.binom.logpmf(7, 20, theta) + stats.norm.logpdf(theta, 0.5, 0.2)

    def by_quad():
        def total(weight):
            return integrate.quad(lambda theta: weight(theta) * np.exp(function(theta)), 0, 1)[0]

        found = optimize.minimize_scalar(lambda action: total(lambda theta: abs(theta - action)), bounds=(0, 1))
        return found.x, found.fun / total(np.ones_like)

    peer = Peer("`quad` under `minimize_scalar`", by_quad, 10, AGREE)
    compare("a log density, absolute", lambda: answer(ba.decide(ba.LogDensity(function, (0, 1)), "absolute")), peer)


def run():
    one_cell()
    many_cells()
    log_density()
