"""Each loss in the catalogue gives the same answer by quadrature as on a fine table of the same distribution."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesaction as ba
from bayesaction import losses
from bayesaction.losses.catalogue import CATALOGUE
from tests.losses.examples import example

# The distributions are narrow, and have two components or classes.
SUITED = {
    "linex": "linex(2)",
    "huber": "huber(0.1)",
    "zero_one_within": "zero_one_within(0.1)",
    "shortest_interval": "shortest_interval(0.8)",
    "top_k": "top_k(1)",
    "quadratic": "quadratic([[2, 1], [1, 3]])",
    "cost_matrix": "cost_matrix([[0, 1], [5, 0]])",
}
UNIT = np.linspace(0, 1, 20_001)[1:-1]
PLANE = np.linspace(0, 1, 402)[1:-1]
BETAS = stats.beta([6, 9], [3, 4])


def tilted_betas(x, y):
    return 5 * np.log(x) + 2 * np.log1p(-x) + 8 * np.log(y) + 3 * np.log1p(-y) + 3 * x * y


def table(frozen, values):
    return ba.Grid(values, mass=frozen.pmf(values[:, np.newaxis]).T)


PAIRS = {
    "frozen": (BETAS, ba.Grid(UNIT, BETAS.pdf(UNIT[:, np.newaxis]).T), 1e-3),
    "variable": (stats.make_distribution(stats.beta)(a=6, b=3), ba.Grid(UNIT, stats.beta.pdf(UNIT, 6, 3)), 1e-3),
    "log density": (ba.LogDensity(stats.beta(6, 3).logpdf, (0, 1)), ba.Grid(UNIT, stats.beta.pdf(UNIT, 6, 3)), 1e-3),
    "counts": (stats.poisson([2.5, 70.2], 1), table(stats.poisson([2.5, 70.2], 1), np.arange(1, 300)), 1e-8),
    "yes or no": (stats.bernoulli([0.1, 0.7]), table(stats.bernoulli([0.1, 0.7]), np.arange(2)), 1e-8),
    "classes": (ba.Categorical([[0.9, 0.1], [0.3, 0.7]]), table(stats.bernoulli([0.1, 0.7]), np.arange(2)), 1e-8),
    "plane": (
        ba.LogDensity(tilted_betas, [(0, 1), (0, 1)]),
        ba.Grid((PLANE, PLANE), np.exp(tilted_betas(*np.ix_(PLANE, PLANE)))),
        2e-2,
    ),
}
ON_ANY_NUMBER = (
    "squared",
    "absolute",
    "pinball",
    "newsvendor",
    "asymmetric_squared",
    "linex",
    "huber",
    "circular",
    "zero_one",
    "zero_one_within",
    "interval_score",
    "shortest_interval",
)
OF_CLASSES = ("cost_matrix", "log_loss", "brier")


def outcome(source, loss):
    try:
        return ba.decide(source, loss)
    except (ba.InputError, ba.InputTypeError):
        return None


@pytest.mark.parametrize("name", CATALOGUE)
@pytest.mark.parametrize("kind", PAIRS)
def test_catalogue(kind, name):
    source, reference, tolerance = PAIRS[kind]
    loss = SUITED.get(name) or example(name)
    found, expected = outcome(source, loss), outcome(reference, loss)
    if kind == "counts" and name in OF_CLASSES:  # The table ends, and the counts do not.
        expected = None
    if kind == "plane" and name in ("ranking", "top_k"):  # These ask for draws.
        expected = None
    assert (found is None) == (expected is None)
    assert found is not None or name not in ON_ANY_NUMBER
    if expected is not None:
        # On a table, many windows of one length hold enough mass.
        slack = tolerance * (10 if name == "shortest_interval" else 1)
        slack = slack if found.optimality == "exact" else max(slack, 1e-5)
        assert_allclose(found.action, expected.action, rtol=slack, atol=tolerance / 1e3)
        assert_allclose(found.risk, expected.risk, rtol=tolerance)
        assert_allclose(found.risk_at(found.action), found.risk, rtol=1e-7)


@pytest.mark.parametrize("kind", ["frozen", "log density", "counts", "plane"])
@pytest.mark.parametrize(
    "options",
    [
        {"loss": lambda theta, a: np.abs(theta - a) ** 1.5},
        {"loss": losses.Squared() + 2 * losses.Absolute()},
        {"loss": "squared", "actions": [0.2, 0.7, 3]},
        {"loss": "absolute", "actions": ba.Interval(0, 0.5)},
        {"loss": "pinball(0.9)", "actions": ba.Integers(0, 100)},
        {"loss": "squared", "actions": ba.Budget(1, total=0.6)},
        {"loss": "absolute", "limit": ba.Chance(lambda theta, a: theta > a, 0.2)},
    ],
)
def test_other_problems(kind, options):
    source, reference, tolerance = PAIRS[kind]
    found, expected = ba.decide(source, **options), ba.decide(reference, **options)
    assert_allclose(found.action, expected.action, rtol=max(tolerance, 1e-4))
    assert_allclose(found.risk, expected.risk, rtol=tolerance)


@pytest.mark.parametrize("source", [ba.Gaussian([1, 2], np.eye(2)), stats.dirichlet([2, 3])], ids=["normal", "simplex"])
def test_an_answer_from_fixed_nodes_is_not_called_exact(source):
    assert ba.decide(source, "euclidean").optimality == "searched"
    assert ba.decide(source, "euclidean", actions=[[0, 1], [1, 0]]).optimality == "searched"
    assert ba.decide(source, "quadratic([[2, 1], [1, 3]])").optimality == "exact"
    assert ba.decide(source, "absolute", actions=[0, 1]).optimality == "exact"
