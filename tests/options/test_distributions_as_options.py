import numpy as np
import pandas as pd
import pytest
from scipy import stats
from shared_data import DATA, needs_data

import bayesaction as ba


def normal_excess(lead, sd):
    """E[max(X, 0)] for X ~ N(lead, sd²)."""
    return sd * stats.norm.pdf(lead / sd) + lead * stats.norm.cdf(lead / sd)


@needs_data
def test_cookie_cats():
    counts = pd.read_csv(DATA / "ab" / "cookie_cats_counts.csv")
    arms = {
        row.arm: stats.beta(1 + row.retained_day7, 1 + row.players - row.retained_day7) for row in counts.itertuples()
    }
    choice = ba.choose(arms)
    assert choice.action == "gate_30"
    assert choice.p_best["gate_30"] == pytest.approx(0.999223, abs=5e-7)
    assert choice.expected_regret["gate_30"] == pytest.approx(5.478e-7, abs=5e-11)
    assert choice.expected_regret["gate_40"] == pytest.approx(0.00820173, abs=5e-9)
    assert choice.evpi_mcse == 0


@pytest.mark.parametrize("gap", [0.0, 1.0, 5.0, 12.0])
@pytest.mark.parametrize(("location", "sds"), [(0.0, (1.0, 1.0)), (1e3, (1e-4, 1.0)), (0.0, (3e5, 2e2))])
@pytest.mark.parametrize("kind", ["utility", "loss"])
def test_tiny_regrets_keep_their_digits(gap, location, sds, kind):
    sd, sign = np.hypot(*sds), 1 if kind == "utility" else -1
    choice = ba.choose(
        **{kind: {"A": stats.norm(location, sds[0]), "B": stats.norm(location + sign * gap * sd, sds[1])}}
    )
    assert choice.p_best["A"] == pytest.approx(stats.norm.sf(gap), rel=1e-6, abs=0)
    assert choice.evpi == pytest.approx(normal_excess(-gap * sd, sd), rel=1e-6, abs=0)


@pytest.mark.parametrize("kind", ["utility", "loss"])
def test_discrete_ties_are_shared(kind):
    lottery = stats.rv_discrete(values=([0, 2, 3.5], [0.3, 0.5, 0.2]))
    arms = {"a": stats.binom(4, 0.5), "b": stats.binom(6, 0.3, loc=-1), "c": lottery, "d": 2}
    supports = [np.arange(5.0), np.arange(-1.0, 6), np.array([0, 2, 3.5]), np.array([2.0])]
    outcomes = np.stack(np.meshgrid(*supports), axis=-1).reshape(-1, 4)
    chances = arms["a"].pmf(outcomes[:, 0]) * arms["b"].pmf(outcomes[:, 1]) * lottery.pmf(outcomes[:, 2])
    outcomes *= 1 if kind == "utility" else -1
    best = outcomes.max(axis=1, keepdims=True)
    table = ba.choose(**{kind: arms}).table()
    np.testing.assert_allclose(
        table["p_best"], chances @ ((outcomes == best) / (outcomes == best).sum(1, keepdims=True))
    )
    np.testing.assert_allclose(table["expected_regret"], chances @ (best - outcomes))


def test_cells_against_a_sure_payoff():
    leads = np.linspace(-3, 3, 200).reshape(20, 10)
    choice = ba.choose({"wait": 0, "act": stats.Normal(mu=leads, sigma=2)})
    np.testing.assert_allclose(choice.p_best["act"], stats.norm.cdf(leads / 2))
    np.testing.assert_allclose(choice.expected_regret["wait"], normal_excess(leads, 2))
    assert ((choice.action == "act") == (leads > 0)).all()


def test_a_batch_of_exponential_arms():
    rates = np.array([1.0, 2.0, 5.0])
    choice = ba.choose(loss=stats.expon(scale=1 / rates))
    assert choice.action == 2
    np.testing.assert_allclose(choice.p_best, rates / rates.sum())
    np.testing.assert_allclose(choice.expected_regret, 1 / rates - 1 / rates.sum())


def test_arms_with_poles():
    choice = ba.choose({"A": stats.beta(0.5, 1), "B": stats.beta(0.25, 1)})
    assert choice.p_best["A"] == pytest.approx(2 / 3)
    assert choice.evpi == pytest.approx(0.75 / 1.75 - 0.5 / 1.5)


def test_our_own_distributions():
    choice = ba.choose({"A": ba.Gaussian(1, 4), "B": ba.Categorical([0.5, 0.5], labels=[0, 1])})
    assert choice.p_best["A"] == pytest.approx((stats.norm.cdf(0.5) + 0.5) / 2)


def test_correlated_options_are_refused():
    with pytest.raises(ba.InputTypeError, match="joint draws"):
        ba.choose(stats.multivariate_normal([0, 1], [[1, 0.9], [0.9, 1]]))
