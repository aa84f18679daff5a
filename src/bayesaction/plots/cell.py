"""One cell of a decision, and what a picture or a report asks of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np

from bayesaction.actions.ranges import Interval
from bayesaction.arrays import Array, Floats, Indices
from bayesaction.decisions.digits import spell, with_error
from bayesaction.decisions.solved import Solved
from bayesaction.errors import InputError, InputTypeError, suggestion
from bayesaction.losses.base import Loss
from bayesaction.losses.choices import OverChoices
from bayesaction.losses.criteria import RiskAverse
from bayesaction.losses.finite import FiniteLoss, listed_actions
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.own import OwnLoss
from bayesaction.losses.structures.arrangement import ArrangementLoss
from bayesaction.losses.wrapper import innermost, layers
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import take_cells
from bayesaction.posteriors.points import Points
from bayesaction.solvers.problem import Problem
from bayesaction.uncertainty.mean_error import mean_error

UNNAMED = ("", "theta")


def roughly(value: Any) -> str:
    """To about four digits, with no exponent for a mere thousand."""
    plain = isinstance(value, float) and 1000 <= abs(value) < 1e15
    return spell(round(value) if plain else np.asarray(value)[()], 4)


@dataclass(eq=False)
class Cell:
    """Actions here are as the solver knows them: a label is its position."""

    part: Solved
    index: int

    @classmethod
    def find(cls, parts: Sequence[Solved], wanted: Any) -> Self:
        """By name, or by position among the cells of all the parts."""
        starts = np.cumsum([0, *(len(part.optimum.risk) for part in parts)])
        if isinstance(wanted, str):
            names = [name for part in parts for name in part.prepared.cells.element_names()]
            if wanted not in names:
                raise InputError(f"There is no cell {wanted!r}. {suggestion(wanted, names[:10_000])}")
            wanted = names.index(wanted)
        if not isinstance(wanted, Integral):
            raise InputTypeError(f"cell is one cell's name or position, not {wanted!r}.")
        if not -starts[-1] <= wanted < starts[-1]:
            raise InputError(f"There is no cell {wanted}. Give a name, or a position from 0 to {starts[-1] - 1}.")
        position = int(wanted) % starts[-1]
        owner = int(np.searchsorted(starts, position, side="right")) - 1
        return cls(parts[owner], int(position - starts[owner]))

    @property
    def name(self) -> str:
        return self.part.prepared.cells.element_name(self.index)

    @property
    def action(self) -> Any:
        return self.part.optimum.action[self.index]

    @property
    def risk(self) -> float:
        """Minus the density, where the action is a density's peak."""
        return -self.peak if self.at_peak else float(self.part.optimum.risk[self.index])

    @property
    def peak(self) -> float:
        return math.nan if self.part.optimum.density is None else float(self.part.optimum.density[self.index])

    @property
    def at_peak(self) -> bool:
        return not math.isnan(self.peak)

    @cached_property
    def posterior(self) -> Posterior:
        return self.part.revisit(self.part.problem.posterior.take_cells, slice(self.index, self.index + 1))

    @cached_property
    def scope(self) -> tuple[Problem, Optimum, int]:
        """The least problem on which the loss can be called, its optimum, and this cell's place there."""
        problem, cells = self.part.problem, slice(self.index, self.index + 1)
        if problem.posterior.indivisible:
            return problem, self.part.optimum, self.index
        return Problem(self.posterior, problem.loss.take_cells(cells)), self.part.optimum.take_cells(cells), 0

    @property
    def core_loss(self) -> Loss:
        """The loss without its factors, criteria and choices."""
        return innermost(self.part.problem.loss)

    @property
    def has_utility(self) -> bool:
        """Whether the user gave a utility, of which the loss is the negative."""
        return getattr(self.core_loss, "sign", 1) < 0

    @property
    def sign(self) -> int:
        """Turns a risk into the `measure` that the user thinks in."""
        return -1 if self.has_utility and not self._criterion else 1

    @property
    def measure(self) -> str:
        if self.at_peak:
            return "minus the density"
        if self._criterion:
            return f"{self._criterion} risk"
        return "expected utility" if self.has_utility else "expected loss"

    @property
    def _criterion(self) -> str:
        cautious = (each for each in layers(self.part.problem.loss) if isinstance(each, RiskAverse))
        return next((type(each.criterion).__name__ for each in cautious), "")

    def spelt_measure(self) -> str:
        """That of the Bayes action, with its error."""
        mcse = self.part.errors.risk_mcse[self.index]
        return spell(self.risk, 3) if self.at_peak else with_error(self.sign * self.risk, mcse)

    def spelt(self, action: Any, rough: bool = False) -> str:
        if self.part.action_labels is not None:  # A choice is never rounded to look like another.
            return spell(self.part.decoded(np.asarray(action)[np.newaxis])[0], 15)
        return roughly(action) if rough else spell(np.asarray(action)[()])

    def spelt_action(self) -> str:
        """The Bayes action, with its error unless it is one of a few choices."""
        errors = self.part.errors
        discrete = errors.contest is not None and not np.isnan(errors.contest.margin[self.index])
        if self.part.action_labels is not None or (discrete and np.all(self.action % 1 == 0)):
            return self.spelt(self.action)
        return with_error(self.action, errors.action_mcse[self.index])

    # The posterior

    def quantiles(self, *levels: float) -> Floats:
        """Shaped (levels, *event)."""
        vector = self.posterior.event_shape and not isinstance(self.posterior, Points)
        source = self.posterior.marginals() if vector else self.posterior
        return np.array([source.quantile(level).low for level in levels]).reshape(-1, *self.posterior.event_shape)

    @cached_property
    def bulk(self) -> tuple[float, float]:
        """Where a scalar θ mostly lies. A heavy tail is cut short, or it would squeeze the rest into a line."""
        least, low, high, most = self.quantiles(0.001, 0.1, 0.9, 0.999)
        reach = 2 * (high - low) or np.inf
        return float(max(least, low - reach)), float(min(most, high + reach))

    @property
    def is_number(self) -> bool:
        """Whether θ is one real number."""
        return not self.posterior.event_shape and self.posterior.categories is None and self.posterior.dtype.kind != "c"

    # The actions

    @cached_property
    def choices(self) -> Indices | None:
        """Every action, if they are a list."""
        loss = self.part.problem.loss
        if (listed := listed_actions(loss, self.part.problem.posterior)) is not None:
            return np.arange(len(listed))
        return np.arange(2) if loss.takes_probabilities or self.part.optimum.action.dtype == bool else None

    @property
    def has_items(self) -> bool:
        """Whether the action arranges items: a ranking, a top few or a partition."""
        return isinstance(self.core_loss, ArrangementLoss) and self.action.ndim == 1

    @property
    def on_a_line(self) -> bool:
        """Whether the action is a quantity, rather than a label or a vector."""
        labels = self.part.action_labels
        if self.choices is None:
            return np.ndim(self.action) == 0 and not np.iscomplexobj(self.action)
        listed = isinstance(self.part.problem.loss, OverChoices) and not isinstance(self.core_loss, FiniteLoss)
        return listed and labels is not None and labels.dtype.kind in "iuf"

    @property
    def place(self) -> float:
        """Where the action lies, if it is `on_a_line`."""
        return float(self.part.decoded(np.asarray(self.action)))

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The least and greatest action that is allowed, if it is `on_a_line`."""
        if (labels := self.part.action_labels) is not None:
            return float(labels.min()), float(labels.max())
        if (space := self.part.problem.actions) is None:
            return -math.inf, math.inf
        if isinstance(space, Interval):
            low, high = take_cells(space, slice(self.index, self.index + 1)).ends(1)
            return float(low[0]), float(high[0])
        region = space.polytope(len(self.part.optimum.risk))
        return float(region.low[self.index]), float(region.high[self.index])

    def nearest(self, places: Any) -> Array:
        """The allowed actions nearest to some places on the line."""
        if (labels := self.part.action_labels) is not None:
            return np.array([np.abs(labels - place).argmin() for place in places])
        space, inside = self.part.problem.actions, np.clip(places, *self.bounds)
        nearest: Array = inside.round() if space and space.integer else inside
        return nearest

    @cached_property
    def tracks_theta(self) -> bool:
        """Whether the action is on θ's scale, as stock is on that of demand, and a price is not."""
        if not (self.is_number and self.on_a_line):
            return False
        if not isinstance(self.core_loss, OwnLoss):
            return True
        # A function says nothing of its units, so see whether it prefers the action that matches θ.
        ends, (problem, _, row), (low, high) = self.quantiles(0.05, 0.95), self.scope, self.bulk
        if not 2 * low - high <= self.place <= 2 * high - low:
            return False
        theta = np.broadcast_to(ends[:, np.newaxis], (2, problem.posterior.cells))
        try:
            with np.errstate(all="ignore"):
                lower, upper = (problem.loss(theta, self._among_all(each))[:, row] for each in self.nearest(ends))
        except (ValueError, ArithmeticError):
            return False
        return bool(lower[0] < upper[0] and upper[1] < lower[1])

    def regrets(self, actions: Any) -> tuple[Floats, Floats]:
        """How much more risk each action has than the best, and the paired error. NaN where the loss is undefined."""
        problem, optimum, row = self.scope
        posterior, loss = problem.posterior, problem.loss
        regret, mcse = np.full(len(actions), np.nan), np.zeros(len(actions))
        with np.errstate(all="ignore"):
            least = loss.risk(posterior, optimum.action)[row]
            drawn = isinstance(posterior, Points) and posterior.sampling is not None
            best = loss.terms(posterior, optimum.action)[:, [row]] if isinstance(posterior, Points) and drawn else None
            for place, action in enumerate(map(self._among_all, actions)):
                try:
                    if self.at_peak:
                        regret[place] = loss.regret(posterior, action, optimum)[row]
                        mcse[place] = np.nan if drawn else 0
                        continue
                    regret[place] = loss.risk(posterior, action)[row] - least
                except (ValueError, ArithmeticError):  # The solver never had to try this action.
                    continue
                if best is not None and np.isfinite(regret[place]):
                    assert isinstance(posterior, Points)
                    assert isinstance(self.posterior, Points)
                    mcse[place] = mean_error(self.posterior, loss.terms(posterior, action)[:, [row]] - best).mcse[0]
        return regret, mcse

    def best_choices(self, most: int) -> Indices:
        """The action, and then the next best of the `choices`."""
        assert self.choices is not None
        problem, _, row = self.scope
        if isinstance(problem.loss, FiniteLoss):
            with np.errstate(all="ignore"):
                risks = problem.loss.risks(problem.posterior)[row]
        elif self.posterior.categories is not None and len(self.choices) > most:
            risks = -self.posterior.probabilities(self.choices.astype(np.float64))[0]
        else:
            risks = self.regrets(self.choices)[0]
        return np.lexsort((risks, self.choices != self.action))[:most]

    def _among_all(self, action: Any) -> Array:
        _, optimum, row = self.scope
        actions = optimum.action.astype(np.result_type(optimum.action, np.asarray(action)))
        actions[row] = action
        return actions
