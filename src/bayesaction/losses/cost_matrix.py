"""A cost for each true class and each action."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.errors import InputError, InputTypeError, refuse_where
from bayesaction.losses.base import Align, Loss
from bayesaction.losses.classes import ClassLoss, class_count, class_labels
from bayesaction.losses.finite import FiniteLoss
from bayesaction.losses.matrices import Matrix, checked_matrix, label_array, positions_of
from bayesaction.losses.parameters import FINITE, checked_parameter
from bayesaction.posteriors.base import Posterior

REJECT = "reject"
_NAME = "The cost matrix"
_SERIAL_PRODUCT = 1 << 18  # Past this many multiplications OpenBLAS starts threads, which fight with ours.


@dataclass(frozen=True, eq=False)
class CostMatrix(ClassLoss, FiniteLoss):
    """A cost for each true class and each action.

    Formula: costs[θ, action]. `reject` is the cost of one more action, which is the same for every class.
    Domain: θ a class, or a vector of class probabilities; with `positive`, the probability of that one of two classes.
    Bayes action: the column of least expected cost.
    """

    costs: Any
    reject: float | None = None
    positive: Any = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "costs", checked_matrix(self.costs, _NAME))
        if self.reject is not None:
            if not isinstance(checked_parameter(self.reject, FINITE, "The cost of rejecting"), float):
                raise InputTypeError("reject is one cost. For a cost that depends on the class, add a column.")
            if self.costs.columns is not None and REJECT in self.costs.columns.tolist():
                raise InputError(f"{_NAME} has an action {REJECT!r} already. Rename it, or leave out reject=.")
        if self.positive is not None:
            if len(self.costs.numbers) != 2:
                raise InputError(f"positive= is for two classes, not {len(self.costs.numbers)}. Leave it out.")
            self._place_of(self.positive, self.costs.rows, 2, "class")

    def __call__(self, theta: Any, action: Any) -> Array:
        if self.classes is None and not self.on_vectors:  # Not bound, so both are as the user knows them.
            table = self._with_every_action(self.costs.rows)
            count, actions = table.numbers.shape
            if self.positive is None:
                theta = self._place_of(theta, table.rows, count, "class")
            order = np.arange(count) if self.positive is None else self._positive_last()
            bound = self._bound(table, order, np.arange(float(count)))
            return bound(theta, self._place_of(action, table.columns, actions, "action"))
        if self.positive is None:
            return super().__call__(theta, action)
        costs, chance = self.by_class(action), np.asarray(theta)
        loss: Array = (1 - chance) * costs[..., 0] + chance * costs[..., 1]
        return loss

    def by_class(self, action: Any) -> Floats:
        places, numbers = np.asarray(action), self.costs.numbers
        if not ((places >= 0) & (places < numbers.shape[1]) & (places == np.round(places))).all():
            raise InputError(f"The action of {self} is a column from 0 to {numbers.shape[1] - 1}. Pass one of those.")
        costs: Floats = numbers.T[places.astype(np.intp)]
        return costs

    def event_ndim_for(self, values: Array, declared: bool) -> int:
        return super().event_ndim_for(values, declared) if self.positive is None else 0

    @property
    def _if_one_probability(self) -> str:
        return "If θ is the probability of one of two classes, name that class with positive=."

    def bind(self, posterior: Posterior, align: Align) -> Loss:
        super().bind(posterior, align)
        labels, rows = class_labels(posterior), self.costs.rows
        if self.positive is not None:
            low, high = posterior.support()
            refuse_where(
                (low < 0) | (high > 1) | (labels is not None or bool(posterior.event_shape)),
                "With positive=, {cell} must be a probability, from 0 to 1. Transform logits first, "
                "or leave positive= out for classes.",
            )
            return self._bound(self._with_every_action(rows), self._positive_last(), np.arange(2.0))

        if (count := class_count(posterior)) is not None:
            order = self.costs.rows_for(labels, count, _NAME, "classes")
            classes = np.arange(float(count))
        else:
            values = self._values_of_rows()
            order, classes = values.argsort(), np.sort(values)
        table = self._with_every_action(labels if rows is None else rows)
        return self._bound(table, order, None).with_classes(posterior, classes)

    def _bound(self, table: Matrix, order: Indices, classes: Floats | None) -> "CostMatrix":
        rows = order if table.rows is None else table.rows[order]
        return self.changed(costs=Matrix(table.numbers[order], rows, table.columns), classes=classes)

    def _with_every_action(self, classes: Array | None) -> Matrix:
        """The actions of a square matrix are, unless it names them, to announce each class."""
        numbers, rows, actions = self.costs
        if actions is None and numbers.shape[0] == numbers.shape[1]:
            actions = classes
        if self.reject is None:
            return Matrix(numbers, rows, actions)
        numbers = np.column_stack([numbers, np.full(len(numbers), float(self.reject))])
        return Matrix(numbers, rows, None if actions is None else label_array([*actions.tolist(), REJECT]))

    def _values_of_rows(self) -> Floats:
        """The number that stands for each row's class in draws that are numbers."""
        rows = self.costs.rows
        try:
            return np.arange(float(len(self.costs.numbers))) if rows is None else np.array(rows, np.float64)
        except (TypeError, ValueError):
            raise InputError(
                f"{_NAME} has labels such as {str(rows[0])!r}, but the classes are numbers. "
                f"Label its rows with those numbers, or pass a plain array. {self._if_one_probability}"
            ) from None

    def _positive_last(self) -> Indices:
        place = int(self._place_of(self.positive, self.costs.rows, 2, "class"))
        return np.array([1 - place, place])

    def _place_of(self, given: Any, labels: Array | None, count: int, kind: str) -> Indices:
        wanted, known = np.asarray(given), np.arange(count) if labels is None else labels
        return positions_of(wanted.ravel(), known, f"{_NAME} has no {kind} {{label}}.").reshape(wanted.shape)

    def class_names(self, posterior: Posterior) -> Array:
        names: Array = super().class_names(posterior) if self.positive is None else self.costs.rows
        return names

    def probabilities(self, posterior: Posterior) -> Floats:
        if self.positive is None:
            return super().probabilities(posterior)
        mean = posterior.moments().mean
        return np.stack([1 - mean, mean], axis=1)

    def choice_count(self, posterior: Posterior) -> int:
        return int(self.costs.numbers.shape[1])

    def risks(self, posterior: Posterior) -> Floats:
        probabilities, costs = self.probabilities(posterior), self.costs.numbers
        risks = np.empty((posterior.cells, costs.shape[1]))
        rows = max(_SERIAL_PRODUCT // costs.size, 64)
        for start in range(0, posterior.cells, rows):
            np.matmul(probabilities[start : start + rows], costs, out=risks[start : start + rows])
        return risks

    def action_labels(self, posterior: Posterior) -> Array | None:
        labels: Array | None = self.costs.columns
        return labels

    def __str__(self) -> str:
        return "CostMatrix"
