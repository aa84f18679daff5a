"""Evaluates the risks of a tile's cells at many trial actions."""

import math
from collections.abc import Callable

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.losses.base import Loss
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import numbered_among, take_cells
from bayesaction.posteriors.points import Points

_VALUES_A_CALL = 1 << 18  # With smaller calls, threads spend their time waiting for the GIL.


class RiskCurves:
    """Evaluates on the whole posterior."""

    def __init__(self, posterior: Posterior, loss: Loss, stand_in: Floats) -> None:
        """`stand_in` is a harmless action for each cell, used where the cells cannot be evaluated apart."""
        self.posterior, self.loss, self.stand_in = posterior, loss, stand_in

    def __call__(self, actions: Floats) -> Floats:
        """The risks of actions shaped (cells,) or (cells, tries). A NaN action is skipped, and its risk is NaN."""
        posterior = self.posterior
        if isinstance(posterior, Points) and not posterior.indivisible:
            return by_trial(self.of_trials, actions, posterior.size * math.prod(posterior.event_shape))
        table = actions.reshape(len(actions), -1)
        risks, tried = np.full(table.shape, np.nan), np.flatnonzero((table == table).any(axis=0))
        if len(tried) > 1 and (copies := posterior.repeated(len(tried))) is not None:
            with numbered_among(np.zeros(copies.cells, np.intp)):
                risks[0, tried] = self.loss.risk(copies, table[0, tried])
        else:
            for column in tried:
                skipped = np.isnan(table[:, column])
                found = self.loss.risk(posterior, np.where(skipped, self.stand_in, table[:, column]))
                risks[:, column] = np.where(skipped, np.nan, found)
        return risks.reshape(actions.shape)

    def of_trials(self, cells: Indices, actions: Floats) -> Floats:
        """The risk of each action in its cell. A cell may come any number of times."""
        assert isinstance(self.posterior, Points)
        with numbered_among(cells):
            loss: Loss = take_cells(self.loss, cells)
            return loss.risk(self.posterior.pick_cells(cells), actions)

    def scan(self, actions: Floats) -> Floats:
        """The risks of (cells, tries) actions, perhaps only roughly."""
        return self(actions)

    def allow(self, error: Floats) -> None:
        """Say what error in a risk is not worth any work."""

    def sharpened(self, actions: Floats, risks: Floats, noise: Floats) -> Floats:
        """The last scan's risks, the contenders among them as accurate as is now allowed."""
        return risks


def by_trial(evaluate: Callable[[Indices, Floats], Floats], actions: Floats, values_each: int) -> Floats:
    """evaluate(cells, actions) on those that are not NaN, in batches. Its results may have axes of their own."""
    places, batch = np.flatnonzero(actions == actions), max(_VALUES_A_CALL // values_each, 1)
    cells, tried = places // (actions.size // len(actions)), actions.ravel()[places]
    found = [evaluate(cells[at : at + batch], tried[at : at + batch]) for at in range(0, len(places), batch)]
    results = np.full((actions.size, *(found[0].shape[1:] if found else ())), np.nan)
    if found:
        results[places] = np.concatenate(found)
    return results.reshape(*actions.shape, *results.shape[1:])
