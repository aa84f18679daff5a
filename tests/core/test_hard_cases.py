"""Small inputs on which other tools go wrong. The answers were worked out in exact arithmetic."""

import numpy as np
import pytest

import bayesaction as ba
from bayesaction import Draws

TINY = 2.0**-40

CASES = {
    "a large offset": (1e9 + np.array([1, 2, 3, 10]) / 1024, "squared", 1e9 + 4 / 1024, 12.5 / 1024**2),
    "no rounding": ([1048, 1049, 1050.5, 1050.5], "squared", 1049.5, 1.125),
    "float32": (np.float32([2**24, 1, 1, 1, -(2**24)]), "squared", 0.6, 112589990684262.64),
    "weights": (Draws([0, 10, 20], [18, 1, 1]), "squared", 1.5, 22.75),
    "log-weights that underflow": (
        Draws([1, 2, 3, 99], log_weights=[-10000, -10001, -9998, -np.inf]),
        "squared",
        2.729599535096745,
        0.4256744522525475,
    ),
    "a huge draw of no weight": (Draws([1e200, 1, 1e200, 3, 1e200], [0, 1, 0, 1, 0]), "squared", 2, 1),
    "one draw": (Draws([7.25], [0.3]), "absolute", 7.25, 0),
    "a dominant weight": (Draws([0, 10, 20], [0.05, 0.05, 0.9]), "absolute", 20, 1.5),
    "tiny weights": (Draws([1, 2, 3, 4, 50], 1e-12 * np.array([6, 1, 1, 1, 1])), "absolute", 1, 5.5),
    "huge weights": (Draws([1, 2, 4], [1e308, 1e308, 1e308]), "absolute", 2, 1),
    "no interpolation": ([1, 2, 3, 4, 100], "pinball(0.9)", 100, 7.8),
    "weights that sum to 1": (Draws(range(1, 8), [0.1, 0.1, 0.3, 0.2, 0.1, 0.1, 0.1]), "pinball(0.25)", 3, 0.5),
    "tiny values": (TINY * np.array([1, 2, 3, 10]), "asymmetric_squared(0.25)", 46 / 7 * TINY, 5.775493205504175e-24),
    "unsigned integers": (np.uint8([0, 255, 255]), "absolute", 255, 85),
    "complex draws": ([1 + 1j, 3 - 1j], "squared", 2, 2),
}


@pytest.mark.parametrize(("draws", "loss", "action", "risk"), CASES.values(), ids=CASES)
def test_right_answer(draws, loss, action, risk):
    decision = ba.decide(draws, loss)
    assert decision.action == pytest.approx(action, rel=1e-14, abs=0)
    assert decision.risk == pytest.approx(risk, rel=1e-13, abs=0)
    assert decision.ties is None
    assert decision.optimality == "exact"


@pytest.mark.parametrize(
    ("draws", "loss", "tie"),
    [
        (Draws(range(1, 7), [0.3] * 6), "absolute", (3, 4)),
        (Draws([1, 2, 3], [0.1, 0.2, 0.3]), "absolute", (2, 3)),
        (Draws([1, 2, 9], [1, 0, 1]), "absolute", (1, 9)),
        (np.arange(10), "pinball(0.7)", (6, 7)),
        (np.arange(1000), "pinball(0.999)", (998, 999)),
    ],
)
def test_an_interval_of_optima_gives_its_midpoint(draws, loss, tie):
    decision = ba.decide(draws, loss)
    assert (decision.ties, decision.action) == (tie, np.mean(tie))


def test_a_million_float32_rows_do_not_drift():
    draws = (1000 + np.random.default_rng(0).standard_normal((1_000_000, 8))).astype(np.float32)
    np.testing.assert_allclose(ba.decide(draws, "squared").action, draws.mean(axis=0, dtype=float), rtol=1e-13)


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        (Draws([1, 2, 3], [0, 0, 0]), "all zero"),
        (Draws([1, 2, 3], [-3.2, -1.1, -0.4]), "log_weights"),
        (Draws([1, 2, 3], [1, np.nan, 1]), "nan at position 1"),
        (Draws([1, 2, 3], log_weights=[0, np.inf, 1]), "inf at position 1"),
        (Draws([1, 2, 3], log_weights=[-np.inf] * 3), "all -inf"),
        (Draws([1, 2, 3], [1, 1]), "3 draws"),
        (Draws([1, 2, 3], [1, 1, 1], [0, 0, 0]), "one of them"),
        (Draws([1, 2, 3], counts=[1, 0.5, 1]), "whole numbers"),
        (Draws(np.ones((3, 3)), chain_axis=0, draw_axis=-2), "its own axis"),
        (Draws([1, 2], draw_axis=1), "axes 0 to 0"),
        ([1, 2, np.nan, 4, np.nan], r"theta is missing or NaN at draw 2 .*nan_policy"),
        ([1, 2, np.inf], "is inf at draw 2"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), "missing"),
        ([], "empty"),
        (np.empty((5, 0)), "empty"),
        ([[1, 2], [3]], "ragged"),
        (["a", "b"], "holds labels"),
        (3.0, "Cannot use float"),
        ("draws.csv", "read"),
    ],
)
@pytest.mark.parametrize("loss", ["squared", "absolute", "asymmetric_squared(2)"])
def test_bad_draws_are_refused(draws, loss, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ba.decide(draws, loss)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ("pinball(1)", "between 0 and 1"),
        ("pinball(90)", "not 90"),
        ("pinball", r"pinball\(q\)"),
        ("asymmetric_squared(0)", "greater than 0"),
        ("sqared", "Did you mean 'squared'"),
        (ba.losses.Squared, "not its class"),
        (None, "one loss"),
    ],
)
def test_bad_losses_are_refused(loss, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ba.decide([1, 2], loss)


def test_a_risk_too_large_for_a_float_is_refused():
    with pytest.raises(ValueError, match="too large"):
        ba.decide([1e200, -1e200], "squared")


def test_binary_cross_entropy_is_not_the_thresholded_mean():
    theta = np.array([0.8, 0.8, 0.8, 1e-3])
    decision = ba.decide(theta, "binary_cross_entropy")
    assert theta.mean() > 0.5
    assert (decision.action, decision.risk) == (0, pytest.approx(-np.log(1 - theta).mean()))
    assert decision.risk_at(1) == pytest.approx(-np.log(theta).mean())


def test_categorical_cross_entropy_is_not_the_likeliest_class():
    theta = np.array([[0.9, 0.1, 0], [0.7, 0.2, 0.1], [1e-4, 0.4, 0.5999]])
    decision = ba.decide(theta, "categorical_cross_entropy")
    assert theta.mean(axis=0).argmax() == 0
    assert (decision.action, decision.risk) == (1, pytest.approx(-np.log(theta[:, 1]).mean()))


def test_cross_entropy_takes_zero_log_zero_as_zero_and_reports_ties():
    assert ba.decide([0, 0.5], "binary_cross_entropy").risk == pytest.approx(np.log(2) / 2)
    assert ba.decide(Draws([1, 0.2], [0, 1]), "binary_cross_entropy").action == 0
    tied = ba.decide([0.25, 0.75], "binary_cross_entropy")
    assert (tied.action, tied.ties) == (0, [1])


@pytest.mark.parametrize(
    ("draws", "loss", "message"),
    [
        ([0, 1, 1], "binary_cross_entropy", "LogLoss"),
        ([[0, 1], [1, 0]], "categorical_cross_entropy", "LogLoss"),
        ([0, 0.5, 1], "binary_cross_entropy", "Every label has infinite risk"),
        ([0.5, 1.2], "binary_cross_entropy", "outside 0 to 1"),
        ([[0.5, 0.7]], "categorical_cross_entropy", "sum to 1"),
        ([0.5, 0.5], "categorical_cross_entropy", "needs a vector"),
    ],
)
def test_what_is_no_probability_is_refused(draws, loss, message):
    with pytest.raises(ValueError, match=message):
        ba.decide(draws, loss)
