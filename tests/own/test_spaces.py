"""Action spaces, against enumeration and linear programming."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from scipy import optimize

import bayesaction as ba
from bayesaction import losses

GENERATOR = np.random.default_rng(0)
DRAWS = GENERATOR.gamma([3, 5, 8, 2], 1, (150, 4))
COST = np.array([1.0, 2.3, 1.7, 3.1])
CONVEX = [losses.Squared(), losses.Absolute(), losses.Pinball(0.85), losses.AsymmetricSquared(9)]


def as_function(loss):
    return lambda theta, a: loss(theta, a)


def linear_programme(draws, level, rows, limits, weights=None):
    """The least total pinball risk of amounts that are not negative, with rows·amounts ≤ limits."""
    count, cells = draws.shape
    shares = np.full(count, 1 / count) if weights is None else weights / weights.sum()
    covers = np.hstack([-np.tile(np.eye(cells), (count, 1)), -np.eye(draws.size)])
    matrix = np.vstack([covers, np.pad(np.atleast_2d(rows), ((0, 0), (0, draws.size)))])
    found = optimize.linprog(
        np.r_[np.full(cells, 1 - level), shares.repeat(cells)], matrix, np.r_[-draws.ravel(), limits]
    )
    return found.fun - (1 - level) * (shares @ draws).sum(), -found.ineqlin.marginals[-1]


def best_whole(loss, feasible):
    table = np.array([loss(DRAWS, a).mean(axis=0) for a in range(16)])
    actions = np.array(list(product(range(16), repeat=4)))
    return table[actions[feasible(actions)], np.arange(4)].sum(axis=1).min()


@pytest.mark.parametrize("loss", CONVEX, ids=str)
def test_bounds_and_whole_numbers_match_enumeration(loss):
    draws = GENERATOR.gamma(2, 2, (31, 200))
    whole = ba.decide(draws, loss, actions=ba.Integers(2, 5.5))
    np.testing.assert_allclose(whole.risk, np.min([loss(draws, a).mean(axis=0) for a in range(2, 6)], axis=0))
    assert (whole.optimality, whole.action.dtype) == ("exact", np.int64)
    bounded = ba.decide(draws, loss, actions=ba.Interval(3, 4))
    np.testing.assert_array_equal(bounded.action, ba.decide(draws, loss).action.clip(3, 4))
    np.testing.assert_allclose(bounded.risk, loss(draws, bounded.action).mean(axis=0))


def test_bounds_align_by_label_and_a_pressed_action_has_no_error():
    frame = pd.DataFrame(DRAWS[:, :2], columns=["x", "y"])
    found = ba.decide(ba.Draws(frame, independent=True), "squared", actions=ba.Interval(high={"y": 1, "x": 9}))
    assert found.action.tolist() == pytest.approx([DRAWS[:, 0].mean(), 1])
    assert found.action_mcse["y"] == 0 < found.action_mcse["x"]


def test_ties_are_cut_to_the_space():
    assert ba.decide([0.5, 7.5], "absolute", actions=ba.Integers(0, 5)).ties == (1, 5)
    assert ba.decide([0.0, 1.0], "squared", actions=ba.Integers()).ties == (0, 1)
    assert ba.decide([0.0, 1.0], "squared", actions=[1, 3, 0]).ties == [0]


@pytest.mark.parametrize("total", [0, 5, 25, 1000])
@pytest.mark.parametrize("weighted", [False, True])
def test_budget_matches_highs(total, weighted):
    weights = GENERATOR.random(len(DRAWS)) if weighted else None
    risk, price = linear_programme(DRAWS, 0.85, COST, total, weights)
    for loss, optimality in ((losses.Pinball(0.85), "exact"), (as_function(losses.Pinball(0.85)), "searched")):
        found = ba.decide(ba.Draws(DRAWS, weights), loss, actions=ba.Budget(COST, total))
        assert found.total_risk == pytest.approx(risk, rel=1e-7)
        assert COST @ found.action <= total
        assert (found.action >= 0).all()
        assert found.optimality == optimality
        assert total == 0 or found.shadow_price == pytest.approx(price, abs=1e-5)


@pytest.mark.parametrize("loss", [losses.Squared(), losses.AsymmetricSquared(9)], ids=str)
@pytest.mark.parametrize("space", [ba.Budget(COST, 14), ba.Simplex()], ids=["budget", "simplex"])
def test_smooth_losses_share_a_resource_as_slsqp_does(loss, space):
    draws = DRAWS / 30 if isinstance(space, ba.Simplex) else DRAWS
    row = optimize.LinearConstraint(*((np.ones(4), 1, 1) if isinstance(space, ba.Simplex) else (COST, 0, 14)))
    truth = optimize.minimize(
        lambda a: loss(draws, a).mean(axis=0).sum(),
        np.full(4, 0.25),
        bounds=[(0, None)] * 4,
        constraints=row,
        tol=1e-13,
    )
    np.testing.assert_allclose(ba.decide(draws, loss, actions=space).action, truth.x, atol=1e-5)


@pytest.mark.parametrize("loss", CONVEX, ids=str)
@pytest.mark.parametrize("total", [3, 11.5, 23])
def test_integer_budget_matches_enumeration(loss, total):
    truth = best_whole(loss, lambda actions: actions @ COST <= total + 1e-9)
    found = ba.decide(DRAWS, loss, actions=ba.Budget(COST, total, integer=True))
    assert found.total_risk == pytest.approx(truth)
    assert (found.gap, found.optimality) == (0, "exact")


def test_a_budget_with_a_fixed_cost_of_ordering():
    def loss(theta, a):
        return np.abs(theta - a) + 1.5 * (a > 0)

    found = ba.decide(DRAWS, loss, actions=ba.Budget(COST, 15, integer=True))
    assert found.total_risk == pytest.approx(best_whole(loss, lambda actions: actions @ COST <= 15 + 1e-9))
    assert ba.decide(DRAWS, loss, actions=ba.Budget(COST, 15)).total_risk <= found.total_risk + 1e-9


def test_a_large_integer_budget_reports_a_gap_that_holds():
    draws, cost = GENERATOR.gamma(9, 3, (101, 3000)), GENERATOR.uniform(1, 9, 3000)
    found = ba.decide(draws, "pinball(0.8)", actions=ba.Budget(cost, 20 * cost.sum(), integer=True))
    relaxed = ba.decide(draws, "pinball(0.8)", actions=ba.Budget(cost, 20 * cost.sum()))
    assert cost @ found.action <= 20 * cost.sum()
    assert 0 <= found.gap < 1e-5 * found.total_risk
    assert found.total_risk - found.gap >= relaxed.total_risk


def test_one_budget_spans_the_variables_of_a_dict():
    posterior = dict(zip("wxyz", DRAWS.T, strict=True))
    found = ba.decide(posterior, "pinball(0.85)", actions=ba.Budget(dict(zip("zyxw", COST[::-1], strict=True)), 25))
    assert COST @ [found.action[name] for name in "wxyz"] == pytest.approx(25)
    assert all(error > 0 for error in found.action_mcse.values())


ROWS, LIMITS = np.array([COST, [1, 1, 0, 0], [0, -1, 1, 0]]), np.array([30, 7, 2.5])


@pytest.mark.parametrize("own", [False, True])
def test_linear_constraints_match_highs_and_enumeration(own):
    loss = as_function(losses.Pinball(0.85)) if own else losses.Pinball(0.85)
    found = ba.decide(DRAWS, loss, actions=ba.LinearConstraints(ROWS, at_most=LIMITS, low=0))
    assert found.total_risk == pytest.approx(linear_programme(DRAWS, 0.85, ROWS, LIMITS)[0], rel=1e-4 if own else 1e-8)
    assert (ROWS @ found.action <= LIMITS + 1e-9).all()
    whole = ba.decide(DRAWS, loss, actions=ba.LinearConstraints(ROWS, at_most=LIMITS, low=0, integer=True))
    assert whole.total_risk == pytest.approx(
        best_whole(loss, lambda each: (each @ ROWS.T <= LIMITS + 1e-9).all(axis=1))
    )


def test_a_portfolio_on_the_simplex():
    returns = pd.DataFrame(GENERATOR.normal([0.02, 0.08, -0.1], [0.05, 0.3, 0.1], (2000, 3)), columns=list("xyz"))
    found = ba.decide(returns, utility=lambda r, w: r @ w - (r @ w) ** 2, actions=ba.Simplex())
    grid = np.linspace(0, 1, 1001)
    mixed = returns.to_numpy() @ np.array([grid, 1 - grid, 0 * grid])
    assert found.action.sum() == pytest.approx(1, abs=1e-12)
    assert found.action["z"] == 0
    assert found.action["x"] == pytest.approx(grid[(mixed - mixed**2).mean(axis=0).argmax()], abs=1e-3)


def test_a_rough_vector_loss_finds_the_deeper_well():
    draws = GENERATOR.normal(size=(500, 2)) * 0.3 + np.where(np.arange(500)[:, None] % 5 < 3, [3, -2], [-2, 2])
    found = ba.decide(draws, lambda t, a: np.abs(t - a).max(axis=-1) > 0.7)
    np.testing.assert_allclose(found.action, [3, -2], atol=0.2)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (ba.Interval(2, 1), "empty"),
        (ba.Integers(0.2, 0.8), "empty"),
        (ba.Interval(np.nan, 1), "NaN"),
        (ba.Interval([1, 2], 3), "shaped"),
        ([], "1 to 1,000,000 choices"),
        (["a", "b"], "must be finite numbers"),
        ("many", "list of choices"),
        (ba.Budget(COST, -1), "total"),
        (ba.Budget(-COST, 1), "cost"),
        (ba.LinearConstraints(COST, at_most=-1, low=0), "empty"),
    ],
)
def test_senseless_spaces_are_refused(space, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ba.decide(DRAWS, "squared", actions=space)


def test_a_vector_risk_with_no_minimum_is_refused():
    with pytest.raises(ValueError, match="no minimum"):
        ba.decide(DRAWS, utility=lambda theta, a: theta @ a)


def test_a_portfolio_with_fractional_bounds_is_fully_invested():
    returns = np.random.default_rng(0).normal([0.05, 0.1, 0.2], 0.2, (2000, 3))
    space = ba.LinearConstraints([1, 1, 1], 1, 1, low=0.2, high=0.5)
    shares = ba.decide(returns, utility=lambda r, a: r @ a, actions=space).action
    np.testing.assert_allclose(shares, [0.2, 0.3, 0.5])


@pytest.mark.parametrize("seed", range(12))
def test_a_searched_vector_matches_a_linear_programme(seed):
    generator = np.random.default_rng(seed)
    costs, inside = generator.normal(generator.normal(size=4), size=(50, 4)), generator.uniform(0, 3, 4)
    low, high = inside - generator.random(4), inside + generator.random(4)
    rows = generator.uniform(-1, 3, (2, 4))
    sides = rows @ inside
    space = ba.LinearConstraints(rows, [sides[0], -np.inf], sides + np.array([0, 0.3]), low, high)
    decision = ba.decide(costs, lambda cost, a: cost @ a, actions=space)
    best = optimize.linprog(costs.mean(axis=0), rows[1:], sides[1:] + 0.3, rows[:1], sides[:1], np.c_[low, high])
    np.testing.assert_allclose(decision.action, best.x, atol=1e-6)


def test_a_vectors_bounds_stay_whole_for_evpi():
    draws, high = np.random.default_rng(0).normal([0, 5, 10], size=(3, 3)), np.array([1, 2, 3])
    decision = ba.decide(draws, "euclidean", actions=ba.Box([0, 0, 0], high))
    known = np.linalg.norm(draws - np.clip(draws, 0, high), axis=1).mean()
    with pytest.warns(ba.ReliabilityWarning):
        assert decision.evpi == pytest.approx(decision.risk - known, abs=1e-6)


def test_a_bounded_forecast_still_sums_to_one():
    outcomes = np.repeat([0, 1, 2], [100, 600, 300])
    forecast = ba.decide(outcomes, "log_loss", actions=ba.Interval(0.2, 1)).action
    np.testing.assert_allclose(forecast, [0.2, 0.8 * 6 / 9, 0.8 * 3 / 9], atol=1e-5)


def test_complex_actions_are_listed_or_refused():
    draws = np.array([0.9 + 1.2j, 0.5 + 0.4j, -0.1 + 0.3j])
    assert ba.decide(draws, "squared", actions=[-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]).action == 1 + 1j
    with pytest.raises(ba.InputError, match="is complex here"):
        ba.decide(draws, "squared", actions=ba.Interval(0, 1))


def test_a_budget_with_no_feasible_amount_is_refused():
    with pytest.raises(ba.InputError, match=r"theta\[1\] is infinite at every amount"):
        ba.decide(
            np.array([[3.0, -1], [4, 2], [5, 1]]),
            lambda theta, a: np.where(a > theta, np.inf, theta - a),
            actions=ba.Budget(1, 3, integer=True),
        )


def test_one_draw_leaves_the_chance_of_a_change_open():
    decision = ba.decide([2.0], lambda theta, a: np.where(a > theta, 5.0, theta - a), actions=[3, 4, 5])
    with pytest.warns(ba.ReliabilityWarning):
        assert decision.p_change >= 0.5


def test_a_searched_action_is_printed_with_its_error():
    angles = np.random.default_rng(0).normal(3, 0.3, 2000)
    assert "2.992 ± 0.007" in str(ba.decide(angles, "circular", actions=ba.Interval(0, 6.3)))


def test_parameters_that_differ_by_cell_are_printed_as_ranges():
    draws = np.random.default_rng(0).normal(size=(2000, 2))
    assert "Newsvendor(1.5 to 4, 2)" in str(ba.decide(draws, losses.Newsvendor([4, 1.5], 2)))


def test_a_vector_of_labels_is_not_taken_for_one_choice(tmp_path):
    words = np.random.default_rng(0).choice(["a", "b", "c"], (2000, 2), p=[0.1, 0.6, 0.3])
    ba.decide(words, "zero_one(joint=True)").report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count(">b</td>") == 2
    with pytest.raises(ba.InputError, match="vector of labels"):
        ba.decide(words, "zero_one(joint=True)", criterion=ba.CVaR(0.5))


USE = pd.DataFrame([[1.0, 2.0], [3.0, 1.0]], ["flour", "oven"], ["loaf", "bun"])
STOCK = {"oven": 9.0, "flour": 8.0}


@pytest.mark.parametrize(
    ("matrix", "at_most", "best"),
    [
        (USE, pd.Series(STOCK), [3, 2]),
        (USE.to_dict("index"), STOCK, [3, 2]),
        (xr.DataArray(USE), xr.DataArray(pd.Series(STOCK)), [3, 2]),
        (pl.DataFrame(USE.to_dict("list")), [8, 9], [3, 2]),
        (xr.DataArray(USE.loc["flour"]), 8, [1.2, 5.6]),
        (USE.loc["flour"], 8, [1.2, 5.6]),
    ],
)
def test_constraints_align_by_label_on_both_axes(matrix, at_most, best):
    wanted = pd.DataFrame({"bun": [10.0], "loaf": [10.0]})
    action = ba.decide(wanted, "squared", actions=ba.LinearConstraints(matrix, at_most=at_most)).action
    np.testing.assert_allclose(action, best, atol=2e-3)


def test_a_side_with_other_labels_than_the_rows_is_refused():
    with pytest.raises(ba.InputError, match="rows are 'flour', 'oven'"):
        ba.decide(
            {"bun": [1], "loaf": [2]}, "squared", actions=ba.LinearConstraints(USE, at_most={"oven": 9, "egg": 8})
        )


def test_a_vector_of_a_dicts_variables_comes_back_by_name():
    assert ba.decide({"x": [1.0, 1, 4], "y": [2.0, 2, 9]}, "euclidean").action == pytest.approx({"x": 1, "y": 2})
