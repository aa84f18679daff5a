"""What partitions and rankings share: only the arrangement of a draw's items matters, and it is found once."""

from abc import abstractmethod
from collections.abc import Callable
from numbers import Integral
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from bayesaction.arrays import Array, Floats, Mask
from bayesaction.errors import CellError, InputError, InputTypeError
from bayesaction.kernels.threads import map_threads
from bayesaction.losses.base import Align, Loss
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

MOST_VALUES = 500_000_000
RIVALS = 16
_BLOCK_VALUES = 1 << 15  # Temporary arrays of this length stay in cache.

# Scoring each rival would otherwise sort every draw again.
_ARRANGED: WeakKeyDictionary[Points, tuple[Loss, Array]] = WeakKeyDictionary()


class ArrangementLoss(Loss):
    """θ and the action each have an entry for every item, on the last axis."""

    event_ndim = 1
    has_structured_action = True
    most_items: ClassVar[int]

    @abstractmethod
    def arrange(self, theta: Array) -> Array:
        """All that the loss needs to know of each vector of finite numbers."""

    @abstractmethod
    def checked_action(self, action: Array) -> Array:
        """The action in the form that `compare` takes, if it is one."""

    @abstractmethod
    def compare(self, arranged: Array, action: Array) -> Floats:
        """The formula."""

    def __call__(self, theta: Any, action: Any) -> Array:
        theta, action = np.atleast_1d(theta, action)
        if theta.shape[-1] != action.shape[-1]:
            raise InputError(
                f"θ has {theta.shape[-1]} items, but the action has {action.shape[-1]}. Give one for each."
            )
        self.check_size(theta.shape[-1], 1)
        return self.compare(self.arrange(theta), self.checked_action(action))

    def bind(self, posterior: Posterior, align: Align) -> Loss:
        if not isinstance(posterior, Points):
            raise InputTypeError(f"{self} needs draws, not a distribution. Pass draws from it, items on the last axis.")
        self.check_size(posterior.event_shape[0], posterior.size)
        return super().bind(posterior, align)

    def check_size(self, items: int, draws: int) -> None:
        if items > self.most_items:
            raise InputError(
                f"{self} takes up to {self.most_items:,} items, not {items:,}. "
                "Check that the items are on the last axis, or split them into separate problems."
            )
        if items * draws > MOST_VALUES:
            raise InputError(
                f"{self} takes up to {MOST_VALUES:,} values, not {draws:,} draws of {items:,} items. Thin the draws."
            )

    def arranged(self, points: Points) -> Array:
        """`arrange` of a tile's draws."""
        loss, arranged = _ARRANGED.get(points, (None, np.empty(0)))
        if loss is not self:
            theta = points.tile.theta
            arranged = np.concatenate(
                _map_blocks(lambda draws: self.arrange(np.ascontiguousarray(theta[draws])), points)
            )
            _ARRANGED[points] = self, arranged
        return arranged

    def mean_of(self, function: Callable[[Array], Array], points: Points) -> Floats:
        """The mean of a function of a tile's arranged draws, which is never held for all of them at once."""
        arranged, tile = self.arranged(points), points.tile
        mean: Floats = np.sum(_map_blocks(lambda draws: tile.average(function(arranged[draws]), draws), points), axis=0)
        return mean

    def terms(self, points: Points, action: Array) -> Array:
        arranged, action = self.arranged(points), self.checked_action(action)
        return np.concatenate(_map_blocks(lambda draws: self.compare(arranged[draws], action), points))

    def risk(self, posterior: Posterior, action: Array) -> Floats:
        return map_tiles(_risk, posterior, self, action)


def _risk(points: Points, loss: Loss, action: Array) -> Floats:
    return points.tile.average(loss.terms(points, action))


def _map_blocks(function: Callable[[slice], Array], points: Points) -> list[Array]:
    """Call the function on a few of a tile's draws at a time."""
    step = max(_BLOCK_VALUES // (points.cells * points.event_shape[0]), 8)
    return map_threads(function, [slice(start, start + step) for start in range(0, points.size, step)])


def refuse_values(faulty: Mask, values: Array, remedy: str) -> None:
    """Raise for the first faulty one of (draws, cells, items) values."""
    if faulty.any():
        position = np.argwhere(faulty)[0]
        raise CellError(f"{{cell}} holds {values[*position]:g}, {remedy}", position[1] if faulty.ndim == 3 else 0)


def check_whole(value: Any, least: int, name: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) < 1 << 62:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
