"""How often action ± 1.96·action_mcse, and likewise the risk, covers the truth under each standard loss.

Run ``python -m benchmarks.loss_coverage [REPLICATES] [LOSS ...]``. Every replicate has about 400 effective draws in
four chains. Coverage is among the replicates that raise no warning.
"""

import sys
import warnings

import numpy as np
from scipy import special, stats

import bayesaction as ba
from bayesaction.uncertainty.doubts import doubts_of
from tests.chains import CHAINS, autoregressive

EFFECTIVE_DRAWS = 400
# Autocorrelation, and how much wider than the posterior the proposal is.
SAMPLERS = {"ρ = -0.5": (-0.5, 1), "ρ = 0": (0, 1), "ρ = 0.95": (0.95, 1), "weighted, ρ = 0.5": (0.5, 1.3)}
# Each shape is a function of standard normal draws, and the number of them in one θ.
SHAPES = {
    "normal": (lambda z: z, 1),
    "skewed": (lambda z: np.exp(0.4 * z), 1),
    "line": (lambda z: z[..., np.newaxis], 1),
    "plane": (lambda z: np.stack([z[..., 0], z[..., 0] + np.exp(0.5 * z[..., 1])], axis=-1), 2),
    "5 dimensions": (lambda z: z * [1, 1, 2, 3, 0.2], 5),
    "labels": (lambda z: np.digitize(z, [-0.3, 1.0]), 1),
    "probabilities": (lambda z: special.softmax(z + np.arange(3), axis=-1), 3),
}
CASES = {
    "linex(0.5)": ("normal", "skewed"),
    "huber(0.5)": ("normal", "skewed"),
    "newsvendor(3, 1)": ("normal", "skewed"),
    "circular": ("normal", "skewed"),
    "relative_squared": ("skewed",),
    "relative_absolute": ("skewed",),
    "stein": ("skewed",),
    "2*absolute + squared": ("normal", "skewed"),
    "interval_score(0.2)": ("normal", "skewed"),
    "euclidean": ("line", "plane", "5 dimensions"),
    "quadratic([[2, 1], [1, 2]])": ("plane",),
    "log_loss": ("labels", "probabilities"),
    "brier": ("labels", "probabilities"),
    "cost_matrix([[0, 3], [1, 2], [4, 0]])": ("labels", "probabilities"),
    "zero_one_within(0.3)": ("normal", "skewed"),
    "zero_one_within(0.03)": ("normal",),
    "zero_one_within(1)": ("normal",),
    "shortest_interval(0.5)": ("normal",),
    "shortest_interval(0.9)": ("normal", "skewed"),
}


def truth(loss, shape):
    """The decision on a quarter of a million evenly spread points, whose error is far below the one measured."""
    transform, size = SHAPES[shape]
    even = stats.qmc.Sobol(size, seed=0).random(1 << 18) if size > 1 else (np.arange(1 << 18) + 0.5) / (1 << 18)
    decision = ba.decide(ba.Draws(transform(stats.norm.ppf(even)), independent=True), loss)
    return decision.action, decision.risk


def replicates(shape, sampler, count, generator):
    (transform, size), (rho, widening) = SHAPES[shape], SAMPLERS[sampler]
    widening = 1 + (widening - 1) / size**0.5
    time = max((1 + rho) / (1 - rho), (1 + rho**2) / (1 - rho**2))  # Of the draws, or of their squares.
    length = round(EFFECTIVE_DRAWS / CHAINS * time * widening)
    z = widening * autoregressive(generator, rho, (CHAINS, length, count, size))
    log_weights = None if widening == 1 else (z**2).sum(axis=-1) * (widening**-2 - 1) / 2
    return ba.Draws(transform(z if size > 1 else z[..., 0]), log_weights=log_weights, chain_axis=0)


def coverage(loss, shape, sampler, count, seed=0, known=None):
    """The shares of quiet replicates whose action and whose risk are covered, and the share that warn."""
    action, risk = known or truth(loss, shape)
    with warnings.catch_warnings(action="ignore", category=ba.ReliabilityWarning):
        decision = ba.decide(replicates(shape, sampler, count, np.random.default_rng(seed)), loss)
        covered = [
            np.abs(decision.action - action) <= 1.96 * decision.action_mcse,
            np.abs(decision.risk - risk) <= 1.96 * decision.risk_mcse,
        ]
    part = decision.parts[0]
    warned = np.any([doubt.cells for doubt in doubts_of(part.problem.posterior, part.errors, 1)], axis=0)
    return covered[0][~warned].mean(), covered[1][~warned].mean(), warned.mean()


def main(count=2000, *names):
    print("Each entry: action % / risk % (% that warn).\n")
    print(f"| loss | posterior | {' | '.join(SAMPLERS)} |\n{'| --- ' * (len(SAMPLERS) + 2)}|")
    for loss, shapes in CASES.items():
        for shape in shapes if not names or loss.startswith(names) else ():
            known, entries = truth(loss, shape), []
            for seed, sampler in enumerate(SAMPLERS):
                # In pieces, since a slowly mixing chain is long.
                pieces = [coverage(loss, shape, sampler, 250, (seed, at), known) for at in range(0, int(count), 250)]
                entries.append("{:.1f} / {:.1f} ({:.0f})".format(*100 * np.mean(pieces, axis=0)))
            print(f"| `{loss}` | {shape} | {' | '.join(entries)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
