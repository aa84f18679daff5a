"""Shortlists, against every subset of ten items."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesaction as ba
from bayesaction.losses import FalseDiscoveryRate, Shortlist

SUBSETS = np.array(list(product([0, 1], repeat=10)))
PROBABILITIES = np.array([0.99, 0.9, 0.97, 0.5, 0.1, 0.95])


def indicators(case):
    generator = np.random.default_rng(case)
    draws = generator.random((500, 10)) < generator.beta(1, 0.4, 10)
    return draws, generator.uniform(0.3, 1, 500) if case % 2 else None


@pytest.mark.parametrize("case", range(4))
def test_costs_match_enumeration(case):
    draws, weights = indicators(case)
    false_positive, false_negative = np.linspace(0.5, 9, 10), 1.3
    costs = ~draws @ (SUBSETS * false_positive).T + false_negative * draws @ (1 - SUBSETS).T
    risks = np.average(costs, axis=0, weights=weights)
    decision = ba.decide(ba.Draws(draws, weights=weights), Shortlist(false_positive, false_negative))
    assert decision.action.tolist() == SUBSETS[risks.argmin()].tolist()
    assert decision.total_risk == pytest.approx(risks.min())
    assert decision.regret(SUBSETS[77]).sum() == pytest.approx(risks[77] - risks.min())


@pytest.mark.parametrize("case", range(6))
def test_false_discovery_rate_matches_enumeration(case):
    draws, weights = indicators(case)
    level, sizes = [0.01, 0.05, 0.2][case % 3], SUBSETS.sum(axis=1)
    rates = np.average(~draws @ SUBSETS.T / np.maximum(sizes, 1), axis=0, weights=weights)
    misses = np.average(draws @ (1 - SUBSETS).T, axis=0, weights=weights)
    decision = ba.decide(ba.Draws(draws, weights=weights), FalseDiscoveryRate(level))
    assert decision.action.sum() == sizes[rates <= level].max()
    assert decision.total_risk == pytest.approx(misses[rates <= level].min())
    assert decision.false_discovery_rate == pytest.approx(rates[(decision.action == SUBSETS).all(axis=1)][0])


@pytest.mark.parametrize(
    "posterior",
    [
        PROBABILITIES[np.newaxis],
        pd.Series(PROBABILITIES, list("abcdef")).to_frame().T,
        stats.bernoulli(PROBABILITIES),
        stats.beta(10 * PROBABILITIES, 10 - 10 * PROBABILITIES),
        ba.Categorical(np.column_stack([1 - PROBABILITIES, PROBABILITIES])),
    ],
)
def test_probabilities_have_no_monte_carlo_error(posterior):
    for loss, listed in (Shortlist(1, 4), [1, 1, 1, 1, 0, 1]), (FalseDiscoveryRate(0.04), [1, 0, 1, 0, 0, 1]):
        decision = ba.decide(posterior, loss)
        assert list(decision.action) == listed
        assert not np.any(decision.risk_mcse)
        np.testing.assert_allclose(decision.probability, PROBABILITIES)


def test_one_list_spans_tiles_axes_and_variables():
    generator = np.random.default_rng(0)
    draws = generator.random((400, 40, 50)) < generator.beta(0.2, 0.3, (40, 50))
    rates = np.sort(1 - draws.mean(axis=0), axis=None).cumsum() / np.arange(1, 2001)
    decision = ba.decide(draws, FalseDiscoveryRate(0.05))
    assert (decision.action.shape, decision.action.sum()) == ((40, 50), (rates <= 0.05).sum())
    assert decision.warnings == []
    # Alone, b would miss the level.
    assert ba.decide({"a": np.ones(50), "b": np.full(50, 0.92)}, FalseDiscoveryRate(0.05)).action == {"a": 1, "b": 1}


def test_the_level_itself_an_empty_list_and_a_tie_at_the_end():
    assert ba.decide([[0.95, 0.95]], FalseDiscoveryRate(0.05)).action.tolist() == [1, 1]
    empty = ba.decide([[0.5, 0.1]], FalseDiscoveryRate(0.05))
    assert (empty.action.tolist(), empty.false_discovery_rate) == ([0, 0], 0)
    tied = ba.decide([[0.9, 1, 0.9]], FalseDiscoveryRate(0.05))
    assert (tied.action.tolist(), tied.ties.tolist()) == ([1, 1, 0], [[0], None, [1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ba.decide([[0.2, 95]], Shortlist()), r"theta\[1\] has values outside 0 to 1"),
        (lambda: ba.decide([[-0.2, 1]], FalseDiscoveryRate(0.1)), "outside 0 to 1"),
        (lambda: ba.decide(stats.norm([0, 1]), Shortlist()), "outside 0 to 1"),
        (lambda: ba.decide([[0.2, np.nan]], Shortlist()), "missing or NaN"),
        (lambda: ba.decide([["yes", "no"]], Shortlist()), "1 and 0"),
        (lambda: ba.decide(PROBABILITIES, Shortlist()), "pass it as one row"),
        (lambda: ba.decide([[0.2, 1]], Shortlist()).risk_at(2), "1 for a listed item"),
        (lambda: ba.decide([[0.2, 1]], FalseDiscoveryRate(0.1)).regret(1), "rate is 0.4, over the level"),
        (lambda: ba.decide([[0.2, 1]], FalseDiscoveryRate(0.1), actions=[0, 1]), "takes no other"),
        (lambda: FalseDiscoveryRate(5), "between 0 and 1"),
        (lambda: FalseDiscoveryRate([0.1, 0.2]), "one number"),
        (lambda: Shortlist(-1), "greater than 0"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        call()
