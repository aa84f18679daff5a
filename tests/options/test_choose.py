import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from scipy import stats

import bayesaction as ba


@pytest.fixture
def utility():
    return np.random.default_rng(0).normal([0.0, 0.3, 0.1], [1.0, 2.0, 0.5], (2000, 3))


def by_numpy(utility, weights=None):
    best = utility.max(axis=-1, keepdims=True)
    wins = (utility == best) / (utility == best).sum(axis=-1, keepdims=True)
    return [np.average(each, axis=0, weights=weights) for each in (utility, best - utility, wins)]


def figures(choice):
    return [choice.expected_utility, choice.expected_regret, choice.p_best]


@pytest.mark.parametrize("weighted", [False, True])
def test_matches_numpy_with_ties(utility, weighted):
    utility = utility.round()
    weights = np.random.default_rng(1).random(2000) if weighted else None
    choice = ba.choose(ba.Draws(utility, weights=weights))
    expected = by_numpy(utility, weights)
    np.testing.assert_allclose(figures(choice), expected)
    assert choice.action == expected[0].argmax()
    assert choice.risk == pytest.approx(-expected[0].max())
    assert choice.evpi == pytest.approx(expected[1].min())


def test_losses_mirror_utilities(utility):
    gains, losses = ba.choose(utility), ba.choose(loss=-utility)
    np.testing.assert_allclose(figures(gains), figures(losses))
    np.testing.assert_allclose(losses.table()["expected_loss"], -utility.mean(axis=0))
    assert (gains.action, gains.risk) == (losses.action, losses.risk)


CONTAINERS = {
    "dict": (lambda u: dict(zip("ABC", u.T, strict=True)), lambda result: result["B"]),
    "pandas": (lambda u: pd.DataFrame(u, columns=list("ABC")), lambda result: result["B"]),
    "polars": (lambda u: pl.DataFrame(u, schema=list("ABC")), lambda result: result["B"].item()),
    "data array": (
        lambda u: xr.DataArray(u.reshape(4, -1, 3), {"arm": list("ABC")}, ("chain", "draw", "arm")),
        lambda result: result.sel(arm="B").item(),
    ),
    "dataset": (
        lambda u: xr.Dataset({name: ("draw", each) for name, each in zip("ABC", u.T, strict=True)}),
        lambda result: result["B"].item(),
    ),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_containers(utility, kind):
    make, of_b = CONTAINERS[kind]
    choice = ba.choose(make(utility))
    assert choice.action == "B"
    assert choice.options == list("ABC")
    np.testing.assert_allclose([of_b(each) for each in figures(choice)], np.array(by_numpy(utility))[:, 1])
    assert choice.table("pandas").index.tolist() == list("ABC")
    assert choice.table("polars")["chosen"].to_list() == [False, True, False]
    assert choice.regret("A") == pytest.approx(np.diff(utility.mean(axis=0))[0])
    assert repr(choice).startswith("Choose B.")


def test_sure_payoffs_keys_and_mixed_columns(utility):
    choice = ba.choose({0: 0, 5: utility[:, 1], 7: -1.5})
    assert (choice.action, choice.options) == (5, [0, 5, 7])
    assert choice.p_best[0] == (utility[:, 1] < 0).mean()
    frame = pd.DataFrame({"wait": 0, "act": utility[:, 1], "note": "x"})
    assert ba.choose(frame, var=["wait", "act"]).evpi == pytest.approx(choice.evpi)
    assert ba.choose({"a": 1, "b": utility[:, 0], "c": 9}, var=["b", "a"]).options == ["b", "a"]


def test_many_cells_across_tiles():
    utility = np.random.default_rng(2).normal(size=(1000, 20, 15, 3))
    expected = by_numpy(utility)
    np.testing.assert_allclose(figures(ba.choose(utility)), expected)
    choice = ba.choose({name: utility[..., place] for place, name in enumerate("ABC")})
    np.testing.assert_allclose(choice.p_best["C"], expected[2][..., 2])
    np.testing.assert_allclose(choice.evpi, expected[1].min(axis=-1))
    assert (choice.action == np.array(list("ABC"))[expected[0].argmax(axis=-1)]).all()
    assert len(choice.table()) == 900


def test_cells_align_by_label(utility):
    a = xr.DataArray(utility, {"shop": list("xyz")}, ("draw", "shop"))
    b = (a + xr.DataArray([1, -1, 1], {"shop": list("xyz")})).sel(shop=list("zxy")).T
    choice = ba.choose({"A": a, "B": b})
    assert choice.action.sel(shop=list("xyz")).values.tolist() == ["B", "A", "B"]
    assert choice.p_best["A"].sel(shop="y") == 1
    with pytest.raises(ba.InputError, match="no cell 'x'"):
        ba.choose({"A": a, "B": b.assign_coords(shop=["z", "xx", "y"])})
    stacked = xr.concat([a, b.sel(shop=a.shop)], pd.Index(["A", "B"], name="arm"))
    assert ba.choose(stacked, option_dim="arm").action.equals(choice.action)
    with pytest.raises(ba.InputError, match="option_dim"):
        ba.choose(stacked)


def test_errors_cover_under_autocorrelation():
    from scipy.signal import lfilter

    noise = np.random.default_rng(3).normal(size=(4, 2200, 300))
    lead = 0.5 + lfilter([0.6], [1, -0.8], noise, axis=1)[:, 200:]
    choice = ba.choose(ba.Draws({"A": 0, "B": lead}, chain_axis=0))
    regret = stats.norm.pdf(0.5) - 0.5 * stats.norm.sf(0.5)
    for value, mcse, truth in [
        (choice.expected_utility["B"], choice.expected_utility_mcse["B"], 0.5),
        (choice.p_best["B"], choice.p_best_mcse["B"], stats.norm.cdf(0.5)),
        (choice.evpi, choice.evpi_mcse, regret),
    ]:
        assert 0.91 < np.mean(np.abs(value - truth) < 1.96 * mcse) < 0.99


def test_winners_curse():
    choice = ba.choose(loss=np.random.default_rng(4).normal(size=(1000, 40, 200)))
    assert np.mean(choice.risk / choice.risk_mcse) == pytest.approx(-2.7, abs=0.25)
    assert abs(np.mean(choice.held_out_risk / choice.held_out_risk_mcse)) < 0.5
    assert np.median(choice.p_change) > 0.5


def test_caution():
    gamble = np.random.default_rng(5).permutation(np.r_[np.full(980, 0.0), np.full(20, 1.0)])
    options = {"gamble": gamble, "insure": 0.1}
    assert ba.choose(loss=options).action == "gamble"
    cautious = ba.choose(loss=options, criterion=ba.CVaR(0.95))
    assert cautious.action == "insure"
    np.testing.assert_allclose(cautious.table()["risk"], [0.4, 0.1])
    assert cautious.evpi == pytest.approx(0.1 - 0.04)
    entropic = ba.choose({"gamble": -gamble, "insure": -0.1}, criterion=ba.Entropic(2.0))
    assert entropic.risk == pytest.approx(np.log(np.exp(2 * gamble).mean()) / 2)


def test_missing_draws(utility):
    utility[7, 1] = np.nan
    with pytest.raises(ba.InputError, match="draw 7"):
        ba.choose(utility)
    choice = ba.choose(dict(zip("ABC", utility.T, strict=True)), nan_policy="omit")
    np.testing.assert_allclose(choice.table()["p_best"], by_numpy(np.delete(utility, 7, axis=0))[2])


def test_chains_that_disagree_warn(utility):
    lead = utility[:, 0].reshape(4, -1) + np.arange(4)[:, np.newaxis]
    with pytest.warns(ba.ReliabilityWarning, match="chains disagree"):
        ba.choose(ba.Draws({"A": 0, "B": lead}, chain_axis=0)).table()


def test_draws_on_the_wrong_axis_warn(utility):
    for source in (utility.T, {"A": utility.T, "B": -utility.T}):
        with pytest.warns(ba.ReliabilityWarning, match="only 3 draws"):
            ba.choose(source)


ROW = np.linspace(0, 1, 30)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either utility= or loss="),
        ({"utility": {"A": ROW}, "loss": {"A": ROW}}, "either utility= or loss="),
        ({"utility": ROW}, "two options"),
        ({"utility": {"A": ROW}}, "two options"),
        ({"utility": {"A": ROW, "B": ROW[1:]}}, "number of draws"),
        ({"utility": {"A": pd.Series(ROW), "B": pd.Series(ROW)[::-1]}}, "do not pair up"),
        ({"utility": {"A": ROW, "B": ROW.astype(str)}}, "not real numbers"),
        ({"utility": {"A": ROW, "B": np.nan}}, "NaN"),
        ({"utility": {"A": np.ones((30, 2)), "B": np.ones((30, 3))}}, "same cells"),
        ({"utility": {"A": ba.Draws(ROW, weights=ROW), "B": ba.Draws(ROW, weights=ROW[::-1])}}, "weights of"),
        ({"utility": {"A": ROW, "B": stats.norm()}}, "Draw from the distributions"),
        ({"utility": [ROW, ROW]}, "in a dict"),
        ({"utility": {"A": 0, "B": stats.norm()}, "criterion": ba.CVaR(0.9)}, "needs draws"),
        ({"utility": {"A": 0, "B": stats.cauchy()}}, "no finite mean"),
        ({"utility": {"A": ROW, "B": ROW}, "var": ["A", "C"]}, "no variable 'C'"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises((ba.InputError, ba.InputTypeError), match=message):
        ba.choose(**arguments)
