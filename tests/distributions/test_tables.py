import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bayesaction as ba
from bayesaction import losses

ROWS = np.array([[0.2, 0.5, 0.3], [0.7, 0.1, 0.2]])
WEATHER = ["sun", "rain", "fog"]


@pytest.mark.parametrize(
    "source",
    [
        ba.Categorical(ROWS, WEATHER),
        ba.Categorical(ROWS.astype(np.float32), np.array(WEATHER)),
        ba.Categorical(pl.DataFrame(ROWS, schema=WEATHER)),
        ba.Categorical(pl.DataFrame(ROWS, schema=WEATHER).to_arrow()),
        ba.Categorical(dict(zip(WEATHER, ROWS.T, strict=True))),
        ba.Categorical(pd.DataFrame(ROWS, columns=WEATHER), sorted(WEATHER)),
    ],
)
def test_class_labels_come_back(source):
    decision = ba.decide(source, "zero_one")
    assert list(decision.action) == ["rain", "sun"]
    assert_allclose(decision.risk, [0.5, 0.3], rtol=1e-6)
    assert_allclose(decision.risk_at("fog"), [0.7, 0.8], rtol=1e-6)
    assert not decision.risk_mcse.any()


def test_cell_labels_come_back():
    frame = pd.DataFrame(ROWS, ["Oslo", "Lima"], WEATHER)
    assert ba.decide(ba.Categorical(frame), "zero_one").action.to_dict() == {"Oslo": "rain", "Lima": "sun"}
    assert ba.decide(ba.Categorical(frame.loc["Lima"]), "zero_one").action == "sun"
    array = xr.DataArray(ROWS.T, {"weather": WEATHER, "city": ["Oslo", "Lima"]})
    assert ba.decide(ba.Categorical(array), "zero_one", event_dim="weather").action.sel(city="Oslo") == "rain"


def test_numbers_as_labels_are_values():
    assert_allclose(ba.decide(ba.Categorical(ROWS, [0, 10, 100]), "squared").action, [35, 21])
    assert_array_equal(ba.decide(ba.Categorical(ROWS, [100, 10, 0]), "zero_one").action, [10, 100])


def test_many_rows_match_a_matrix_product():
    generator = np.random.default_rng(0)
    rows, costs = generator.dirichlet(np.ones(4), (3, 50_000)), generator.random((4, 5))
    decision = ba.decide(ba.Categorical(rows), losses.CostMatrix(costs))
    assert_array_equal(decision.action, (rows @ costs).argmin(axis=-1))
    assert_allclose(decision.risk, (rows @ costs).min(axis=-1))


def test_rounded_probabilities_are_rescaled_in_a_copy():
    thirds = np.full(3, 0.33)
    assert_allclose(ba.decide(ba.Categorical(thirds), losses.Brier()).action, 1 / 3)
    assert (thirds == 0.33).all()


@pytest.mark.parametrize(
    ("source", "loss", "message"),
    [
        (ba.Categorical(ROWS.T), "zero_one", r"theta\[0\] sum to 0.9"),
        (ba.Categorical([[0.5, 0.5], [1.5, -0.5]]), "zero_one", r"theta\[1\] has the probability -0.5"),
        (ba.Categorical([0.5, np.nan]), "zero_one", "missing"),
        (ba.Categorical(0.3), "zero_one", "each class"),
        (ba.Categorical(ROWS, ["a", "b"]), "zero_one", "3 classes"),
        (ba.Categorical(ROWS, ["a", "b", "a"]), "zero_one", "its own label"),
        (ba.Categorical(pd.DataFrame({"id": ["x"], "p": [1.0]})), "zero_one", "must be numbers"),
        (ba.Categorical(ROWS, WEATHER), "squared", "holds labels"),
        (ba.Categorical(ROWS), "categorical_cross_entropy", "one class"),
    ],
)
def test_categorical_refusals(source, loss, message):
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        ba.decide(source, loss)


def test_an_uneven_grid_in_any_order():
    points = np.random.default_rng(0).permutation(np.geomspace(1e-3, 60, 4000))
    grid = ba.Grid(points, 1e-200 * stats.gamma([[3], [5]]).pdf(points))
    assert_allclose(ba.decide(grid, "squared").action, [3, 5], rtol=1e-5)
    peak = ba.decide(grid, "zero_one")
    assert_allclose(peak.action, [2, 4], rtol=2e-3)
    assert_allclose(peak.density, stats.gamma([3, 5]).pdf([2, 4]), rtol=1e-4)
    assert_allclose(peak.regret(1.0), peak.density - stats.gamma([3, 5]).pdf(1), rtol=1e-4)


def test_masses_ignore_spacing():
    grid = ba.Grid([0, 1, 10], mass=[2, 5, 3])
    assert_allclose(ba.decide(grid, "squared").action, 3.5)
    decision = ba.decide(grid, "zero_one")
    assert_allclose([decision.action, decision.risk], [1, 0.5])


def test_ties_on_a_grid():
    assert ba.decide(ba.Grid([0, 1, 2, 3], [1, 2, 2, 1]), "zero_one").ties == (1, 2)
    assert ba.decide(ba.Grid([0, 1, 2, 3], [2, 1, 1, 2]), "zero_one").ties == [3]


def test_a_grid_over_several_tiles():
    points, means = np.linspace(-10, 10, 2001), np.linspace(-2, 2, 401)
    grid = ba.Grid(points, stats.norm.pdf(points, means[:, np.newaxis]))
    for loss in ("zero_one", "squared", "absolute", "huber(1)"):
        assert_allclose(ba.decide(grid, loss).action, means, atol=1e-9)


def test_a_grid_in_two_dimensions():
    x, y = np.linspace(-8, 10, 181), np.linspace(0, 40, 401)
    grid = ba.Grid((x, y), np.outer(stats.norm(1).pdf(x), stats.gamma(5).pdf(y)))
    assert_allclose(ba.decide(grid, "squared").action, [1, 5], rtol=1e-6)
    assert_allclose(ba.decide(grid, "zero_one").action, [1, 4])
    assert_allclose(ba.decide(grid, losses.Quadratic(np.eye(2))).risk, 6, rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1],), "either"),
        (([0, 1], [1, 2, 3]), "points last"),
        (([0, 1], [1, -2]), "negative"),
        (([0, 1], [0, 0]), "all zero"),
        (([0, 0], [1, 2]), "repeated"),
        ((["a", "b"], [1, 2]), "Categorical"),
    ],
)
def test_grid_refusals(arguments, message):
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        ba.Grid(*arguments)
