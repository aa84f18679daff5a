import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import bayesaction as ba
from bayesaction import losses

FREE = (None, None)


def mean_and_variance(source):
    decision = ba.decide(source, "squared")
    return decision.action, decision.risk


@pytest.mark.parametrize(
    ("mean", "sd", "offset", "bounds"),
    [
        (102.8, 48**0.5, 0, FREE),
        (1234567.8, 0.01, 1e5, FREE),
        (-5e-12, 1e-12, -1e6, FREE),
        (3e17, 1e15, 0, (0, np.inf)),
        (0.123, 1e-7, 800, (-1e12, 1e12)),
        (1e6 + 0.5, 0.01, 0, (1e6, 1e6 + 1)),
    ],
)
def test_a_normal_anywhere(mean, sd, offset, bounds):
    source = ba.LogDensity(lambda theta: offset - ((theta - mean) / sd) ** 2 / 2, bounds)
    assert_allclose(mean_and_variance(source), [mean, sd**2], rtol=1e-8)
    assert_allclose(ba.decide(source, "pinball(0.9)").action, mean + sd * special.ndtri(0.9), rtol=1e-9)
    peak = ba.decide(source, "zero_one")
    assert_allclose([peak.action, peak.density], [mean, stats.norm.pdf(0) / sd], rtol=1e-8)


def mixture(weights, means, sds):
    return lambda theta: special.logsumexp(stats.norm.logpdf(np.expand_dims(theta, -1), means, sds), -1, weights)


@pytest.mark.parametrize(
    ("weights", "means", "sds", "starts"),
    [
        ([0.3, 0.7], [0, 5], [0.1, 1], None),
        ([0.3, 0.7], [1.7, 5], [1e-2, 1], None),
        ([0.2, 0.5, 0.3], [-700, 3, 4321], [1e-3, 1e-2, 1e-2], None),
        ([0.3, 0.7], [0.4321, 0], [1e-7, 1], [0.4321]),
    ],
)
def test_several_peaks(weights, means, sds, starts):
    source = ba.LogDensity(mixture(weights, means, sds), FREE, starts)
    mean = np.dot(weights, means)
    variance = np.dot(weights, np.square(sds) + np.square(means)) - mean**2
    assert_allclose(mean_and_variance(source), [mean, variance], rtol=1e-8)
    assert_allclose(ba.decide(source, "zero_one").action, means[0], atol=1e-5)


def test_the_mode_is_never_the_trough():
    decision = ba.decide(ba.LogDensity(mixture([1, 1], [-3, 3], [1, 1]), (-10, 10)), "zero_one")
    assert_allclose([decision.action, *decision.ties], [-3, 3], rtol=1e-6)


@pytest.mark.parametrize(
    ("function", "bounds"),
    [
        (lambda theta: 2 * math.log(theta) - theta, (0, None)),
        (lambda theta: 2 * np.log(theta) - theta, FREE),
        (lambda theta: 2 * math.log(theta) - theta if theta > 0 else -math.inf, (-5, 500)),
        (lambda theta: stats.poisson.logpmf([2], theta).sum(), (0, None)),
        (lambda theta: stats.gamma(3).logpdf(theta), (0, None)),
    ],
)
def test_ways_to_write_a_function(function, bounds):
    source = ba.LogDensity(function, bounds)
    assert_allclose(mean_and_variance(source), [3, 3], rtol=1e-8)
    assert_allclose(ba.decide(source, "zero_one").action, 2, rtol=1e-8)


def test_a_function_that_broadcasts_wrongly_is_called_point_by_point():
    data = np.linspace(0, 2, 13)
    source = ba.LogDensity(lambda theta: -np.sum((data - theta) ** 2) / 2 - theta**2 / 2, FREE)
    assert_allclose(mean_and_variance(source), [13 / 14, 1 / 14], rtol=1e-8)


def test_peaks_on_a_bound():
    assert ba.decide(ba.LogDensity(lambda theta: -theta, (2, None)), "zero_one").action == 2
    pole = ba.LogDensity(lambda theta: -0.7 * np.log(theta) - theta, (0, None))
    assert_allclose(mean_and_variance(pole), [0.3, 0.3], rtol=1e-8)
    assert ba.decide(pole, "zero_one").density == np.inf


def test_the_density_8xy_given_y():
    source = ba.LogDensity(lambda x: np.where(x >= 0.2, np.log(x), -np.inf), (0, 1))
    assert_allclose(ba.decide(source, "squared").action, 2 * (1 - 0.2**3) / (3 * (1 - 0.2**2)), rtol=1e-8)


def test_nearly_collinear_components():
    cov = np.array([[1, 0.09999], [0.09999, 0.01]])
    source = ba.LogDensity(stats.multivariate_normal([100, -2], cov).logpdf, [FREE, FREE])
    assert_allclose(mean_and_variance(source), [[100, -2], np.diag(cov)], rtol=1e-7)
    assert_allclose(ba.decide(source, "absolute").risk, np.sqrt(np.diag(cov) * 2 / np.pi), rtol=1e-7)
    assert_allclose(ba.decide(source, losses.Quadratic(np.linalg.inv(cov))).risk, 2, rtol=1e-7)


def test_a_curved_ridge_has_joint_and_marginal_modes():
    source = ba.LogDensity(lambda x, y: -(x**2) / 2 - ((y - x**2) / 0.3) ** 2 / 2, [FREE, FREE])
    assert_allclose(mean_and_variance(source), [[0, 1], [1, 2.09]], atol=1e-6)
    joint = ba.decide(source, "zero_one")
    assert_allclose([*joint.action, joint.density], [0, 0, 1 / (0.6 * np.pi)], atol=1e-7)
    assert ba.decide(source, losses.ZeroOne(joint=False)).action[1] > 0.15


def test_two_peaks_in_a_plane():
    def log_density(theta):
        x, y = theta
        return np.logaddexp(-((x - 3) ** 2 + y**2) / 2, math.log(100) - 50 * ((x + 3) ** 2 + (y - 1) ** 2))

    source = ba.LogDensity(log_density, [FREE, FREE])
    assert_allclose(mean_and_variance(source), [[0, 0.5], [9.505, 0.755]], atol=1e-6)
    assert_allclose(ba.decide(source, "zero_one").action, [-3, 1], atol=1e-6)
    assert_allclose(ba.decide(source, "linex(1)").action[0], -np.log(np.exp([-2.5, 3.005]).mean()), rtol=1e-6)


def test_three_dimensions_with_bounds():
    def log_density(rate, share, shift):
        return 2 * np.log(rate) - rate + 4 * np.log(share) + 2 * np.log1p(-share) - (shift - share) ** 2 / 2

    source, share = ba.LogDensity(log_density, [(0, None), (0, 1), FREE]), stats.beta(5, 3)
    assert_allclose(mean_and_variance(source), [[3, 0.625, 0.625], [3, share.var(), 1 + share.var()]], rtol=1e-6)
    assert_allclose(ba.decide(source, "linex(-0.25)").action[0], -12 * np.log(0.75), rtol=1e-5)


def test_heavy_tails_in_a_plane():
    source = ba.LogDensity(lambda x, y: -1.75 * np.log1p((x**2 + y**2) / 1.5), [FREE, FREE])
    assert_allclose(ba.decide(source, "absolute").risk, ba.decide(stats.t(1.5), "absolute").risk, rtol=1e-5)
    for loss in ("squared", losses.Quadratic(np.eye(2))):
        with pytest.raises(ba.InputError, match="infinite"):
            ba.decide(source, loss)


def test_only_the_mode_in_more_dimensions():
    peak = np.arange(6.0)
    source = ba.LogDensity(lambda theta: -np.square(theta - peak).sum(axis=-1), [FREE] * 6)
    decision = ba.decide(source, "zero_one")
    assert_allclose(decision.action, peak, atol=1e-6)
    assert np.isnan(decision.density)
    with pytest.raises(ba.InputError, match="at most 3 dimensions"):
        ba.decide(source, "squared")


@pytest.mark.parametrize(
    ("function", "bounds", "message"),
    [
        (lambda theta: 0 * theta, FREE, "infinite integral"),
        (lambda theta: -np.log(theta), (0, 1), "infinite integral"),
        (lambda x, y: -(x**2) + 0 * y, [FREE, FREE], "infinite integral"),
        (lambda theta: -np.log1p(theta**2), FREE, "risk of theta is infinite"),
        (lambda theta: theta - np.inf, FREE, "every point tried"),
        (lambda theta: theta - np.arange(3), FREE, "sum over the data"),
        (lambda theta: None, FREE, "one real number"),
        (abs, (1, 0), "low < high"),
        (abs, 3, "low < high"),
        (abs, (0, 1, 2), "low < high"),
    ],
)
def test_refusals(function, bounds, message):
    with pytest.raises(ba.InputError, match=message):
        ba.decide(ba.LogDensity(function, bounds), "squared")


def test_a_fault_in_the_function_is_shown():
    with pytest.raises(ValueError, match="broadcast"):
        ba.decide(ba.LogDensity(lambda theta: (np.ones(2) + np.ones(3)).sum(), FREE), "squared")


def test_data_changed_between_decisions():
    data = [1.0]
    source = ba.LogDensity(lambda theta: -((theta - data[0]) ** 2), FREE)
    assert_allclose(ba.decide(source, "absolute").action, 1)
    data[0] = 50.0
    assert_allclose(ba.decide(source, "absolute").action, 50)


@pytest.mark.parametrize("component", [0, 1])
def test_a_loss_that_jumps_along_an_axis(component):
    source = ba.LogDensity(lambda x, y: -(x**2 + y**2) / 2, [FREE, FREE])
    decision = ba.decide(source, lambda theta, a: theta[:, component] > a, actions=[0.3])
    assert_allclose(decision.risk, special.ndtr(-0.3), rtol=1e-3)
