import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import bayesaction as ba
from bayesaction.adapters.scipy_distributions import from_frozen
from bayesaction.posteriors.distributions.normal import STANDARD_NORMAL, normal
from bayesaction.posteriors.distributions.shape import Tilted
from bayesaction.posteriors.distributions.univariate import Univariate

SOURCES = [stats.norm(1e3, 0.1), stats.gamma(0.2), stats.cauchy(), stats.beta(0.5, 0.5), stats.nbinom(3, 1e-4)]


@pytest.mark.parametrize("frozen", SOURCES, ids=lambda frozen: frozen.dist.name)
@pytest.mark.parametrize("told", [False, True])
def test_jumps_anywhere(frozen, told):
    posterior = from_frozen(frozen)
    for point in frozen.ppf(np.random.default_rng(0).uniform(size=20)):
        found = posterior.expect(np.greater, point, kinks=[point] * told)
        assert_allclose(found, frozen.sf(point), rtol=1e-8)


def test_tail_probabilities_keep_their_digits():
    points = np.array([3.0, 10.0, 30.0])
    assert_allclose(normal(np.zeros(3), 1.0).expect(np.greater, points), special.ndtr(-points), rtol=1e-8)
    assert_allclose(from_frozen(stats.gumbel_r()).quantile(1e-12).low, stats.gumbel_r.ppf(1e-12), rtol=1e-8)


def test_many_kinks_in_one_panel():
    kinks = [0.1, 0.1, 0.1001, 0.3, np.inf, -50.0, 0.2]
    found = normal(0.0, 1.0).expect(lambda theta: theta[..., np.newaxis] <= kinks, kinks=kinks)
    assert_allclose(found[0], special.ndtr(kinks), rtol=1e-12)


def test_a_staircase():
    assert_allclose(from_frozen(stats.expon(scale=10)).expect(np.floor), 1 / np.expm1(0.1), rtol=1e-8)


def test_a_narrow_window_at_the_action():
    found = normal(0.0, 1.0).expect(lambda theta: np.abs(theta - 0.3) < 1e-6, kinks=[0.3])
    assert_allclose(found, 2e-6 * stats.norm.pdf(0.3), rtol=1e-8)


def test_infinite_values_count_only_where_there_is_mass():
    def forbidden(theta, limit):
        return np.where(theta > limit, np.inf, theta)

    posterior = from_frozen(stats.uniform([0, 0], 1))
    assert_allclose(posterior.expect(forbidden, np.array([0.999, 1.0])), [np.inf, 0.5])
    assert_allclose(from_frozen(stats.binom(4, 0.5)).expect(forbidden, 4), 2)


@pytest.mark.parametrize(
    ("frozen", "function"),
    [
        (stats.cauchy(), np.abs),
        (stats.t(2), np.square),
        (stats.t(30), np.exp),
        (stats.expon(), np.exp),
        (stats.uniform(), np.reciprocal),
        (stats.beta(2, 0.5), lambda theta: 1 / (1 - theta)),
        (stats.norm(1), lambda theta: 1 / np.abs(theta)),
        (stats.norm(), lambda theta: (theta - 0.77) ** -2),
        (stats.zipf(2), np.abs),
    ],
)
def test_divergent_integrals_are_infinite(frozen, function):
    assert from_frozen(frozen).expect(function) == np.inf


def test_integrable_poles():
    assert_allclose(normal(0.0, 1.0).expect(lambda theta: np.log(np.abs(theta))), -(np.euler_gamma + np.log(2)) / 2)
    assert_allclose(from_frozen(stats.gamma(0.01)).expect(np.sqrt), special.poch(0.01, 0.5), rtol=1e-8)
    found = from_frozen(stats.beta(3, 0.5)).expect(lambda theta: np.log1p(-theta))
    assert_allclose(found, special.digamma(0.5) - special.digamma(3.5), rtol=1e-6)


def test_a_loss_meets_only_possible_values():
    def checked(theta):
        assert theta.min() >= 0
        assert theta.max() <= 40
        return np.sqrt(theta)

    for frozen in (stats.binom(40, 0.3), stats.beta(2, 0.5, scale=40)):
        assert_allclose(from_frozen(frozen).expect(checked, kinks=[-3, 12.5]), frozen.expect(np.sqrt), rtol=1e-7)


def test_complex_values_and_a_scale_of_zero():
    posterior = normal(np.array([1.0, 2.0]), np.array([0.0, 1.0]))
    assert_allclose(posterior.expect(lambda theta: np.exp(1j * theta), kinks=[1.0]), np.exp([1j, 2j - 0.5]))
    assert_allclose(posterior.cdf(1.0), [1, special.ndtr(-1)])
    assert_allclose(posterior.quantile(0.9).low, [1, 2 + special.ndtri(0.9)])


def test_noise_is_refused():
    generator = np.random.default_rng(0)
    with pytest.raises(ba.InputError, match="too often"):
        normal(0.0, 1.0).expect(lambda theta: generator.random(theta.shape))


def test_a_narrow_peak_far_from_the_landmarks():
    posterior = Univariate(Tilted(STANDARD_NORMAL, 1, lambda z: -((z + 1.1) ** 2) / 2e-8))
    assert_allclose(np.ravel(posterior.moments()), np.array([-1.1, 1e-8]) / (1 + 1e-8), rtol=1e-8)


@pytest.mark.parametrize("frozen", [stats.weibull_min([0.7, 3]), stats.gamma([1, 2]), stats.zipf([1.5, 3])])
def test_samples_follow_the_distribution(frozen):
    drawn = from_frozen(frozen).sample(40_000, np.random.default_rng(0))
    for point in (1, 2, 5):
        assert_allclose((drawn <= point).mean(axis=0), frozen.cdf(point), atol=0.008)
