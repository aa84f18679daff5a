"""The plan of a search for the best partition: many quick starts, then a careful finish on the best few."""

from collections import Counter
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.kernels.clusters import number_clusters
from bayesaction.kernels.partition_moves import UNPLACED, Landscape, Search, assign, tolerance
from bayesaction.kernels.partition_search import descend, shake, slide
from bayesaction.kernels.threads import map_threads

_SKETCH_DRAWS = 48  # Enough to find the outline of a partition. Each start has its own, which makes them differ.
_STARTS_PER_FINALIST = 3
_STARTS_UNDER_A_CAP = 64
_FINALISTS_UNDER_A_CAP = 8
_MOST_FINALISTS = 12
_LEAST_WORK = 20_000
_MOST_VISITS = 2_000  # Kicks are local, so more items do not call for ever more of them.
_PLACES_BEHIND_A_COPY = 4


class Found(NamedTuple):
    """A partition, with `slack` and `alternative` as its search left them."""

    labels: Indices
    costs: Floats
    """Each item's equal share of its cluster's part of the loss."""
    slack: Floats
    alternative: Indices

    @classmethod
    def of(cls, search: Search) -> "Found":
        labels = search.labels
        return cls(labels, search.costs[labels] / search.sizes[labels], search.slack, search.alternative)


def on_pairs(ratio: float, cap: int, clusters: Array, pairs: Floats) -> Landscape:
    f = np.arange(len(pairs) + 1.0) ** 2
    return Landscape(f, ratio, cap, clusters, pairs, np.empty((0, 0), np.uint32), np.zeros(1, np.uint32), np.empty(0))


def on_draws(f: Floats, ratio: float, cap: int, clusters: Array, shares: Floats) -> Landscape:
    counts = clusters.max(axis=0).astype(np.intp) + 1
    blocks = clusters + (np.cumsum(counts) - counts).astype(np.uint32)
    starts = np.r_[0, np.minimum(np.bincount(blocks.ravel()), cap).cumsum()].astype(np.uint32)
    return Landscape(f, ratio, cap, clusters, np.empty((0, 0)), blocks, starts, shares.repeat(counts))


def best_partitions(land: Landscape, shares: Floats, seed: int, most: int) -> tuple[Indices, int]:
    """The best partition found and its closest rivals, best first, and how many of them tie."""
    best, *others = _local_optima(land, shares, seed)
    labels, items = best.labels, len(best.labels)
    regrets = [(0.0, labels), *((each.costs.sum() - best.costs.sum(), each.labels) for each in others)]
    moves = np.r_[:items, items + np.unique(labels)]
    for move in moves[best.slack[moves].argsort(kind="stable")[: 2 * most]]:  # A merger is listed from both sides.
        if best.slack[move] < np.inf:
            moved = np.arange(items) == move if move < items else labels == move - items
            regrets.append((best.slack[move], np.where(moved, best.alternative[move], labels)))
    rounding = _rounding(land)
    ranked = sorted(
        {tuple(_renumbered(each).tolist()): regret * (regret > rounding) for regret, each in regrets}.items(),
        key=lambda each: each[::-1],
    )[:most]
    return np.array([each for each, _ in ranked]), sum(not regret for _, regret in ranked)


def _local_optima(land: Landscape, shares: Floats, seed: int) -> list[Found]:
    """The input alone fixes the work, so that neither threads nor a busy machine change the answer."""
    start, finalists = partial(_start, land, shares, seed), 2
    starts = map_threads(start, range(_STARTS_PER_FINALIST * finalists))
    # The more clusters the draws have, the more ways there are to merge them. An even count suits two cores.
    if len(_distinct(starts)) > finalists:
        finalists = int(np.clip(2 * round((land.clusters.max(axis=0) + 1.0) @ shares / 4), 2, _MOST_FINALISTS))
    count = _STARTS_PER_FINALIST * finalists
    if land.cap < len(land.clusters) and any(len(np.unique(each.labels)) == land.cap for each in starts):
        # A cap that binds forces mergers, and no small step undoes a poor choice of them.
        finalists = max(finalists, _FINALISTS_UNDER_A_CAP)
        count = _STARTS_UNDER_A_CAP
    starts += map_threads(start, range(len(starts), count))
    leaders = _leaders(land, _distinct(starts))

    def finish(number: int) -> Found:
        return _improve(land, leaders[number % len(leaders)], seed + number, sweeps=finalists // 2)

    found = _distinct(map_threads(finish, range(finalists)))
    offspring = _offspring(land, [*found, *starts])
    return found if offspring is found[0].labels else _distinct([*found, _improve(land, offspring, seed)])


def _start(land: Landscape, shares: Floats, seed: int, number: int) -> Found:
    """The first start is one cluster; the others are by turns a draw, and items placed one at a time."""
    items, draws = land.clusters.shape
    random = np.random.default_rng([seed, number])
    sample = random.choice(draws, _SKETCH_DRAWS, p=shares)
    drawn = land.clusters[:, sample[0]]
    labels = random.permutation(int(drawn.max()) + 1)[drawn] % land.cap
    labels = labels if number % 2 else np.full(items, UNPLACED if number else 0)
    if len(land.pairs) or draws <= _SKETCH_DRAWS:
        return _improve(land, labels, seed - 1 - number)
    equal = np.full(_SKETCH_DRAWS, 1 / _SKETCH_DRAWS)
    sketch = on_draws(land.f, land.ratio, land.cap, land.clusters.take(sample, axis=1), equal)
    return Found.of(_search_from(land, _improve(sketch, labels, seed - 1 - number).labels, seed))


def _leaders(land: Landscape, starts: list[Found]) -> list[Indices]:
    """The best starts, held back by each better one with as many clusters, which is probably its near copy."""
    seen: Counter[int] = Counter()
    places = []
    for place, each in enumerate(starts):
        count = len(np.unique(each.labels))
        places.append(place + _PLACES_BEHIND_A_COPY * seen[count])
        seen[count] += 1
    return [_offspring(land, starts), *(starts[each].labels for each in np.argsort(places, kind="stable")[1:])]


def _offspring(land: Landscape, parents: list[Found]) -> Indices:
    """The first parent, with any set of clusters redrawn as another parent has them where that costs less."""

    def cross(first: Found, second: Found) -> Found:
        regions = _regions(first.labels, second.labels)
        better = (np.bincount(regions, first.costs - second.costs) > _rounding(land))[regions]
        labels = _renumbered(np.where(better, second.labels + len(regions), first.labels))
        if not better.any() or labels.max() >= land.cap:
            return first
        return first._replace(labels=labels, costs=np.where(better, second.costs, first.costs))

    return reduce(cross, parents).labels


def _regions(first: Indices, second: Indices) -> Indices:
    """The smallest sets of items that cut no cluster of either partition. The loss adds up over them."""
    regions = first
    while True:
        before = regions
        for labels in (second, first):
            least = np.full(len(labels), len(labels))
            np.minimum.at(least, labels, regions)
            regions = least[labels]
        if (regions == before).all():
            return regions


def _improve(land: Landscape, labels: Indices, seed: int, sweeps: int = 1) -> Found:
    """Go downhill, try to get over the hills nearby with so many sweeps' worth of kicks, and go downhill again."""
    search = _search_from(land, labels, seed)
    descend(land, search)
    (items, draws), before = land.clusters.shape, search.labels.copy()
    slide(land, search)
    visits, work_of_a_visit = min(sweeps * items, _MOST_VISITS), items // 16 if len(land.pairs) else draws
    shake(land, search, max(visits * work_of_a_visit, _LEAST_WORK))
    if (search.labels != before).any():
        descend(land, search)
    return Found.of(search)


def _search_from(land: Landscape, labels: Indices, seed: int) -> Search:
    items, blocks = len(land.clusters), len(land.block_weights)
    search = Search(
        labels=np.full(items, UNPLACED),
        sizes=np.zeros(items + 1, np.intp),
        costs=np.zeros(items),
        slack=np.full(2 * items, np.inf),
        alternative=np.zeros(2 * items, np.intp),
        counters=np.array([0, 0, seed]),
        affinity=np.empty(items + 1),
        pair_sums=np.zeros((land.cap, len(land.pairs))),  # Rows that are never used take no memory.
        overlaps=np.empty((land.block_starts[-1], 2), np.uint16),
        overlap_counts=np.zeros(blocks, np.uint16),
        tally=np.zeros(blocks, np.uint16),
        touched=np.empty(blocks + 1, np.uint32),
        shares=np.empty(blocks, np.uint16),
    )
    assign(land, search, labels)
    return search


def _distinct(found: list[Found]) -> list[Found]:
    by_partition = {_renumbered(each.labels).tobytes(): each for each in found}
    return sorted(by_partition.values(), key=lambda each: each.costs.sum())


def _renumbered(labels: Indices) -> Indices:
    return number_clusters(labels[np.newaxis])[0].astype(np.intp).ravel()


def _rounding(land: Landscape) -> float:
    """Two searches' running sums for one partition differ by less than this."""
    return 100 * tolerance(land)
