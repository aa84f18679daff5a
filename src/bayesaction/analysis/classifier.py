"""A scikit-learn classifier that takes the action of least expected cost."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bayesaction.adapters.categorical import Categorical
from bayesaction.arrays import Array, Floats
from bayesaction.decisions.decide import decide
from bayesaction.decisions.decision import Decision
from bayesaction.errors import InputTypeError, import_extra
from bayesaction.losses.cost_matrix import CostMatrix
from bayesaction.losses.matrices import Matrix

if TYPE_CHECKING or import_extra("sklearn", "sklearn", "MinimumCostClassifier"):
    from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
    from sklearn.utils import assert_all_finite, get_tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d


class MinimumCostClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Wraps a classifier that has `predict_proba`, and predicts the action of least expected cost.

    `costs` and `reject` are as in `CostMatrix`. Rows without labels follow `classes_`, which is sorted. By default
    every mistake costs 1. To use a classifier that is fitted already, wrap it in `sklearn.frozen.FrozenEstimator`.
    """

    def __init__(self, estimator: Any, costs: Any = None, reject: float | None = None) -> None:
        self.estimator, self.costs, self.reject = estimator, costs, reject

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Fit a clone of the estimator, which also gets `fit_params`."""
        if not hasattr(self.estimator, "predict_proba"):
            raise InputTypeError(
                f"{type(self.estimator).__name__} gives no probabilities. Wrap it in CalibratedClassifierCV."
            )
        if y is not None:  # The estimator has its own words for a missing y.
            y = column_or_1d(y, warn=True)
            assert_all_finite(y, input_name="y")
            check_classification_targets(y)
        self.estimator_ = clone(self.estimator).fit(X, y, **fit_params)
        self.classes_ = self.estimator_.classes_
        loss = CostMatrix(1 - np.eye(len(self.classes_)) if self.costs is None else self.costs, self.reject)
        numbers, rows, actions = loss.costs
        loss.costs.rows_for(self.classes_, len(self.classes_), "The cost matrix", "classes")
        self.loss_ = loss.changed(costs=Matrix(numbers, self.classes_ if rows is None else rows, actions))
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The estimator's own probabilities, which costs do not change."""
        check_is_fitted(self)
        probabilities: Floats = self.estimator_.predict_proba(X)
        return probabilities

    def decide(self, X: Any) -> Decision:
        """The whole decision for each row, with its risk and ties."""
        return decide(Categorical(self.predict_proba(X), self.classes_), self.loss_)

    def predict(self, X: Any) -> Array:
        """The action of least expected cost for each row."""
        action: Array = self.decide(X).action
        return action

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Minus the mean realised cost, so that a search over models seeks the cheapest, not the most accurate."""
        action = self.predict(X)
        return -float(np.average(self.loss_(column_or_1d(y), action), weights=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        if inner.classifier_tags is not None:
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
        return tags
