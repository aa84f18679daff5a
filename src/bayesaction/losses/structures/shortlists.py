"""Which items to report. Each item is a cell, θ says whether it is a real effect, and the action 1 lists it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.errors import CellError, InputError, InputTypeError, refuse_where
from bayesaction.losses.base import Align, Loss
from bayesaction.losses.finite import FiniteLoss
from bayesaction.losses.optimum import TIE_TOLERANCE, Optimum
from bayesaction.losses.parameters import FRACTION, POSITIVE, Range, checked_parameter
from bayesaction.losses.structures.resampling import SIMULATIONS, batch_deviations, plausible_means
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points


class ListLoss(Loss):
    takes_probabilities = True

    def bind(self, posterior: Posterior, align: Align) -> Loss:
        if posterior.categories is not None:
            raise CellError(
                f"{self} needs indicators or probabilities, but there is text in {{cell}} or beside it. Write yes and "
                "no as 1 and 0. If a column of a file names each row's item, say so with --by.",
                0,
            )
        return super().bind(posterior, align)

    def kinks(self, action: Array) -> tuple[Floats, ...]:
        return ()


@dataclass(frozen=True)
class Shortlist(ListLoss, FiniteLoss):
    """The costs of listing an item that is not real, and of leaving out one that is.

    Formula: false_positive·a·(1 - θ) + false_negative·(1 - a)·θ.
    Domain: θ is 1 for a real effect and 0 otherwise, or the probability of one; the action a is 0 or 1.
    Bayes action: list the items whose probability exceeds false_positive/(false_positive + false_negative).
    """

    false_positive: Any = 1.0
    false_negative: Any = 1.0

    parameters: ClassVar[Mapping[str, Range]] = {"false_positive": POSITIVE, "false_negative": POSITIVE}

    def __call__(self, theta: Any, action: Any) -> Array:
        real = np.asarray(theta, np.float64)
        loss: Array = np.where(_listed(action, self), self.false_positive * (1 - real), self.false_negative * real)
        return loss

    def check_restricted(self, posterior: Posterior) -> None:
        _probabilities(posterior, self)

    def choice_count(self, posterior: Posterior) -> int:
        return 2

    def optimum(self, posterior: Posterior) -> Optimum:
        probability = _probabilities(posterior, self)
        # The loss is linear in θ, so its mean is its value at θ's mean.
        optimum = Optimum.cheapest(np.stack([self(probability, 0), self(probability, 1)], axis=1))
        optimum.details["probability"] = probability
        return optimum

    def rivals(self, points: Points, optimum: Optimum) -> Array:
        return 1 - optimum.action[:, np.newaxis]


@dataclass(frozen=True)
class FalseDiscoveryRate(ListLoss):
    """The real effects left out of a list whose expected share of false entries is at most `level`.

    Formula: (1 - a)·θ, while the mean of E[1 - θ] over the listed items is at most level.
    Domain: θ is 1 for a real effect and 0 otherwise, or the probability of one; the action a is 0 or 1.
    Bayes action: the longest such list, which takes the likeliest items first.
    """

    level: float

    couples_cells = True

    def __post_init__(self) -> None:
        level = checked_parameter(self.level, FRACTION, "FalseDiscoveryRate's level")
        if not isinstance(level, float):
            raise InputTypeError("FalseDiscoveryRate's level holds for the whole list. Give one number.")
        object.__setattr__(self, "level", level)

    def __call__(self, theta: Any, action: Any) -> Array:
        return np.where(_listed(action, self), 0.0, np.asarray(theta, np.float64))

    def check_restricted(self, posterior: Posterior) -> None:
        raise InputError(f"{self} is itself a limit on the list, and takes no other. Use Shortlist's costs instead.")

    def optimum(self, posterior: Posterior) -> Optimum:
        probability = _probabilities(posterior, self)
        q_value = _q_values(probability)
        listed = self._within(q_value)
        action, others = listed.astype(np.intp), None
        # Where the list ends among equally likely items, any of them could stand in for another.
        tied = np.abs(probability - probability.min(where=listed, initial=np.inf)) <= TIE_TOLERANCE
        if (tied & ~listed).any():
            others = np.full(len(action), None)
            others[tied] = np.fromiter(1 - action[tied, np.newaxis], object)
        rate = np.array(q_value.max(where=listed, initial=0.0))
        details = {"probability": probability, "q_value": q_value, "false_discovery_rate": rate}
        return Optimum(action, self(probability, action), others=others, details=details)

    def _within(self, rate: Any) -> Any:
        return rate <= self.level * (1 + TIE_TOLERANCE)

    def regret(self, posterior: Posterior, action: Array, optimum: Optimum) -> Floats:
        false = 1 - optimum.details["probability"][_listed(action, self)]
        if len(false) and not self._within(false.mean()):
            raise InputError(
                f"That list's expected false discovery rate is {false.mean():.4g}, over the level {self.level:g}, so "
                "it has no regret. Shorten it, or use risk_at for the effects that it misses."
            )
        return super().regret(posterior, action, optimum)

    def joint_contest(self, points: Points, optimum: Optimum) -> tuple[Indices, Floats, Floats, Floats]:
        """An item's margin is the distance of its q-value from the level."""
        q_value, squares, changes = optimum.details["q_value"], np.zeros(points.cells), np.zeros(points.cells)
        deviations = map_tiles(lambda tile: batch_deviations(tile, tile.tile.theta), points)
        for probability in plausible_means(optimum.details["probability"], deviations):
            other = _q_values(probability.clip(0, 1))
            squares += (other - q_value) ** 2
            changes += self._within(other) != optimum.action
        return 1 - optimum.action, np.abs(q_value - self.level), np.sqrt(squares / SIMULATIONS), changes / SIMULATIONS


def _q_values(probability: Floats) -> Floats:
    """The expected false discovery rate of the list that ends with each item, likeliest first."""
    order, q_value = np.argsort(-probability.round(13), kind="stable"), np.empty(len(probability))
    q_value[order] = (1 - probability[order]).cumsum() / np.arange(1, len(order) + 1)
    return q_value


def _probabilities(posterior: Posterior, loss: Loss) -> Floats:
    # Booleans need no check, which would cost more than their mean.
    mean = posterior.moments().mean if posterior.dtype == bool else map_tiles(_checked_mean, posterior, loss)
    probability: Floats = mean.clip(0, 1)
    return probability


def _checked_mean(posterior: Posterior, loss: Loss) -> Array:
    low, high = posterior.support()
    refuse_where(
        (low < 0) | (high > 1),
        f"{{cell}} has values outside 0 to 1, but {loss} needs indicators or probabilities of a real effect. "
        "For draws of an effect's size, pass a comparison such as abs(effect) > 0.1; divide percentages by 100.",
    )
    return posterior.moments().mean


def _listed(action: Any, loss: Loss) -> Array:
    listed = np.asarray(action) == 1
    if not (listed | (np.asarray(action) == 0)).all():
        raise InputError(f"The action of {loss} is 1 for a listed item, and 0 for any other. Pass such flags.")
    return np.asarray(listed)
