"""``python -m benchmarks.search_accuracy [SEED]``: the scalar search against a dense one, on rough losses."""

import sys

import numpy as np

import bayesaction as ba
from tests.rough_losses import LOSSES, POSTERIORS, shortfall_from_dense_search

DRAWS, MANY_CELLS, CHECKED = 4000, 40, 4


def main(seed):
    generator = np.random.default_rng(seed)
    print("| loss | problems | worst, one cell | worst, among many cells |\n| --- | --- | --- | --- |")
    for family in LOSSES:
        gaps = []
        for sample in POSTERIORS.values():
            loss, draws = family(generator), sample(generator, (DRAWS, MANY_CELLS))
            together = ba.decide(draws, loss).risk
            for cell in range(CHECKED):
                risks = np.array([ba.decide(draws[:, cell], loss).risk, together[cell]])
                gaps.append(shortfall_from_dense_search(draws[:, cell].copy(), loss, risks))
        alone, among = np.max(gaps, axis=0)
        print(f"| {family.__name__} | {len(gaps)} | {max(alone, 0):.3f} | {max(among, 0):.3f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
