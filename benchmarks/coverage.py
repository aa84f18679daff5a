"""``python -m benchmarks.coverage [RUNS]``: how often nominal 95% intervals cover, at 400 effective draws."""

import sys
import warnings
from itertools import product

import numpy as np

import bayesaction as ba
from bayesaction import losses
from tests.chains import POSTERIORS, coverage, replicated, truth

CORRELATIONS = (-0.5, 0, 0.5, 0.95)
LOSSES = {
    "squared": losses.Squared(),
    "absolute": losses.Absolute(),
    "pinball(0.9)": losses.Pinball(0.9),
    "asymmetric_squared(3)": losses.AsymmetricSquared(3),
    "own function with a kink": lambda theta, a: np.where(a > theta, 3 * (a - theta) ** 2, theta - a),
    "own function with a jump": lambda theta, a: np.where(a > theta, 4.0, theta - a),
}


def main(runs, names):
    warnings.simplefilter("ignore", ba.ReliabilityWarning)
    generator = np.random.default_rng(0)
    found = {name: [] for name in names}
    for posterior in POSTERIORS.values():
        truths = {name: truth(posterior, LOSSES[name]) for name in names}
        for correlation, weighted in product(CORRELATIONS, (False, True)):
            draws = replicated(generator, posterior, correlation, weighted, runs)
            for name in names:
                found[name].append(coverage(ba.decide(draws, LOSSES[name]), *truths[name]))
    print("| loss | action: mean (least, most) | risk: mean (least, most) |\n| --- | --- | --- |")
    for name, shares in found.items():
        spelt = [f"{each.mean():.1f} ({each.min():.1f}, {each.max():.1f})" for each in 100 * np.array(shares).T]
        print(f"| {name} | {' | '.join(spelt)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000, sys.argv[2:] or list(LOSSES))
