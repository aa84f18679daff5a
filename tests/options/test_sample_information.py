import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayesaction as ba

SIZES = np.array([5, 20, 80, 320, 1280])


def normal_normal(sizes, mean=0.3, sd=1.0, noise=5.0):
    spread = sd**2 / np.sqrt(sd**2 + noise**2 / sizes)
    return spread * stats.norm.pdf(mean / spread) - mean * stats.norm.sf(mean / spread)


@pytest.fixture
def effect():
    return np.random.default_rng(0).normal(0.3, 1, 40_000)  # The very seed that evsi uses by default.


def sample_mean(effect, size, rng):
    return rng.normal(effect, 5 / np.sqrt(size))


def test_normal_normal(effect):
    found = ba.evsi({"old": 0, "new": effect}, effect, sample_mean, SIZES, cost=lambda n: 20 + n / 2, population=1000)
    truth = normal_normal(SIZES)
    assert (np.abs(found.value - truth) < 3 * found.mcse).all()
    assert (found.mcse < 0.003).all()
    assert found.best_size == SIZES[np.argmax(1000 * truth - SIZES / 2)] == 80
    assert found.near_best.tolist() == [False, False, True, False, False]
    np.testing.assert_allclose(found.table()["net_gain"], 1000 * found.value - 20 - SIZES / 2)
    assert repr(found).startswith("The best size is 80.")


def test_no_study_pays(effect):
    found = ba.evsi({"old": 0, "new": effect}, effect, sample_mean, SIZES, cost=1)
    assert found.best_size == 0
    assert not found.near_best.any()


def test_two_binomial_arms():
    rates = pd.DataFrame(np.random.default_rng(1).random((20_000, 2)), columns=["a", "b"]).assign(site="x")

    def trial(given, size, rng):
        assert given["site"][0] == "x"
        return rng.binomial(size, given["a"]), rng.binomial(size, given["b"])

    found = ba.evsi(rates[["a", "b"]], rates, trial, [1, 10])
    means = [(np.arange(size + 1) + 1) / (size + 2) for size in (1, 10)]
    truth = [np.maximum.outer(each, each).mean() - 0.5 for each in means]
    assert (np.abs(found.value - truth) < 3 * found.mcse).all()


def test_a_test_that_never_changes_the_treatment():
    cancer = np.random.default_rng(2).permutation(np.arange(20_000) < 18_000)
    months = {
        "radiotherapy": np.where(cancer, 16.7, 34.8) - 1,
        "surgery": 0.65 * (np.where(cancer, 20.3, 34.8) - 1),
        "nothing": np.where(cancer, 5.6, 34.8),
    }
    np.testing.assert_allclose(ba.choose(months).table()["expected_utility"], [17.51, 13.4875, 8.52])
    found = ba.evsi(months, cancer, lambda ill, size, rng: rng.random(len(ill)) < np.where(ill, 0.7, 0.02), 1)
    assert found.value == 0
    assert found.evpi == pytest.approx(0.1)


def test_a_study_cannot_change_the_draws(effect):
    def careless(given, size, rng):
        given += rng.normal(0, 5 / np.sqrt(size), len(given))
        return given

    before = effect.copy()
    found = ba.evsi({"old": 0, "new": effect}, effect, careless, [20, 20])
    assert found.value[0] == found.value[1]
    assert (effect == before).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"study": lambda effect, size, rng: effect[:size]}, "one row for each draw"),
        ({"study": lambda effect, size, rng: effect.mean()}, "for each draw"),
        ({"sizes": [0, 5]}, "greater than 0"),
        ({"sizes": []}, "finite number"),
        ({"cost": [1, 2]}, "5 sizes but 2 costs"),
        ({"population": -1}, "population"),
    ],
)
def test_refusals(effect, changes, message):
    with pytest.raises(ba.InputError, match=message):
        ba.evsi({"old": 0, "new": effect}, effect, **{"study": sample_mean, "sizes": SIZES} | changes)
