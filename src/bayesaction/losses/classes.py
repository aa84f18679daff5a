"""What losses share when θ is one of a few classes."""

from abc import abstractmethod
from typing import Any

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError, listing, refuse_where
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.distributions.classes import Classes

_SIMPLEX_TOLERANCE = 1e-3  # Sampler files keep six digits, and people round to four.
_DRAWS_INSPECTED = 64


class ClassLoss(Loss):
    """θ is a class, or a vector of the classes' probabilities: the loss is then its mean over the classes."""

    takes_labels = True
    joint = None  # A distribution of probability vectors stays whole.

    classes: Floats | None = None
    """Once bound to a θ that is a class, the sorted values that stand for the classes."""
    on_vectors: bool = False

    @abstractmethod
    def by_class(self, action: Any) -> Floats:
        """The loss of an action under each class, on a last axis."""

    def __call__(self, theta: Any, action: Any) -> Array:
        losses = self.by_class(action)
        if self.on_vectors:
            return _mean_over_classes(theta, losses)
        count = losses.shape[-1]
        if self.classes is not None:
            places = np.minimum(np.searchsorted(self.classes, theta), count - 1)  # Strays have no weight.
        elif np.isin(theta, np.arange(count)).all():
            places = np.asarray(theta, np.intp)
        else:
            raise InputError(f"The θ of {self} is a class from 0 to {count - 1}. Pass one of those.")
        loss: Array = losses.ravel()[np.arange(0, losses.size, count).reshape(losses.shape[:-1]) + places]
        return loss

    def event_ndim_for(self, values: Array, declared: bool) -> int:
        """Whole numbers are labels, and fractions are probabilities."""
        if values.dtype.kind != "f":
            return 0
        some = np.asarray(values[:, :: max(values.shape[1] // _DRAWS_INSPECTED, 1)])
        fractional = bool(((some > 0) & (some < 1)).any())
        rows = some.ndim > 2 and some.shape[-1] > 1
        if rows and not declared and (fractional or (some.sum(axis=-1) == 1).all()):
            raise InputError(
                f"{self} cannot tell what these rows of probabilities mean. For one decision a row, pass "
                "Categorical(rows). For draws of one probability vector, pass Draws(rows)."
            )
        if fractional and not rows:
            raise InputError(
                f"{self} needs classes or a probability for each class, but these draws are single fractions. "
                f"{self._if_one_probability}"
            )
        return int(fractional)

    @property
    def _if_one_probability(self) -> str:
        return "If they are the probability p of a yes, put 1 - p and p on a last axis."

    def with_classes(self, posterior: Posterior, classes: Floats) -> "ClassLoss":
        """This loss for one posterior, whose every θ must be among `classes` or be a vector of probabilities."""
        if posterior.event_shape:
            refuse_where(
                posterior.expect(lambda theta: ~on_simplex(theta)) > 0,
                "The probabilities of {cell} are negative or do not sum to 1. Put the classes on the last axis, or "
                f"name their dimension with event_dim= (--event-dim). {self._if_one_probability}",
            )
            return self.changed(on_vectors=True)
        if class_count(posterior) is None:
            refuse_where(
                posterior.probabilities(classes).sum(axis=1) < 1 - 1e-9,
                f"{{cell}} has values other than the classes of {self}, which are "
                f"{listing(f'{each:g}' for each in classes)}. Number the classes so, or give them labels. "
                f"{self._if_one_probability}",
            )
        return self.changed(classes=classes)

    def class_names(self, posterior: Posterior) -> Array:
        """What the user calls each class, in the order of `by_class`."""
        if (labels := class_labels(posterior)) is not None:
            return labels
        return np.arange(posterior.event_shape[0]) if self.classes is None else self.classes

    def probabilities(self, posterior: Posterior) -> Floats:
        """Of each class, shaped (cells, classes)."""
        return posterior.moments().mean if self.classes is None else posterior.probabilities(self.classes)

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        return _mean_over_classes(self.probabilities(posterior), self.by_class(action))

    def kinks(self, action: Array) -> tuple[Floats, ...]:
        return ()


def class_count(posterior: Posterior) -> int | None:
    """How many classes there are, where the posterior says so: numbers alone do not."""
    if posterior.event_shape:
        return posterior.event_shape[0]
    if isinstance(posterior, Classes):
        return posterior.size
    return None if posterior.categories is None else len(posterior.categories)


def class_labels(posterior: Posterior) -> Array | None:
    return posterior.components if posterior.event_shape else posterior.categories


def on_simplex(probabilities: Array) -> Array:
    valid: Array = (probabilities.min(axis=-1) >= 0) & (np.abs(probabilities.sum(axis=-1) - 1) <= _SIMPLEX_TOLERANCE)
    return valid


def _mean_over_classes(probabilities: Array, losses: Floats) -> Floats:
    """An infinite loss under a class of probability 0 counts for nothing."""
    infinite = np.isinf(losses)
    mean: Floats = np.einsum("...k,...k->...", probabilities, np.where(infinite, 0.0, losses))
    return np.where(((probabilities > 0) & infinite).any(axis=-1), np.inf, mean) if infinite.any() else mean
