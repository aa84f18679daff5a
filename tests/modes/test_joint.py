from collections import Counter

import numpy as np
import pytest
from scipy import stats

import bayesaction as ba
from bayesaction.losses import ZeroOne

JOINT = ZeroOne(joint=True)


def generator():
    return np.random.default_rng(2)


def test_whole_vectors_are_counted_and_differ_from_the_marginal_modes():
    rows = generator().permutation(np.repeat([[0, 0], [1, 1], [1, 2], [2, 1]], [400, 250, 300, 250], axis=0))
    decision = ba.decide(rows, JOINT)
    np.testing.assert_array_equal(decision.action, [0, 0])
    np.testing.assert_array_equal(decision.runner_up, [1, 2])
    assert decision.risk == pytest.approx(2 / 3)
    assert decision.risk_at([1, 1]) == pytest.approx(19 / 24)
    np.testing.assert_array_equal(ba.decide(rows, "zero_one").action, [1, 1])


def test_indicators_in_many_dimensions_and_cells():
    draws = generator().random((3000, 3, 12)) < generator().beta(0.4, 0.4, (3, 12))
    decision = ba.decide(draws, JOINT)
    for cell in range(3):
        [(row, times)] = Counter(map(tuple, draws[:, cell])).most_common(1)
        assert (tuple(decision.action[cell]), decision.risk[cell]) == (row, pytest.approx(1 - times / 3000))


def test_tied_vectors_of_labels():
    decision = ba.decide(ba.Draws([["b", "a"], ["a", "c"], ["b", "a"], ["a", "c"], ["a", "a"]]), JOINT)
    assert (list(decision.action), decision.ties) == (["a", "c"], [["b", "a"]])


def test_vectors_that_hardly_recur_warn():
    with pytest.warns(ba.ReliabilityWarning, match="too sparse"):
        ba.decide(generator().integers(2, size=(1000, 30)), JOINT).to_frame()


@pytest.mark.parametrize("thinness", [1, 1e-3])
def test_a_correlated_normal(thinness):
    mixing = np.array([[1, 1, 1e6], [0, thinness, 0], [0, 0, 1e6]])
    decision = ba.decide(generator().normal(size=(4000, 3)) @ mixing, JOINT)
    np.testing.assert_allclose(decision.action @ np.linalg.inv(mixing), 0, atol=0.12)
    assert decision.density == pytest.approx((2 * np.pi) ** -1.5 / np.linalg.det(mixing), rel=0.12)
    assert decision.regret(mixing[0]) == pytest.approx(decision.density * (1 - np.exp(-0.5)), rel=0.35)
    assert (decision.risk, decision.warnings) == (1, [])


def test_a_curved_ridge_and_a_simplex():
    x, y = generator().normal(size=(2, 8000, 4))
    banana = np.stack([x, x * x / 2 + y / 2], axis=-1)
    assert np.sqrt(np.mean(ba.decide(banana, JOINT).action[:, 1] ** 2)) < 0.11  # The marginal mode is about 0.25.
    decision = ba.decide(generator().dirichlet([2, 3, 8], 8000), JOINT)
    assert decision.action.sum() == pytest.approx(1)
    assert (np.abs(decision.action - [0.1, 0.2, 0.7]) < np.minimum(2 * decision.action_mcse, 0.025)).all()


def test_the_highest_cluster_need_not_be_the_largest():
    source = generator()
    draws = np.where(source.random((4000, 1)) < 0.2, source.normal(4, 0.2, (4000, 2)), source.normal(size=(4000, 2)))
    np.testing.assert_allclose(ba.decide(draws, JOINT).action, 4, atol=0.04)


def test_twin_clusters_are_rivals_and_never_mixed():
    source = generator()
    draws = source.normal(size=(4000, 2)) + source.choice([-1, 1], (4000, 1)) * [3, -3]
    decision = ba.decide(draws, JOINT)
    np.testing.assert_allclose(sorted([list(decision.action), list(decision.rival)]), [[-3, 3], [3, -3]], atol=0.2)
    with pytest.warns(ba.ReliabilityWarning, match="rival peak"):
        decision.to_frame()


def test_counted_and_continuous_components_together():
    source = generator()
    model = source.random(4000) < 0.3
    theta = np.where(model, source.normal(5, 0.1, 4000), source.normal(size=4000))
    decision = ba.decide(np.column_stack([model, theta, np.full(4000, 0.5)]), JOINT)
    np.testing.assert_allclose(decision.action, [1, 5, 0.5], atol=0.02)
    assert decision.density == pytest.approx(0.3 * stats.norm(0, 0.1).pdf(0), rel=0.15)


def test_weighted_draws():
    draws = generator().normal(0, 2, (8000, 2))
    log_weights = (draws**2 / 8 - (draws - [1, -1]) ** 2 / 2).sum(axis=1)
    np.testing.assert_allclose(ba.decide(ba.Draws(draws, log_weights=log_weights), JOINT).action, [1, -1], atol=0.12)


def test_chains_that_disagree_warn():
    draws = generator().normal(size=(4, 1000, 2))
    draws[0, :, 1] += 1
    with pytest.warns(ba.ReliabilityWarning, match="chains disagree"):
        ba.decide(ba.Draws(draws, chain_axis=0), JOINT).to_frame()


def test_complex_draws():
    source = generator()
    peak = ba.decide(source.normal(1, 1, 4000) + 1j * source.gamma(3, size=4000), "zero_one")
    assert abs(peak.action - (1 + 2j)) < min(0.2, 2 * peak.action_mcse)
    symbols = ba.decide([1 + 1j, 1 - 1j, -1j, 1 - 1j], "zero_one")
    assert (symbols.action, symbols.risk) == (1 - 1j, 0.5)


@pytest.mark.parametrize("draws", [1, 2, 3, 10])
def test_a_handful_of_vectors(draws):
    theta = generator().normal(size=(draws, 3))
    action = ba.decide(ba.Draws(theta), JOINT).action
    assert ((theta.min(axis=0) <= action) & (action <= theta.max(axis=0))).all()


def test_too_many_dimensions_are_refused_with_a_remedy():
    with pytest.raises(ValueError, match="LogDensity"):
        ba.decide(generator().normal(size=(500, 7)), JOINT)
