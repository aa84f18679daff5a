"""Small inputs with answers known in exact arithmetic, and inputs that defeat the obvious method."""

from decimal import Decimal, localcontext
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import bayesaction as ba
from bayesaction import losses
from bayesaction.kernels.exponential import above_tangent


def decide(draws, loss, weights=None):
    return ba.decide(ba.Draws(np.array(draws, float), weights=weights, independent=True), loss)


@pytest.mark.parametrize(
    ("draws", "weights", "loss", "action", "risk"),
    [
        ([800, 801, 803], None, "linex(1)", 800.7496000719, 0.58373326143341),
        ([1, 2, 6], None, "linex(1e-14)", 2.9999999999999765, 2.333333333333323e-28),
        ([0, 3000, 6000], None, "linex(1)", np.log(3), 3000 - np.log(3)),
        ([0, 3000, 6000], None, "linex(-1)", 6000 - np.log(3), 3000 - np.log(3)),
        ([-1e6, 0, 3000], [0, 1, 1], "linex(1)", np.log(2), 1500 - np.log(2)),
        ([[3, -4]] * 4, None, "euclidean", [3, -4], 0),
        ([[0, 0], [1, 0], [1, 0], [1, 0], [-3, 0]], None, "euclidean", [1, 0], 1),
        ([[0, 0], [10, 0], [10, 1]], [2, 1, 1], "euclidean", [0, 0], 5.0124689052802225),
        ([[0, 0], [2, 0], [1, 3]], None, "euclidean", [1, 3**-0.5], (3 + 3**0.5) / 3),  # Fermat's point.
        ([3, 3.1, -3.1, -2.9], None, "circular", -3.1168127193581507, 0.009890789105851264),
        ([-1e-9, 3e-9], None, "circular", 1e-9, 2e-18),
        ([1, 2, 4], None, "stein", 12 / 7, np.log(7 / 6)),
        ([1, 2, 4], None, "relative_squared", 4 / 3, 2 / 9),
        ([0, 1, 2, 4], [0, 1, 1, 1], "relative_absolute", 1, 5 / 12),
        ([-1, -2, -4], None, "relative_absolute", -1, 5 / 12),
        ([0, 1, 2, 100], None, "huber(2)", 5 / 3, 589 / 12),
        ([7.25], None, "huber(1)", 7.25, 0),
        ([1, 2, 3, 4, 100], None, "newsvendor(9, 1)", 100, 78),
        ([0.1, 0.7, 0.8, 0.9, 5], None, "zero_one_within(0.1)", 0.8, 0.4),
        ([0, 1, 1.5, 2, 9], None, "shortest_interval(0.6)", [1, 2], 1),
        ([0, 1, 2, 3, 4, 5, 6, 7, 8, 99], [0.1] * 10, "shortest_interval(0.9)", [0, 8], 8),
        ([0, 1, 2, 3, 10], None, "interval_score(0.5)", [1, 3], 8.4),
    ],
)
def test_known_answer(draws, weights, loss, action, risk):
    decision = decide(draws, loss, weights)
    assert_allclose(decision.action, action, rtol=1e-12)
    assert_allclose(decision.risk, risk, rtol=1e-12)


@pytest.mark.parametrize(
    ("draws", "loss", "ends", "risk"),
    [
        ([0, 1, 10, 11], "huber(1)", [2, 9], 4.5),
        ([[0, 0], [3, 4], [6, 8], [30, 40]], "euclidean", [[3, 4], [6, 8]], 13.75),
        ([[0, 0], [3, -4], [6, -8], [30, -40]], "euclidean", [[3, -4], [6, -8]], 13.75),
        ([[1], [2], [4], [9]], "euclidean", [[2], [4]], 2.5),
        ([0, 2.0943951023931953, 4.1887902047863905], "circular", [-np.pi, np.pi], 1),
        ([0, 1, 9], "zero_one_within(2)", [-1, 2], 1 / 3),
    ],
)
def test_a_flat_risk_gives_its_midpoint_and_ends(draws, loss, ends, risk):
    decision = decide(draws, loss)
    assert_allclose(decision.ties, ends, rtol=1e-12)
    assert_allclose(decision.action, np.mean(ends, axis=0), rtol=1e-12)
    assert_allclose(decision.risk, risk, rtol=1e-12)


def test_separate_optima_give_the_first_and_list_the_others():
    window = decide([0, 1, 5, 6, 20], "zero_one_within(0.6)")
    assert (window.action, window.ties) == (0.5, [5.5])
    interval = decide([0, 1, 5, 6], "shortest_interval(0.5)")
    assert (interval.action.tolist(), interval.ties) == ([0, 1], [[5, 6]])


def test_exponential_keeps_its_digits_everywhere():
    sizes = np.geomspace(1e-30, 700, 400)
    values = np.concatenate([sizes, -sizes, np.linspace(-2, 2, 200), [-1e5]])
    with localcontext(prec=120):
        exact = [float(Decimal(each).exp() - Decimal(each) - 1) for each in values]
    assert_allclose(above_tangent(values.copy()), exact, rtol=1e-14)
    assert_allclose(above_tangent(np.array([710, np.inf, -np.inf, np.nan, 0])), [np.inf, np.inf, np.inf, np.nan, 0])


def test_many_tiles_agree_with_peers():
    generator = np.random.default_rng(0)
    draws, weights = generator.gamma(2, size=(3000, 200)), generator.uniform(size=3000)
    rates, deltas = generator.uniform(0.1, 2, 200), np.geomspace(1e-4, 50, 200)
    linex = -special.logsumexp(-rates * draws, axis=0, b=weights[:, None] / weights.sum()) / rates
    assert_allclose(decide(draws, losses.Linex(rates), weights).action, linex, rtol=1e-12)
    huber = [
        optimize.brentq(lambda a, x=x, delta=delta: weights @ np.clip(a - x, -delta, delta), 0, 20, xtol=1e-14)
        for x, delta in zip(draws.T, deltas, strict=True)
    ]
    assert_allclose(decide(draws, losses.Huber(deltas), weights).action, huber, rtol=1e-10)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-12), (0, 1e12), (1e9, 1)])
def test_location_and_scale_do_not_matter(offset, scale):
    draws = np.round(np.random.default_rng(2).gamma(2, size=(201, 2)) * 1024) / 1024
    for plain, moved in (
        (losses.Huber(0.5), losses.Huber(0.5 * scale)),
        (losses.Linex(2), losses.Linex(2 / scale)),
        (losses.ZeroOneWithin(0.3), losses.ZeroOneWithin(0.3 * scale)),
        (losses.Euclidean(), losses.Euclidean()),
    ):
        found = decide(offset + scale * draws, moved).action
        assert_allclose((found - offset) / scale, decide(draws, plain).action, rtol=1e-6 if offset else 1e-11)


CLOUDS = {
    "round": lambda g: g.normal(size=(50, 5)),
    "needle": lambda g: g.normal(size=(50, 3)) * [1, 1e-3, 1e-5],
    "slanted needle": lambda g: g.normal(size=(50, 1)) * [1, 2, 3] + 1e-3 * g.normal(size=(50, 3)),
    "heavy tails": lambda g: g.standard_cauchy((30, 2)) ** 3,
    "lattice": lambda g: g.integers(3, size=(12, 2)).astype(float),
    "three points": lambda g: g.normal(size=(3, 2)),
    "two clusters": lambda g: g.normal(size=(20, 2)) + np.repeat([0, 1000], 10)[:, None],
    "more components than draws": lambda g: g.normal(size=(4, 30)),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("weighted", [False, True])
def test_geometric_median_meets_its_optimality_condition(cloud, weighted):
    generator = np.random.default_rng(3)
    draws = np.stack([CLOUDS[cloud](generator) for _ in range(300)], axis=1)
    weights = generator.exponential(size=len(draws)) ** (2 * weighted)
    offsets = draws - decide(draws, "euclidean", weights).action
    distances, shares = np.linalg.norm(offsets, axis=-1), weights / weights.sum()
    force = np.einsum("i,ijk->jk", shares, offsets / np.where(distances > 0, distances, 1)[..., None])
    assert (np.linalg.norm(force, axis=-1) <= shares @ (distances == 0) + 1e-8).all()


@pytest.mark.parametrize("seed", range(5))
def test_windows_agree_with_every_pair_of_draws(seed):
    generator = np.random.default_rng(seed)
    draws, weights = generator.poisson(9, 25) / 4, generator.integers(4, size=25)
    pairs = list(combinations_with_replacement(np.sort(draws), 2))
    held = np.array([weights[(low <= draws) & (draws <= high)].sum() for low, high in pairs]) / weights.sum()
    widths = np.diff(pairs)[:, 0]
    assert decide(draws, "shortest_interval(0.7)", weights).risk == widths[held >= 0.7].min()
    assert_allclose(decide(draws, "zero_one_within(0.25)", weights).risk, 1 - held[widths <= 0.5].max())


def test_an_interval_reports_its_coverage_and_scores_others():
    draws = np.arange(10.0)
    shortest = decide(draws, "shortest_interval(0.75)")
    assert (shortest.coverage, shortest.risk_at([1, 9]), shortest.risk_at([1, 3])) == (0.8, 8, np.inf)
    assert_allclose(decide(draws, "interval_score(0.5)").risk_at([0, 8]), 8.4)
    table = ba.decide(pd.DataFrame({"x": draws, "y": -draws}), "interval_score(0.5)").action
    assert table.to_dict("index") == {"x": {"low": 2, "high": 7}, "y": {"low": -7, "high": -2}}


def test_quadratic_is_the_trace_and_aligns_by_label():
    draws = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)) @ [[1, 2], [0, 1]], columns=["x", "y"])
    matrix = pd.DataFrame([[5, 1], [1, 2]], index=["x", "y"], columns=["x", "y"])
    for given in (matrix, matrix.iloc[::-1], matrix.to_numpy()):
        decision = ba.decide(draws, losses.Quadratic(given))
        assert_allclose(decision.risk, np.trace(matrix @ draws.cov(ddof=0)))
        assert_allclose(decision.action, draws.mean())


@pytest.mark.parametrize(
    ("draws", "loss", "message"),
    [
        ([[1, 1], [2, 0]], "relative_squared", r"theta\[1\] can be 0"),
        ([[1, 1], [2, 0]], "relative_absolute", r"theta\[1\] can be 0"),
        ([[1, 1], [2, 0]], "stein", r"theta\[1\] can be 0"),
        ([[1, 1], [2, -1]], "stein + squared", r"theta\[1\] can be negative"),
        ([1, 2], "linex(0)", "other than 0"),
        ([1, 2], "huber(-1)", "greater than 0"),
        ([1, 2], "newsvendor(1, 0)", "overage must be"),
        ([1, 2], "shortest_interval(95)", "between 0 and 1"),
        ([1, 2], "euclidean", "needs a vector"),
        ([[1e-170, 0], [0, 1e-170], [0, 0]], "euclidean", "Rescale"),
        ([[1, 2]], "quadratic([[1, 2], [2, 1]])", "positive semi-definite"),
        ([[1, 2]], "quadratic([[1e10, 2], [2, 1e-10]])", "positive semi-definite"),
        ([[1, 2]], "quadratic([[1, 0, 0], [0, 1, 0]])", "square"),
        ([[1, 2, 3]], "quadratic([[1, 0], [0, 1]])", "2 rows, but there are 3 components"),
    ],
)
def test_refusal_names_the_cause(draws, loss, message):
    with pytest.raises(ba.InputError, match=message):
        decide(draws, loss)


def test_formulas_take_plain_numbers_and_leave_them_unchanged():
    theta = np.array([1.0, 2.0])
    assert_allclose(losses.Linex(1)(theta, 2), [np.e - 2, 0])
    assert_allclose([losses.Linex(1)(1, 2), losses.Stein()(1, 2)], [np.e - 2, 1 - np.log(2)])
    assert losses.Stein()(1.0, -1.0) == np.inf
    assert losses.Huber(1)(np.uint8(5), np.uint8(2)) == 2.5
    assert theta.tolist() == [1, 2]
