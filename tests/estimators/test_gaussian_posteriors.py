from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, optimize, stats

import bayesaction as ba
from bayesaction import losses

MIXTURES = {
    "normal": ([1.0], [0.7], [1.3]),
    "narrow peak": ([0.3, 0.7], [0.0, 5.0], [0.1, 1.0]),
    "spike and slab": ([0.35, 0.65], [0.2, 1.0], [0.0, 1.5]),
    "atoms": ([0.15, 0.45, 0.4], [-1.0, 0.5, 2.0], [0.0, 0.0, 0.0]),
}
SCALAR_LOSSES = [
    losses.Squared(),
    losses.Absolute(),
    losses.Pinball(0.2),
    losses.Pinball(0.999),
    losses.AsymmetricSquared(7),
    losses.AsymmetricSquared(0.01),
    losses.Linex(0.8),
    losses.Huber(0.4),
    losses.Newsvendor(3, 1),
    losses.Circular(),
    losses.ZeroOneWithin(0.5),
]


def mixture(weights, means, deviations):
    return ba.GaussianMixture(weights, means, np.square(deviations))


def risk_by_scipy(parts, loss, action):
    total = 0
    for weight, mean, deviation in zip(*parts, strict=True):
        if deviation == 0:
            total += weight * loss(mean, action)
            continue
        kinks = (action + np.array([-0.5, -0.4, 0, 0.4, 0.5]) - mean) / deviation
        for ends in pairwise(np.unique(np.clip(np.r_[-12, 0, 12, kinks], -12, 12))):
            total += weight * integrate.fixed_quad(integrand, *ends, (loss, mean, deviation, action), n=60)[0]
    return total


def integrand(z, loss, mean, deviation, action):
    return loss(mean + deviation * z, action) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


@pytest.mark.parametrize("loss", SCALAR_LOSSES, ids=str)
@pytest.mark.parametrize("name", MIXTURES)
def test_scalar_losses_against_brute_force(name, loss):
    parts = MIXTURES[name]
    decision = ba.decide(mixture(*parts), loss)
    assert decision.risk == pytest.approx(risk_by_scipy(parts, loss, decision.action), rel=1e-9)
    assert decision.risk_at(0.37) == pytest.approx(risk_by_scipy(parts, loss, 0.37), rel=1e-9)
    others = np.r_[np.linspace(-3, 9, 25), decision.action + np.array([-1e-3, -1e-5, 1e-5, 1e-3])]
    assert min(risk_by_scipy(parts, loss, other) for other in others) >= decision.risk * (1 - 1e-11)
    assert decision.action_mcse == decision.risk_mcse == 0


@pytest.mark.parametrize("loss", [*SCALAR_LOSSES, losses.ZeroOne()], ids=str)
def test_a_batch_equals_its_members(loss):
    weights = [[0.3, 0.7, 0], [0.35, 0.65, 0], [0.15, 0.45, 0.4]]
    means, deviations = [[0, 5, 9], [0.2, 1, 9], [-1, 0.5, 2]], [[0.1, 1, 0], [0, 1.5, 1], [0, 0, 0]]
    batch = ba.decide(mixture(weights, means, deviations), loss)
    alone = [ba.decide(mixture(*MIXTURES[name]), loss) for name in list(MIXTURES)[1:]]
    assert_allclose(batch.risk, [each.risk for each in alone], rtol=1e-8)
    assert_allclose(batch.action[:2], [each.action for each in alone[:2]], atol=1e-8)


@pytest.mark.parametrize("name", MIXTURES)
def test_shortest_interval(name):
    weights, means, deviations = map(np.array, MIXTURES[name])
    low, high = ba.decide(mixture(*MIXTURES[name]), losses.ShortestInterval(0.6)).action
    grid = np.linspace(-6, 10, 160_001)
    cdf = stats.norm.cdf(grid[:, None] + 1e-9, means, deviations + 1e-20) @ weights
    stops = np.searchsorted(cdf, cdf + 0.6 - 1e-12)
    assert high - low == pytest.approx((grid[stops[stops < len(grid)]] - grid[stops < len(grid)]).min(), abs=3e-4)
    assert np.diff(stats.norm.cdf([[low - 1e-9], [high + 1e-9]], means, deviations + 1e-20) @ weights) >= 0.6 - 1e-9


def test_relative_losses_take_atoms_and_refuse_a_density_at_zero():
    assert ba.decide(mixture([1, 1], [1, 3], 0), "relative_absolute").action == 1
    assert ba.decide(mixture([1, 1], [1, 3], 0), "stein").action == pytest.approx(1.5)
    with pytest.raises(ba.InputError, match="both sides of 0"):
        ba.decide(ba.Gaussian(5, 1), "relative_squared")


def test_any_location_and_scale():
    assert ba.decide(ba.Gaussian(0, 1e-12), "absolute").risk == pytest.approx(7.978845608e-7, rel=1e-9)
    assert ba.decide(ba.Gaussian(1e9, 1), losses.Linex(1e-7)).risk == pytest.approx(5e-15, rel=1e-9)
    assert ba.decide(ba.Gaussian(0, 1), losses.Linex(50)).action == pytest.approx(-25)
    far_apart = ba.decide(mixture([1, 1], [-20, 40], [1, 2]), "absolute")
    assert far_apart.action == pytest.approx(0, abs=1e-10)
    rare = ba.decide(mixture([1, 1], [0, 1], [1, 1e-3]), losses.Pinball(1e-12))
    assert rare.action == pytest.approx(stats.norm.ppf(2e-12), rel=1e-12)


def test_quantiles_of_atoms_match_weighted_draws():
    rng = np.random.default_rng(0)
    weights, places = rng.integers(0, 3, (300, 6)) + np.eye(6)[0], rng.integers(0, 8, (300, 6)) / 2
    for level in (0.25, 0.5, 0.8):
        ours = ba.decide(mixture(weights, places, 0), losses.Pinball(level))
        theirs = ba.decide(ba.Draws(places.T, weights=weights.T, draw_axis=0), losses.Pinball(level))
        assert_array_equal(ours.action, theirs.action)
        assert_allclose(ours.risk, theirs.risk, atol=1e-14)
        assert ours.ties.tolist() == theirs.ties.tolist()


def test_separable_losses_give_marginal_answers_across_tiles():
    means, cov = np.random.default_rng(0).normal(size=(50_000, 3)), [[4, 1, 0], [1, 1, 0], [0, 0, 0]]
    levels = np.array([0.1, 0.5, 0.9])
    decision = ba.decide(ba.Gaussian(means, cov), losses.Pinball(levels))
    assert_allclose(decision.action, means + stats.norm.ppf(levels) * [2, 1, 0])
    assert_allclose(decision.risk, np.broadcast_to(stats.norm.pdf(stats.norm.ppf(levels)) * [2, 1, 0], means.shape))


def test_vector_losses():
    weight, prior = (
        np.array([[2, 1], [1, 3]]),
        ba.GaussianMixture([0.3, 0.7], [[0, 0], [3, 1]], [np.eye(2), [[2, 1], [1, 1]]]),
    )
    quadratic = ba.decide(prior, losses.Quadratic(weight))
    assert_allclose(quadratic.action, [2.1, 0.7])
    assert quadratic.risk == pytest.approx(np.trace(weight @ prior.cov), rel=1e-12)
    isotropic = ba.decide(ba.Gaussian([1, 2, 3], 4), "euclidean")
    assert_allclose(isotropic.action, [1, 2, 3])
    assert isotropic.risk == pytest.approx(2 * stats.chi(3).mean(), rel=1e-4)
    exact, drawn = ba.decide(prior, "euclidean"), ba.decide(prior.sample(400_000, seed=0), "euclidean")
    assert_allclose(exact.action, drawn.action, atol=0.01)
    assert exact.risk == pytest.approx(drawn.risk, abs=4 * drawn.risk_mcse)


def test_own_loss_price_is_right():
    def loss(price, bid):
        return np.where(price < bid, 30_000, np.where(price - bid <= 250, -2 * price, price - bid))

    decision = ba.decide(ba.Gaussian(19899.33, 3712.056**2), loss, actions=ba.Interval(0, 50_000))
    assert (decision.action, decision.risk) == pytest.approx((14354.9, 7414.60), abs=0.06)


def test_complex():
    prior = ba.GaussianMixture([1, 3], [1j, 2], [0.5, 1])
    decision = ba.decide(prior, "squared")
    assert (decision.action, decision.risk) == pytest.approx((1.5 + 0.25j, 0.875 + 5 * 3 / 16))
    assert decision.risk_at(0) == pytest.approx(0.875 + 3.25)
    draws = prior.sample(100_000, seed=0)
    assert draws.var() == pytest.approx(prior.cov, rel=0.02)
    peak = ba.decide(ba.Gaussian(1 + 2j, 4), "zero_one")
    assert (peak.action, peak.density) == pytest.approx((1 + 2j, 1 / (4 * np.pi)))


# Modes


def test_narrow_peak_wins():
    decision = ba.decide(mixture(*MIXTURES["narrow peak"]), "zero_one")
    slope = lambda x: 0.3 * stats.norm.pdf(x, 0, 0.1) * x / 0.01 + 0.7 * stats.norm.pdf(x, 5) * (x - 5)  # noqa: E731
    assert decision.action == pytest.approx(optimize.brentq(slope, -0.1, 0.1, xtol=1e-20), rel=1e-8)
    assert decision.regret(5) == pytest.approx(decision.density - 0.7 * stats.norm.pdf(0))


def test_a_small_bump_on_a_broad_slope_may_be_the_peak():
    decision = ba.decide(mixture([0.01, 0.99], [-2, -1.3], [0.25, 2.8]), "zero_one")
    assert decision.action == pytest.approx(-2, abs=0.1)


def test_modes_of_random_mixtures_beat_a_fine_grid():
    rng = np.random.default_rng(0)
    weights, means = rng.dirichlet(np.ones(4), 60), rng.normal(size=(60, 4, 2))
    roots = rng.normal(size=(60, 4, 2, 2))
    covs = roots @ roots.mT + 0.01 * np.eye(2)
    decision = ba.decide(ba.GaussianMixture(weights, means, covs), "zero_one")
    grid = np.stack(np.meshgrid(*2 * [np.linspace(-3, 3, 150)]), axis=-1).reshape(-1, 2)
    for cell in range(60):
        points = np.vstack([decision.action[cell], grid])
        heights = weights[cell] @ [
            stats.multivariate_normal(*each).pdf(points) for each in zip(means[cell], covs[cell], strict=True)
        ]
        assert heights.argmax() == 0
        assert decision.density[cell] == pytest.approx(heights[0], rel=1e-10)


def test_the_joint_peak_may_lie_where_two_ridges_cross():
    prior = ba.GaussianMixture([1, 1], [[-8, 0], [0, 8]], [np.diag([100, 0.01]), np.diag([0.01, 100])])
    assert_allclose(ba.decide(prior, "zero_one").action, [0, 0], atol=0.01)


def test_joint_and_marginal_modes_differ():
    prior = ba.GaussianMixture([0.4, 0.3, 0.3], [[0, 0], [5, 5], [5, 9]], 0)
    joint = ba.decide(prior, "zero_one")
    assert_array_equal(joint.action, [0, 0])
    assert (joint.risk, joint.risk_at([5, 9]), joint.regret([5, 0])) == pytest.approx((0.6, 0.7, 0.4))
    assert_array_equal(ba.decide(prior, losses.ZeroOne(joint=False)).action, [5, 0])


def test_an_atom_beats_a_density_and_a_line_beats_a_plane():
    decision = ba.decide(mixture([0.02, 0.02, 0.03, 0.93], [1, 1, 2, 5], [0, 0, 0, 0.01]), "zero_one")
    assert (decision.action, decision.risk) == pytest.approx((1, 0.96))
    line = np.ones((2, 2))
    prior = ba.GaussianMixture([2, 2, 3, 90], [[0, 0], [1, 1], [0, 1], [5, 5]], [line, line, line, 1e-4 * np.eye(2)])
    assert_allclose(ba.decide(prior, "zero_one").action, [0.5, 0.5])


@pytest.mark.parametrize("deviation", [0, 0.5])
def test_tied_peaks(deviation):
    decision = ba.decide(mixture([1, 1], [3, -3], deviation), "zero_one")
    assert (decision.action, *decision.ties) == pytest.approx((-3, 3))


def test_a_flat_top_is_one_peak():
    decision = ba.decide(mixture([1, 1], [-1, 1], 1), "zero_one")
    assert decision.action == pytest.approx(0, abs=1e-4)
    assert decision.ties is None


def test_peak_at_mixed_scales():
    scale = np.array([1e8, 1e-8])
    means, cov = np.array([[0, 0], [1, 0.5]]), np.array([[1, 0.5], [0.5, 1]])
    plain = ba.decide(ba.GaussianMixture([1, 2], means, cov), "zero_one")
    scaled = ba.decide(ba.GaussianMixture([1, 2], means * scale, cov * np.outer(scale, scale)), "zero_one")
    assert_allclose(scaled.action, plain.action * scale, rtol=1e-9)
    assert scaled.density == pytest.approx(plain.density)


# Writing them


def test_attributes():
    covs = np.array([np.zeros((2, 2)), [[2, 1], [1, 1]]])
    prior = ba.GaussianMixture([1, 3], [[0, 4], [4, 0]], covs)
    assert_allclose(prior.weights, [0.25, 0.75])
    assert_allclose(prior.covs, covs)
    assert_allclose(prior.cov, [[4.5, -2.25], [-2.25, 3.75]])
    assert_allclose(np.cov(prior.sample(200_000, seed=0).T), prior.cov, rtol=0.02)
    assert repr(ba.Gaussian(1, 4)) == "Gaussian(mean=1., cov=4.)"
    assert_array_equal(ba.Gaussian(np.zeros((3, 2)), [1, 4]).cov, [[1, 4]] * 3)


def test_rounding_in_a_singular_covariance_is_forgiven():
    factor = np.random.default_rng(0).normal(size=(6, 2)).astype(np.float32)
    assert_allclose(ba.Gaussian(0, factor @ factor.T).cov, factor @ factor.T, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ba.Gaussian(0, -1), "cov is not positive semi-definite"),
        (lambda: ba.Gaussian([0, 0], [[1e10, 0], [0, -1e-10]]), "cov is not positive semi-definite"),
        (lambda: ba.Gaussian([0, 0], [[1e10, 1.01], [1.01, 1e-10]]), "cov is not positive semi-definite"),
        (lambda: ba.Gaussian([0, 0], [[0, 1e-3], [1e-3, 1]]), "cov is not positive semi-definite"),
        (lambda: ba.Gaussian([0, 0], [[1, 0], [0.5, 1]]), "cov is not symmetric"),
        (lambda: ba.Gaussian([0, 0], [[1, 0.5j], [0.5j, 1]]), "cov is not Hermitian"),
        (lambda: ba.Gaussian([0, 0], np.eye(3)), r"cov is shaped \(3, 3\)"),
        (lambda: ba.Gaussian([0, 0], [1, 1, 1]), "do not fit"),
        (lambda: ba.Gaussian(np.nan, 1), "mean holds nan"),
        (lambda: ba.Gaussian(0, np.inf), "cov holds inf"),
        (lambda: ba.Gaussian([], 1), "mean is empty"),
        (lambda: ba.GaussianMixture([1, -1], [0, 1], 1), "not negative"),
        (lambda: ba.GaussianMixture([0, 0], [0, 1], 1), "all zero"),
        (lambda: ba.GaussianMixture([1, 1], [0, 1, 2], 1), "do not fit"),
        (lambda: ba.GaussianMixture([1, 1], np.eye(2), [np.eye(2), [[1, 2], [2, 1]]]), r"covs at \[1\] is not pos"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ba.InputError, match=message):
        call()
