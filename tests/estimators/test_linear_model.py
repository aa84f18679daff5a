from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import bayesaction as ba


def random_cov(rng, size, rank=None, complex_valued=False):
    factor = rng.normal(size=(size, rank or size + 2, 2)) @ [1, 1j * complex_valued if complex_valued else 0]
    return factor @ factor.conj().T


def exact_update(H, P, R):
    """Gain and posterior covariance in rational arithmetic."""
    H, P, R = (np.vectorize(Fraction, otypes=[object])(np.asarray(each, float)) for each in (H, P, R))
    system = np.hstack([H @ P @ H.T + R, H @ P])
    for row in range(len(H)):
        system[row] /= system[row, row]
        for other in set(range(len(H))) - {row}:
            system[other] -= system[other, row] * system[row]
    gain = system[:, len(H) :].T
    return gain.astype(float), (P - gain @ H @ P).astype(float)


def test_normal_prior_and_noise():
    model = ba.LinearModel(1, ba.Gaussian(110, 120), 80)
    posterior, rule = model.posterior(98), model.lmmse()
    assert (posterior.mean, posterior.cov) == pytest.approx((102.8, 48), rel=1e-14)
    assert (rule(98), rule.gain, rule.offset, rule.bayes_mse) == pytest.approx((102.8, 0.6, 44, 48), rel=1e-14)


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize(("readings", "entries", "rank"), [(5, 3, None), (2, 4, None), (4, 4, 2), (40, 2, None)])
def test_agrees_with_the_textbook_formula(readings, entries, rank, complex_valued):
    rng = np.random.default_rng(0)
    H, mean = random_cov(rng, 40, None, complex_valued)[:readings, -entries:] / 6, rng.normal(size=entries)
    P, R = random_cov(rng, entries, rank, complex_valued), random_cov(rng, readings, None, complex_valued)
    model = ba.LinearModel(H, ba.Gaussian(mean, P), R)
    y = model.simulate(6, seed=1)[1].reshape(2, 3, readings)
    gain = P @ H.conj().T @ np.linalg.inv(H @ P @ H.conj().T + R)
    posterior, rule = model.posterior(y), model.lmmse()
    assert_allclose(posterior.mean, mean + (y - H @ mean) @ gain.T, atol=1e-9)
    assert_allclose(posterior.cov[1, 2], P - gain @ H @ P, atol=1e-9)
    assert_allclose(rule(y), posterior.mean)
    assert_allclose(rule.gain, gain, atol=1e-9)
    assert rule.bayes_mse == pytest.approx(np.trace(P - gain @ H @ P).real)


@pytest.mark.parametrize(
    ("H", "P", "R"),
    [
        (np.eye(2), np.diag([1e10, 1e-10]), np.diag([1e10, 1e-10])),
        (np.eye(2), np.diag([1e10, 1e-10]), np.eye(2)),
        (np.eye(2), np.diag([1e10, 1e-10]), np.zeros((2, 2))),
        ([[1], [1]], [[1e30]], np.diag([1, 4])),
        ([[1, 1], [1, 1]], 1e20 * np.eye(2), np.eye(2)),
        ([[1, 2], [3, -1], [1, 1]], 1e24 * np.eye(2), [[2, 1, 0], [1, 2, 1], [0, 1, 2]]),
        ([[1, -1]], [[1e28, 1e11], [1e11, 1e-4]], [[0.25]]),
        ([[1, 0], [1, 1]], np.eye(2), np.diag([1e-30, 1e10])),
        ([[1, 0], [0, 1]], [[4, 2], [2, 1]], [[1, 1], [1, 1]]),
    ],
)
def test_mixed_scales_and_diffuse_priors_match_exact_arithmetic(H, P, R):
    rule = ba.LinearModel(H, ba.Gaussian(0, P), R).lmmse()
    gain, cov = exact_update(H, P, R)
    assert_allclose(rule.gain, gain, rtol=1e-9)
    assert_allclose(rule.error_cov, cov, rtol=1e-9)


@pytest.mark.parametrize(
    ("H", "prior_sds", "correlation", "noise_sds"),
    [
        ([[0, 0, -1.16]], [1e8, 7e5, 4e7], 0.4, [1e-9]),
        ([[0.44, 0], [-0.25, -1.68]], [1.5e10, 6e10], 0.6, [2e-10, 2e9]),
        (
            [[-0.72, 0.69, 0.31, 0], [0, 1.96, 0, 0.34], [-0.79, 0.16, 0, -0.74], [-0.3, 0.69, -0.48, 0.96]],
            [1.2e7, 2e-9, 1e6, 6e5],
            0,
            [4e-9, 4e6, 1e5, 9e5],
        ),
    ],
)
def test_noise_finer_than_the_priors_rounding(H, prior_sds, correlation, noise_sds):
    P = np.outer(prior_sds, prior_sds) * np.where(np.eye(len(prior_sds)), 1, correlation)
    R = np.diag(noise_sds) ** 2
    rule, (_, cov) = ba.LinearModel(H, ba.Gaussian(0, P), R).lmmse(), exact_update(H, P, R)
    assert_allclose(rule.error_cov.diagonal(), cov.diagonal(), rtol=1e-9)


def test_noiseless_readings():
    model = ba.LinearModel([[1], [1]], ba.Gaussian(0, 1), np.zeros((2, 2)))
    posterior = model.posterior([2, 2])
    assert (posterior.mean, posterior.cov) == (pytest.approx(2, rel=1e-15), 0)
    with pytest.raises(ba.InputError, match=r"Observation 1 .* impossible"):
        model.posterior([[2, 2], [2, 3]])


def test_singular_models_accept_their_own_data_and_are_calibrated():
    rng = np.random.default_rng(0)
    for _ in range(60):
        readings, entries = rng.integers(1, 6, 2)
        P, R = (random_cov(rng, size, rng.integers(1, size + 1)) for size in (entries, readings))
        H, heard = rng.integers(-1, 2, (readings, entries)), rng.random(readings) < 0.7
        model = ba.LinearModel(H, ba.Gaussian(rng.normal(size=entries), P), R * np.outer(heard, heard))
        theta, y = model.simulate(2000, rng)
        posterior = model.posterior(y)
        assert_allclose(((posterior.mean - theta) ** 2).mean(axis=0), posterior.cov[0].diagonal(), 0.2, 1e-14)


@pytest.mark.parametrize("complex_valued", [False, True])
def test_mixture_weights_match_scipy(complex_valued):
    rng = np.random.default_rng(1)
    covs = np.array([random_cov(rng, 3, rank, complex_valued) for rank in (1, 2, 5, 5)]) * [[[0]], [[1]], [[1]], [[2]]]
    weights, means, H, R = [0.1, 0.2, 0.3, 0.4], rng.normal(size=(4, 3)), rng.normal(size=(4, 3)), random_cov(rng, 4)
    model = ba.LinearModel(H, ba.GaussianMixture(weights, means, covs), R)
    y = model.simulate(50, seed=0)[1]
    logs, centres = [], []
    for mean, cov in zip(means, covs, strict=True):
        spread, surprise = H @ cov @ H.T + R, y - H @ mean
        centres.append(mean + surprise @ (cov @ H.T @ np.linalg.inv(spread)).T)
        if complex_valued:
            spread = np.block([[spread.real, -spread.imag], [spread.imag, spread.real]]) / 2
            surprise = np.hstack([surprise.real, surprise.imag])
        logs.append(stats.multivariate_normal(cov=spread).logpdf(surprise))
    shares = special.softmax(np.transpose(logs) + np.log(weights), axis=1)
    posterior = model.posterior(y)
    assert_allclose(posterior.weights, shares, atol=1e-12)
    assert_allclose(posterior.mean, np.einsum("nk,knd->nd", shares, centres), atol=1e-11)


def test_binary_signal_has_a_tanh_for_its_mean_and_a_sign_for_its_median_and_map():
    model, y = ba.LinearModel(2, ba.GaussianMixture([1, 1], [-1, 1], 0), 1), np.array([-1e4, -0.3, 0.01, 2, 500])
    assert_allclose(ba.decide(model.posterior(y), "squared").action, np.tanh(2 * y), rtol=1e-12)
    for loss in ("absolute", "zero_one"):
        assert_array_equal(ba.decide(model.posterior(y), loss).action, np.sign(y))


def test_without_noise_the_spike_alone_explains_a_zero():
    posterior = ba.LinearModel(1, ba.GaussianMixture([0.01, 0.99], [0, 0], [0, 1]), 0).posterior([0, 1e-6, 3])
    assert_array_equal(posterior.weights, [[1, 0], [0, 1], [0, 1]])
    assert_allclose(posterior.mean, [0, 1e-6, 3])


def test_noiseless_compressed_sensing_recovers_a_sparse_signal():
    H = np.random.default_rng(0).normal(size=(4, 7))
    model = ba.LinearModel(H, ba.GaussianMixture([0.8, 0.2], [0, 0], [0, 1]), 0)
    theta, y = model.simulate(200, seed=0)
    sparse = np.count_nonzero(theta, axis=1) < 4
    assert_allclose(model.posterior(y).mean[sparse], theta[sparse], atol=1e-10)
    assert_allclose(ba.decide(model.posterior(y), "zero_one").action[sparse], theta[sparse], atol=1e-10)


def test_components_that_noiseless_readings_bring_to_one_point_are_one_atom():
    prior = ba.GaussianMixture([1, 1], [[0.1, 0.2], [0.3, -1]], [1, 3])
    decision = ba.decide(ba.LinearModel([[1, 2], [3, 1]], prior, 0).posterior([0.7, 1.1]), "zero_one")
    assert_allclose(decision.action, [0.3, 0.2])
    assert decision.risk == pytest.approx(0, abs=1e-15)


def test_map_of_a_constellation_is_the_nearest_pair_of_symbols():
    symbols, H = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]), np.array([[1, 0.5j], [0.3, 1 - 0.2j], [1j, 0]])
    model = ba.LinearModel(H, ba.GaussianMixture(np.ones(4), symbols, 0), 1.5)
    y = model.simulate(200, seed=0)[1]
    pairs = np.array([(first, second) for first in symbols for second in symbols])
    nearest = pairs[np.linalg.norm(y[:, None] - pairs @ H.T, axis=-1).argmin(axis=1)]
    assert_array_equal(ba.decide(model.posterior(y), "zero_one").action, nearest)


def test_many_readings_need_no_square_matrix():
    y = np.random.default_rng(0).normal(3, 2, 200_000)
    posterior = ba.LinearModel(np.ones(len(y)), ba.Gaussian(0, 1e30), 4).posterior(y)
    assert (posterior.mean, posterior.cov) == pytest.approx((y.mean(), 4 / len(y)), rel=1e-10)


@pytest.mark.parametrize(
    ("H", "prior", "y_shape", "theta_shape"),
    [
        (2, ba.Gaussian(0, 1), (), ()),
        (2, ba.Gaussian([0, 1], [1, 2]), (2,), (2,)),
        ([1, 2, 3], ba.Gaussian(0, 1), (3,), ()),
        ([1, 2], ba.Gaussian([0, 0], np.eye(2)), (), (2,)),
        (np.ones((3, 2)), ba.Gaussian(0, 1), (3,), (2,)),
        ([[2]], ba.Gaussian([0], [[1]]), (1,), (1,)),
    ],
)
def test_shapes(H, prior, y_shape, theta_shape):
    model = ba.LinearModel(H, prior, 1)
    theta, y = model.simulate(5, seed=0)
    assert (theta.shape, y.shape) == ((5, *theta_shape), (5, *y_shape))
    assert np.shape(model.lmmse().gain) == theta_shape + y_shape
    assert model.lmmse()(y).shape == ba.decide(model.posterior(y), "squared").action.shape == theta.shape
    assert np.shape(model.posterior(y[0]).mean) == theta_shape


def test_later_changes_to_the_inputs_do_not_reach_the_model():
    H, mean, noise = np.eye(2), np.zeros(2), np.ones(2)
    model = ba.LinearModel(H, ba.Gaussian(mean, np.eye(2)), noise)
    H[:], mean[:], noise[:] = 5, 5, 5
    model.lmmse().gain[:] = 5
    assert_allclose(model.posterior([2, 4]).mean, [1, 2])


PRIOR = ba.Gaussian([0, 0], np.eye(2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ba.LinearModel(np.ones((2, 3)), PRIOR, 1), r"H is shaped \(2, 3\)"),
        (lambda: ba.LinearModel([[1, np.nan]], PRIOR, 1), r"H holds nan at \[0, 1\]"),
        (lambda: ba.LinearModel(np.eye(2), PRIOR, np.eye(3)), r"noise_cov is shaped \(3, 3\)"),
        (lambda: ba.LinearModel(np.eye(2), PRIOR, [[1, 0.5], [0, 1]]), "noise_cov is not symmetric"),
        (lambda: ba.LinearModel(np.eye(2), PRIOR, [[1, 1.1], [1.1, 1]]), "noise_cov is not positive semi-definite"),
        (lambda: ba.LinearModel(np.eye(2), PRIOR, -1), "noise_cov is not positive semi-definite"),
        (lambda: ba.LinearModel(1, stats.norm(), 1), "must be a Gaussian"),
        (lambda: ba.LinearModel(1, ba.Gaussian(np.zeros((3, 2)), np.eye(2)), 1), "is a batch"),
        (lambda: ba.LinearModel(np.eye(40), ba.GaussianMixture([1, 1], [0, 0], [0, 1]), 1), r"2\^40 components"),
        (lambda: ba.LinearModel(1, PRIOR, 1).posterior([1, 2, 3]), r"y is shaped \(3,\)"),
        (lambda: ba.LinearModel(1, PRIOR, 1).posterior([[1, 2], [3, np.inf]]), r"y holds inf at \[1, 1\]"),
        (lambda: ba.LinearModel(1, PRIOR, 1).posterior(np.ma.array([1, 2], mask=[0, 1])), "y holds nan"),
        (lambda: ba.LinearModel(1, PRIOR, 1).posterior([1j, 2]), "y is complex"),
        (lambda: ba.LinearModel(1, PRIOR, 1).lmmse()(["a", "b"]), "y must be a number"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        call()
