"""Partitions beside R's salso, and rankings and shortlists beside SciPy and NumPy.

salso is in conda-forge as r-salso. Put its Rscript on the path, or name it in the variable RSCRIPT.
"""

import numpy as np
from scipy import stats

import bayesaction as ba
from bayesaction.losses import Binder, FalseDiscoveryRate, Ranking, Shortlist, TopK, VariationOfInformation
from benchmarks.harness import Peer, answer, best_time, compare, print_row
from benchmarks.rscript import in_r, rscript_with

# Its defaults, on as many cores as we have. It prints the expected loss, and the least of a second's worth of times.
SALSO = """
draws <- as.matrix(draws)
for (loss in list(binder(), VI())) {
  set.seed(1)
  times <- c()
  while (sum(times) < 1) {
    times <- c(times, system.time(found <- salso(draws, loss, nCores = cores))[["elapsed"]])
  }
  cat(format(attr(found, "info")[["expectedLoss"]], digits = 15), min(times), "\\n")
}
"""


def mixture_posterior(items, draws, components, spread, seed):
    """Gibbs draws of the labels in a two-dimensional Gaussian mixture with twice the components that it needs."""
    random = np.random.default_rng(seed)
    centres = spread * random.standard_normal((components, 2))
    labels = random.integers(components, size=items)
    data = centres[labels] + random.standard_normal((items, 2))
    kept = np.empty((draws + 100, items), np.int64)
    for draw in kept:
        sizes = np.bincount(labels, minlength=2 * components)
        precision = (sizes + spread**-2.0)[:, None]
        sums = np.stack([np.bincount(labels, column, 2 * components) for column in data.T], axis=1)
        means = sums / precision + random.standard_normal(sums.shape) / np.sqrt(precision)
        scores = data @ means.T - (means**2).sum(axis=1) / 2 + np.log(random.gamma(sizes + 0.2) + 1e-300)
        mass = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
        labels = draw[:] = (mass < mass[:, -1:] * random.random((items, 1))).sum(axis=1)
    return kept[100:]


def noisy_posterior(items, draws, clusters, noise, seed):
    """One partition, with a share of the items sent anywhere in each draw."""
    random = np.random.default_rng(seed)
    strays = random.random((draws, items)) < noise
    return np.where(strays, random.integers(clusters, size=strays.shape), random.integers(clusters, size=items))


def against_salso(name, draws):
    results = in_r("salso", f"cores <- {ba.get_threads()}{SALSO}", draws + 1)
    for loss, (their_risk, their_seconds) in zip([Binder(), VariationOfInformation()], results, strict=True):
        risk, seconds = best_time(lambda loss=loss: ba.decide(draws, loss).risk)
        verdict = "equal" if abs(risk - their_risk) < 1e-10 else "lower" if risk < their_risk else "**higher**"
        job = f"{type(loss).__name__}, {name}, {draws.shape[1]:,} items × {len(draws):,} draws (loss {verdict})"
        print_row(job, seconds, "R salso", their_seconds, 2)


def partitions():
    iris = in_r("salso", "write.table(salso::iris.clusterings, row.names = FALSE, col.names = FALSE)")
    against_salso("iris", iris.astype(int))
    against_salso("mixture", mixture_posterior(80, 10_000, 5, 3, seed=21))
    against_salso("noise", noisy_posterior(80, 10_000, 4, 0.2, seed=22))
    against_salso("mixture", mixture_posterior(600, 2000, 8, 4, seed=23))
    against_salso("mixture", mixture_posterior(5000, 1000, 4, 4, seed=24))
    against_salso("noise", noisy_posterior(5000, 1000, 5, 0.2, seed=25))


def rankings(draws, items):
    random = np.random.default_rng(0)
    scores = random.normal(random.normal(size=items), random.uniform(0.5, 2, items), (draws, items))

    def with_intervals():
        ranks = stats.rankdata(-scores, axis=1)
        np.quantile(ranks, [0.025, 0.975], axis=0)
        return ranks

    def ranking():
        ranks = with_intervals()
        action = stats.rankdata(ranks.mean(axis=0), "ordinal")
        return action, ((ranks - action) ** 2).mean()

    def top_ten():
        p_top = (with_intervals() <= 10).mean(axis=0)
        action = stats.rankdata(-p_top, "ordinal") <= 10
        return action, 10 - p_top[action].sum()

    for loss, peer in (Ranking(), ranking), (TopK(10), top_ten):
        job = f"{loss} with rank intervals, {items:,} items × {draws:,} draws"
        compare(job, lambda loss=loss: answer(ba.decide(scores, loss)), Peer("SciPy rankdata", peer, 2))


def shortlists(draws, items):
    random = np.random.default_rng(0)
    real = random.random((draws, items)) < random.beta(0.2, 0.5, items)

    def by_cost():
        probability = real.mean(axis=0)
        return probability > 0.2, np.minimum(1 - probability, 4 * probability)

    def by_rate():
        probability, listed = real.mean(axis=0), np.zeros(items, bool)
        order = np.argsort(-probability, kind="stable")
        listed[order] = (1 - probability[order]).cumsum() / np.arange(1, items + 1) <= 0.05
        return listed, probability * ~listed

    for loss, peer in (Shortlist(1, 4), by_cost), (FalseDiscoveryRate(0.05), by_rate):
        job = f"{loss}, {items:,} items × {draws:,} draws"
        compare(job, lambda loss=loss: answer(ba.decide(real, loss)), Peer("NumPy, unchecked", peer))


def run():
    if rscript_with("salso"):
        partitions()
    else:
        print("| partitions | | R salso | not installed | | |")
    rankings(4000, 50)
    rankings(4000, 2000)
    shortlists(4000, 5000)
