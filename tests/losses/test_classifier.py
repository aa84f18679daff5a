"""The scikit-learn estimator, and claimed against realised cost."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from shared_data import DATA, needs_data
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import bayesaction as ba
from bayesaction.losses import CostMatrix

LENDING = {"Bad": {"accept": 5, "refuse": 0}, "Good": {"accept": 0, "refuse": 1}}


def applicants(count=4000):
    generator = np.random.default_rng(0)
    features = generator.normal(size=(count, 1))
    chance = 1 / (1 + np.exp(1 - 2 * features[:, 0]))
    return features, np.where(generator.random(count) < chance, "Bad", "Good"), chance


@parametrize_with_checks([ba.MinimumCostClassifier(LogisticRegression())])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_predictions_move_the_threshold():
    features, truth, _ = applicants()
    model = LogisticRegression().fit(features, truth)
    refused = model.predict_proba(features)[:, 0] > 1 / 6
    for costs, names in ((LENDING, ("refuse", "accept")), ([[0, 5], [1, 0]], ("Bad", "Good"))):
        lender = ba.MinimumCostClassifier(FrozenEstimator(model), costs).fit(features, truth)
        assert (lender.predict(features) == np.where(refused, *names)).all()
        assert_allclose(-lender.score(features, truth), np.where(refused, truth == "Good", 5 * (truth == "Bad")).mean())


def test_a_search_seeks_the_cheapest_model():
    features, truth, _ = applicants(600)
    lender = ba.MinimumCostClassifier(LogisticRegression(), LENDING, reject=0.6)
    search = GridSearchCV(lender, {"estimator__C": [1e-6, 1.0]}, cv=2).fit(features, truth)
    assert search.best_params_ == {"estimator__C": 1.0}
    assert set(search.predict(features)) == {"accept", "refuse", "reject"}


def test_fit_refuses_what_cannot_predict():
    features, truth, _ = applicants(50)
    with pytest.raises(ba.InputTypeError, match="CalibratedClassifierCV"):
        ba.MinimumCostClassifier(LinearSVC()).fit(features, truth)
    with pytest.raises(ba.InputError, match="no row for 'bad'"):
        ba.MinimumCostClassifier(GaussianNB(), LENDING).fit(features, np.char.lower(truth))


def test_audit_tells_calibrated_from_overconfident():
    _, truth, chance = applicants()
    found = []
    for power in (1, 3):
        rows = np.stack([chance, 1 - chance], axis=1) ** power
        decision = ba.decide(ba.Categorical(rows / rows.sum(axis=1)[:, None], ["Bad", "Good"]), CostMatrix(LENDING))
        found.append(ba.audit(decision, truth))
        costs = np.array([LENDING[each][action] for each, action in zip(truth, decision.action, strict=True)])
        assert_allclose([found[-1].claimed, found[-1].realised], [decision.risk.mean(), costs.mean()])
        assert_allclose(found[-1].standard_error, pd.Series(costs - decision.risk).sem())
        assert_allclose(found[-1].by_action["accept"].realised, costs[decision.action == "accept"].mean())
    assert abs(found[0].excess) < 2 * found[0].standard_error
    assert found[1].excess > 10 * found[1].standard_error


def test_outcomes_align_by_label_only_where_the_rows_have_labels():
    rows, loss = [[0.9, 0.1], [0.1, 0.9]], CostMatrix(1 - np.eye(2))
    truth = pd.Series(["a", "b"], index=[1, 0])
    assert ba.audit(ba.decide(ba.Categorical(rows, ["a", "b"]), loss), truth).realised == 0
    assert ba.audit(ba.decide(ba.Categorical(pd.DataFrame(rows, columns=["a", "b"])), loss), truth).realised == 1


def test_outcomes_are_classes_even_where_theta_is_a_probability():
    chance = ba.Draws(np.array([[0.1, 0.05]]))
    assert ba.audit(ba.decide(chance, CostMatrix(LENDING, positive="Bad")), ["Bad", "Bad"]).realised == 5
    assert ba.audit(ba.decide(chance, CostMatrix([[5, 0], [0, 1]], positive=0)), [0, 0]).realised == 5


def test_audit_serves_any_loss():
    draws = np.array([[0.0, 10], [2, 14]])
    assert ba.audit(ba.decide(draws, "squared"), [2, 9]).realised == 5
    assert ba.audit(ba.decide(draws, "euclidean"), [4, 16]).realised == 5
    vectors = ba.Draws(np.array([[[0.7, 0.3], [0.2, 0.8]]]))
    assert_allclose(ba.audit(ba.decide(vectors, "log_loss"), [0, 1]).realised, -np.log(0.56) / 2)
    assert ba.audit(ba.decide(ba.Categorical([[1, 0]] * 2), "log_loss"), [0, 1]).realised == np.inf


@pytest.mark.parametrize(
    ("outcomes", "message"), [(["Bad", "good"], "'good' is not one of the classes"), (["Bad"] * 3, "shaped")]
)
def test_audit_refuses_outcomes_that_do_not_fit(outcomes, message):
    decision = ba.decide(ba.Categorical([[0.5, 0.5]] * 2, ["Bad", "Good"]), CostMatrix(LENDING))
    with pytest.raises(ba.InputError, match=message):
        ba.audit(decision, outcomes)


@needs_data
def test_german_credit_matches_the_mlr_tutorial():
    fitted = pd.read_csv(DATA / "credit" / "fitted_probabilities.csv")
    decision = ba.decide(ba.Categorical(fitted[["p_bad", "p_good"]], ["Bad", "Good"]), CostMatrix(LENDING))
    bayes = ba.audit(decision, fitted["truth"])
    likelier = ba.audit(decision, fitted["truth"], np.where(fitted["p_bad"] > 0.5, "refuse", "accept"))
    assert bayes.by_action["refuse"].cells == 580
    assert_allclose([bayes.realised, likelier.realised], [0.478, 0.774])
