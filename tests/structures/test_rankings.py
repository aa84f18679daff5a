"""Rankings and top sets, against SciPy's ranks and every permutation."""

from itertools import combinations, permutations

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import bayesaction as ba
from bayesaction.losses import Ranking, TopK


def scores(case):
    """Odd cases are weighted, and every third has ties within its draws."""
    generator = np.random.default_rng(case)
    draws = generator.normal(generator.normal(size=6), generator.uniform(0.2, 4, 6), (400, 6))
    return draws.round() if case % 3 == 0 else draws, generator.uniform(0.3, 1, 400) if case % 2 else None


@pytest.mark.parametrize("case", range(6))
def test_ranking_matches_enumeration(case):
    draws, weights = scores(case)
    ranks, orders = stats.rankdata(-draws, axis=1), np.array(list(permutations(range(1, 7))))
    risks = np.average(((ranks[:, None] - orders) ** 2).mean(axis=2), axis=0, weights=weights)
    decision = ba.decide(ba.Draws(draws, weights=weights), Ranking())
    assert decision.action.tolist() == orders[risks.argmin()].tolist()
    assert (decision.risk, decision.optimality) == (pytest.approx(risks.min()), "exact")
    assert decision.margin == pytest.approx(np.sort(risks)[1] - risks.min())
    assert decision.risk_at(orders[100]) == pytest.approx(risks[100])
    np.testing.assert_allclose(decision.expected_rank, np.average(ranks, axis=0, weights=weights))


@pytest.mark.parametrize("case", range(6))
def test_top_k_matches_enumeration(case):
    draws, weights = scores(case)
    k = case % 4 + 1
    # Ties are broken in every possible way.
    nudges = np.array(list(permutations(range(6))))[:, None] * 1e-9
    in_top = (stats.rankdata(nudges - draws, axis=2) <= k).mean(axis=0)
    p_top = np.average(in_top, axis=0, weights=weights)
    risks = {chosen: k - p_top[list(chosen)].sum() for chosen in combinations(range(6), k)}
    least, second = sorted(risks.values())[:2]
    decision = ba.decide(ba.Draws(draws, weights=weights, independent=True), TopK(k))
    assert tuple(np.flatnonzero(decision.action)) == min(risks, key=risks.get)
    assert (decision.risk, decision.margin) == pytest.approx((least, second - least))
    np.testing.assert_allclose(decision.p_top, p_top, atol=1e-12)


def test_ranking_posterior_means_is_worse():
    # The first item has the highest mean by a rare windfall, and is otherwise last.
    generator = np.random.default_rng(0)
    draws = np.column_stack([np.where(generator.random(2000) < 0.1, 100, 0), np.full(2000, 2), np.ones(2000)])
    by_means, windfalls = stats.rankdata(-draws.mean(axis=0)), (draws[:, 0] > 0).mean()
    decision = ba.decide(draws, Ranking())
    assert (by_means.tolist(), decision.action.tolist()) == ([1, 2, 3], [3, 1, 2])
    assert decision.regret(by_means) == pytest.approx(2 * (1 - windfalls) - 2 * windfalls)


@pytest.mark.parametrize("weighted", [False, True])
def test_rank_intervals_are_the_quantiles_of_the_ranks(weighted):
    generator = np.random.default_rng(1)
    draws = generator.normal(np.arange(30) / 3, size=(1001, 2, 30))
    weights = generator.uniform(0.3, 1, (1001, 2)) if weighted else None
    decision = ba.decide(ba.Draws(draws, weights=weights), Ranking(lowest_first=True))
    each = None if weights is None else np.broadcast_to(weights[..., None], draws.shape)
    ends = np.quantile(stats.rankdata(draws, axis=2), [0.025, 0.975], axis=0, weights=each, method="inverted_cdf")
    np.testing.assert_array_equal([decision.rank_low, decision.rank_high], ends)


def test_items_that_always_tie():
    decision = ba.decide(np.tile([1, 5, 5], (10, 1)), Ranking())
    assert (decision.action.tolist(), decision.ties) == ([3, 1, 2], [[3, 2, 1]])
    assert (decision.rank_low.tolist(), decision.rank_high.tolist()) == ([3, 1, 1], [3, 2, 2])


def test_labels_go_back_on():
    values = np.random.default_rng(2).normal([[0, 3], [2, 2], [4, 1]], 0.5, (2, 200, 3, 2))
    coords = {"school": list("abc"), "year": [2020, 2021]}
    decision = ba.decide(xr.DataArray(values, coords, ["chain", "draw", *coords]), TopK(1), event_dim="school")
    assert decision.action.idxmax("school").values.tolist() == ["c", "a"]
    assert decision.p_top.dims == ("year", "school")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ba.decide(np.eye(3), TopK(4)), "cannot choose 4 of 3"),
        (lambda: ba.decide(np.array([list("abc")] * 3), Ranking()), "needs numbers"),
        (lambda: ba.decide(np.eye(3), Ranking()).risk_at([0, 1, 2]), "different rank from 1 to 3"),
        (lambda: ba.decide(np.eye(3), TopK(1)).risk_at([1, 1, 0]), "1 for 1 of the 3 items"),
        (lambda: ba.decide(np.zeros((1, 1_000_001)), Ranking()), "up to 1,000,000 items"),
        (lambda: ba.decide(stats.multivariate_normal([0, 1]), Ranking()), "needs draws"),
        (lambda: Ranking()([1, np.nan], [1, 2]), "no rank"),
        (lambda: Ranking(lowest_first="no"), "True or False"),
        (lambda: TopK(0), "1 or more"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        call()
