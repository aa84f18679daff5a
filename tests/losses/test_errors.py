"""Error bars cover the truth, and doubtful draws raise a warning. The full study is benchmarks/loss_coverage.py."""

import numpy as np
import pytest

import bayesaction as ba
from benchmarks.loss_coverage import coverage

CONVEX = [
    ("linex(0.5)", "normal"),
    ("huber(0.5)", "skewed"),
    ("circular", "normal"),
    ("relative_squared", "skewed"),
    ("relative_absolute", "skewed"),
    ("stein", "skewed"),
    ("2*absolute + squared", "skewed"),
    ("interval_score(0.2)", "skewed"),
    ("euclidean", "plane"),
    ("quadratic([[2, 1], [1, 2]])", "plane"),
    ("log_loss", "labels"),
    ("brier", "probabilities"),
]
ROUGH = [("zero_one_within(0.3)", "normal"), ("shortest_interval(0.9)", "skewed")]


@pytest.mark.parametrize(("loss", "shape"), CONVEX + ROUGH)
def test_coverage_on_weighted_chains(loss, shape):
    action, risk, warned = coverage(loss, shape, "weighted, ρ = 0.5", 600)
    most = 0.975 if (loss, shape) in CONVEX else 1
    assert 0.92 <= action <= most
    assert 0.92 <= risk <= most
    assert warned < 0.02


@pytest.mark.parametrize(
    ("loss", "scale", "message"),
    [
        ("linex(5)", 1, "few .*draws decide the answer"),
        ("circular", 100, "no clear direction"),
        ("interval_score(0.0005)", 1, "draws beyond the quantile"),
    ],
)
def test_doubtful_draws_warn(loss, scale, message):
    decision = ba.decide(scale * np.random.default_rng(0).normal(size=4000), loss)
    with pytest.warns(ba.ReliabilityWarning, match=message):
        repr(decision)


@pytest.mark.parametrize(
    "loss", ["linex(1)", "huber(1)", "circular", "stein", "euclidean", "zero_one_within(1)", "shortest_interval(0.5)"]
)
def test_a_constant_has_no_error_even_with_a_draw_left_out(loss):
    draws = np.ones((300, 2))
    assert not ba.decide(draws, loss).action_mcse.any()
    draws[3, 1] = np.nan
    decision = ba.decide(draws, loss, nan_policy="omit")
    np.testing.assert_allclose(decision.action, 1)
    np.testing.assert_allclose(decision.action_mcse, 0, atol=1e-12)
