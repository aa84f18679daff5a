import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import bayesaction as ba
from bayesaction import losses

NORMAL = ba.LinearModel(1, ba.Gaussian(110, 120), 80)
H = np.array([[1.0, 0.5, 0.2], [0.3, -1.0, 0.7]])
GAUSSIAN = ba.LinearModel(H, ba.Gaussian([1, 0, -1], [[2, 1, 0], [1, 2, 1], [0, 1, 2]]), [0.3, 0.1])
SPARSE = ba.LinearModel(H, ba.GaussianMixture([0.8, 0.2], [0, 0], [0, 4]), 0.05)


def best_and_linear(model):
    return {"mmse": lambda y: model.posterior(y).mean, "lmmse": model.lmmse()}


def assert_within_error(result, truth):
    assert result.risk == pytest.approx(truth, abs=3.5 * result.risk_mcse)


# The identities


@pytest.mark.parametrize("model", [GAUSSIAN, SPARSE])
def test_bayes_mse_of_the_mean_is_the_average_trace_of_the_posterior_covariance(model):
    traces = np.trace(model.posterior(model.simulate(200_000, seed=1)[1]).cov, axis1=1, axis2=2)
    assert_within_error(ba.bayes_risk(model, best_and_linear(model), n=50_000)["mmse"], traces.mean())


def test_mean_median_map_and_lmmse_coincide_for_a_gaussian():
    y = GAUSSIAN.simulate(20, seed=0)[1]
    for loss in ("squared", "absolute", "zero_one"):
        assert_allclose(ba.decide(GAUSSIAN.posterior(y), loss).action, GAUSSIAN.lmmse()(y), rtol=1e-13)


def test_lmmse_error_is_orthogonal_to_the_observations():
    theta, y = SPARSE.simulate(200_000, seed=0)
    products = (SPARSE.lmmse()(y) - theta)[:, :, None] * np.c_[y, np.ones(len(y))][:, None]
    assert (np.abs(products.mean(axis=0)) < 3.5 * stats.sem(products)).all()
    assert_allclose((ba.lmmse(theta, y)(y) - theta).T @ y / len(y), 0, atol=1e-13)


def test_lmmse_equals_mmse_for_a_gaussian_and_is_worse_for_a_sparse_signal():
    assert ba.bayes_risk(GAUSSIAN, best_and_linear(GAUSSIAN), n=2000).difference("lmmse", "mmse").risk == 0
    risks = ba.bayes_risk(SPARSE, best_and_linear(SPARSE))
    assert_within_error(risks["lmmse"], SPARSE.lmmse().bayes_mse)
    extra = risks.difference("lmmse", "mmse")
    assert extra.risk > 20 * extra.risk_mcse > 0


@pytest.mark.parametrize(("snr", "least"), [(0.1, 0.9086594), (1, 0.4495995), (10, 0.0024113)])
def test_binary_signal(snr, least):
    model = ba.LinearModel(np.sqrt(snr), ba.GaussianMixture([0.5, 0.5], [-1, 1], 0), 1)
    y = np.linspace(-12, 12, 4001) + np.sqrt(snr)
    assert np.trapezoid(model.posterior(y).cov * stats.norm.pdf(y - np.sqrt(snr)), y) == pytest.approx(least, abs=5e-8)
    assert model.lmmse().bayes_mse == pytest.approx(1 / (1 + snr), rel=1e-13)
    risks = ba.bayes_risk(model, best_and_linear(model))
    assert_within_error(risks["mmse"], least)
    assert risks.difference("lmmse", "mmse").risk > 0


# The posterior mean of any model


def log_8xy(x, y):
    return np.where(y <= x, -2 * np.log(x), -np.inf)


def test_8xy_by_quadrature():
    rule = ba.mmse(stats.beta(4, 1), log_8xy)
    assert_allclose(rule([0.2, 0.8]), [0.688889, 0.903704], atol=5e-7)
    y = np.linspace(0.001, 0.99, 300)
    assert_allclose(rule(y), 2 / 3 * (1 + y + y * y) / (1 + y), rtol=1e-8)
    error = integrate.fixed_quad(
        lambda y: 4 * y * (1 - y * y) * ba.decide(rule.posterior(y), "squared").risk, 0, 1, n=20
    )
    assert error[0] == pytest.approx(0.0200789, abs=5e-8)


def test_8xy_by_importance_weights():
    rule = ba.mmse(np.random.default_rng(0).beta(4, 1, 20_000), log_8xy)
    decision = ba.decide(rule.posterior([0.2, 0.8]), "squared")
    assert_allclose(rule([0.2, 0.8]), decision.action)
    assert (np.abs(decision.action - [0.688889, 0.903704]) < 3 * decision.action_mcse).all()


@pytest.mark.parametrize("variance", [80, 1e-8])
def test_quadrature_finds_a_narrow_or_distant_likelihood(variance):
    rule, y = ba.mmse(NORMAL.prior, lambda theta, y: -((y - theta) ** 2) / (2 * variance)), [98, 111.1, 400]
    assert_allclose(rule(y), ba.LinearModel(1, NORMAL.prior, variance).posterior(y).mean, rtol=1e-8)


@pytest.mark.parametrize("prior", [GAUSSIAN.prior, GAUSSIAN.prior.sample(100_000, seed=0)])
def test_mean_of_a_vector(prior):
    rule = ba.mmse(prior, lambda theta, y: -((y - theta @ H.T) ** 2 / [0.6, 0.2]).sum(axis=-1))
    y = [[1, 0], [0, -1]]
    assert_allclose(rule(y), GAUSSIAN.posterior(y).mean, atol=0.04)
    assert_allclose(ba.decide(rule.posterior(y), "squared").action, rule(y))
    assert_allclose(rule(y[0]), rule(y)[0])
    with pytest.raises(ba.InputError, match="sum over the entries"):
        ba.mmse(prior, lambda theta, y: -((y - theta @ H.T) ** 2))(y)


def test_collapsed_weights_warn_unless_the_prior_is_discrete():
    def sharp(theta, y):
        return -1e6 * (y - theta) ** 2

    with pytest.warns(ba.ReliabilityWarning, match="collapsed"):
        ba.mmse(np.random.default_rng(0).normal(size=4000), sharp)(0.5)
    assert ba.mmse(ba.GaussianMixture([1, 1], [-1, 1], 0), sharp)(0.5) == 1


@pytest.mark.parametrize("prior", [stats.beta(4, 1), np.linspace(0.1, 1, 500)])
def test_impossible_observation_is_named(prior):
    with pytest.raises(ba.InputError, match=r"y = 1\.5"):
        ba.mmse(prior, log_8xy)([0.5, 1.5])


# Bayes risk


@pytest.mark.parametrize(
    ("loss", "truth"),
    [
        ("squared", 48),
        (losses.Pinball(0.9), np.sqrt(48 / (2 * np.pi))),
        (lambda theta, action: (theta - action) ** 4, 3 * 48**2),
        (lambda theta, action: 1 if action > theta else 0, 0.5),
        (lambda theta, action: np.sum((theta - action) ** 2), 48),
    ],
)
def test_any_loss(loss, truth):
    assert_within_error(ba.bayes_risk(NORMAL, {"rule": NORMAL.lmmse()}, loss, n=20_000)["rule"], truth)


def test_vector_losses_and_parameters_for_each_entry():
    rule = GAUSSIAN.lmmse()
    weights = np.array([1.0, 2.0, 5.0])
    truth = weights @ rule.error_cov.diagonal()
    assert_within_error(ba.bayes_risk(GAUSSIAN, rule, losses.Quadratic(np.diag(weights)))["rule"], truth)
    assert_within_error(ba.bayes_risk(GAUSSIAN, rule, losses.AsymmetricSquared(2 * weights - 1))["rule"], truth)


def test_classes_and_costs():
    def simulate(n, generator):
        ill = generator.random(n) < 0.2
        return np.where(ill, "ill", "well"), ill + generator.normal(size=n)

    rule = {"test": lambda y: np.where(y > 0.5, "ill", "well")}
    assert_within_error(ba.bayes_risk(simulate, rule, "zero_one", n=20_000)["test"], stats.norm.sf(0.5))
    costs, rule = losses.CostMatrix([[0, 1], [5, 0]]), lambda y: y > 0.5

    def numbered(n, generator):
        names, y = simulate(n, generator)
        return (names == "ill").astype(int), y

    assert_within_error(ba.bayes_risk(numbered, rule, costs, n=20_000)["rule"], 1.8 * stats.norm.sf(0.5))


def test_a_class_may_be_absent_from_a_batch():
    def observe(theta, generator):
        return generator.normal(size=len(theta))

    forecast = ba.frequentist_risk(observe, lambda y: [[0.5, 0.4, 0.1]] * len(y), "log_loss", theta=[0, 1, 2], n=2000)
    assert_allclose(forecast["rule"].risk, -np.log([0.5, 0.4, 0.1]))
    assert not forecast["rule"].risk_mcse.any()
    guess = ba.frequentist_risk(observe, lambda y: np.where(y > 1, "b", "a"), "zero_one", theta=["a", "b"])["rule"]
    assert_allclose(guess.risk, stats.norm.cdf([-1, 1]), atol=0.015)
    assert np.isnan(guess.bias).all()


def test_a_rule_may_return_a_decision():
    risks = ba.bayes_risk(NORMAL, lambda y: ba.decide(NORMAL.posterior(y), "absolute"), "absolute", n=20_000)
    assert_within_error(risks["rule"], np.sqrt(2 * 48 / np.pi))


def test_streamed_moments_equal_those_of_all_the_losses_even_far_from_zero():
    seen = []

    def loss(theta, action):
        seen.append(1e9 + (theta - action) ** 2)
        return seen[-1]

    risks = ba.bayes_risk(NORMAL, {"raw": lambda y: y, "lmmse": NORMAL.lmmse()}, loss, n=10_001)
    raw, shrunk = np.concatenate(seen[::2]), np.concatenate(seen[1::2])
    assert len(raw) == 10_001 > len(seen[0])
    assert risks["raw"] == pytest.approx((raw.mean(), stats.sem(raw)), rel=1e-8)
    assert risks.difference("raw", "lmmse") == pytest.approx(((raw - shrunk).mean(), stats.sem(raw - shrunk)), rel=1e-7)


def test_rules_may_be_constant_per_row_columns_or_careless():
    model = ba.LinearModel(np.ones(4), ba.Gaussian(0, 1), 1)

    def overwrites(y):
        y *= 0
        return y[:, :1]

    rules = {"overwrites": overwrites, "zero": lambda y: 0, "row": np.mean, "batch": lambda y: y.mean(axis=1)}
    risks = ba.bayes_risk(model, rules, n=3000)
    assert risks["overwrites"] == risks["zero"]
    assert risks["row"] == pytest.approx(risks["batch"])
    assert_within_error(risks["row"], 0.25)


def test_seeded():
    first, again, other = (ba.bayes_risk(NORMAL, NORMAL.lmmse(), n=2000, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_memory_is_bounded():
    rule = NORMAL.lmmse()
    ba.bayes_risk(NORMAL, rule, n=10)
    tracemalloc.start()
    ba.bayes_risk(NORMAL, rule, n=3_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6e6


def test_progress_is_shown_and_cleared(capsys):
    ba.bayes_risk(NORMAL, NORMAL.lmmse(), n=5000)
    assert capsys.readouterr().err == ""
    ba.bayes_risk(NORMAL, NORMAL.lmmse(), n=5000, progress=True)
    shown = capsys.readouterr().err
    assert "1,000 of 5,000" in shown
    assert shown.endswith(" \r")


def test_an_infinite_risk_is_reported_or_doubted():
    with pytest.warns(ba.ReliabilityWarning, match="A few simulations decide the risk of 'rule'"):
        ba.bayes_risk(lambda n, generator: (np.zeros(n), generator.standard_cauchy(n)), lambda y: y)
    risks = ba.bayes_risk(NORMAL, lambda y: y, lambda theta, action: np.where(action > 150, np.inf, 1), n=9000)
    assert risks["rule"].risk == np.inf
    assert "inf" in repr(risks)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((GAUSSIAN, {"raw": lambda y: y}), r"'raw' gives actions shaped \(2,\)"),
        ((NORMAL, {"bad": lambda y: y * np.nan}), "'bad' gives nan"),
        ((NORMAL, {"number": 3}), "dict of functions"),
        ((NORMAL, abs, lambda theta, action: theta * np.nan), "The loss is nan"),
        ((NORMAL, abs, losses.Squared), "Pass a loss"),
        ((NORMAL, abs, "squared", 1), "2 or more"),
        ((lambda n, generator: (np.zeros(7), np.zeros(7)), abs), r"theta shaped \(7,\)"),
        ((np.zeros(3), abs), "Pass a LinearModel"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        ba.bayes_risk(*arguments)


# Frequentist risk


@pytest.mark.parametrize("n", [500, 40_000])
def test_bias_and_variance_of_shrinkage(n):
    theta = np.linspace(80, 140, 7)
    curve = ba.frequentist_risk(NORMAL, {"lmmse": NORMAL.lmmse()}, theta=theta, n=n)["lmmse"]
    bias = 0.4 * (110 - theta)
    assert (np.abs(curve.bias - bias) < 3.5 * curve.bias_mcse).all()
    assert (np.abs(curve.risk - bias**2 - 0.36 * 80) < 3.5 * curve.risk_mcse).all()
    assert_allclose(curve.bias_mcse, np.sqrt(0.36 * 80 / n), rtol=0.12)
    assert_allclose(curve.risk, curve.squared_bias + curve.variance, rtol=1e-12)
    assert_allclose(curve.theta, theta)


def test_averaged_over_the_prior_it_is_the_bayes_risk():
    curve = ba.frequentist_risk(SPARSE, SPARSE.lmmse(), theta=SPARSE.prior.sample(40_000, seed=1), n=4)["rule"]
    assert curve.risk.mean() == pytest.approx(SPARSE.lmmse().bayes_mse, abs=3.5 * stats.sem(curve.risk))
    assert_allclose(curve.risk, (curve.bias**2).sum(axis=1) + curve.variance)


def test_own_simulator_shows_the_minimax_rule_to_have_constant_risk():
    rules = {"minimax": lambda heads: (heads + 2) / 20}
    curve = ba.frequentist_risk(lambda p, generator: generator.binomial(16, p), rules, theta=[0, 0.2, 0.5])["minimax"]
    assert (np.abs(curve.risk - 0.01) <= 3.5 * curve.risk_mcse + 1e-15).all()
