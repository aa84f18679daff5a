"""Losses that are built round another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from bayesaction.arrays import Array
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior


@dataclass(frozen=True, eq=False)
class Wrapper(Loss):
    """Takes a bound loss, and keeps its formula and the names of its actions."""

    inner: Loss

    def __call__(self, theta: Any, action: Any) -> Array:
        return self.inner(theta, action)

    def take_cells(self, cells: slice) -> Self:
        return super().take_cells(cells).changed(inner=self.inner.take_cells(cells))

    def action_labels(self, posterior: Posterior) -> Array | None:
        return self.inner.action_labels(posterior)

    def action_axis(self, posterior: Posterior) -> tuple[str, Array | None] | None:
        return self.inner.action_axis(posterior)

    def action_shape(self, posterior: Posterior) -> tuple[int, ...]:
        return self.inner.action_shape(posterior)

    def __str__(self) -> str:
        return str(self.inner)


def innermost(loss: Loss) -> Loss:
    return innermost(loss.inner) if isinstance(loss, Wrapper) else loss


def layers(loss: Loss) -> Iterator[Loss]:
    """A loss, and each that it is built round."""
    yield loss
    if isinstance(loss, Wrapper):
        yield from layers(loss.inner)
