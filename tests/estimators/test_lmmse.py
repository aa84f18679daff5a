import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesaction as ba


def test_8xy_from_moments():
    rule = ba.lmmse_from_moments(theta_mean=4 / 5, theta_cov=2 / 75, y_mean=8 / 15, y_cov=11 / 225, cross_cov=4 / 225)
    assert (rule.gain, rule.offset, rule.bayes_mse) == pytest.approx((4 / 11, 20 / 33, 2 / 99), rel=1e-13)


def test_8xy_from_weighted_draws():
    x, y = np.random.default_rng(0).random((2, 400_000))
    rule = ba.lmmse(x, y, weights=8 * x * y * (y <= x))
    assert (rule.gain, rule.offset) == pytest.approx((4 / 11, 20 / 33), abs=0.003)
    assert rule.bayes_mse == pytest.approx(2 / 99, abs=3 * rule.bayes_mse_mcse)


def test_model_moments_and_draws_agree_when_complex():
    H, mean, P = np.array([[1, 2j], [0.5, 1], [1j, -1]]), np.array([1, -1j]), np.array([[2, 1j], [-1j, 1]])
    model = ba.LinearModel(H, ba.Gaussian(mean, P), 0.5)
    exact, drawn = model.lmmse(), ba.lmmse(*model.simulate(100_000, seed=0))
    given = ba.lmmse_from_moments(
        theta_mean=mean,
        theta_cov=P,
        y_mean=H @ mean,
        y_cov=H @ P @ H.conj().T + np.eye(3) / 2,
        cross_cov=P @ H.conj().T,
    )
    for name in ("gain", "offset", "error_cov", "bayes_mse"):
        assert_allclose(getattr(given, name), getattr(exact, name), atol=1e-12)
        assert_allclose(getattr(drawn, name), getattr(exact, name), atol=0.01)


def test_moments_may_be_singular_or_of_mixed_scale():
    twice = ba.lmmse_from_moments(theta_mean=0, theta_cov=1, y_mean=[0, 0], y_cov=np.ones((2, 2)), cross_cov=[1, 1])
    assert (twice([2, 2]), twice.bayes_mse) == pytest.approx((2, 0))
    P = np.diag([1e10, 1e-10])
    mixed = ba.lmmse_from_moments(theta_mean=[0, 0], theta_cov=P, y_mean=[0, 0], y_cov=2 * P, cross_cov=P)
    assert_allclose(mixed([1e5, 1e-5]), [5e4, 5e-6])
    assert_allclose(mixed.error_cov.diagonal(), [5e9, 5e-11])


def test_error_is_that_of_refitting_without_each_draw():
    rng = np.random.default_rng(0)
    theta, y, weights = rng.normal(size=(25, 2)), rng.normal(size=(25, 3)), rng.random(25)
    design, errors = np.c_[np.ones(25), y], []
    for row in range(25):
        roots = np.sqrt(weights * (np.arange(25) != row))[:, None]
        errors.append(theta[row] - design[row] @ np.linalg.lstsq(roots * design, roots * theta)[0])
    expected = np.einsum("n,ni,nj->ij", weights / weights.sum(), errors, errors)
    assert_allclose(ba.lmmse(theta, y, weights=weights).error_cov, expected)
    assert_allclose(ba.lmmse(theta, y, log_weights=np.log(weights) - 5000).error_cov, expected)


def test_useless_readings_do_not_seem_to_help():
    rng = np.random.default_rng(0)
    rules = [ba.lmmse(rng.normal(size=60), rng.normal(size=(60, 30))) for _ in range(200)]
    on_new_data = np.mean([1 + rule.offset**2 + rule.gain @ rule.gain for rule in rules])
    assert np.mean([rule.bayes_mse for rule in rules]) == pytest.approx(on_new_data, rel=0.1)  # In sample: a quarter.


def test_error_bar_matches_the_spread():
    model = ba.LinearModel([1, 2], ba.Gaussian(0, 1), 1)
    rules = [ba.lmmse(*model.simulate(500, seed)) for seed in range(300)]
    spread = np.std([rule.bayes_mse for rule in rules])
    assert np.mean([rule.bayes_mse_mcse for rule in rules]) == pytest.approx(spread, rel=0.12)


def test_draws_may_be_collinear_constant_far_off_and_of_mixed_scale():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 500))
    theta, y = a + b + noise, np.c_[1e10 * a, 1e-10 * b, np.full(500, 0.1), 1e6 + a - b]
    rule, plain = ba.lmmse(theta, y), ba.lmmse(theta, np.c_[a, b])
    assert_allclose(rule(y), plain(np.c_[a, b]), atol=1e-7)
    assert rule.bayes_mse == pytest.approx(plain.bayes_mse)


def test_collapsed_weights_warn():
    theta, y = np.random.default_rng(0).normal(size=(2, 2000))
    with pytest.warns(ba.ReliabilityWarning, match="collapsed"):
        ba.lmmse(theta, y, log_weights=4 * y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ba.lmmse(np.ones(4), np.ones(5)), "theta has 4 rows and y has 5"),
        (lambda: ba.lmmse(np.arange(4), np.eye(4)), "cannot both fit"),
        (lambda: ba.lmmse([1, 2, np.nan, 4], [1, 2, 3, 5]), "theta holds nan"),
        (lambda: ba.lmmse(np.ones(4), np.ones(4), weights=[1, 1]), "weights are shaped"),
        (lambda: ba.lmmse_from_moments(theta_mean=0, theta_cov=1, y_mean=0, y_cov=1, cross_cov=1.5), "cross_cov"),
        (lambda: ba.lmmse_from_moments(theta_mean=0, theta_cov=1, y_mean=0, y_cov=-1, cross_cov=0), "y_cov is not"),
        (lambda: ba.lmmse_from_moments(theta_mean=0, theta_cov=1, y_mean=[0, 0], y_cov=1, cross_cov=0), "y_cov is sh"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ba.InputError, match=message):
        call()
