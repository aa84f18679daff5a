"""Monte Carlo errors, against ArviZ and against repeated runs."""

import warnings

import arviz
import numpy as np
import pytest
import xarray as xr
from chains import POSTERIORS, autoregressive, coverage, replicated, truth
from scipy import stats

import bayesaction as ba
from bayesaction import losses
from bayesaction.decisions.digits import with_error

quietly = pytest.mark.filterwarnings("ignore::bayesaction.ReliabilityWarning")


def chains(seed, correlation=0.0, shape=(4, 1000)):
    return autoregressive(np.random.default_rng(seed), correlation, shape)


@quietly
@pytest.mark.parametrize("correlation", [-0.5, 0, 0.9])
@pytest.mark.parametrize("shift", [0, 0.7])
@pytest.mark.parametrize("shape", [(4, 501, 5), (1, 800, 5)])
def test_ess_and_rhat_are_arviz_s(correlation, shift, shape):
    values = chains(0, correlation, shape)
    values[0, :300] += shift
    dataset = xr.Dataset({"x": (("chain", "draw", "cell"), values)})
    decision = ba.decide(dataset, "squared")
    np.testing.assert_allclose(decision.ess.x, arviz.ess(dataset, method="mean").x, rtol=0.01)
    if shape[0] > 1:
        np.testing.assert_allclose(decision.rhat.x, arviz.rhat(dataset, method="split").x, rtol=1e-9)


@quietly
def test_a_very_slow_chain_matches_arviz_too():
    values = chains(1, 0.998, (2, 100_000))
    dataset = xr.Dataset({"x": (("chain", "draw"), values)})
    assert ba.decide(dataset, "squared").ess.x == pytest.approx(float(arviz.ess(dataset, method="mean").x), rel=0.05)


@quietly
@pytest.mark.parametrize(
    "loss", [losses.Squared(), losses.Absolute(), losses.Pinball(0.9), losses.AsymmetricSquared(3)], ids=str
)
@pytest.mark.parametrize(("name", "correlation", "weighted"), [("normal", -0.5, False), ("gamma(3)", 0.7, True)])
def test_intervals_cover(loss, name, correlation, weighted):
    draws = replicated(np.random.default_rng(2), POSTERIORS[name], correlation, weighted, cells=2000)
    of_action, of_risk = coverage(ba.decide(draws, loss), *truth(POSTERIORS[name], loss))
    assert 0.93 <= of_action <= 0.97
    assert 0.93 <= of_risk <= 0.97


@quietly
def test_intervals_of_a_loss_with_a_jump_cover():
    def loss(theta, a):
        return np.where(a > theta, 4.0, theta - a)

    draws = replicated(np.random.default_rng(3), stats.norm(), 0.5, False, cells=400)
    assert min(coverage(ba.decide(draws, loss), *truth(stats.norm(), loss))) >= 0.9


def test_a_median_between_two_atoms_covers():
    decision = ba.decide(np.random.default_rng(4).random((1000, 1000)) < 0.52, "absolute")
    assert np.mean(np.abs(decision.action - 1) <= 1.96 * decision.action_mcse) >= 0.95


@pytest.mark.parametrize("loss", ["squared", "pinball(0.8)"])
def test_metropolis_counts_give_the_errors_of_the_chain_written_out(loss):
    generator = np.random.default_rng(5)
    values, counts = chains(5, 0.6, (1, 5000, 60))[0], generator.geometric(0.25, 5000)
    for independent in (False, True):
        compact = ba.decide(ba.Draws(values, counts=counts, independent=independent), loss)
        written_out = ba.decide(ba.Draws(values.repeat(counts, axis=0), independent=independent), loss)
        np.testing.assert_allclose(compact.action, written_out.action)
        assert np.mean(compact.action_mcse / written_out.action_mcse) == pytest.approx(1, abs=0.04)


def test_a_constant_has_no_error():
    decision = ba.decide(ba.Draws(np.full(1001, 0.1), np.linspace(0, 1, 1001)), lambda t, a: t, actions=[0])
    assert (decision.risk_mcse, decision.warnings) == (0, [])


def test_independent_draws_may_be_sorted():
    values = np.sort(chains(6, shape=(1, 4000))[0])
    assert ba.decide(ba.Draws(values, independent=True), "squared").action_mcse == pytest.approx(
        stats.sem(values), rel=1e-3
    )


def test_the_chance_of_a_change_is_calibrated():
    theta = stats.logistic.cdf(np.random.default_rng(7).normal(0, 1, (500, 4000)) + np.linspace(-0.2, 0.2, 4000))
    decision = ba.decide(theta, "binary_cross_entropy")
    wrong = decision.action != (np.arange(4000) >= 2000)
    assert wrong.mean() == pytest.approx(decision.p_change.mean(), rel=0.15)
    np.testing.assert_array_equal(decision.runner_up, 1 - decision.action)
    np.testing.assert_allclose(decision.margin, decision.regret(decision.runner_up))
    np.testing.assert_allclose(decision.margin_mcse, decision.regret_mcse(decision.runner_up))


@pytest.mark.parametrize("shape", [(4, 500), (1, 2000)])
@quietly
def test_held_out_risk_removes_the_winner_s_curse(shape):
    runs = [
        ba.decide(ba.Draws(chains(seed, 0.8, (*shape, 60)), chain_axis=0), lambda t, a: t[:, a], actions=range(60))
        for seed in range(16)
    ]
    assert np.mean([run.risk / run.risk_mcse for run in runs]) < -2
    assert abs(np.mean([run.held_out_risk / run.held_out_risk_mcse for run in runs])) < 0.7
    assert np.mean([run.p_change for run in runs]) > 0.5


def test_other_actions_have_paired_errors():
    values = chains(8, shape=(1, 4000))[0]
    decision = ba.decide(ba.Draws(values, independent=True), "squared")
    extra = (values - 0.1) ** 2 - (values - values.mean()) ** 2
    assert decision.risk_at(0.1) == pytest.approx(np.mean((values - 0.1) ** 2))
    assert decision.regret(0.1) == pytest.approx(extra.mean())
    assert decision.regret_mcse(0.1) == pytest.approx(stats.sem(extra), rel=0.01)
    assert decision.risk_at_mcse(0.1) == pytest.approx(stats.sem((values - 0.1) ** 2), rel=0.01)
    for end in decision.near_optimal():
        assert decision.regret(end) == pytest.approx(1.96 * decision.regret_mcse(end), rel=0.01)


def test_that_many_draws_do_settle_the_action():
    needed = int(ba.decide(chains(9, 0.5, (1, 2000))[0], "absolute").draws_needed(0.05))
    medians = np.median(chains(10, 0.5, (500, needed)), axis=1)
    assert 0.9 < np.mean(np.abs(medians) < 0.05) < 0.99


@pytest.mark.parametrize("loss", ["squared", "absolute", "pinball(0.95)", "asymmetric_squared(3)"])
@pytest.mark.parametrize("correlation", [0, 0.8])
def test_thousands_of_healthy_cells_stay_quiet(loss, correlation):
    normal = chains(11, correlation, (4, 1000, 3000))
    normal[..., :1000], normal[..., -1] = np.exp(0.6 * normal[..., :1000]), 5
    assert ba.decide(ba.Draws(normal, chain_axis=0), loss).warnings == []


def one_odd_cell(change):
    values = chains(12, shape=(4, 1000, 50))
    values[..., 7] = change(values[..., 7])
    return ba.Draws(values, chain_axis=0)


@pytest.mark.parametrize(
    ("posterior", "loss", "doubt"),
    [
        (one_odd_cell(lambda x: x + np.array([[0.5], [0], [0], [0]])), "absolute", r"chains disagree for theta\[7\]"),
        (one_odd_cell(lambda x: x * np.array([[2], [1], [1], [1]])), "squared", r"chains disagree for theta\[7\]"),
        (one_odd_cell(lambda x: chains(13, 0.99)), "squared", r"too few effective draws for theta\[7\]"),
        (one_odd_cell(lambda x: x / chains(14)), "squared", r"a few draws decide the answer for theta\[7\]"),
        (chains(15)[0], "pinball(0.999)", "beyond the quantile"),
        (np.sort(chains(16)[0]), "squared", "independent=True"),
        ([3.0], "squared", "too few effective draws"),
    ],
)
@pytest.mark.parametrize("use", [repr, lambda decision: decision.to_frame(), lambda decision: decision.risk_mcse])
def test_one_warning_names_the_doubt_and_the_cell(posterior, loss, doubt, use):
    decision = ba.decide(posterior, loss)
    with pytest.warns(ba.ReliabilityWarning, match=doubt) as caught:
        use(decision)
    assert [each.filename for each in caught] == [__file__]
    assert "Warning: " in repr(decision)


def test_collapsed_weights_warn_at_once():
    values = chains(17)[0]
    with pytest.warns(ba.ReliabilityWarning, match="collapsed"):
        decision = ba.decide(ba.Draws(values, log_weights=50 * values), "squared")
    assert "collapsed" in repr(decision)


def change_one_value(values):
    values[1, 5] += 3


@pytest.mark.parametrize(
    "change", [lambda x: x.sort(axis=0), lambda x: x[:, 3].sort(), lambda x: x.fill(0), change_one_value]
)
@pytest.mark.parametrize("use", [lambda decision: decision.action_mcse, lambda decision: decision.risk_at(1.0)])
@pytest.mark.parametrize("cells", [6, 200])
def test_changing_the_draws_afterwards_never_gives_a_wrong_figure(change, use, cells):
    values = chains(18, 0.5, (1, 2000, cells))[0]
    right, decision = use(ba.decide(values, "absolute")), ba.decide(values, "absolute")
    change(values)
    if cells == 6:
        np.testing.assert_array_equal(use(decision), right)
    else:
        with pytest.raises(ValueError, match="changed after"):
            use(decision)


@pytest.mark.parametrize("loss", ["squared", "absolute", "asymmetric_squared(3)"])
@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1e-5), (0, 1e-120), (0, 1e120)])
def test_errors_scale_with_the_draws(loss, offset, scale):
    values = chains(19, shape=(1, 3000))[0]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        scaled = ba.decide(offset + scale * values, loss).action_mcse
    assert scaled == pytest.approx(scale * ba.decide(values, loss).action_mcse, rel=0.15 if offset else 1e-6)


@pytest.mark.parametrize(
    ("value", "mcse", "text"),
    [
        (3.14159, 0.052, "3.14 ± 0.05"),
        (3.14159, 0.0123, "3.142 ± 0.012"),
        (14354.9, 312.0, "14400 ± 300"),
        (1e9 + 0.00391, 0.002, "1000000000.004 ± 0.002"),
        (-0.001, 0.3, "0.0 ± 0.3"),
        (5.9766e-12, 4e-14, "5.98e-12 ± 4e-14"),
        (1049.5, 0.0, "1049.5"),
    ],
)
def test_printed_digits_follow_the_error(value, mcse, text):
    assert with_error(value, mcse) == text
