"""Local search for the partition of least expected loss: which moves to try, downhill and over hills."""

import numpy as np

from bayesaction.arrays import Array, Indices
from bayesaction.kernels.compile import kernel
from bayesaction.kernels.partition_moves import (
    RANDOM,
    TOP,
    UNPLACED,
    WORK,
    Landscape,
    Search,
    assign,
    move,
    relocate,
    tolerance,
)

_UNSURE = 0.25  # An item with under this share of the mean slack is likely to follow when others move.
_VERY_UNSURE = 0.08
_SMALL_KICK = 32
_WORK_OF_A_KICK = 200  # Work is counted in visits to a block.


@kernel
def _random_below(search: Search, limit: int) -> int:
    search.counters[RANDOM] = search.counters[RANDOM] * 6364136223846793005 + 1442695040888963407
    return int(((search.counters[RANDOM] >> 33) & 0x7FFFFFFF) % limit)


@kernel
def _where(chosen: Array, search: Search) -> Indices:
    """The chosen positions, shuffled."""
    positions, count = np.empty(len(chosen), np.intp), 0
    for position in range(len(chosen)):
        if chosen[position]:
            place = _random_below(search, count + 1)
            positions[count] = positions[place]
            positions[place] = position
            count += 1
    return positions[:count]


@kernel
def _sweep(land: Landscape, search: Search, chosen: Array) -> float:
    items, change = _where(chosen, search), 0.0
    for place in range(len(items)):
        change += relocate(land, search, items[place : place + 1], items[place])
    return change


@kernel
def _settle(land: Landscape, search: Search, chosen: Array) -> float:
    change, step = 0.0, 1.0
    while step != 0:
        step = _sweep(land, search, chosen)
        change += step
        chosen = chosen & _unsure(search, _UNSURE)
    return change


@kernel
def _unsure(search: Search, share: float) -> Array:
    slack = search.slack[: len(search.labels)]
    unsure: Array = slack <= share * slack.sum() / len(slack)
    return unsure


@kernel
def _merge(land: Landscape, search: Search, cluster: int) -> float:
    record = len(search.labels) + cluster
    search.slack[record] = np.inf
    if search.sizes[cluster] < 2:
        return 0.0
    return relocate(land, search, _where(search.labels == cluster, search), record)


@kernel
def descend(land: Landscape, search: Search) -> None:
    """Move items and merge clusters until no such step gains."""
    step = 1.0
    while step != 0:
        step = _sweep(land, search, np.ones(len(search.labels), np.bool_))
        if step != 0:
            step += _settle(land, search, _unsure(search, _UNSURE))
        for cluster in range(search.counters[TOP]):
            step += _merge(land, search, cluster)


@kernel
def slide(land: Landscape, search: Search) -> None:
    """Push each border between two clusters, item by item and uphill if need be, and keep the best point passed."""
    labels, slack, alternative = search.labels, search.slack, search.alternative
    waiting, barrier = np.ones(len(labels), np.bool_), slack[: len(labels)].sum() / len(labels)
    for first in _where(_unsure(search, _UNSURE), search):
        if not waiting[first] or slack[first] == np.inf:
            continue
        source, target, best, climb = labels[first], alternative[first], labels.copy(), 0.0
        border = _where(waiting & (labels == source) & (alternative[: len(labels)] == target), search)
        for place in range(len(border)):
            for later in range(place + 1, len(border) if climb < barrier else 0):
                if slack[border[later]] < slack[border[place]]:
                    border[place], border[later] = border[later], border[place]
            waiting[border[place]] = False
            if climb < barrier:
                climb += move(land, search, border[place : place + 1], target)
                if climb < -tolerance(land):
                    best, climb = labels.copy(), 0.0
        assign(land, search, best)


@kernel
def _kick(land: Landscape, search: Search) -> tuple[Array, int]:
    """Some items, and where to force them: a cluster dissolved or merged, or an item and its usual company moved."""
    labels, kind, top = search.labels, _random_below(search, 8), search.counters[TOP]
    if kind < 2:
        cluster = _random_below(search, top)
        return labels == cluster, _random_below(search, top) if kind else UNPLACED
    item = _random_below(search, len(labels))
    for _ in range(_random_below(search, 32)):
        other = _random_below(search, len(labels))
        item = other if search.slack[other] < search.slack[item] else item
    company = np.ones(len(labels), np.bool_)
    for _ in range(1 << _random_below(search, 5)):
        draw = _random_below(search, land.clusters.shape[1])
        for other in range(len(labels)):
            company[other] &= land.clusters[other, draw] == land.clusters[item, draw]
    fresh = 0
    while search.sizes[fresh]:
        fresh += 1
    if kind >= 6:
        return company, search.alternative[item]
    return company, fresh if fresh < land.cap else _random_below(search, top)


@kernel
def shake(land: Landscape, search: Search, work: int) -> None:
    """Spend so much work on kicks, keeping those after which the items settle to a lower loss."""
    stop = search.counters[WORK] + work
    while search.counters[WORK] < stop:
        kicked, target = _kick(land, search)
        group = _where(kicked, search)
        search.counters[WORK] += len(kicked) // 2 + _WORK_OF_A_KICK
        if not len(group) or _random_below(search, len(group)) > _SMALL_KICK:  # Large kicks would take all the work.
            continue
        labels, slack, alternative = search.labels.copy(), search.slack.copy(), search.alternative.copy()
        wanted, bystanders = labels.copy(), _unsure(search, _VERY_UNSURE)
        # Under a cap, the only way to a new cluster may be to take an old one's place.
        evicting = search.counters[TOP] == land.cap and _random_below(search, 2) == 0
        in_draw = land.clusters[:, _random_below(search, land.clusters.shape[1])]
        for item in range(len(labels)):
            if kicked[item]:
                wanted[item] = target
            elif evicting and labels[item] == target:
                wanted[item], kicked[item] = UNPLACED, True
            bystanders[item] &= not kicked[item] and in_draw[item] == in_draw[group[0]]
        step = assign(land, search, wanted)
        if target != UNPLACED:  # The others answer first, or the kicked items would only walk back.
            step += _sweep(land, search, bystanders)
        step += _settle(land, search, kicked)
        step += _settle(land, search, bystanders)
        if target != UNPLACED:
            step += _merge(land, search, target)
        if step > -tolerance(land):
            assign(land, search, labels)
            for record in range(len(slack)):
                search.slack[record], search.alternative[record] = slack[record], alternative[record]
