"""CVaR, the entropic risk, and limits on the chance of a bad outcome."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import bayesaction as ba
from bayesaction import losses

DRAWS = np.random.default_rng(0).gamma(3, 2, 1000)


def loss_is_theta(theta, a):
    return theta


def test_cvar_splits_an_atom():
    for posterior in (np.repeat([0.0, 1.0], [98, 2]), ba.Draws([0.0, 1.0], weights=[0.98, 0.02])):
        assert ba.decide(posterior, loss_is_theta, actions=[0], criterion=ba.CVaR(0.95)).risk == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("criterion", "value"),
    [
        (ba.CVaR(0.9), lambda table: np.sort(table)[..., 900:].mean(axis=-1)),
        (ba.Entropic(0.5), lambda table: special.logsumexp(0.5 * table, axis=-1, b=1 / 1000) / 0.5),
        (ba.Entropic(500), lambda table: special.logsumexp(500 * table, axis=-1, b=1 / 1000) / 500),
        (ba.Entropic(1e-14), lambda table: table.mean(axis=-1)),
    ],
    ids=["cvar", "entropic", "overflowing", "cancelling"],
)
def test_criteria_match_a_grid(criterion, value):
    loss = losses.Pinball(0.7)
    found = ba.decide(DRAWS, loss, criterion=criterion)
    assert found.risk == pytest.approx(value(loss(DRAWS, found.action)), rel=1e-10)
    assert found.risk <= value(loss(DRAWS, np.linspace(0, 30, 3001)[:, None])).min() + 1e-6


@pytest.mark.parametrize(
    ("criterion", "value"), [(ba.CVaR(0.9), 1 + 2 * stats.norm.pdf(stats.norm.ppf(0.9)) / 0.1), (ba.Entropic(0.7), 2.4)]
)
def test_criteria_on_a_normal_distribution(criterion, value):
    assert ba.decide(stats.norm(1, 2), loss_is_theta, actions=[0], criterion=criterion).risk == pytest.approx(
        value, rel=1e-6
    )


def test_caution_changes_the_choice():
    def payoff(theta, a):
        return theta if a == "gamble" else 4.0

    assert ba.decide(DRAWS, utility=payoff, actions=["sure", "gamble"]).action == "gamble"
    assert ba.decide(DRAWS, utility=payoff, actions=["sure", "gamble"], criterion=ba.CVaR(0.5)).action == "sure"
    assert ba.decide(DRAWS, utility=payoff, actions=["sure", "gamble"], limit=ba.Chance(-2, 0.01)).action == "sure"


def test_the_error_of_cvar_matches_its_scatter():
    found = ba.decide(
        np.random.default_rng(1).normal(size=(2000, 300)), "absolute", actions=[0], criterion=ba.CVaR(0.9)
    )
    assert found.risk_mcse.mean() == pytest.approx(found.risk.std(), rel=0.1)


@pytest.mark.parametrize("bad", [lambda demand, a: demand > a, "theta > a"])
def test_a_service_level_gives_the_quantile(bad):
    found = ba.decide(DRAWS, "squared", limit=ba.Chance(bad, at_most=0.05))
    assert found.action == np.sort(DRAWS)[949]
    assert 0.5 < found.action_mcse / ba.decide(DRAWS, "pinball(0.95)").action_mcse < 2
    whole = ba.decide(DRAWS, "squared", actions=ba.Integers(0, 50), limit=ba.Chance(bad, 0.05))
    assert whole.action == np.ceil(found.action)


def test_a_limit_may_read_a_variable_that_the_loss_does_not():
    posterior = {"demand": DRAWS, "space": DRAWS[::-1] + 1}
    found = ba.decide(posterior, lambda demand, a: (demand - a) ** 2, limit=ba.Chance(lambda space, a: a > space, 0.1))
    assert found.action == np.sort(DRAWS + 1)[100]


def test_what_cannot_be_meant_is_refused():
    with pytest.raises(ValueError, match="None of the choices"):
        ba.decide(DRAWS, "squared", actions=[1, 2], limit=ba.Chance(0.1, 0.01))
    with pytest.raises(ValueError, match="total loss"):
        ba.decide(DRAWS.reshape(-1, 2), "squared", actions=ba.Budget(1, 3), criterion=ba.CVaR(0.9))
    with pytest.raises(ValueError, match="between 0 and 1"):
        ba.CVaR(95)


def test_cvar_warns_of_heavy_tails_and_not_of_light_ones():
    def doubts(draws):
        return ba.choose(loss={"A": draws, "B": draws + 50}, criterion=ba.CVaR(0.95)).warnings

    generator = np.random.default_rng(0)
    assert sum(bool(doubts(generator.normal(size=1000))) for _ in range(40)) <= 1
    assert sum("heavy" in str(doubts(generator.pareto(0.7, size=4000))) for _ in range(10)) >= 7


SICK = np.repeat(["sick", "well"], [100, 900])
TREATMENT = losses.CostMatrix(pd.DataFrame([[0, 3], [1, 0]], ["sick", "well"], ["treat", "send"]))


@pytest.mark.parametrize(
    ("posterior", "loss", "actions", "reckless", "safe"),
    [
        (SICK, TREATMENT, None, "send", "treat"),
        (SICK, 2 * TREATMENT, ["send", "treat"], "send", "treat"),
        (ba.Categorical({"sick": 0.1, "well": 0.9}), TREATMENT, None, "send", "treat"),
        (SICK, "zero_one", None, "well", "sick"),
    ],
)
def test_a_limit_sees_a_labelled_action_by_its_label(posterior, loss, actions, reckless, safe):
    def limited(at_most):
        limit = ba.Chance(lambda state, a: (state == "sick") & (a == reckless), at_most)
        return ba.decide(posterior, loss, actions=actions, limit=limit).action

    assert (limited(0.15), limited(0.05)) == (reckless, safe)


def test_a_limit_beside_a_numeric_loss_sees_numeric_classes():
    sizes = ba.Categorical([0.1, 0.2, 0.7], labels=[10, 20, 30])
    assert ba.decide(sizes, "squared", limit=ba.Chance(lambda size, a: a > size, 0.1)).action == pytest.approx(20)


@pytest.mark.parametrize("loss", ["euclidean", "interval_score(0.1)", "ranking"])
def test_a_limit_function_beside_a_loss_of_vectors_is_refused(loss):
    with pytest.raises(ba.InputError, match="a limit cannot be a function"):
        ba.decide(DRAWS.reshape(-1, 4), loss, limit=ba.Chance(lambda theta, a: a > theta, 0.1))


def test_a_criterion_does_not_drop_an_intervals_mass():
    with pytest.raises(ba.InputError, match="nothing to weigh"):
        ba.decide(DRAWS, "2*shortest_interval(0.8)", actions=ba.Interval(0, 30), criterion=ba.CVaR(0.5))


def test_a_scaled_loss_of_labels_stays_a_choice():
    chances = np.random.default_rng(1).dirichlet([2, 9, 3], 500)
    decision = ba.decide(chances, "2*categorical_cross_entropy", criterion=ba.CVaR(0.9))
    assert decision.action == 1
    assert decision.risk == pytest.approx(np.sort(-2 * np.log(chances[:, 1]))[450:].mean())


def test_a_cautious_joint_mode_is_the_mode():
    votes = np.random.default_rng(2).random((300, 3)) < [0.2, 0.9, 0.7]
    assert ba.decide(votes, "zero_one(joint=True)", criterion=ba.Entropic(0.5)).action.tolist() == [0, 1, 1]


def test_a_cautious_forecast_hedges():
    """The worse half of the log losses is least when the two likeliest outcomes get equal chances."""
    outcomes = np.repeat([0, 1, 2], [100, 600, 300])
    forecast = ba.decide(outcomes, "log_loss", criterion=ba.CVaR(0.5)).action
    np.testing.assert_allclose(forecast, [0.2, 0.4, 0.4], atol=1e-3)


def test_cautious_evpi_of_an_interval_is_its_whole_risk():
    decision = ba.decide(DRAWS[:200], "interval_score(0.2)", criterion=ba.CVaR(0.5))
    with warnings.catch_warnings(action="ignore", category=ba.ReliabilityWarning):
        assert decision.evpi == pytest.approx(decision.risk)


def test_the_one_allowed_label_is_alone_near_optimal():
    assert ba.decide(
        SICK[np.random.default_rng(3).permutation(1000)], TREATMENT, limit=ba.Chance(2, 0.05)
    ).near_optimal() == ["treat"]
