import numpy as np
import pytest

from bayesaction.errors import InputError
from bayesaction.posteriors.modes.climbing import climb


def two_peaks(x, right=0.5):
    return np.logaddexp(np.log(1 - right) - (x[:, 0] + 3) ** 2 / 2, np.log(right) - (x[:, 0] - 3) ** 2 / 2)


def test_a_start_in_the_trough_is_left():
    assert abs(climb(two_peaks, [[0.0]], 1).locations[0, 0]) == pytest.approx(3, abs=1e-6)


def test_equal_peaks_tie_in_sorted_order():
    peaks = climb(two_peaks, np.linspace(9, -8, 30)[:, None], 5)
    assert peaks.tied == 2
    np.testing.assert_allclose(peaks.locations[:, 0], [-3, 3], atol=1e-6)


def test_the_higher_peak_wins_though_the_best_start_is_on_the_lower():
    peaks = climb(lambda x: two_peaks(x, right=0.51), [[-3.0], [-2.9], [0.5]], 1)
    assert peaks.tied == 1
    assert peaks.locations[0, 0] == pytest.approx(3, abs=1e-6)


def test_an_oblique_saddle_is_left():
    def log_density(x):
        return x[:, 0] * x[:, 1] * 3 - (x**2).sum(axis=1) - (x**4).sum(axis=1)

    np.testing.assert_allclose(np.abs(climb(log_density, [[0.0, 0.0]], 1).locations[0]), 0.5, atol=1e-6)


@pytest.mark.parametrize(("centre", "width"), [(0, 1e-6), (1e6, 1e-2), (-3e9, 1e8)])
@pytest.mark.parametrize("misjudged", [1e-3, 1, 1e3])
def test_any_location_and_scale(centre, width, misjudged):
    def gamma(x):
        return 2 * np.log((x[:, 0] - centre) / width) - (x[:, 0] - centre) / width

    found = climb(gamma, [[centre + 9 * width]], width * misjudged).locations[0, 0]
    assert (found - centre) / width == pytest.approx(2, abs=1e-6)


def test_peaks_on_a_bound_at_the_edge_of_the_support_and_at_a_kink():
    def bounded(x):
        assert (x >= 0).all()
        return -x[:, 0] - (x[:, 1] - 1) ** 2

    np.testing.assert_allclose(climb(bounded, [[2.0, 3.0]], 1, low=0).locations[0], [0, 1], atol=1e-7)
    edge = climb(lambda x: np.where(x[:, 0] >= 1, -x[:, 0], -np.inf), [[2.3]], 1)
    assert edge.locations[0, 0] == pytest.approx(1, abs=1e-7)
    kink = climb(lambda x: -np.abs(x - [1, -2]).sum(axis=1), [[0.3, 0.1]], 1)
    np.testing.assert_allclose(kink.locations[0], [1, -2], atol=1e-7)


def test_a_curved_valley_in_thirty_dimensions():
    def rosenbrock(x):
        return -(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)

    starts = np.random.default_rng(0).normal(size=(100, 30))
    np.testing.assert_allclose(climb(rosenbrock, starts, 1, starts=3).locations[0], 1, atol=1e-5)


def test_no_mass_anywhere_is_refused():
    with pytest.raises(InputError, match="every starting point"):
        climb(lambda x: np.log(-np.abs(x[:, 0])), [[1.0], [2.0]], 1)
