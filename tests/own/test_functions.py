"""However a function is written, it gives the right answer or a clear error."""

import functools
import math

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayesaction as ba

GENERATOR = np.random.default_rng(0)
DRAWS = GENERATOR.normal(10, 1, (400, 3))
MEANS = DRAWS.mean(axis=0)
PRODUCTS = ["bun", "loaf", "tart"]
SHOP = xr.Dataset(
    {
        "demand": (("chain", "draw", "product"), GENERATOR.poisson([20, 30, 10], (2, 300, 3))),
        "price": (("chain", "draw"), GENERATOR.normal(5, 0.3, (2, 300))),
    },
    coords={"product": PRODUCTS},
)


def best_order(price, cost):
    profit = [(price * np.minimum(SHOP.demand, a) - cost * a).mean(["chain", "draw"]) for a in range(60)]
    return np.argmax(profit, axis=0), np.max(profit, axis=0)


@pytest.mark.parametrize(
    "loss",
    [
        lambda theta, a: (theta - a) ** 2,
        lambda theta, a, power=2: np.abs(theta - a) ** power,
        functools.partial(lambda theta, a, power: np.abs(theta - a) ** power, power=2),
        lambda theta, a: (theta - a) ** 2 if a > 0 else theta**2 - a,
        lambda theta, a: math.pow(theta - a, 2),
        "(theta - a)**2",
    ],
)
def test_spellings_of_one_loss_agree(loss):
    np.testing.assert_allclose(ba.decide(DRAWS, loss).action, MEANS, atol=1e-5)
    np.testing.assert_allclose(ba.decide(DRAWS[:, 0], loss).action, MEANS[0], atol=1e-5)


def test_a_utility_is_minus_a_loss():
    found = ba.decide(DRAWS, utility=lambda theta, a: 1 - (theta - a) ** 2)
    np.testing.assert_allclose(found.expected_utility, 1 - DRAWS.var(axis=0))
    np.testing.assert_allclose(found.risk, DRAWS.var(axis=0) - 1)


@pytest.mark.parametrize(("cells", "shift"), [((256,), (256,)), ((300,), (300,)), ((6, 50), (50,)), ((5, 7), (5, 1))])
def test_a_closure_over_cells_is_never_misbroadcast(cells, shift):
    draws, offsets = GENERATOR.standard_normal((1100, *cells)), GENERATOR.uniform(-2, 2, shift)
    found = ba.decide(draws, lambda theta, a: (theta + offsets - a) ** 2)
    np.testing.assert_allclose(found.action, draws.mean(axis=0) + offsets, atol=2e-3)
    assert found.action_mcse.mean() == pytest.approx(1100**-0.5, rel=0.1)


def test_parameters_follow_their_cells_through_tiles():
    draws, shift = GENERATOR.standard_normal((2000, 700)), GENERATOR.uniform(-2, 2, 700)
    found = ba.decide(draws, lambda theta, shift, a: (theta + shift - a) ** 2, parameters={"shift": shift})
    np.testing.assert_allclose(found.action, draws.mean(axis=0) + shift, atol=2e-3)


@pytest.mark.parametrize(
    "utility",
    [lambda demand, price, cost, a: price * np.minimum(demand, a) - cost * a, "price*min(demand, a) - cost*a"],
)
def test_named_variables_broadcast_and_parameters_align_by_label(utility):
    cost = pd.Series({"tart": 3.0, "bun": 1.0, "loaf": 2.0})
    found = ba.decide(SHOP, utility=utility, parameters={"cost": cost}, actions=ba.Integers(0, 59))
    action, profit = best_order(SHOP.price, xr.DataArray([1, 2, 3], dims="product"))
    assert found.action["product"].values.tolist() == PRODUCTS
    np.testing.assert_array_equal(found.action, action)
    np.testing.assert_allclose(found.expected_utility, profit)
    assert (found.margin > 0).all()


def test_named_columns_of_a_frame_and_arrays_of_a_dict():
    columns = {"low": DRAWS[:, 0], "high": DRAWS[:, 1] + 4, "unused": DRAWS[:, 2]}
    for posterior in (columns, pd.DataFrame(columns)):
        found = ba.decide(posterior, lambda low, high, a: (low - a) ** 2 + (high - a) ** 2)
        assert found.action == pytest.approx((MEANS[0] + MEANS[1] + 4) / 2)


def test_a_function_of_theta_serves_every_variable():
    found = ba.decide(pd.DataFrame(DRAWS, columns=PRODUCTS), lambda theta, a: (theta - a) ** 2)
    pd.testing.assert_series_equal(found.action, pd.Series(MEANS, PRODUCTS))


def test_labels_truth_values_and_whole_numbers_arrive_as_they_were_given():
    costs = np.array([[0, 1], [5, 0]])
    assert ba.decide([0, 0, 0, 1], lambda t, a: costs[t, a], actions=[0, 1]).action == 1
    assert ba.decide([True, False, False], lambda t, a: ~t == a, actions=[False, True]).action == 0
    assert ba.decide(["wet", "dry", "dry"], lambda t, a: t != a, actions=["wet", "dry"]).action == "dry"


def test_treatment_choice():
    """Bayesian Data Analysis, section 9.3."""

    def months(cancer, treatment):
        if treatment == "nothing":
            return np.where(cancer, 5.6, 34.8)
        if treatment == "radiotherapy":
            return np.where(cancer, 16.7, 34.8) - 1
        return 0.65 * (np.where(cancer, 20.3, 34.8) - 1)

    cancer = ba.Draws([True, False], weights=[0.9, 0.1])
    found = ba.decide(cancer, utility=months, actions=["nothing", "surgery", "radiotherapy"])
    assert found.action == "radiotherapy"
    assert [-found.risk_at(each) for each in ("radiotherapy", "surgery", "nothing")] == pytest.approx(
        [17.51, 13.4875, 8.52]
    )


def test_choices_may_be_any_objects_or_a_dict_of_them():
    windows = [(0, 5), (9, 11), (10, 30)]
    found = ba.decide(DRAWS[:, 0], lambda t, a: (t < a[0]) | (t > a[1]), actions=windows)
    assert (found.action, found.runner_up) == ((9, 11), (10, 30))
    assert found.risk_at((0, 5)) == 1
    assert ba.decide(DRAWS[:, 0], "squared", actions={"small": 5, "large": 11}).action == "large"


@pytest.mark.parametrize(
    "loss", [lambda t, a: ((t - a) ** 2).sum(axis=-1), lambda t, a: (t - a) ** 2 @ np.ones(3), "sum((theta - a)**2)"]
)
def test_a_function_that_sums_over_cells_makes_one_vector_decision(loss):
    found = ba.decide(DRAWS, loss)
    np.testing.assert_allclose(found.action, MEANS, atol=1e-4)
    assert found.risk == pytest.approx(DRAWS.var(axis=0).sum())
    np.testing.assert_allclose(found.action_mcse, 1 / 20, rtol=0.5)


def test_a_penalty_on_all_actions_couples_cells_though_the_result_is_per_cell():
    found = ba.decide(DRAWS, lambda t, a: (t - a) ** 2 + np.maximum(np.sum(a) - 24, 0) ** 2)
    cut = 3 * (MEANS.sum() - 24) / 10
    np.testing.assert_allclose(found.action, MEANS - cut, atol=1e-3)


def test_a_vector_decision_in_each_cell():
    draws = GENERATOR.normal(size=(300, 2, 3))
    found = ba.decide(draws, lambda t, a: ((t - a) ** 2).sum(axis=-1))
    np.testing.assert_allclose(found.action, draws.mean(axis=0), atol=1e-4)
    assert found.risk.shape == (2,)


def test_one_action_for_a_vector_and_a_vector_action_for_one_number():
    assert ba.decide(DRAWS, lambda t, a: (t[:, 0] + t[:, 1] - a) ** 2).action == pytest.approx(MEANS[:2].sum())
    found = ba.decide(DRAWS[:, 0], lambda t, a: (t - a[0]) ** 2 + (2 * t - a[1]) ** 2, actions=ba.Box([0, 0], [30, 15]))
    np.testing.assert_allclose(found.action, [MEANS[0], 15], atol=1e-4)


def test_variables_of_unlike_shapes_come_in_their_own():
    posterior = {"beta": DRAWS, "other": DRAWS[:, :2]}
    found = ba.decide(posterior, lambda beta, other, a: (beta.sum(axis=1) - other[:, 1] - a) ** 2)
    assert found.action == pytest.approx(MEANS[0] + MEANS[2])


def test_a_function_cannot_change_the_draws():
    def careless(theta, a):
        theta -= a
        return theta**2

    draws = DRAWS[:50, 0].copy()
    assert ba.decide(draws, careless).action == pytest.approx(draws.mean())
    np.testing.assert_array_equal(draws, DRAWS[:50, 0])


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda t, a: np.sqrt(t - a), r"gives nan for theta\[\d\] at theta = [\d.]+ and action = [\d.]+"),
        (lambda t, a: np.where(a > 11, -np.inf, t), "gives -inf"),
        (lambda t, a: np.mean((t - a) ** 2), "do not average"),
        (lambda t, a: np.mean((t - a) ** 2, axis=0), "do not average"),
        (lambda t, a: (t - t.mean(axis=0) - a) ** 2, "mixes the draws"),
        (lambda t, a: t - a + 1j, "complex128"),
        (lambda t, a: t.nothing, "AttributeError"),
        (lambda t, u, a: t + u - a, "one variable"),
        (lambda a: a, r"loss\(theta, action\)"),
    ],
)
def test_faulty_functions_are_refused(loss, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ba.decide(DRAWS, loss)


def test_a_misspelt_variable_or_parameter_is_named():
    with pytest.raises(ValueError, match=r"'demnd'.*'demand'"):
        ba.decide(SHOP, lambda demnd, price, a: demnd * price - a)
    with pytest.raises(ValueError, match=r"'cots'.*'cost'"):
        ba.decide(SHOP, lambda demand, cost, a: demand * cost - a, parameters={"cots": 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getcwd() + a", "not arithmetic"),
        ("open(a)", "no function 'open'"),
        ("[a for a in demand]", "not arithmetic"),
        ("demand.real.imag + a", "not arithmetic"),
        ("abs(demand, a)", "takes 1 argument"),
        ("(demand - a)^2", r"write \*\*"),
        ("demand + a +", "Cannot read"),
        ("a" + " + demand" * 300, "over 2,000 characters"),
        ("-" * 150 + "a", "nested over 100"),
        ("(demnd - a)**2", "Did you mean 'demand'"),
        ("9**9**9**9 + demand + a", "No feasible action"),
    ],
)
def test_expressions_are_arithmetic_only(text, message):
    with pytest.raises(ValueError, match=message):
        ba.decide(SHOP, text)


def test_a_variable_called_a_needs_another_name_for_the_action():
    posterior = {"a": DRAWS[:, 0]}
    with pytest.raises(ValueError, match="action_name"):
        ba.decide(posterior, "(a - 1)**2")
    assert ba.decide(posterior, "(a - guess)**2", action_name="guess").action == pytest.approx(MEANS[0])


@pytest.mark.parametrize(
    ("loss", "best"),
    [
        (lambda theta, a: (theta - a) ** 2 + a.sum(), 2.5),
        (lambda theta, a: (theta - a) ** 2 if a > 4 else theta + 9, 4),
    ],
)
def test_one_column_is_not_mixed_with_its_own_trials(loss, best):
    assert ba.decide(np.array([[2.0], [3], [4]]), loss).action == pytest.approx([best], abs=1e-6)
