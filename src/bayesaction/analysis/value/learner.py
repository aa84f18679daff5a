"""What it gains to choose again after learning something."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesaction.analysis.options.choice import Choice
from bayesaction.analysis.options.choose import choose
from bayesaction.analysis.options.gathering import Options
from bayesaction.analysis.options.rows import paired
from bayesaction.analysis.options.stacking import stacked
from bayesaction.analysis.value.inputs import Inputs
from bayesaction.analysis.value.prediction import deal_folds, predict_by_regressor, predict_by_splines
from bayesaction.arrays import Floats, Indices
from bayesaction.errors import InputError, warn_unreliable
from bayesaction.posteriors.points import Points
from bayesaction.uncertainty.mean_error import mean_error

MOST_INPUTS_JOINTLY = 200
_FEWEST_DRAWS = 50
# Sorted rows look like a chain that never mixes. They get a warning, but should still get a fit.
_FEWEST_DRAWS_ASSUMED = 400


@dataclass(frozen=True, eq=False)
class Learner:
    """Learns from some draws which option to take, and is scored on what that option pays in the others.

    The mean of the greatest fitted utility, which is the usual estimate, grows with every bit of noise that the
    fit picks up. This one cannot: it is the gain of a rule that could really be followed. A poor fit lowers it,
    but only to second order, since the rule errs only where the options are nearly level.
    """

    points: Points
    leads: Floats
    """Each other option's utility less that of the option that is best now, shaped (options - 1, draws)."""
    weights: Floats
    folds: Indices
    draws: float
    regressor: Any

    @classmethod
    def of(cls, utility: Any, inputs: Inputs, regressor: Any) -> tuple[Self, Floats]:
        """The learner, and the inputs' values in the order of its draws."""
        given = utility if isinstance(utility, Choice) else choose(utility)
        if given.criterion is not None:
            raise InputError("The value of partial information is found for expected utility. Leave criterion= out.")
        rows = given.part.revisit(given.source.rows)
        points, (payoffs, values) = paired({f"the {given.payoff.name}": rows, "the inputs": inputs.rows})
        weights = np.ones(points.size) if points.weights is None else points.weights[0]
        if np.count_nonzero(weights) < _FEWEST_DRAWS:
            raise InputError(f"There are too few draws to learn from. Pass at least {_FEWEST_DRAWS} with some weight.")

        # The inputs may have brought weights or chains, so the choice is made again.
        names = given.source.names
        joint = Points(payoffs.T[:, np.newaxis], points.weights, points.sampling, components=names)
        choice = Choice(
            Options(stacked(joint, given.part.prepared.cells, names, False), "array", False, []), given.payoff
        )
        if choice.warnings:
            warn_unreliable(" ".join(choice.warnings))
        best, of_action = int(choice.part.optimum.action[0]), choice.part.errors.of_action
        leads = given.payoff.sign * (payoffs[best] - np.delete(payoffs, best, axis=0))
        assert of_action is not None
        draws = float(np.fmax(of_action.ess[0], _FEWEST_DRAWS_ASSUMED))
        return cls(points, leads, weights, deal_folds(weights), draws, regressor), values

    def gains(self, known: Floats) -> Floats:
        """What each draw gains when the (inputs, draws) values are known before choosing."""
        if self.regressor is not None:
            predicted = predict_by_regressor(self.regressor, known, self.leads, self.weights, self.folds)
        elif len(known) > MOST_INPUTS_JOINTLY:
            raise InputError(
                f"There are {len(known):,} inputs, and the default regression takes {MOST_INPUTS_JOINTLY} at once. "
                "Name fewer, or pass regressor=."
            )
        else:
            predicted = predict_by_splines(known, self.leads, self.weights, self.folds, self.draws)
        gains, highest = np.zeros((2, self.points.size))
        for lead, prediction in zip(self.leads, predicted, strict=True):
            gains, highest = np.where(prediction > highest, lead, gains), np.maximum(prediction, highest)
        return gains

    def worth(self, gains: Floats) -> tuple[float, float]:
        """The mean gain and its error. Information can always be ignored, so it is worth no less than 0."""
        found = mean_error(self.points, gains[:, np.newaxis])
        return max(float(found.mean[0]), 0.0), float(found.mcse[0])

    def evpi(self) -> tuple[float, float]:
        return self.worth(self.leads.max(axis=0, initial=0.0))
