"""Cost matrices and scoring rules, on each way of giving a posterior over classes."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

import bayesaction as ba
from bayesaction.losses import Brier, CostMatrix, LogLoss

NAMES = ["cat", "dog", "fox"]
CHANCES = np.array([0.5, 0.3, 0.2])
COSTS = pd.DataFrame([[0, 2, 1, 1], [1, 0, 3, 1], [9, 4, 0, 1]], NAMES, ["ignore", "feed", "chase", "watch"])
CODES = np.repeat([0, 1, 2], [5, 3, 2])
VECTORS = np.array([[0.7, 0.1, 0.2], [0.3, 0.5, 0.2]])

LABELLED = {
    "probabilities": ba.Categorical(CHANCES, NAMES),
    "probabilities in another order": ba.Categorical(CHANCES[::-1], NAMES[::-1]),
    "label draws": np.array(NAMES)[CODES],
    "weighted labels": ba.Draws(np.array(NAMES), weights=CHANCES),
    "draws of probabilities": xr.DataArray(VECTORS, dims=("draw", "animal"), coords={"animal": NAMES}),
    "a frame of draws": pd.DataFrame(VECTORS, columns=NAMES)[["fox", "cat", "dog"]],
}
NUMBERED = {
    "probabilities": ba.Categorical(CHANCES),
    "label draws": CODES,
    "labels stored as floats": CODES.astype(float),
    "draws of probabilities": ba.Draws(VECTORS),
    "a discrete distribution": stats.rv_discrete(values=([0, 1, 2], CHANCES))(),
    "a Dirichlet": stats.dirichlet([5, 3, 2]),
}


@pytest.mark.parametrize("posterior", LABELLED)
@pytest.mark.parametrize("costs", [COSTS, COSTS.iloc[[2, 0, 1]], COSTS.to_dict("index"), xr.DataArray(COSTS)])
def test_costs_align_by_label(posterior, costs):
    decision = ba.decide(LABELLED[posterior], CostMatrix(costs))
    assert decision.action == "watch"
    assert_allclose([decision.risk, decision.risk_at("ignore"), decision.regret("feed")], [1, 2.1, 0.8])


@pytest.mark.parametrize("posterior", NUMBERED)
def test_numbered_classes(posterior):
    decision = ba.decide(NUMBERED[posterior], CostMatrix(COSTS.to_numpy()[:, :3]))
    assert decision.action == 2
    assert_allclose(decision.risk, 1.4)
    for loss, risk in ((LogLoss(), stats.entropy(CHANCES)), (Brier(), 0.62)):
        decision = ba.decide(NUMBERED[posterior], loss)
        assert_allclose([*decision.action, decision.risk], [*CHANCES, risk])


def test_many_rows_agree_with_the_product():
    generator = np.random.default_rng(0)
    rows, costs = generator.dirichlet(np.ones(10), 60_001), generator.normal(size=(10, 7))
    decision = ba.decide(ba.Categorical(rows), CostMatrix(costs))
    assert (decision.action == (rows @ costs).argmin(axis=1)).all()
    assert_allclose(decision.risk, (rows @ costs).min(axis=1), atol=1e-14)


def test_reject_follows_chows_rule():
    rows, loss = [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]], CostMatrix(1 - np.eye(2), reject=0.25)
    assert ba.decide(ba.Categorical(rows), loss).action.tolist() == [0, 2, 1]
    assert ba.decide(ba.Categorical(rows, ["no", "yes"]), loss).action.tolist() == ["no", "reject", "yes"]
    assert ba.decide(ba.Categorical(rows, [5, 7]), loss).action.tolist() == [5, "reject", 7]


def test_a_tie_gives_the_first_action_and_lists_the_rest():
    decision = ba.decide(ba.Categorical([5 / 6, 1 / 6], ["good", "bad"]), CostMatrix([[0, 1], [5, 0]]))
    assert (decision.action, decision.ties) == ("good", ["bad"])


@pytest.mark.parametrize("rows", [[1, 2], ["1", "2"], [1.0, 2.0]])
def test_classes_numbered_from_one_match_by_label(rows):
    costs = {rows[1]: {"go": 9, "stay": 0}, rows[0]: {"go": 0, "stay": 1}}
    for posterior in (np.array([1, 1, 1, 2]), ba.Categorical([0.75, 0.25], [1, 2])):
        decision = ba.decide(posterior, CostMatrix(costs))
        assert (decision.action, decision.risk) == ("stay", 0.75)


def test_an_index_of_0_and_1_is_still_labels():
    costs = pd.DataFrame([[0, 1], [5, 0]], index=[0, 1])
    assert_allclose(ba.decide(ba.Categorical([0.1, 0.9], [1, 0]), CostMatrix(costs)).risk, 0.5)


def test_a_class_that_was_never_drawn_may_have_a_row():
    assert ba.decide(np.array(["cat", "cat", "dog"]), CostMatrix(COSTS)).action == "ignore"


def test_the_probability_of_one_class():
    costs = {"bad": {"accept": 5, "refuse": 0}, "good": {"accept": 0, "refuse": 1}}
    decision = ba.decide(np.array([[0.05, 0.2], [0.15, 0.4]]), CostMatrix(costs, positive="bad"))
    assert decision.action.tolist() == ["accept", "refuse"]
    assert_allclose(decision.risk, [0.5, 0.7])
    assert_allclose(ba.decide(stats.beta(9, 1), CostMatrix(costs, positive="good")).risk, 0.5)


def test_label_draws_report_the_runner_up():
    draws = np.random.default_rng(0).choice(NAMES, 4000, p=CHANCES)
    decision = ba.decide(ba.Draws(draws, independent=True), CostMatrix(COSTS))
    chasing = COSTS["chase"][draws]
    assert decision.runner_up == "chase"
    assert_allclose([decision.margin, decision.margin_mcse], [chasing.mean() - 1, chasing.sem()], rtol=1e-2)


def test_an_outcome_given_no_probability_costs_infinity():
    assert LogLoss()(1, [1.0, 0.0]) == np.inf
    for posterior in (ba.Categorical([0.5, 0.5, 0]), ba.Draws(np.array([[0.5, 0.5, 0]]))):
        decision = ba.decide(posterior, LogLoss())
        assert_allclose([decision.risk, decision.risk_at([1, 0, 0])], [np.log(2), np.inf])


def test_forecasts_are_labelled_by_class():
    forecast = ba.decide(pd.DataFrame({"x": list("aab"), "y": list("bbb")}), Brier()).action
    assert_allclose(forecast.loc[["x", "y"], ["a", "b"]], [[2 / 3, 1 / 3], [0, 1]])


def test_formulas_take_the_users_own_labels():
    assert CostMatrix(COSTS, reject=0.5)(["fox", "dog"], ["feed", "reject"]).tolist() == [4, 0.5]
    assert_allclose(CostMatrix([[0, 1], [5, 0]], positive=1)(0.1, [0, 1]), [0.5, 0.9])
    assert_allclose(Brier()([0, 1], [0.8, 0.2]), [0.08, 1.28])


@pytest.mark.parametrize("loss", [CostMatrix(1 - np.eye(3)), LogLoss(), Brier()], ids=str)
@pytest.mark.parametrize("rows", [VECTORS, np.eye(3), VECTORS.tolist()])
def test_bare_probability_rows_are_ambiguous(loss, rows):
    with pytest.raises(ba.InputError, match=r"Categorical\(rows\).*Draws\(rows\)"):
        ba.decide(rows, loss)


@pytest.mark.parametrize(
    ("posterior", "loss", "message"),
    [
        (ba.Categorical(CHANCES, ["cat", "dgo", "fox"]), lambda: CostMatrix(COSTS), "no row for 'dgo'.*'dog'"),
        (ba.Categorical(CHANCES), lambda: CostMatrix(COSTS), "the classes have none"),
        (CODES, lambda: CostMatrix(COSTS), "the classes are numbers"),
        (ba.Categorical(CHANCES), lambda: CostMatrix(np.eye(2)), "2 rows, but there are 3 classes"),
        (np.array(["a", "b"]), lambda: CostMatrix(np.eye(3)), "3 rows, but there are 2 classes"),
        (CODES + 1, lambda: CostMatrix(np.eye(3)), "other than the classes"),
        (CODES - 1, LogLoss, "other than the classes"),
        (stats.uniform(), LogLoss, "other than the classes"),
        (stats.poisson(3), Brier, "Group the outcomes"),
        (ba.Draws(VECTORS * 0.9), Brier, "do not sum to 1"),
        (np.array([0.2, 0.4]), lambda: CostMatrix(np.eye(2)), "positive="),
        (np.array([0.2, 1.4]), lambda: CostMatrix(np.eye(2), positive=1), "from 0 to 1"),
        (CODES, lambda: CostMatrix([[0, np.nan], [1, 0]]), "finite"),
        (CODES, lambda: CostMatrix([0, 1]), "must be a matrix"),
        (CODES, lambda: CostMatrix({"a": {"x": 1}, "b": {"y": 1}}), "no entry for 'y'"),
        (CODES, lambda: CostMatrix(COSTS.iloc[[0, 0, 1]]), "more than once"),
    ],
)
def test_refusal_names_the_cause(posterior, loss, message):
    with pytest.raises(ba.InputError, match=message):
        ba.decide(posterior, loss())


def test_an_action_of_the_wrong_kind_is_refused():
    with pytest.raises(ba.InputError, match="sum to 1"):
        ba.decide(CODES, LogLoss()).risk_at([1, 1, 1])
    with pytest.raises(ba.InputError, match="column from 0 to 2"):
        ba.decide(CODES, CostMatrix(np.eye(3))).risk_at(-1)
