import numpy as np
import pytest
from scipy import signal, special, stats

import bayesaction as ba


def generator():
    return np.random.default_rng(1)


def error(found, truth):
    return np.sqrt(np.mean((found - truth) ** 2))


def mixture(shape, share, first, second):
    source = generator()
    return np.where(source.random(shape) < share, source.normal(*first, shape), source.normal(*second, shape))


# Each limit is below the error of both ArviZ's half-sample mode and its KDE's peak.
@pytest.mark.parametrize(
    ("distribution", "mode", "limit"),
    [
        (stats.norm(), 0, 0.035),
        (stats.cauchy(), 0, 0.04),
        (stats.gamma(3), 2, 0.08),
        (stats.lognorm(1.2), np.exp(-1.44), 0.025),
        (stats.expon(), 0, 0.004),
        (stats.weibull_max(1), 0, 0.004),
        (stats.laplace_asymmetric(2), 0, 0.08),
    ],
)
def test_the_peak_and_its_height(distribution, mode, limit):
    decision = ba.decide(distribution.rvs((4000, 60), generator()), "zero_one")
    assert error(decision.action, mode) < limit
    assert np.median(decision.density) == pytest.approx(distribution.pdf(mode), rel=0.05)
    assert (decision.risk == 1).all()
    assert (decision.risk_mcse == 0).all()


def test_a_narrow_peak_beats_a_broad_one_in_any_order():
    draws = mixture((4000, 40), 0.3, (0, 0.1), (5, 1))
    stacked = np.take_along_axis(draws, np.argsort(draws > 1, axis=0, kind="stable"), axis=0)
    for each in (draws, stacked, np.sort(draws, axis=0)):
        assert error(ba.decide(each, "zero_one").action, 0) < 0.012


def test_a_metropolis_chain_gives_the_same_peak_as_its_counts():
    source, state, chain = generator(), np.full(30, 2.0), []
    for _ in range(4000):
        proposal = np.abs(state + 4 * source.normal(size=30))
        state = np.where(source.random(30) < (proposal / state) ** 2 * np.exp(state - proposal), proposal, state)
        chain.append(state)
    chain = np.array(chain)
    found = ba.decide(chain, "zero_one").action
    assert error(found, 2) < 0.18
    starts = np.flatnonzero(np.diff(chain[:, 0], prepend=np.nan))
    compressed = ba.Draws(chain[starts, 0], counts=np.diff(starts, append=4000))
    assert ba.decide(compressed, "zero_one").action == pytest.approx(found[0], abs=0.05)


def test_the_samplers_log_density_is_not_used():
    theta = generator().gamma(3, size=4000)
    draws = {"theta": theta, "lp__": 3 * np.log(theta) - theta}
    assert ba.decide(draws, "zero_one", var="theta").action == pytest.approx(2, abs=0.15)


def test_weights_move_the_peak_and_zero_weights_hide_draws():
    draws = generator().uniform(0, 12, (8000, 40))
    assert error(ba.decide(ba.Draws(draws, log_weights=2 * np.log(draws) - draws), "zero_one").action, 2) < 0.08
    kept = generator().gamma(3, size=3000)
    padded = ba.Draws(np.r_[kept, np.linspace(-1e9, 1e9, 1000)], weights=np.arange(4000) < 3000, independent=True)
    alone = ba.decide(ba.Draws(kept, independent=True), "zero_one").action
    assert ba.decide(padded, "zero_one").action == pytest.approx(alone, rel=1e-9)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1e-300), (0, 1e300), (1e9, 1), (0, -1), (-1e14, 1)])
def test_any_location_and_scale(shift, scale):
    draws = generator().gamma(3, size=(4000, 10))
    plain, moved = ba.decide(draws, "zero_one"), ba.decide(shift + scale * draws, "zero_one")
    np.testing.assert_allclose((moved.action - shift) / scale, plain.action, atol=0.05 if shift else 0.01)
    np.testing.assert_allclose(moved.density * abs(scale), plain.density, rtol=0.02)


@pytest.mark.parametrize(("draws", "limit"), [(20, 0.55), (200, 0.17), (200_000, 0.01)])
def test_few_and_many_draws(draws, limit):
    theta = generator().normal(size=(draws, min(100, 10**6 // draws)))
    assert error(ba.decide(ba.Draws(theta), "zero_one").action, 0) < limit


@pytest.mark.parametrize("draws", range(2, 14))
def test_a_handful_of_draws_gives_a_point_among_them_and_a_warning(draws):
    theta = generator().standard_cauchy((draws, 50))
    decision = ba.decide(ba.Draws(theta), "zero_one")
    assert ((theta.min(axis=0) <= decision.action) & (decision.action <= theta.max(axis=0))).all()
    with pytest.warns(ba.ReliabilityWarning, match="too sparse"):
        assert (decision.action_mcse > 0).all()


def test_twin_peaks_are_rivals():
    decision = ba.decide(mixture(4000, 0.5, (-3, 1), (3, 1)), "zero_one")
    np.testing.assert_allclose(sorted([decision.action, decision.rival]), [-3, 3], atol=0.15)
    with pytest.warns(ba.ReliabilityWarning, match="rival peak"):
        assert decision.action_mcse > 1


def test_a_lower_peak_and_smooth_cells_raise_no_alarm():
    for draws in (mixture((4000, 20), 0.7, (-3, 1), (3, 1)), generator().beta(3, 3, (4000, 1000))):
        decision = ba.decide(draws, "zero_one")
        assert np.isnan(decision.rival).all()
        assert not decision.warnings


@pytest.mark.filterwarnings("ignore::bayesaction.ReliabilityWarning")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("autocorrelation", [-0.5, 0, 0.95])
def test_intervals_cover_and_are_not_idly_wide(autocorrelation, weighted):
    noise = generator().standard_normal((4, 1000, 100))
    noise[:, 1:] *= np.sqrt(1 - autocorrelation**2)
    z = signal.lfilter([1], [1, -autocorrelation], noise, axis=1) * (1.4 if weighted else 1)
    gumbel = -np.log(-special.log_ndtr(z))
    draws = ba.Draws(gumbel, log_weights=((z / 1.4) ** 2 - z**2) / 2 if weighted else None, chain_axis=0)
    decision = ba.decide(draws, "zero_one")
    assert np.mean(np.abs(decision.action) <= 1.96 * decision.action_mcse) >= 0.9
    assert np.median(decision.action_mcse) < 3.5 * error(decision.action, 0)


def test_regret_is_the_density_given_up():
    decision = ba.decide(generator().normal(size=40_000), "zero_one")
    for action in (decision.action, 1.0, -2.0, 50.0):
        assert decision.regret(action) == pytest.approx(stats.norm.pdf(0) - stats.norm.pdf(action), abs=0.02)
