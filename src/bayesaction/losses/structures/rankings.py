"""Losses on the order of items. θ holds a score for each item, and rank 1 is the highest."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.errors import InputError, InputTypeError
from bayesaction.kernels.ranks import rank_spans
from bayesaction.losses.base import SlopeNoise
from bayesaction.losses.optimum import TIE_TOLERANCE, Optimum
from bayesaction.losses.structures.arrangement import RIVALS, ArrangementLoss, check_whole, refuse_values
from bayesaction.losses.structures.resampling import SIMULATIONS, batch_deviations, plausible_means
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

_TAIL = 0.025


@dataclass(frozen=True)
class OrderLoss(ArrangementLoss):
    """The best action puts the items in order of a mean, and its rivals swap two of them."""

    _: KW_ONLY
    lowest_first: bool = False

    most_items = 1_000_000

    def __post_init__(self) -> None:
        if not isinstance(self.lowest_first, bool | np.bool_):
            raise InputTypeError(f"{type(self).__name__}'s lowest_first is True or False, not {self.lowest_first!r}.")

    @abstractmethod
    def demerits(self, spans: Array) -> Array:
        """What the items are put in order of, least mean first."""

    @abstractmethod
    def entries(self, items: int) -> Indices:
        """The action's entry for the item in each place."""

    @abstractmethod
    def swaps(self, items: int) -> tuple[Indices, Indices]:
        """Pairs of places whose items might be swapped at least cost."""

    def summaries(self, means: Floats) -> dict[str, Array]:
        return {}

    def arrange(self, theta: Array) -> Array:
        """The first and last rank that each item shares with its ties, on a new axis before the items'."""
        scores = np.multiply(theta, 1.0 if self.lowest_first else -1.0, dtype=np.float64, order="C")
        refuse_values(np.isnan(scores), scores, "which has no rank. Fix or drop it.")
        rows = scores.reshape(-1, scores.shape[-1])
        return rank_spans(rows, rows.argsort(axis=1)).reshape(*scores.shape[:-1], 2, -1)

    def checked_action(self, action: Array) -> Array:
        if (np.sort(action, axis=-1) != np.sort(self.entries(action.shape[-1]))).any():
            raise InputError(f"The action of {self} {self.wording(action.shape[-1])}.")
        return action

    @abstractmethod
    def wording(self, items: int) -> str:
        """What an action is, for the message that refuses another."""

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(self._optimum_of_tile, posterior)

    def _optimum_of_tile(self, points: Points) -> Optimum:
        means = self.mean_of(self.demerits, points)
        action = self._action(means)
        details = {**self.summaries(means), **_rank_intervals(points, self.arranged(points)), "_means": means}
        rivals, gaps = self._swapped(action, means)
        tied = gaps <= TIE_TOLERANCE * np.abs(means).max(axis=1, keepdims=True)
        others = np.fromiter((row[keep] for row, keep in zip(rivals, tied, strict=True)), object)
        return Optimum(action, self.risk(points, action), others=others, details=details)

    def _action(self, means: Floats) -> Indices:
        action = np.empty(means.shape, np.intp)
        np.put_along_axis(action, _in_order(means), self.entries(means.shape[1]), axis=1)
        return action

    def _swapped(self, action: Array, means: Floats) -> tuple[Array, Floats]:
        """The cheapest swaps, (cells, rivals, items), and the gaps in the means, to which regret is proportional."""
        order, cells = _in_order(means), np.arange(len(means))[:, np.newaxis]
        first, second = (order[:, places] for places in self.swaps(means.shape[1]))
        gaps = means[cells, second] - means[cells, first]
        nearest = gaps.argsort(axis=1, kind="stable")[:, :RIVALS]
        first, second, gaps = first[cells, nearest], second[cells, nearest], gaps[cells, nearest]
        rivals, places = action[:, np.newaxis].repeat(nearest.shape[1], axis=1), np.arange(nearest.shape[1])
        rivals[cells, places, first], rivals[cells, places, second] = action[cells, second], action[cells, first]
        return rivals, gaps

    def rivals(self, points: Points, optimum: Optimum) -> Array | None:
        rivals, gaps = self._swapped(optimum.action, optimum.details["_means"])
        return rivals if gaps.size else None

    def action_mcse(self, points: Points, optimum: Optimum, noise: SlopeNoise | None) -> Floats | None:
        """The root mean square of the change that endless draws would make to each entry."""
        if points.size < 2:
            return None
        deviations = batch_deviations(points, self.demerits(self.arranged(points)))
        means = plausible_means(optimum.details["_means"], deviations)
        mcse: Floats = np.sqrt(sum((self._action(each) - optimum.action) ** 2 for each in means) / SIMULATIONS)
        return mcse


@dataclass(frozen=True)
class Ranking(OrderLoss):
    """The mean squared error of the items' ranks.

    Formula: Σ(a[i] - rank of θ[i])²/n. Items that tie in a draw share their mean rank.
    Domain: θ holds scores, with the n items on the last axis; the action gives each a different rank from 1 to n.
    Bayes action: the order of the expected ranks, which need not be that of the posterior means.
    """

    def demerits(self, spans: Array) -> Array:
        return _mean_ranks(spans)

    def compare(self, arranged: Array, action: Array) -> Floats:
        error = np.subtract(_mean_ranks(arranged), action, dtype=np.float64)
        loss: Floats = np.einsum("...i,...i->...", error, error) / error.shape[-1]
        return loss

    def entries(self, items: int) -> Indices:
        return np.arange(1, items + 1)

    def swaps(self, items: int) -> tuple[Indices, Indices]:
        return np.arange(items - 1), np.arange(1, items)

    def summaries(self, means: Floats) -> dict[str, Array]:
        return {"expected_rank": means}

    def wording(self, items: int) -> str:
        return f"gives each item a different rank from 1 to {items}. Pass ranks, not scores or positions from 0"


@dataclass(frozen=True)
class TopK(OrderLoss):
    """How many of the k items chosen are not among the true top k.

    Formula: Σ a[i]·1[rank of θ[i] > k]. Items that tie across the k-th place share the places left.
    Domain: θ holds scores, with the items on the last axis; the action is 1 for k items, and 0 for the others.
    Bayes action: the k items likeliest to be in the top k.
    """

    k: int

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole(self.k, 1, "TopK's k")

    def check_size(self, items: int, draws: int) -> None:
        super().check_size(items, draws)
        if self.k > items:
            raise InputError(f"{self} cannot choose {self.k} of {items} items. Put the items on the last axis.")

    def demerits(self, spans: Array) -> Array:
        first, last = spans[..., 0, :], spans[..., 1, :]
        outside: Floats = np.divide(last - self.k, last - first + 1, dtype=np.float64)
        return outside.clip(0, 1, out=outside)

    def compare(self, arranged: Array, action: Array) -> Floats:
        loss: Floats = np.einsum("...i,...i->...", self.demerits(arranged), action)
        return loss

    def entries(self, items: int) -> Indices:
        return (np.arange(items) < self.k).astype(np.intp)

    def swaps(self, items: int) -> tuple[Indices, Indices]:
        inside, outside = np.meshgrid(np.arange(self.k)[::-1][:RIVALS], np.arange(self.k, items)[:RIVALS])
        return inside.ravel(), outside.ravel()

    def summaries(self, means: Floats) -> dict[str, Array]:
        return {"p_top": 1 - means}

    def wording(self, items: int) -> str:
        return f"is 1 for {self.k} of the {items} items, and 0 for the others. Pass such flags, not positions"


def _mean_ranks(spans: Array) -> Array:
    ranks: Array = (spans[..., 0, :] + spans[..., 1, :]) / np.float32(2)
    return ranks


def _in_order(means: Floats) -> Indices:
    """Least first. Means that differ by rounding alone keep their items' order."""
    return np.argsort(np.round(means / means.shape[1], 13), axis=1, kind="stable")


def _rank_intervals(points: Points, spans: Array) -> dict[str, Array]:
    """Ranks between which each item lies with probability at least 95%, however its ties are broken."""
    weights = points.tile.rows()[1]
    first, last = (Points(spans[:, :, end].reshape(points.size, -1), weights) for end in range(2))
    ends = {"rank_low": first.quantile(_TAIL).high, "rank_high": last.quantile(1 - _TAIL).low}
    return {name: ranks.reshape(points.cells, -1).astype(np.intp) for name, ranks in ends.items()}
