import numpy as np
import pytest
from scipy import stats

import bayesaction as ba
from bayesaction import losses


@pytest.fixture
def demand():
    return np.random.default_rng(0).gamma(9, [5, 8, 12], (1000, 3))


@pytest.mark.parametrize(
    "loss", ["squared", "absolute", losses.Pinball([0.1, 0.5, 0.9]), "stein", "huber(2)", "euclidean"]
)
def test_an_estimate_would_be_exact(demand, loss):
    decision = ba.decide(demand, loss)
    np.testing.assert_allclose([decision.evpi, decision.evpi_mcse], [decision.risk, decision.risk_mcse])


def test_counts(demand):
    decision = ba.decide((demand / 20).round(), "zero_one")
    np.testing.assert_allclose(decision.evpi, decision.risk)


def test_bounds_still_bind(demand):
    high = np.array([50, 70, 200])
    decision = ba.decide(demand, "squared", actions=ba.Integers(0, high))
    np.testing.assert_allclose(
        decision.evpi, decision.risk - np.mean((np.minimum(demand.round(), high) - demand) ** 2, 0)
    )


def test_own_utility(demand):
    price = np.array([3.0, 4.0, 5.0])
    decision = ba.decide(
        demand,
        utility=lambda theta, price, a: price * np.minimum(theta, a) - 2 * a,
        parameters={"price": price},
        actions=ba.Interval(0, 500),
    )
    np.testing.assert_allclose(decision.evpi, decision.risk + (price - 2) * demand.mean(axis=0), rtol=1e-3)


def test_a_function_that_closes_over_the_cells(demand):
    price, few = np.array([3.0, 4.0, 5.0]), demand[:150]
    decision = ba.decide(ba.Draws(few, independent=True), utility=lambda theta, a: price * np.minimum(theta, a) - 2 * a)
    np.testing.assert_allclose(decision.evpi, decision.risk + (price - 2) * few.mean(axis=0), rtol=1e-3)


def test_an_optimum_away_from_theta(demand):
    decision = ba.decide({"x": demand[:, 0], "y": demand[:, 1]}, lambda x, y, a: (a - x * y / 7) ** 2 + x)
    assert decision.evpi == pytest.approx(np.var(demand[:, 0] * demand[:, 1] / 7), rel=1e-4)


def test_listed_actions_with_caution(demand):
    choices, theta = np.array([30.0, 45.0, 60.0]), demand[:, 0]
    decision = ba.decide(theta, "absolute", actions=choices, criterion=ba.CVaR(0.9))
    least = np.abs(theta[:, np.newaxis] - choices).min(axis=1)
    assert decision.evpi == pytest.approx(decision.risk - np.sort(least)[-100:].mean())


def test_a_shared_budget(demand):
    few = ba.Draws(demand[:200], independent=True)
    decision = ba.decide(few, "absolute", actions=ba.Budget(1, total=200))
    shortfall = np.maximum(demand[:200].sum(axis=1) - 200, 0).mean()
    assert decision.evpi.sum() == pytest.approx(decision.total_risk - shortfall)


def test_a_distribution():
    decision = ba.decide(stats.norm(0, 1), "squared", actions=ba.Interval(0, 10))
    assert (decision.evpi, decision.evpi_mcse) == (pytest.approx(0.5), 0)


def test_whole_actions_under_a_density():
    decision = ba.decide(stats.uniform(0, 6), lambda theta, a: np.abs(theta - a), actions=ba.Integers(0, 6))
    assert decision.evpi == pytest.approx(1.5 - 0.25, rel=1e-5)


def test_treatment_choice():
    months = np.array([[15.7, 0.65 * 19.3, 5.6], [33.8, 0.65 * 33.8, 34.8]])
    assert ba.decide(ba.Categorical([0.9, 0.1]), losses.CostMatrix(-months)).evpi == pytest.approx(0.1)


def test_a_chance_limit_is_refused(demand):
    decision = ba.decide(demand[:, 0], "absolute", limit=ba.Chance(30.0, 0.2))
    with pytest.raises(ba.InputError, match="no EVPI"):
        _ = decision.evpi
