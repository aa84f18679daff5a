import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import bayesaction as ba
from bayesaction import losses

MEAN_DEVIATION = np.sqrt(2 / np.pi)


@pytest.mark.parametrize(("location", "scale"), [(0, 1e-6), (1e9, 1e-3), (-1e-20, 1e-30), (3e40, 1e35)])
@pytest.mark.parametrize(
    ("make", "risk"),
    [
        (stats.norm, MEAN_DEVIATION),
        (lambda location, scale: stats.Normal(mu=location, sigma=scale), MEAN_DEVIATION),
        (lambda location, scale: stats.Normal() * -scale + location, MEAN_DEVIATION),
        (lambda location, scale: stats.gennorm(1, location, scale), 1.0),
        (lambda location, scale: stats.t(df=3, scale=scale, loc=location), 2 * np.sqrt(3) / np.pi),
    ],
)
def test_any_location_and_scale(make, risk, location, scale):
    decision = ba.decide(make(location, scale), "absolute")
    assert_allclose(decision.action, location, rtol=1e-15, atol=1e-9 * scale)
    assert_allclose(decision.risk, risk * scale, rtol=1e-9)
    assert (decision.action_mcse, decision.risk_mcse, decision.ties) == (0, 0, None)


@pytest.mark.parametrize(
    "frozen",
    [
        stats.weibull_min(0.4),
        stats.arcsine(2, 3),
        stats.triang(0.3),
        stats.truncnorm(1, 3),
        stats.gumbel_l(),
        stats.lomax(2.2),
        stats.jf_skew_t(8, 4),
        stats.dgamma(1.5),
        stats.skewnorm(9),
        stats.betaprime(0.3, 4),
        stats.hypergeom(500, 120, 70),
        stats.skellam(3000, 8),
        stats.yulesimon(3.3),
        stats.betabinom(5000, 0.5, 0.5),
        stats.poisson_binom([0.1, 0.6, 0.7]),
    ],
    ids=lambda frozen: frozen.dist.name,
)
def test_quadrature_agrees_with_closed_forms(frozen):
    decision = ba.decide(frozen, "squared")
    assert_allclose([decision.action, decision.risk], frozen.stats(), rtol=1e-8, atol=1e-10)
    for level in (1e-5, 0.3, 0.9):
        assert_allclose(ba.decide(frozen, losses.Pinball(level)).action, frozen.ppf(level), rtol=1e-8)


@pytest.mark.parametrize("mean", [1e-3, 3.0, 1e6, 1e9])
def test_poisson(mean):
    decision = ba.decide(stats.poisson(mean), "squared")
    assert (decision.action, decision.risk) == (mean, mean)
    assert_allclose(ba.decide(stats.poisson(mean), losses.Linex(0.5)).action, -2 * mean * np.expm1(-0.5), rtol=1e-8)


def test_counts_match_a_plain_sum():
    counts = np.arange(990_000, 1_010_000)
    mass = stats.poisson(1e6).pmf(counts)
    decision = ba.decide(stats.poisson(1e6), losses.Pinball(0.9))
    assert decision.action == stats.poisson(1e6).ppf(0.9)
    assert_allclose(decision.risk, mass @ losses.Pinball(0.9)(counts, decision.action) / mass.sum(), rtol=1e-8)
    assert_allclose(ba.decide(stats.poisson(1e6), "zero_one").risk_at(1_000_321), 1 - mass[10_321], rtol=1e-10)


@pytest.mark.parametrize(
    ("frozen", "loss"),
    [
        (stats.cauchy(), "squared"),
        (stats.cauchy(), "absolute"),
        (stats.cauchy(), "huber(1)"),
        (stats.t(1.5), "squared"),
        (stats.t(1.5), "asymmetric_squared(3)"),
        (stats.t(2), "squared"),
        (stats.lomax(2), "squared"),
        (stats.invweibull(1.5), "squared"),
        (stats.levy(), "absolute"),
        (stats.zipf(3), "squared"),
        (stats.zipf(1.05), "absolute"),
        (stats.t(300), "linex(0.001)"),
        (stats.lognorm(0.01), "linex(-1)"),
        (stats.lomax(9), "linex(-0.01)"),
        (stats.expon(), "linex(-1)"),
        (stats.laplace(), "linex(1.1)"),
        (stats.geom(0.5), "linex(-0.7)"),
        (stats.gamma(1), "stein"),
        (stats.gamma(2), "relative_squared"),
        (stats.norm(1), "relative_squared"),
    ],
)
def test_infinite_risk_is_refused(frozen, loss):
    with pytest.raises(ba.InputError, match=r"infinite|negative"):
        ba.decide(frozen, loss)


def test_a_vague_gamma():
    frozen = stats.gamma(0.001, scale=1000)
    assert_allclose(ba.decide(frozen, "absolute").risk, 1, rtol=1e-8)
    assert_allclose(ba.decide(frozen, "linex(1)").action, 0.001 * np.log(1001), rtol=1e-8)


def test_barely_finite_risk_is_right():
    assert_allclose(ba.decide(stats.lomax(2.01), "squared").risk, stats.lomax(2.01).var(), rtol=1e-8)
    assert_allclose(ba.decide(stats.zipf(3.2), "squared").risk, stats.zipf(3.2).var(), rtol=1e-8)
    assert_allclose(ba.decide(stats.expon(), "linex(-0.999)").action, -np.log(0.001) / 0.999, rtol=1e-8)
    assert_allclose(ba.decide(stats.gamma(1.05), "stein").action, 0.05, rtol=1e-8)


def test_linex_whose_mass_lies_where_the_density_underflows():
    assert_allclose(ba.decide(stats.skewnorm(0, 100, 3712), "linex(1)").action, 100 - 3712**2 / 2, rtol=1e-9)


@pytest.mark.parametrize(
    ("source", "mode", "ties"),
    [
        (stats.gamma(3), 2, None),
        (stats.gamma(0.5), 0, None),
        (stats.erlang(10**8), 1e8 - 1, None),
        (stats.gibrat(), np.exp(-1), None),
        (stats.beta(4, 2), 0.75, None),
        (stats.chi2(5), 3, None),
        (stats.invgamma(3), 0.25, None),
        (stats.binom(9, 0.3), 2, [3]),
        (stats.binom(9, 1), 9, None),
        (stats.nbinom(5, 0.5), 3, [4]),
        (stats.geom(0.2), 1, None),
        (stats.make_distribution(stats.poisson)(mu=700), 699, [700]),
        (stats.expon(5), 5, None),
        (stats.halfnorm(), 0, None),
        (stats.laplace_asymmetric(2, 7), 7, None),
        (stats.lognorm(2), np.exp(-4), None),
        (stats.gennorm(4), 0, None),
        (stats.beta(3, 0.5), 1, None),
        (stats.beta(0.5, 0.5), 0, [1]),
        (stats.trapezoid(0.2, 0.6), 0.4, [0.2, 0.6]),
        (stats.dgamma(4), -3, [3]),
        (stats.vonmises(2, loc=1), 1, None),
        (stats.Mixture([stats.Normal(sigma=0.1), stats.Normal(mu=50)], weights=[0.3, 0.7]), 0, None),
        (stats.poisson(2.5), 2, None),
        (stats.poisson(3, loc=10), 12, [13]),
        (stats.poisson(1e6), 999_999, [1e6]),
        (stats.randint(1, 5), 1, [2, 3, 4]),
        (stats.bernoulli(0.7), 1, None),
    ],
)
def test_modes(source, mode, ties):
    decision = ba.decide(source, "zero_one")
    assert_allclose(decision.action, mode, rtol=1e-8, atol=1e-8)
    assert decision.ties is None if ties is None else np.allclose(decision.ties, ties)


def test_a_density_gives_its_height_and_a_count_its_probability():
    decision = ba.decide(stats.gamma(3, scale=2), "zero_one")
    assert_allclose([decision.risk, decision.density], [1, np.exp(-2)])
    assert_allclose(decision.regret(2.0), np.exp(-2) - np.exp(-1) / 4)
    assert_allclose(ba.decide(stats.binom(10, 0.3), "zero_one").risk, 1 - stats.binom(10, 0.3).pmf(3))


def test_a_level_between_atoms_or_in_a_gap_is_a_tie():
    assert ba.decide(stats.binom(3, 0.5), "absolute").ties == (1, 2)
    gapped = ba.decide(stats.rv_histogram(([1, 0, 1], [0, 1, 3, 4]), density=False), "absolute")
    assert_allclose([gapped.action, gapped.risk, *gapped.ties], [2, 1.5, 1, 3], rtol=1e-8)


@pytest.mark.parametrize("style", ["frozen", "variable"])
def test_array_parameters_over_several_tiles(style):
    shape, scale = np.linspace(0.5, 40, 300).reshape(3, 100), np.array([[1.0], [1e-5], [1e5]])
    frozen = stats.weibull_min(shape, scale=scale)
    source = frozen if style == "frozen" else stats.make_distribution(stats.weibull_min)(c=shape) * scale
    levels = np.linspace(0.1, 0.9, 100)
    assert_allclose(ba.decide(source, losses.Pinball(levels)).action, frozen.ppf(levels), rtol=1e-9)
    assert_allclose(ba.decide(source, "squared").action, frozen.mean(), rtol=1e-9)
    peak = scale * np.maximum(1 - 1 / shape, 0) ** (1 / shape)
    assert_allclose(ba.decide(source, "zero_one").action, peak, rtol=1e-7)


def test_an_infinite_risk_names_its_cell():
    with pytest.raises(ba.InputError, match=r"theta\[200\]"):
        ba.decide(stats.lomax(np.where(np.arange(300) == 200, 1.5, 5)), "squared")


def test_transformed_and_mixed_variables():
    assert_allclose(ba.decide(stats.exp(stats.Normal(mu=[0, 2])), "squared").action, np.exp([0.5, 2.5]))
    assert_allclose(ba.decide(stats.abs(stats.Normal()), "squared").action, MEAN_DEVIATION)
    assert_allclose(ba.decide(stats.truncate(stats.Normal(), lb=0), "absolute").action, special.ndtri(0.75))
    far = stats.Mixture([stats.Normal(sigma=1e-6), stats.Normal(mu=1e4, sigma=1e-2)], weights=[0.25, 0.75])
    decision = ba.decide(far, "squared")
    assert_allclose([decision.action, decision.risk], [far.mean(), far.variance()], rtol=1e-8)


def test_listed_values():
    listed = stats.rv_discrete(values=([0.5, 2, 10], [0.2, 0.5, 0.3]))
    assert_allclose(ba.decide(listed, "squared").action, 4.1)
    assert ba.decide(listed(loc=1), "zero_one").action == 3


def test_dirichlet():
    alpha = np.array([2.0, 3.0, 4.0])
    source = stats.dirichlet(alpha)
    assert_allclose(ba.decide(source, "absolute").action, stats.beta(alpha, 9 - alpha).median())
    assert_allclose(ba.decide(source, "zero_one").action, (alpha - 1) / 6)
    assert_allclose(ba.decide(source, losses.Brier()).action, alpha / 9)
    assert_allclose(ba.decide(source, losses.Quadratic(np.eye(3))).risk, source.var().sum(), rtol=1e-9)


@pytest.mark.parametrize(("alpha", "rtol"), [([0.5, 0.7], 1e-9), ([1, 9, 2, 0.3], 1e-8), ([1, 2, 3, 4, 5, 6], 1e-5)])
def test_dirichlet_cross_entropy(alpha, rtol):
    decision = ba.decide(stats.dirichlet(alpha), "categorical_cross_entropy")
    assert decision.action == np.argmax(alpha)
    assert_allclose(decision.risk, special.digamma(sum(alpha)) - special.digamma(max(alpha)), rtol=rtol)


def test_multivariate_normal_and_t():
    matrix = np.array([[2.0, 0.5], [0.5, 1.0]])
    assert_allclose(ba.decide(stats.multivariate_normal([1, 2], matrix), "squared").risk, [2, 1])
    heavy = stats.multivariate_t([1, 2], matrix, df=5)
    assert_allclose(ba.decide(heavy, "zero_one").action, [1, 2])
    assert_allclose(ba.decide(heavy, losses.Quadratic(np.ones((2, 2)))).risk, 4 * 5 / 3, rtol=1e-7)
    with pytest.raises(ba.InputError, match="infinite"):
        ba.decide(stats.multivariate_t([1, 2], matrix, df=1), "euclidean")


def test_the_price_is_right():
    def loss(price, bid):
        return np.where(price < bid, 30_000, np.where(price - bid <= 250, -2 * price, price - bid))

    decision = ba.decide(stats.norm(19899.33, 3712.056), loss)
    assert_allclose(decision.action, 14354.9, atol=0.1)
    assert_allclose(decision.risk, 7414.60, atol=0.01)


def test_a_users_loss_with_a_jump_away_from_the_action():
    frozen = stats.gamma(3)
    decision = ba.decide(frozen, lambda theta, a: a + 10 * (theta > 2 * a))
    best = optimize.brentq(lambda a: 20 * frozen.pdf(2 * a) - 1, 1, 9)
    assert_allclose(decision.action, best, rtol=1e-4)
    assert_allclose(decision.risk, best + 10 * frozen.sf(2 * best), rtol=1e-8)


@pytest.mark.parametrize(
    ("source", "loss", "message"),
    [
        (stats.gamma, "squared", "Call it with its parameters"),
        (stats.norm(0, -1), "squared", "out of range"),
        (stats.gamma([1, np.nan]), "squared", r"at \[1\]"),
        (stats.Normal(sigma=-1), "squared", "out of range"),
        (stats.norm([]), "squared", "empty"),
        (stats.wishart(3, np.eye(2)), "squared", "rvs"),
        (stats.norm([1, 2]), "euclidean", "needs a vector"),
        (stats.norm(), losses.ZeroOne(discrete=True), "continuous"),
        (stats.dirichlet([0.5, 2]), "zero_one", "no single peak"),
    ],
)
def test_refusals(source, loss, message):
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        ba.decide(source, loss)


def test_draws_are_told_from_distributions_without_importing_scipy_stats():
    code = "import sys, bayesaction as ba; ba.decide([1.0, 2.0], 'squared'); sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_powers_of_far_counts_do_not_wrap():
    decision = ba.decide(stats.zipf(3.5), lambda theta, a: theta**2 - 2 * a * theta + a * a, actions=[0, 1])
    assert_allclose(decision.risk_at(0), stats.zipf(3.5).moment(2), rtol=1e-8)


def test_one_action_for_a_vector():
    decision = ba.decide(stats.dirichlet([2, 3, 4]), lambda theta, a: (theta[:, 0] * theta[:, 1] - a) ** 2)
    assert_allclose(decision.action, 2 * 3 / (9 * 10), rtol=1e-6)
