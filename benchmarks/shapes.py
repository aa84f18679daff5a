"""The main jobs on awkward shapes, each beside NumPy and beside reading the draws once."""

import warnings

import numpy as np
from scipy.special import logsumexp

import bayesaction as ba
from benchmarks.draws import expectile_newton, mean_and_variance, median_and_risk, quantile_and_risk
from benchmarks.harness import answer, best_time, spell
from benchmarks.own_losses import lopsided, no_worse, scipy_loop

JOBS = "squared | absolute | weighted quantile | asymmetric squared | LINEX | own loss | absolute, with errors"
HEADER = f"| draws × cells | read once | {JOBS} |\n|{' --- |' * 9}"
_MOST_CELLS_IN_A_LOOP = 200

SHAPES = {
    "4,000 × 1": lambda draw: draw(4000),
    "4,000 × 100": lambda draw: draw(4000, 100),
    "51 × 1,000,000": lambda draw: draw(51, 1_000_000),
    "20,000,000 × 1": lambda draw: draw(20_000_000),
    "float32": lambda draw: draw(4000, 5000).astype(np.float32),
    "draws last": lambda draw: draw(5000, 4000).T,
    "sorted": lambda draw: np.sort(draw(4000, 5000), axis=0),
    "heavily tied": lambda draw: np.round(draw(4000, 5000)),
    "4,000 × 50,000": lambda draw: draw(4000, 50_000),
}


def linex(draws):
    action = np.log(len(draws)) - logsumexp(-draws.astype(float, copy=False), axis=0)
    return action, draws.mean(axis=0, dtype=float) - action


def same_risk(ours, theirs):
    np.testing.assert_allclose(ours[1], theirs[1], rtol=1e-5)


def jobs(draws, weights):
    """Our call and its peer, in the order of the header."""

    def ours(loss, weights=None):
        return lambda: answer(ba.decide(ba.Draws(draws, weights), loss))

    yield ours("squared"), lambda: mean_and_variance(draws)
    yield ours("absolute"), lambda: median_and_risk(draws)
    yield ours("pinball(0.9)", weights), lambda: quantile_and_risk(draws, 0.9, weights)
    yield ours("asymmetric_squared(3)"), lambda: expectile_newton(draws.astype(float, copy=False), 3)
    yield ours("linex(1)"), lambda: linex(draws)


def own_loss(draws):
    """The peer loops over cells, so it is timed on some of them and scaled up."""
    columns = draws.reshape(len(draws), -1)
    some = columns[:, :_MOST_CELLS_IN_A_LOOP].astype(float)
    (action, risk), seconds = best_time(lambda: answer(ba.decide(ba.Draws(columns), lopsided)))
    theirs, peer_seconds = best_time(lambda: scipy_loop(some, lopsided))
    no_worse((action, risk[:_MOST_CELLS_IN_A_LOOP]), theirs)
    return seconds, peer_seconds * columns.shape[1] / some.shape[1]


def errors(draws):
    def run():
        with warnings.catch_warnings(action="ignore"):
            return ba.decide(ba.Draws(draws, independent=len(draws) < 100), "absolute").action_mcse

    return best_time(run)[1]


def run():
    generator = np.random.default_rng(10)
    for name, make in SHAPES.items():
        draws = make(lambda *shape: generator.standard_gamma(5, shape))
        row = [name, spell(best_time(draws.max)[1])]
        for ours, peer in jobs(draws, generator.exponential(size=len(draws))):
            (result, seconds), (theirs, peer_seconds) = best_time(ours), best_time(peer)
            same_risk(result, theirs)
            row.append(f"{spell(seconds)}, {peer_seconds / seconds:.2g}×")
        seconds, peer_seconds = own_loss(draws)
        row += [f"{spell(seconds)}, {peer_seconds / seconds:.2g}×", spell(errors(draws))]
        print("|", " | ".join(row), "|", flush=True)
