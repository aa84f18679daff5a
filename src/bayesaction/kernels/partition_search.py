"""Local search for the partition of least expected loss.

Up to a constant and a scale, the loss is ``ratio·Σ f(cluster's size) - E[Σ f(overlap with a draw's cluster)]``.
Moving items changes only the overlaps that they lie in, so every move is scored exactly. Where f is the square,
the draws add up to one matrix over pairs of items, which then stands in for them.
"""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.kernels.compile import kernel

UNPLACED = -1
_UNSURE = 0.25  # An item with under this share of the mean slack is likely to follow when others move.
_VERY_UNSURE = 0.08
_SMALL_KICK = 32
_WORK_OF_A_KICK = 200  # Work is counted in visits to a block.


class Landscape(NamedTuple):
    """What all searches share. Either `pairs` is empty, or the three arrays about blocks are.

    A block is one cluster of one draw.
    """

    f: Floats
    ratio: float
    cap: int
    clusters: Array
    """(items, draws): each item's cluster in each draw."""
    pairs: Floats
    blocks: Array
    """(items, draws): each item's block."""
    block_starts: Array
    block_weights: Floats


class Search(NamedTuple):
    """One partition, and the running sums that score changes to it."""

    labels: Indices
    sizes: Indices
    costs: Floats
    """Each cluster's part of the loss."""
    slack: Floats
    """The cost of the next best move of each item, and then of each cluster, when last looked at."""
    alternative: Indices
    counters: Array
    """One more than the highest label in use, the work done, and the state of the random numbers."""
    affinity: Floats
    pair_sums: Floats
    """(clusters, items): `pairs` summed over each cluster."""
    overlaps: Array
    """From each block's start, a (cluster, count) for each cluster that it meets."""
    overlap_counts: Array
    tally: Array
    touched: Array
    shares: Array


_TOP, _WORK, _RANDOM = range(3)


@kernel
def _random_below(search: Search, limit: int) -> int:
    search.counters[_RANDOM] = search.counters[_RANDOM] * 6364136223846793005 + 1442695040888963407
    return int(((search.counters[_RANDOM] >> 33) & 0x7FFFFFFF) % limit)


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
def _blocks_of(land: Landscape, search: Search, group: Indices) -> tuple[Array, Array]:
    """The blocks that a group of items lies in, and how many of the items each holds."""
    blocks, tally, touched, shares, count = land.blocks, search.tally, search.touched, search.shares, 0
    if len(group) == 1:
        shares[: blocks.shape[1]] = 1
        return blocks[group[0]], shares
    for item in group:
        for block in blocks[item]:
            touched[count] = block
            count += tally[block] == 0
            tally[block] += 1
    for place in range(count):
        shares[place], tally[touched[place]] = tally[touched[place]], 0
    search.counters[_WORK] += len(group) * blocks.shape[1] // 4
    return touched[:count], shares


@kernel
def _change(land: Landscape, search: Search, group: Indices, cluster: int, sign: int) -> float:
    """Add the group to a cluster, or with a negative sign take it out. Returns the change in loss."""
    f, joint = land.f, 0.0
    if len(land.pairs):
        sums = search.pair_sums[cluster]
        for item in group:
            joint += 2 * sign * sums[item] + 1
            pairs = land.pairs[item]
            for other in range(len(sums)):
                sums[other] += sign * pairs[other]
        search.counters[_WORK] += len(group) * (len(sums) // 16 + 2)
    else:
        overlaps, counts = search.overlaps, search.overlap_counts
        blocks, shares = _blocks_of(land, search, group)
        for place, block in enumerate(blocks):
            entry = np.uintp(land.block_starts[block])
            stop = entry + np.uintp(counts[block])
            while entry < stop and overlaps[entry, 0] != cluster:
                entry += np.uintp(1)
            if entry == stop:
                overlaps[entry, 0], overlaps[entry, 1] = cluster, 0
                counts[block] += 1
            before = overlaps[entry, 1]
            after = overlaps[entry, 1] = np.uint16(before + sign * shares[place])
            joint += land.block_weights[block] * (f[after] - f[before])
            if after == 0:
                overlaps[entry, 0], overlaps[entry, 1] = overlaps[stop - 1, 0], overlaps[stop - 1, 1]
                counts[block] -= 1
        search.counters[_WORK] += len(blocks)
    size = search.sizes[cluster]
    search.sizes[cluster] += sign * len(group)
    change: float = land.ratio * (f[search.sizes[cluster]] - f[size]) - joint
    search.costs[cluster] += change
    return change


@kernel
def _move(land: Landscape, search: Search, group: Indices, target: int) -> float:
    change, source = 0.0, search.labels[group[0]]
    for cluster, sign in ((source, -1), (target, 1)):
        if cluster != UNPLACED:
            change += _change(land, search, group, cluster, sign)
    for item in group:
        search.labels[item] = target
    top = max(search.counters[_TOP], target + 1)
    while top and not search.sizes[top - 1]:
        top -= 1
    search.counters[_TOP] = top
    return change


@kernel
def _find_affinities(land: Landscape, search: Search, group: Indices, own: int) -> None:
    """How much E[Σ f(overlap)] gains from the group's being in each cluster, rather than alone."""
    f, affinity, top = land.f, search.affinity, search.counters[_TOP]
    affinity[: top + 1] = 0.0
    if len(land.pairs):
        for cluster in range(top):
            for item in group:
                affinity[cluster] += 2 * (search.pair_sums[cluster, item] - (cluster == own))
        search.counters[_WORK] += top * len(group) // 2 + 8
        return
    overlaps = search.overlaps
    blocks, shares = _blocks_of(land, search, group)
    for place, block in enumerate(blocks):
        share, weight, start = shares[place], land.block_weights[block], land.block_starts[block]
        alone = f[share]
        for entry in range(start, start + search.overlap_counts[block]):
            cluster = overlaps[np.uintp(entry), 0]
            others = np.uint16(overlaps[np.uintp(entry), 1] - share * (cluster == own))
            affinity[cluster] += weight * (f[np.uint16(others + share)] - f[others] - alone)
    search.counters[_WORK] += len(blocks)


@kernel
def _relocate(land: Landscape, search: Search, group: Indices, record: int) -> float:
    """Move one item, or one whole cluster, to where it costs least. Its slack is kept at `record`."""
    f, sizes, own, top = land.f, search.sizes, search.labels[group[0]], search.counters[_TOP]
    _find_affinities(land, search, group, own)
    least, second, best, runner_up = np.inf, np.inf, own, own
    empty_seen = own != UNPLACED and sizes[own] == len(group)
    for cluster in range(min(top + 1, land.cap)):
        others = sizes[cluster] - len(group) * (cluster == own)
        cost = 0.0
        if others:
            cost = land.ratio * (f[others + len(group)] - f[others] - f[len(group)]) - search.affinity[cluster]
        elif cluster != own and empty_seen:
            continue
        empty_seen |= not others
        cost -= tolerance(land) * (cluster == own)
        if cost < least:
            least, second, best, runner_up = cost, least, cluster, best
        elif cost < second:
            second, runner_up = cost, cluster
    search.slack[record], search.alternative[record] = second - least, runner_up
    return 0.0 if best == own else _move(land, search, group, best)


@kernel
def tolerance(land: Landscape) -> float:
    """A gain this small is rounding."""
    return 1e-12 * len(land.f)


@kernel
def assign(land: Landscape, search: Search, wanted: Indices) -> float:
    """Give every item its wanted label, moving together those that go the same way."""
    labels, change, group = search.labels, 0.0, np.empty(len(wanted), np.intp)
    for first in range(len(labels)):
        if labels[first] != wanted[first]:
            count = 0
            for item in range(first, len(labels)):
                group[count] = item
                count += (labels[item] == labels[first]) & (wanted[item] == wanted[first])
            change += _move(land, search, group[:count], wanted[first])
    return change


@kernel
def _sweep(land: Landscape, search: Search, chosen: Array) -> float:
    items, change = _where(chosen, search), 0.0
    for place in range(len(items)):
        change += _relocate(land, search, items[place : place + 1], items[place])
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
    return _relocate(land, search, _where(search.labels == cluster, search), record)


@kernel
def descend(land: Landscape, search: Search) -> None:
    """Move items and merge clusters until no such step gains."""
    step = 1.0
    while step != 0:
        step = _sweep(land, search, np.ones(len(search.labels), np.bool_))
        if step != 0:
            step += _settle(land, search, _unsure(search, _UNSURE))
        for cluster in range(search.counters[_TOP]):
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
                climb += _move(land, search, border[place : place + 1], target)
                if climb < -tolerance(land):
                    best, climb = labels.copy(), 0.0
        assign(land, search, best)


@kernel
def _kick(land: Landscape, search: Search) -> tuple[Array, int]:
    """Some items, and where to force them: a cluster dissolved or merged, or an item and its usual company moved."""
    labels, kind, top = search.labels, _random_below(search, 8), search.counters[_TOP]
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
    stop = search.counters[_WORK] + work
    while search.counters[_WORK] < stop:
        kicked, target = _kick(land, search)
        group = _where(kicked, search)
        search.counters[_WORK] += len(kicked) // 2 + _WORK_OF_A_KICK
        if not len(group) or _random_below(search, len(group)) > _SMALL_KICK:  # Large kicks would take all the work.
            continue
        labels, slack, alternative = search.labels.copy(), search.slack.copy(), search.alternative.copy()
        wanted, bystanders = labels.copy(), _unsure(search, _VERY_UNSURE)
        # Under a cap, the only way to a new cluster may be to take an old one's place.
        evicting = search.counters[_TOP] == land.cap and _random_below(search, 2) == 0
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
