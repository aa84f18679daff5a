"""The same losses on posteriors without draws, against textbook answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import bayesaction as ba
from bayesaction import losses

Z = stats.norm.ppf(0.95)
GAMMA = stats.gamma(5, scale=2)
NORMALS = {
    "scipy": lambda: stats.norm(3, 2),
    "gaussian": lambda: ba.Gaussian(3, 4),
    "mixture": lambda: ba.GaussianMixture([0.4, 0.6], [3, 3], [4, 4]),
    "log density": lambda: ba.LogDensity(lambda x: -((x - 3) ** 2) / 8, (-np.inf, np.inf)),
}


@pytest.mark.parametrize("posterior", NORMALS)
@pytest.mark.parametrize(
    ("loss", "action", "risk"),
    [
        ("linex(0.5)", 2, 0.5),
        ("linex(-2)", 7, 8),
        ("huber(2)", 3, 4 * (stats.norm.pdf(1) - 2 * stats.norm.sf(1) + 0.5)),
        ("newsvendor(19, 1)", 3 + 2 * Z, 40 * stats.norm.pdf(Z)),
        ("circular", 3, 1 - np.exp(-2)),
        ("zero_one_within(1)", 3, 2 * stats.norm.sf(0.5)),
        ("interval_score(0.1)", [3 - 2 * Z, 3 + 2 * Z], 80 * stats.norm.pdf(Z)),
        ("shortest_interval(0.9)", [3 - 2 * Z, 3 + 2 * Z], 4 * Z),
        ("2 * absolute + squared", 3, 4 * (2 / np.pi) ** 0.5 + 4),
    ],
)
def test_normal(posterior, loss, action, risk):
    decision = ba.decide(NORMALS[posterior](), loss)
    assert_allclose(decision.action, action, rtol=1e-7)
    assert_allclose(decision.risk, risk, rtol=1e-8)
    assert not np.any(decision.action_mcse)


@pytest.mark.parametrize(
    ("posterior", "loss", "action", "risk"),
    [
        (GAMMA, "linex(1)", 5 * np.log(3), 10 - 5 * np.log(3)),
        (GAMMA, "stein", 8, special.digamma(5) - np.log(4)),
        (GAMMA, "relative_squared", 6, 1 / 4),
        (stats.lognorm(1), "relative_absolute", np.exp(-1), 2 * stats.norm.cdf(1) - 1),
        (stats.poisson(4), "linex(1)", 4 - 4 / np.e, 4 / np.e),
        (stats.poisson(4), "zero_one_within(1)", 4, 1 - stats.poisson(4).pmf([3, 4, 5]).sum()),
        (stats.binom(10, 0.5), "shortest_interval(0.85)", [3, 7], 4),
        (stats.expon(), "shortest_interval(0.9)", [0, np.log(10)], np.log(10)),
        (stats.expon(), "zero_one_within(0.5)", 0.5, np.exp(-1)),
        (stats.cauchy(1), "shortest_interval(0.5)", [0, 2], 2),
        (stats.norm(1), "zero_one_within(10)", 1, 0),
        (stats.vonmises(2, 1), "circular", 1, 1 - special.i1(2) / special.i0(2)),
        (GAMMA, "zero_one_within(2)", 2 / np.tanh(0.25), None),  # The density is the same at both ends.
    ],
)
def test_other_shapes(posterior, loss, action, risk):
    decision = ba.decide(posterior, loss)
    assert_allclose(decision.action, action, rtol=1e-8, atol=1e-12)
    assert_allclose(
        decision.risk, 1 - np.diff(GAMMA.cdf([action - 2, action + 2]))[0] if risk is None else risk, 1e-8, 1e-14
    )


def test_shortest_intervals_of_many_skewed_cells():
    shapes = np.array([1.5, 3, 30])
    found = ba.decide(stats.gamma(shapes), losses.ShortestInterval(0.9)).action
    for shape, (low, high) in zip(shapes, found, strict=True):
        each = stats.gamma(shape)
        assert_allclose([each.cdf(high) - each.cdf(low), each.pdf(low)], [0.9, each.pdf(high)], rtol=1e-8)


def test_a_window_finds_the_better_of_two_peaks():
    mixture = ba.GaussianMixture([0.3, 0.7], [0, 5], [0.01, 1])
    assert_allclose(ba.decide(mixture, "zero_one_within(0.2)").action, 0, atol=1e-5)
    assert_allclose(ba.decide(mixture, "zero_one_within(1)").action, 5, atol=1e-5)


def test_equal_peaks_give_the_first_and_list_the_other():
    window = ba.decide(stats.beta([0.5, 2], [0.5, 2]), "zero_one_within(0.1)")
    assert_allclose([*window.action, *window.ties[0]], [0.1, 0.5, 0.9])
    assert window.ties[1] is None


def test_a_flat_density_reports_its_ties():
    assert_allclose(ba.decide(stats.uniform(), "zero_one_within(0.1)").ties, [0.1, 0.9])
    assert_allclose(ba.decide(stats.uniform(), "shortest_interval(0.5)").ties, [[0, 0.5], [0.5, 1]], atol=1e-12)


def test_huber_on_a_skewed_density():
    root = optimize.brentq(lambda a: np.diff(stats.expon.sf([a - 0.5, a + 0.5]))[0] + 0.5, 0.5, 2, xtol=1e-14)
    assert_allclose(ba.decide(stats.expon(), "huber(0.5)").action, root, rtol=1e-8)


def test_vectors():
    cov, matrix = np.array([[2, 1], [1, 3]]), np.array([[1, 0.5], [0.5, 4]])
    quadratic = ba.decide(ba.Gaussian([1, 2], cov), losses.Quadratic(matrix))
    assert_allclose([*quadratic.action, quadratic.risk], [1, 2, np.trace(matrix @ cov)])
    euclidean = ba.decide(ba.Gaussian([1, 2, 3], np.eye(3)), "euclidean")
    assert_allclose(euclidean.action, [1, 2, 3], rtol=1e-8)
    assert_allclose(euclidean.risk, stats.chi(3).mean(), rtol=1e-3)


def test_a_grid_may_start_at_zero_if_it_has_no_mass_there():
    grid = ba.Grid([0, 1, 2, 4], mass=[0, 1, 1, 1])
    actions = [ba.decide(grid, loss).action for loss in ("stein", "relative_squared", "relative_absolute")]
    assert_allclose(actions, [12 / 7, 4 / 3, 1])


@pytest.mark.parametrize(
    ("posterior", "loss", "message"),
    [
        (stats.t(5), "linex(1)", "infinite"),
        (stats.lognorm(1), "linex(-1)", "infinite"),
        (stats.cauchy(), "huber(1)", "infinite"),
        (stats.expon(), "stein", "infinite"),
        (stats.gamma(2), "relative_squared", "infinite"),
        (stats.expon(), "relative_absolute", "infinite"),
        (stats.norm(10), "relative_squared", "both sides of 0"),
        (stats.poisson(3), "stein", "can be 0"),
    ],
)
def test_an_infinite_risk_is_refused(posterior, loss, message):
    with pytest.raises(ba.InputError, match=message):
        ba.decide(posterior, loss)
