"""Labelled draws go in, and labelled results come out."""

import pickle

import arviz
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import bayesaction as ba
from bayesaction import losses

GENERATOR = np.random.default_rng(0)
PRODUCTS = ["bun", "loaf", "tart"]
VALUES = GENERATOR.normal([1, 2, 3], 1, (2, 301, 3))
FLAT, WEIGHTS = VALUES.reshape(-1, 3), GENERATOR.random((2, 301))
MEANS, WEIGHTED_MEANS = FLAT.mean(axis=0), np.average(FLAT, axis=0, weights=WEIGHTS.ravel())
ARRAY = xr.DataArray(
    VALUES,
    dims=("chain", "draw", "product"),
    coords={"product": PRODUCTS, "shelf": ("product", [7, 8, 9]), "draw": range(301)},
    name="demand",
)
DATASET = xr.Dataset({"demand": ARRAY, "mu": ARRAY.sum("product"), "observed": ("product", [1, 2, 3])})
FRAME = pd.DataFrame(FLAT, columns=PRODUCTS)
LEVELS = {"tart": 0.9, "bun": 0.1, "loaf": 0.4}
QUANTILES = [np.quantile(FLAT[:, cell], LEVELS[name], method="inverted_cdf") for cell, name in enumerate(PRODUCTS)]


def tree(**groups):
    return xr.DataTree.from_dict(groups)


@pytest.mark.parametrize(
    "array", [ARRAY, ARRAY.transpose("product", "draw", "chain"), ARRAY.stack(sample=("draw", "chain"))]
)
def test_a_data_array_keeps_its_coordinates_and_its_chains(array):
    decision = ba.decide(array, "squared")
    xr.testing.assert_allclose(decision.action, ARRAY.mean(("chain", "draw")))
    np.testing.assert_allclose(decision.action_mcse, ba.decide(ba.Draws(VALUES, chain_axis=0), "squared").action_mcse)
    assert decision.to_frame().index.tolist() == ["demand[bun]", "demand[loaf]", "demand[tart]"]


@pytest.mark.parametrize(
    "posterior", [DATASET, tree(posterior=DATASET, prior=DATASET * 0), tree(posterior=DATASET)["posterior"]]
)
def test_every_variable_with_draws_is_decided(posterior):
    decision = ba.decide(posterior, "squared")
    xr.testing.assert_allclose(decision.risk, DATASET[["demand", "mu"]].var(("chain", "draw")))
    assert decision.total_risk == pytest.approx(FLAT.var(axis=0).sum() + FLAT.sum(axis=1).var())
    assert decision.regret(decision.action)["mu"] == 0


@pytest.mark.skipif(int(arviz.__version__[0]) > 0, reason="ArviZ 1 uses a DataTree")
def test_inference_data():
    data = arviz.InferenceData(posterior=DATASET[["mu"]], posterior_predictive=DATASET[["demand"]])
    assert list(ba.decide(data, "squared").action) == ["mu"]
    weights = xr.DataArray(WEIGHTS, dims=("chain", "draw"))
    np.testing.assert_allclose(ba.decide(ba.Draws(data, weights), "squared", var="demand").action, WEIGHTED_MEANS)


def test_names_are_sought_in_the_posterior_then_the_predictive():
    data = tree(posterior=DATASET[["mu"]], posterior_predictive=DATASET + 1, prior=DATASET.rename(mu="nu"))
    assert ba.decide(data, "squared", var="demand[loaf]").action == pytest.approx(MEANS[1] + 1)
    assert ba.decide(data, "squared", var="mu", group="posterior").action == pytest.approx(MEANS.sum())
    for var, message in (("mu", "Say which with group"), ("nu", "in the group 'prior'"), ("demnd", "mean 'demand'")):
        with pytest.raises(ValueError, match=message):
            ba.decide(data, "squared", var=var)


def test_frames_series_and_dicts_come_back_as_they_came():
    pd.testing.assert_series_equal(ba.decide(FRAME, "squared").action, FRAME.mean())
    assert ba.decide(FRAME["bun"], "squared").action == pytest.approx(MEANS[0])
    polars = pl.DataFrame(FLAT, PRODUCTS)
    assert ba.decide(polars, "squared").action.row(0, named=True) == pytest.approx(polars.mean().row(0, named=True))
    assert ba.decide(polars.lazy(), "squared").to_frame()["name"].to_list() == PRODUCTS
    assert ba.decide(polars["loaf"], "squared").action == pytest.approx(MEANS[1])
    action = ba.decide(ba.Draws({"all": VALUES, "first": VALUES[..., 0]}, chain_axis=0), "squared").action
    np.testing.assert_allclose([*action["all"], action["first"]], [*MEANS, MEANS[0]])


def test_chosen_columns_and_stems():
    frame = FRAME.set_axis(["theta[1]", "theta[2]", "mu"], axis=1).assign(note="text", lp__=np.nan)
    assert ba.decide(frame, "squared", var="theta").action.index.tolist() == ["theta[1]", "theta[2]"]
    assert ba.decide(frame, "squared", var=["mu", "theta[2]"]).action.tolist() == pytest.approx(MEANS[:0:-1])
    with pytest.raises(ValueError, match="note holds labels"):
        ba.decide(frame, "squared")


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_chains_and_stored_weights_as_r_writes_them_in_any_row_order(kind):
    chain, draw = np.indices((2, 301)).reshape(2, -1) + 1
    columns = {**dict(zip(PRODUCTS, FLAT.T, strict=True)), ".chain": chain, ".iteration": draw}
    order = np.random.default_rng(1).permutation(602)
    truth = ba.decide(ba.Draws(VALUES, WEIGHTS, chain_axis=0), "squared")
    stored = kind({name: each[order] for name, each in (columns | {".log_weight": np.log(WEIGHTS.ravel())}).items()})
    given = ba.Draws(kind({name: each[order] for name, each in columns.items()}), WEIGHTS.ravel()[order])
    for posterior in (stored, given):
        decision = ba.decide(posterior, "squared")
        np.testing.assert_allclose(np.ravel(decision.action), WEIGHTED_MEANS)
        np.testing.assert_allclose(np.ravel(decision.action_mcse), truth.action_mcse)


def test_weights_by_name_or_by_label():
    labelled = xr.DataArray(WEIGHTS, dims=("chain", "draw"), coords={"draw": range(301)})
    posteriors = [
        ba.Draws(FRAME.assign(w=WEIGHTS.ravel()), weights="w"),
        ba.Draws(FRAME, pd.Series(WEIGHTS.ravel())[::-1]),
        ba.Draws(ARRAY, labelled.T[::-1]),
        ba.Draws(ARRAY, WEIGHTS),
        ARRAY.assign_coords({".log_weight": np.log(labelled)}),
    ]
    for posterior in posteriors:
        np.testing.assert_allclose(ba.decide(posterior, "squared").action, WEIGHTED_MEANS)
    stored = xr.Dataset({"demand": ARRAY, ".log_weight": np.log(labelled)})
    np.testing.assert_allclose(ba.decide(stored, "squared").action["demand"], WEIGHTED_MEANS)
    stored = {"demand": FLAT, ".log_weight": np.log(WEIGHTS.ravel())}
    np.testing.assert_allclose(ba.decide(stored, "squared").action["demand"], WEIGHTED_MEANS)


@pytest.mark.parametrize("posterior", [ARRAY, FRAME, FRAME.astype({"loaf": object})], ids=["xarray", "frame", "mixed"])
@pytest.mark.parametrize(
    "levels", [LEVELS, pd.Series(LEVELS), pd.Series(LEVELS).rename_axis("product").to_xarray(), [0.1, 0.4, 0.9]]
)
def test_parameters_align_by_label(posterior, levels):
    np.testing.assert_array_equal(ba.decide(posterior, losses.Pinball(levels)).action, QUANTILES)


@pytest.mark.parametrize("posterior", [ARRAY, FRAME], ids=["xarray", "frame"])
@pytest.mark.parametrize(
    ("levels", "message"),
    [
        ({"tart": 0.9, "bun": 0.1, "laof": 0.4}, "'laof'.*Did you mean 'loaf'"),
        (LEVELS | {"pie": 0.5}, "'pie'"),
        ({"tart": 0.9, "bun": 0.1}, "no value for 'loaf'"),
        (pd.Series([0.1, 0.2, 0.3, 0.4], [*PRODUCTS, "bun"]), "'bun' more than once"),
        (pd.Series([0.1, 0.2, 0.3]), "label '0'"),
        ([0.1, 0.2], r"shaped \(2,\)"),
    ],
)
def test_a_label_that_does_not_match_is_named(posterior, levels, message):
    with pytest.raises(ValueError, match=message):
        ba.decide(posterior, losses.Pinball(levels))


def test_parameters_find_their_own_axis_and_their_own_variable():
    days = pd.date_range("2026-01-01", periods=3)
    array = ARRAY + xr.DataArray([0, 10, 20], coords={"day": days})
    by_day = ba.decide(array, losses.Pinball(pd.Series([0.9, 0.4, 0.1], days[::-1]))).action
    np.testing.assert_allclose(np.diag(by_day), np.add(QUANTILES, [0, 10, 20]))
    table = pd.DataFrame([LEVELS] * 3, days)
    np.testing.assert_allclose(ba.decide(array, losses.Pinball(table)).action[:, 0], QUANTILES)
    np.testing.assert_allclose(
        ba.decide(DATASET, losses.Pinball({"mu": 0.5, "demand": LEVELS})).action.demand, QUANTILES
    )
    with pytest.raises(ValueError, match="has labels, but theta has none"):
        ba.decide(FLAT, losses.Pinball(LEVELS))


def test_a_vector_loss_finds_its_dimension_and_answers_with_a_label():
    shares = np.exp(ARRAY) / np.exp(ARRAY).sum("product")
    assert ba.decide(shares, "categorical_cross_entropy").action == "tart"
    assert (
        ba.decide(pd.DataFrame(shares.values.reshape(-1, 3), columns=PRODUCTS), "categorical_cross_entropy").action
        == "tart"
    )
    by_shop = xr.concat([shares, shares.copy(data=shares[..., ::-1])], "shop").transpose(..., "shop")
    with pytest.raises(ValueError, match="event_dim"):
        ba.decide(by_shop, "categorical_cross_entropy")
    assert ba.decide(by_shop, "categorical_cross_entropy", event_dim="product").action.values.tolist() == [
        "tart",
        "bun",
    ]


def test_an_array_that_looks_like_chains_gets_a_warning():
    for posterior in (VALUES, {"demand": VALUES[..., 0]}):
        with pytest.warns(ba.ReliabilityWarning, match="chain_axis=0"):
            ba.decide(posterior, "squared")
    assert ba.decide(ba.Draws(VALUES, draw_axis=0), "squared").action.shape == (301, 3)


def test_draws_with_no_known_dimension_must_name_it():
    with pytest.raises(ValueError, match="draw_axis"):
        ba.decide(ARRAY[0].rename(draw="run"), "squared")
    decision = ba.decide(
        ba.Draws(ARRAY.rename(draw="run", chain="walker"), draw_axis="run", chain_axis="walker"), "squared"
    )
    np.testing.assert_allclose(decision.action, MEANS)


def test_a_decision_survives_pickling_and_changes_to_its_results():
    decision = ba.decide(DATASET, "absolute")
    decision.action["demand"][:] = 0
    copy = pickle.loads(pickle.dumps(decision))
    xr.testing.assert_identical(copy.action_mcse, ba.decide(DATASET, "absolute").action_mcse)
