"""The scalar search, against brute force and closed forms."""

import warnings

import numpy as np
import pandas as pd
import pytest
from rough_losses import LOSSES, POSTERIORS, shortfall_from_dense_search
from scipy import stats
from shared_data import DATA, needs_data

import bayesaction as ba
from bayesaction import losses

DRAWS = np.random.default_rng(0).gamma(3, 2, 2001)


def squared(theta, a):
    return (theta - a) ** 2


@pytest.mark.parametrize("family", LOSSES)
@pytest.mark.parametrize("posterior", ["two peaks", "counts"])
def test_rough_losses_end_within_a_tenth_of_an_error_of_brute_force(family, posterior):
    generator = np.random.default_rng(1)
    loss, draws = family(generator), POSTERIORS[posterior](generator, (1700, 40))
    risks = np.array([ba.decide(draws[:, 0], loss).risk, ba.decide(draws, loss).risk[0]])
    assert (shortfall_from_dense_search(draws[:, 0].copy(), loss, risks) < 0.1).all()


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 1), (0, 1e-9), (-1e4, 1e3)])
def test_smooth_and_kinked_losses_match_their_exact_forms_at_any_scale(offset, scale):
    draws = offset + scale * DRAWS
    smooth = ba.decide(draws, squared)
    assert smooth.action == pytest.approx(draws.mean(), abs=1e-5 * scale, rel=0)
    assert smooth.optimality == "searched"
    assert np.isnan(smooth.gap)
    assert ba.decide(draws, lambda t, a: np.abs(t - a)).action == pytest.approx(np.median(draws), abs=1e-6 * scale)


@pytest.mark.parametrize("weighted", [False, True])
def test_many_cells_match_the_exact_losses(weighted):
    generator = np.random.default_rng(2)
    draws = ba.Draws(generator.gamma(3, 2, (3000, 300)), generator.random(3000) if weighted else None)
    for exact in (losses.Pinball(0.8), losses.AsymmetricSquared(3)):
        found, truth = ba.decide(draws, lambda t, a, exact=exact: exact(t, a)), ba.decide(draws, exact)
        assert (np.abs(found.risk - truth.risk) < 0.02 * truth.risk_mcse).all()
        assert np.median(np.abs(found.action - truth.action) / truth.action_mcse) < 0.15


@pytest.mark.parametrize(
    ("penalty", "bid", "risk"),
    [(30_000, 14354.9, 7414.60), (54_000, 13025.4, 8513.85), (102_000, 11823.4, 9539.06), (150_000, 11178.1, 10101.26)],
)
def test_the_price_is_right(penalty, bid, risk):
    def loss(price, guess):
        return np.where(price < guess, penalty, np.where(price - guess <= 250, -2 * price, price - guess))

    found = ba.decide(stats.norm(19899.33, 3712.056), loss, actions=ba.Interval(0, 50_000))
    assert found.action == pytest.approx(bid, abs=0.1)
    assert found.risk == pytest.approx(risk, abs=0.01)
    assert found.action_mcse == 0


@pytest.mark.parametrize("shift", [1e6, -1e3])
def test_the_range_widens_to_an_optimum_far_from_the_draws(shift):
    assert ba.decide(DRAWS, lambda t, a: (t + shift - a) ** 2).action == pytest.approx(DRAWS.mean() + shift, abs=1e-3)


def test_an_action_on_a_far_smaller_scale_than_the_draws():
    found = ba.decide(1e5 * DRAWS, lambda t, a: (a - 1 / t) ** 2)
    assert found.action == pytest.approx(np.mean(1e-5 / DRAWS), rel=1e-3)


def test_a_loss_of_scales_is_not_tried_at_zero():
    found = ba.decide(DRAWS, lambda t, a: a / t - np.log(a / t) - 1)
    assert found.action == pytest.approx(1 / np.mean(1 / DRAWS), rel=1e-5)


def test_infinite_loss_marks_an_action_infeasible():
    assert ba.decide(DRAWS, lambda t, a: np.where(a < t, np.inf, a - t)).action == DRAWS.max()
    assert ba.decide(DRAWS, lambda t, a: np.where(a > 2.5, np.inf, (a - t) ** 2)).action == 2.5


def test_a_plateau_gives_its_middle_and_is_reported():
    found = ba.decide([0.0, 10.0], lambda t, a: np.abs(t - a))
    assert (found.action, found.ties) == (5, (0, 10))


def test_whole_numbers_are_enumerated_when_few_and_searched_when_many():
    def loss(t, a):
        return np.abs(t - a) + (a % 3 != 2)

    best = min(range(40), key=lambda a: loss(DRAWS, a).mean())
    few = ba.decide(DRAWS, loss, actions=ba.Integers(0, 40))
    assert (few.action, few.optimality) == (best, "exact")
    many = ba.decide(1000 * DRAWS, squared, actions=ba.Integers(0, 10**9))
    assert (many.action, many.optimality) == (round(1000 * DRAWS.mean()), "searched")
    assert many.action_mcse == pytest.approx(1000 * DRAWS.std() / len(DRAWS) ** 0.5, rel=0.15)


@pytest.mark.parametrize("loss", [lambda t, a: t - a, lambda t, a: t * a, lambda t, a: t - np.log1p(np.abs(a))])
def test_a_risk_with_no_minimum_is_refused(loss):
    with pytest.raises(ValueError, match="no minimum"):
        ba.decide(DRAWS, loss)


def test_no_feasible_action_is_refused():
    with pytest.raises(ValueError, match="No feasible action"):
        ba.decide(DRAWS, lambda t, a: t + np.inf)


def test_errors_of_a_smooth_function_match_the_built_in_loss():
    found, exact = ba.decide(DRAWS, squared), ba.decide(DRAWS, "squared")
    assert found.action_mcse == pytest.approx(exact.action_mcse, rel=0.02)
    assert found.risk_mcse == pytest.approx(exact.risk_mcse, rel=1e-4)
    assert found.held_out_risk == pytest.approx(exact.held_out_risk, rel=1e-5)
    assert found.near_optimal() == pytest.approx(exact.near_optimal(), rel=1e-3)


def test_two_wells_of_equal_depth_are_a_doubt():
    half = np.random.default_rng(3).normal(5, 1, 2000)
    draws = np.random.default_rng(4).permutation(np.r_[half, -half])
    with pytest.warns(ba.ReliabilityWarning, match="very different action"):
        assert ba.decide(draws, lambda t, a: np.minimum((t - a) ** 2, 4)).action_mcse > 3


@needs_data
@pytest.mark.parametrize(
    ("player", "guess", "bid", "gain"), [(1, 23_000, 22_000, 17384.8996), (2, 38_000, 30_000, 19404.1642)]
)
def test_the_showcase_bids(player, guess, bid, gain):
    """Think Bayes, second edition, chapter 9."""
    seasons = [pd.read_csv(path, index_col=0, skiprows=[1]).dropna().T for path in sorted(DATA.glob("showcase/*.csv"))]
    shows, grid = pd.concat(seasons, ignore_index=True), np.linspace(0, 80_000, 81)
    own, rival = (shows[f"Bid {each}"] - shows[f"Showcase {each}"] for each in (player, 3 - player))
    mass = stats.gaussian_kde(shows[f"Showcase {player}"])(grid) * stats.norm(0, own.std()).pdf(guess - grid)

    def winnings(price, offer):
        miss = offer - price
        chance = np.where(miss > 0, 0, np.mean(rival > 0) + np.searchsorted(np.sort(rival), miss) / len(rival))
        return price * chance * np.where((miss >= -250) & (miss <= 0), 2, 1)

    found = ba.decide(ba.Grid(grid, mass=mass), utility=winnings, actions=grid)
    assert (found.action, found.expected_utility) == (bid, pytest.approx(gain, abs=1e-4))


@pytest.mark.parametrize("cells", [1, 40])
@pytest.mark.parametrize(("best", "low", "high"), [(0.01, 0, 1000), (999.99, 0, 1000), (500, 0, 1000), (0, -1e4, 1e4)])
def test_a_smooth_minimum_beside_a_bound_or_midway_between_scanned_actions(cells, best, low, high):
    draws = np.tile([[-2e6], [2e6]], (50, cells))
    found = ba.decide(draws, lambda t, a: (a - best) ** 2 + 0 * t, actions=ba.Interval(low, high))
    assert found.action == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("seed", range(60))
def test_a_built_in_loss_passed_as_a_function_finds_the_exact_answer(seed):
    generator = np.random.default_rng(seed)
    shape, scale = (generator.choice([10, 101, 1500]), generator.choice([1, 3, 70])), 10.0 ** generator.integers(-6, 7)
    standard = generator.poisson(3, shape) if seed % 2 else generator.lognormal(0, 1.2, shape)
    values = scale * (standard + generator.choice([0, 1e4, -100]))
    draws = ba.Draws(values, generator.exponential(size=len(values)) if seed % 3 else None, independent=True)
    middle, spread = np.median(values), values.std()
    loss = generator.choice([losses.Squared(), losses.Pinball(0.8), losses.Huber(scale), losses.Linex(-0.3 / spread)])
    low, high = middle + spread * np.array([(-np.inf, np.inf), (-1e6, 3e6), (-0.05, 0.1), (-np.inf, -0.2)][seed % 4])
    exact = ba.decide(draws, loss, actions=ba.Interval(low, high))
    # The upper bound is hidden in the function.
    found = ba.decide(draws, lambda t, a: np.where(a > high, np.inf, loss(t, a)), actions=ba.Interval(low))
    with warnings.catch_warnings(action="ignore"):  # Ten draws are too few, but have a least risk all the same.
        assert (np.abs(found.risk - exact.risk) <= 0.05 * exact.risk_mcse + 1e-9 * exact.risk).all()
