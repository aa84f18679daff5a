"""Finds out how a user's function wants to be called, by trying it on a few draws.

Nothing about its shapes is assumed, so a function that closes over an array, sums over cells or takes only
scalars is never broadcast wrongly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesaction.actions.base import ActionSpace
from bayesaction.arrays import Array
from bayesaction.errors import InputError
from bayesaction.losses.own import Calling, OwnLoss

_MOST_CHOICES_TRIED = 64


class Form(NamedTuple):
    """The last `event_ndim` axes of the cells make one θ, which has one action of `action_shape`."""

    calling: Calling
    event_ndim: int = 0
    action_shape: tuple[int, ...] = ()
    sums_entries: bool = False
    own_shapes: bool = False
    """Each variable comes in its own shape, not broadcast against the others."""


@dataclass
class Probe:
    """`own` holds a few draws of each variable, and `spread` the same broadcast to (draws, *cells), if they can be."""

    loss: OwnLoss
    own: Sequence[Array]
    spread: Sequence[Array] | None
    space: ActionSpace | None
    first_failure: Exception | None = None
    first_shape: tuple[int, ...] | None = None

    def form(self, event_ndim: int | None) -> Form:
        with np.errstate(all="ignore"):
            found = (event_ndim is None and self._separable()) or next(self._single_decisions(event_ndim), None)
        if found:
            return found
        draws, cells = len(self.own[0]), self._cell_shape
        if self.first_shape is None:
            raise InputError(
                f"{self.loss} failed on a trial of {draws} draws shaped {(draws, *cells)}: "
                f"{type(self.first_failure).__name__}: {self.first_failure}"
            ) from self.first_failure
        raise InputError(
            f"{self.loss} returned the shape {self.first_shape} for draws shaped {(draws, *cells)}. Return one loss "
            "for each draw: do not average over the first axis, and sum a vector with axis=-1."
        )

    @property
    def _cell_shape(self) -> tuple[int, ...]:
        return (self.spread or self.own)[0].shape[1:]

    def _separable(self) -> Form | None:
        """A loss for each draw of each cell, from a call on all the cells."""
        cells, declared = self._cell_shape, self.space and self.space.shape
        if self.spread is None or not cells or (declared and declared != cells):
            return None
        actions = self._trial_actions(cells)
        results = self._results(self.spread, self.loss.constants, actions, self.spread[0].shape)
        if results is None:
            return None
        # A search tries several actions of one cell in a call, so a lone cell must also bear being repeated.
        picks = ([0], [-1]) if np.prod(cells) > 1 else ([0], [0, 0])
        if all(self._alone_gives(picked, actions, results) for picked in picks):
            return Form(Calling.TILE)
        if self.loss.choices is None and self._actions_interact(actions):
            return Form(Calling.ONE_CELL, len(cells), cells, sums_entries=True)
        return Form(Calling.ALL_CELLS)

    def _alone_gives(self, picked: list[int], actions: list[Any], results: list[Array]) -> bool:
        """Whether these cells get the same losses when they are the only ones."""
        assert self.spread is not None
        draws = len(self.spread[0])

        def pick(values: Array, *leading: int) -> Array:
            return values.reshape(*leading, -1)[..., picked] if np.ndim(values) > len(leading) else values

        alone = self._results(
            [pick(each, draws) for each in self.spread],
            {name: pick(each) for name, each in self.loss.constants.items()},
            actions if self.loss.choices is not None else [pick(each) for each in actions],
            (draws, len(picked)),
        )
        return alone is not None and all(
            _same(one, pick(all_, draws)) for one, all_ in zip(alone, results, strict=True)
        )

    def _actions_interact(self, actions: list[Array]) -> bool:
        assert self.spread is not None
        shape, held = self.spread[0].shape, np.arange(actions[0].size).reshape(actions[0].shape) % 2 == 0
        for kept in (held, ~held):
            mixed = [np.where(kept, actions[0], other) for other in actions]
            results = self._results(self.spread, self.loss.constants, mixed, shape) or []
            if not all(_same(each[:, kept], results[0][:, kept]) for each in results):
                return True
        return False

    def _single_decisions(self, event_ndim: int | None) -> Iterator[Form]:
        """Forms in which a call makes one decision, from the simplest on."""
        cells, draws = self._cell_shape, len(self.own[0])
        declared = self.space.shape if self.space else None
        depths = [event_ndim] if event_ndim else dict.fromkeys([0, len(cells), min(1, len(cells))])
        for depth in depths if self.spread is not None else ():
            assert self.spread is not None
            first = (0,) * (len(cells) - depth)
            values = [np.moveaxis(np.moveaxis(each, 0, -1)[first], -1, 0) for each in self.spread]
            constants = {name: each[first] if each.ndim else each for name, each in self.loss.constants.items()}
            for shape in self._action_shapes(declared, cells[len(cells) - depth :]):
                if self._results(values, constants, self._trial_actions(shape), (draws,)) is not None:
                    yield Form(Calling.ONE_CELL, depth, shape)
        if len(self.own) > 1:
            for shape in self._action_shapes(declared, *(each.shape[1:] for each in self.own)):
                if self._results(self.own, self.loss.constants, self._trial_actions(shape), (draws,)) is not None:
                    yield Form(Calling.ONE_CELL, len(cells), shape, own_shapes=True)
        if self.spread is not None and self.first_shape is None and not event_ndim:
            first = (0,) * len(cells)
            values = [each[0, *first] for each in self.spread]
            constants = {name: each[first] if each.ndim else each for name, each in self.loss.constants.items()}
            if self._results(values, constants, self._trial_actions(declared or ()), ()) is not None:
                yield Form(Calling.ONE_DRAW, 0, declared or ())

    def _action_shapes(self, declared: tuple[int, ...] | None, *likely: tuple[int, ...]) -> list[tuple[int, ...]]:
        if self.loss.choices is not None:
            return [()]
        return [declared] if declared else list(dict.fromkeys([*sorted(likely, key=len, reverse=True), ()]))

    def _trial_actions(self, shape: tuple[int, ...]) -> list[Any]:
        """Small and large ones, so that a term which starts at a threshold shows itself."""
        if self.loss.choices is not None:
            return list(self.loss.choices[:_MOST_CHOICES_TRIED])
        numeric = next((each for each in self.own if each.dtype.kind in "iuf"), np.ones(1))
        size = float(np.abs(np.nan_to_num(numeric, posinf=0.0, neginf=0.0)).mean()) or 1.0
        ramp = np.linspace(1, 2, int(np.prod(shape))).reshape(shape)
        trials = [factor * size * ramp for factor in (1, 1e-3, 1e3)]
        if self.space is not None:
            trials = [self.space.clipped(each) for each in trials]
        return [self.loss.spelt(each) for each in trials]

    def _results(
        self, values: Sequence[Any], constants: dict[str, Any], actions: list[Any], shape: tuple[int, ...]
    ) -> list[Array] | None:
        """The losses of each action, if they have this shape. A branch may ignore θ, but not every one."""
        try:
            results = [np.asarray(self.loss.call(_read_only(values), constants, action)) for action in actions]
        except Exception as error:  # Any failure means only that this is not the way to call it.
            self.first_failure = self.first_failure or error
            return None
        shapes = {each.shape for each in results}
        if shape not in shapes or shapes - {shape, shape[1:], ()}:
            self.first_shape = self.first_shape if self.first_shape is not None else results[0].shape
            return None
        if shape and results[0].shape == shape:
            fewer = np.asarray(self.loss.call([each[1:3] for each in values], constants, actions[0]))
            if not _same(fewer, results[0][1:3]):
                raise InputError(
                    f"{self.loss} mixes the draws: the loss of one depends on the others. Use only each draw's own "
                    "values; for a tail mean or a limit see criterion= and limit=."
                )
        return [np.broadcast_to(each, shape) for each in results]


def _read_only(values: Sequence[Any]) -> list[Any]:
    return [np.broadcast_to(each, each.shape) if isinstance(each, np.ndarray) else each for each in values]


def _same(one: Array, other: Array) -> bool:
    if one.dtype.kind not in "biuf":
        return True  # Refused later, with a message that says so.
    return one.shape == other.shape and np.allclose(one, other, rtol=1e-10, atol=0, equal_nan=True)
