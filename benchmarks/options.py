"""Choosing between options against NumPy, and EVPPI against R's mgcv where it is installed."""

import numpy as np

import bayesaction as ba
from benchmarks.harness import Peer, best_time, compare, print_row
from benchmarks.rscript import in_r, rscript_with

# R times itself, so neither its start nor the reading of the file counts.
MGCV = """
lead <- draws[[1]]
evppi <- function(x) { fit <- fitted(gam(lead ~ s(x, bs = "cr"))); mean(pmax(fit, 0)) - max(mean(fit), 0) }
seconds <- replicate(5, system.time(values <<- sapply(draws[-1], evppi))[["elapsed"]])
cat(min(seconds), values)
"""


def our_table(utility):
    return ba.choose(utility).comparison


def numpy_table(utility):
    """The same figures, though with errors that hold only for independent draws, and with no care for ties."""
    utility = np.stack(list(utility.values()), axis=-1) if isinstance(utility, dict) else utility
    best = utility.max(axis=-1, keepdims=True)
    regret, p_best, root = best - utility, np.count_nonzero(utility == best, axis=0) / len(utility), len(utility) ** 0.5
    figures = [figure for each in (utility, regret) for figure in (each.mean(axis=0), each.std(axis=0) / root)]
    return [*figures, p_best, np.sqrt(p_best * (1 - p_best)) / root]


def same_table(ours, theirs):
    for mine, other, tolerance in zip(ours, theirs, [1e-9, 0.5] * 3, strict=True):
        np.testing.assert_allclose(mine.reshape(other.shape), other, rtol=tolerance, atol=1e-12)


def choosing(rng):
    wide = rng.normal(np.linspace(0, 1, 10), 1, (1_000_000, 10))
    for job, utility, target in [
        ("10⁶ draws × 10 options", wide, 2),
        ("the same as a dict", dict(enumerate(np.ascontiguousarray(wide.T))), 2),
        ("4,000 draws × 1,000 cells × 3 options", rng.normal([0, 0.2, 0.4], 1, (4000, 1000, 3)), None),
        ("4,000 draws × 2 options", rng.normal([0, 0.2], 1, (4000, 2)), None),
    ]:
        peer = Peer("NumPy", lambda utility=utility: numpy_table(utility), target, same_table)
        compare(f"choose, {job}", lambda utility=utility: our_table(utility), peer)


def ranking(rng):
    inputs = rng.gamma(4, 0.25, (10_000, 14))
    lead = np.log(inputs) @ 0.7 ** np.arange(14) + inputs[:, 0] * inputs[:, 1] / 2
    ranked, seconds = best_time(lambda: ba.rank_inputs({"old": 0, "new": lead}, dict(enumerate(inputs.T))))
    job = "EVPPI, 14 inputs singly, 10,000 rows"
    if not rscript_with("mgcv"):
        print(f"| {job} | {seconds * 1e3:.0f} ms | R mgcv | not installed | | |")
        return
    peer_seconds, *values = in_r("mgcv", MGCV, np.column_stack([lead, inputs]))
    np.testing.assert_allclose(ranked.value, np.take(values, ranked.names.astype(int)), atol=0.02 * ranked.evpi)
    print_row(job, seconds, "R mgcv", peer_seconds, 2)


def run():
    rng = np.random.default_rng(0)
    choosing(rng)
    ranking(rng)
