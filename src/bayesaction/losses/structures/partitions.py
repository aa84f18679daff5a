"""Losses between partitions. θ holds a cluster label for each item, and what the labels are called means nothing."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.errors import InputError
from bayesaction.kernels.clusters import number_clusters, pair_items
from bayesaction.kernels.partition_moves import Landscape
from bayesaction.kernels.threads import map_threads
from bayesaction.losses.optimum import Optimum
from bayesaction.losses.parameters import POSITIVE, Range
from bayesaction.losses.structures.arrangement import RIVALS, ArrangementLoss, check_whole, refuse_values
from bayesaction.losses.structures.search import best_partitions, on_draws, on_pairs
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.driver import map_tiles
from bayesaction.posteriors.points import Points

MOST_PAIRED_ITEMS = 20_000  # A matrix over their pairs takes 3.2 GB.
_LARGEST_LABEL = 2.0**53  # From here on, different labels can be one float64.
_ITEMS_A_JOB = 32


@dataclass(frozen=True)
class PartitionLoss(ArrangementLoss):
    """The mean over items of a loss that depends on the sizes of the item's two clusters, and of their overlap."""

    _: KW_ONLY
    max_clusters: int | None = None
    seed: int = 0

    takes_labels = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole(self.seed, 0, f"{type(self).__name__}'s seed")
        if self.max_clusters is not None:
            check_whole(self.max_clusters, 1, f"{type(self).__name__}'s max_clusters")

    @abstractmethod
    def item_losses(self, true: Array, chosen: Array, overlap: Array) -> Floats:
        """The formula, from the sizes of each item's true cluster, its chosen cluster, and their overlap."""

    @abstractmethod
    def landscape(self, points: Points, cap: int) -> Landscape:
        """The same formula in the form that the search takes, for one cell."""

    def arrange(self, theta: Array) -> Array:
        """Each item's cluster and that cluster's size, on a new axis before the items'."""
        if theta.dtype.kind in "OUS":
            theta = np.unique(theta.astype(str), return_inverse=True)[1]
        if theta.dtype.kind == "f":
            refuse_values(
                _not_labels(theta),
                theta,
                f"but {self} needs cluster labels: text, or whole numbers of up to 15 digits. "
                "Pass the sampled allocations, not probabilities or parameters; choose them with var= (--var).",
            )
        return np.stack(_numbered(theta), axis=-2)

    def checked_action(self, action: Array) -> Array:
        if action.dtype.kind == "f" and _not_labels(action).any():
            raise InputError(f"The action of {self} is a cluster label for each item. Pass whole numbers or text.")
        return self.arrange(action)

    def compare(self, arranged: Array, action: Array) -> Floats:
        loss: Floats = self.by_item(arranged, action).mean(axis=-1)
        return loss

    def by_item(self, arranged: Array, action: Array) -> Floats:
        both = arranged[..., 0, :].astype(np.int64) << 16 | action[..., 0, :]
        return self.item_losses(arranged[..., 1, :], action[..., 1, :], _numbered(both)[1])

    def clusters_by_item(self, points: Points) -> Array:
        """One cell's clusters, shaped (items, draws)."""
        return np.ascontiguousarray(self.arranged(points)[:, 0, 0].T)

    def optimum(self, posterior: Posterior) -> Optimum:
        return map_tiles(_optimum_of_cell, posterior, self, width=1)

    def rivals(self, points: Points, optimum: Optimum) -> Array | None:
        rivals = optimum.details["_next_best"]
        rivals = rivals[:, ~np.isnan(rivals[:, :, 0]).all(axis=0)]
        return None if not rivals.size else rivals if np.isnan(rivals).any() else rivals.astype(np.intp)

    @property
    def has_numeric_action(self) -> bool:
        return False

    def details(self) -> Mapping[str, Callable[[Posterior, Optimum], Array]]:
        return {"co_clustering": self._co_clustering}

    def _co_clustering(self, posterior: Posterior, optimum: Optimum) -> Floats:
        if posterior.event_shape[0] > MOST_PAIRED_ITEMS:
            raise InputError(f"A co-clustering matrix takes up to {MOST_PAIRED_ITEMS:,} items. Decide on fewer.")
        return map_tiles(lambda cell: _pairs(cell, self.clusters_by_item(cell))[np.newaxis], posterior, width=1)


@dataclass(frozen=True)
class Binder(PartitionLoss):
    """Binder's loss: the pairs of items that a partition wrongly splits or wrongly merges.

    Formula: 2·(false_split·pairs wrongly split + false_merge·pairs wrongly merged)/n².
    Domain: θ and the action are cluster labels, with the n items on the last axis.
    Bayes action: a partition into at most `max_clusters` clusters, found by a seeded search.
    """

    false_split: Any = 1.0
    false_merge: Any = 1.0

    parameters: ClassVar[Mapping[str, Range]] = {"false_split": POSITIVE, "false_merge": POSITIVE}
    most_items = MOST_PAIRED_ITEMS

    def item_losses(self, true: Array, chosen: Array, overlap: Array) -> Floats:
        split, merge = (np.expand_dims(cost, -1) / true.shape[-1] for cost in (self.false_split, self.false_merge))
        losses: Floats = split * (true - overlap) + merge * (chosen - overlap)
        return losses

    def landscape(self, points: Points, cap: int) -> Landscape:
        clusters = self.clusters_by_item(points)
        ratio = np.ravel(self.false_merge / (self.false_split + self.false_merge))[0]
        return on_pairs(float(ratio), cap, clusters, _pairs(points, clusters))


@dataclass(frozen=True)
class VariationOfInformation(PartitionLoss):
    """The information, in bits, that two partitions do not share.

    Formula: H(θ given a) + H(a given θ), for the clusters of an item picked at random.
    Domain: θ and the action a are cluster labels, with the items on the last axis.
    Bayes action: a partition into at most `max_clusters` clusters, found by a seeded search.
    """

    most_items = 50_000  # Clusters and their sizes are kept in 16 bits.

    def item_losses(self, true: Array, chosen: Array, overlap: Array) -> Floats:
        bits = _bits(true.shape[-1])
        losses: Floats = bits.take(true) + bits.take(chosen) - 2 * bits.take(overlap)
        return losses

    def landscape(self, points: Points, cap: int) -> Landscape:
        items = points.event_shape[0]
        f = np.arange(items + 1) * _bits(items)
        return on_draws(f, 0.5, cap, self.clusters_by_item(points), points.tile.shares()[0])


def _optimum_of_cell(points: Points, loss: PartitionLoss) -> Optimum:
    items = points.event_shape[0]
    land = loss.landscape(points, min(loss.max_clusters or items, items))
    partitions, tied = best_partitions(land, points.tile.shares()[0], int(loss.seed), 1 + RIVALS)
    rivals = np.full((1, RIVALS, items), np.nan, np.float32)
    rivals[0, : len(partitions) - 1] = partitions[1:]
    action = loss.checked_action(partitions[:1])
    by_item = loss.mean_of(lambda arranged: loss.by_item(arranged, action), points)
    return Optimum(
        partitions[:1].copy(),
        by_item.mean(axis=1),
        others=np.fromiter([partitions[1:tied].copy()], object),
        optimality="searched",
        details={"item_uncertainty": by_item, "_next_best": rivals},
    )


def _bits(items: int) -> Floats:
    """log₂ of every size, and 0 for an empty cluster."""
    bits: Floats = np.log2(np.arange(items + 1.0).clip(1))
    return bits


def _not_labels(values: Array) -> Array:
    faulty: Array = (values != np.rint(values)) | (np.abs(values) >= _LARGEST_LABEL)
    return faulty


def _numbered(labels: Array) -> tuple[Array, Array]:
    clusters, sizes = number_clusters(np.array(labels, np.int64, order="C").reshape(-1, labels.shape[-1]))
    return clusters.reshape(labels.shape), sizes.reshape(labels.shape)


def _pairs(points: Points, clusters: Array) -> Floats:
    """The chance that each pair of one cell's items share a cluster."""
    tile, items = points.tile, len(clusters)
    pairs, weights = np.empty((items, items)), None if tile.weights is None else tile.weights[0]

    def fill(first: int) -> None:
        pair_items(clusters, weights, tile.totals[0], first, min(first + _ITEMS_A_JOB, items), pairs)

    map_threads(fill, range(0, items, _ITEMS_A_JOB)[::-1])  # The longest jobs first.
    return pairs
