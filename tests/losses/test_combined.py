"""Scaling and adding losses, in Python and in text."""

import ast

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesaction as ba
from bayesaction import losses
from bayesaction.losses.combined import Scaled
from bayesaction.losses.parse import parse_loss

DRAWS = np.random.default_rng(0).gamma(3, size=(4000, 3))


def test_a_sum_is_solved_exactly():
    # Between 1 and 10 the slope is 2·(1/3) + 2·(a - 11/3).
    decision = ba.decide(np.array([0.0, 1.0, 10.0]), 2 * losses.Absolute() + losses.Squared())
    assert_allclose(decision.action, 10 / 3, rtol=1e-12)
    assert_allclose(decision.risk, 2 * 37 / 9 + 549 / 27, rtol=1e-12)
    assert decision.optimality == "exact"


def test_a_sum_of_linear_losses_is_a_newsvendor():
    summed = ba.decide(DRAWS[1:], "absolute + 10 * pinball(0.9)")
    assert_allclose(summed.action, ba.decide(DRAWS[1:], "newsvendor(10, 2)").action, rtol=1e-12)


def test_a_sum_with_zero_one_finds_the_best_atom():
    counts = np.random.default_rng(0).geometric(0.3, 2000)
    risks = [np.mean((counts != a) + 0.03 * (counts - a) ** 2) for a in range(10)]
    decision = ba.decide(counts, "zero_one + 0.03 * squared")
    assert decision.action == np.argmin(risks)


@pytest.mark.parametrize(
    "text", ["squared", "pinball(0.9)", "linex(1)", "huber(1)", "circular", "euclidean", "interval_score(0.1)"]
)
def test_a_factor_scales_the_risk_and_nothing_else(text):
    plain, scaled = ba.decide(DRAWS, text), ba.decide(DRAWS, 7 * parse_loss(text))
    assert_allclose([scaled.action, scaled.action_mcse], [plain.action, plain.action_mcse])
    assert_allclose([scaled.risk, scaled.risk_mcse], [7 * plain.risk, 7 * plain.risk_mcse])
    assert_allclose(scaled.regret(plain.action + 1), 7 * plain.regret(plain.action + 1))


def test_a_factor_may_differ_by_cell():
    assert_allclose(ba.decide(DRAWS, np.array([1, 2, 3]) * losses.Squared()).risk, DRAWS.var(axis=0) * [1, 2, 3])
    frame, factors = pd.DataFrame(DRAWS, columns=list("abc")), pd.Series({"c": 3, "a": 1, "b": 2})
    assert_allclose(ba.decide(frame, factors * losses.Squared()).risk, DRAWS.var(axis=0) * [1, 2, 3])


def test_a_scaled_cost_matrix_keeps_its_labels():
    decision = ba.decide(ba.Categorical([[0.9, 0.1]] * 2, ["a", "b"]), losses.CostMatrix(1 - np.eye(2)) * [1, 10])
    assert decision.action.tolist() == ["a", "a"]
    assert_allclose(decision.risk, [0.1, 1])


def test_scaled_forwards_every_hook():
    hooks = {name for name in vars(losses.Loss) if not name.startswith("_")} - {"changed"}
    assert {name for name in hooks if getattr(Scaled, name) is getattr(losses.Loss, name)} == set()


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        ("2*absolute + squared", "2 * Absolute() + Squared()"),
        ("Huber(delta=1) * 0.5 + zero-one-within(1e-3)", "0.5 * Huber(1) + ZeroOneWithin(0.001)"),
        ("3 * (linex(-1) + relative-squared)", "3 * (Linex(-1) + RelativeSquared())"),
        ("zero-one(joint=true)", "ZeroOne(joint=True)"),
    ],
)
def test_text_names_a_loss(text, spelt):
    assert str(parse_loss(text)) == spelt


def test_a_caller_may_evaluate_the_arguments():
    loss = parse_loss("price * newsvendor(price-cost, overage=cost)", lambda node: len(ast.unparse(node)))
    assert str(loss) == "5 * Newsvendor(12, 4)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-1 * squared", "greater than 0"),
        ("[1, 2, 3] * false_discovery_rate(0.1)", "one factor"),
        ("squared - absolute", "Cannot read"),
        ("squared * absolute", "Cannot read"),
        ("squared + 1", "Cannot read"),
        ("2 * hubber(1)", "Did you mean 'huber'"),
        ("huber", r"huber\(delta\)"),
        ("huber(print(1))", "Cannot read"),
        ("huber(1" + "0" * 400 + ")", "finite number|must be a number"),
        ("+".join(["squared"] * 200), "over 100 operations"),
        ("squared + euclidean", "one kind"),
        ("squared + interval_score(0.1)", "cannot be added"),
    ],
    ids=lambda each: each[:30],
)
def test_refusal_names_the_cause(text, message):
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        ba.decide(DRAWS, text)
