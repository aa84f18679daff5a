"""Moves of items between the clusters of a partition, and what each does to the expected loss.

Up to a constant and a scale, the loss is ``ratio·Σ f(cluster's size) - E[Σ f(overlap with a draw's cluster)]``.
Moving items changes only the overlaps that they lie in, so every move is scored exactly. Where f is the square,
the draws add up to one matrix over pairs of items, which then stands in for them.

`partition_search` compiles these kernels into its own, so its disk cache must be cleared after a change here.
"""

from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.kernels.compile import kernel

UNPLACED = -1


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


TOP, WORK, RANDOM = range(3)  # The places in `Search.counters`.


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
    search.counters[WORK] += len(group) * blocks.shape[1] // 4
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
        search.counters[WORK] += len(group) * (len(sums) // 16 + 2)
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
        search.counters[WORK] += len(blocks)
    size = search.sizes[cluster]
    search.sizes[cluster] += sign * len(group)
    change: float = land.ratio * (f[search.sizes[cluster]] - f[size]) - joint
    search.costs[cluster] += change
    return change


@kernel
def move(land: Landscape, search: Search, group: Indices, target: int) -> float:
    change, source = 0.0, search.labels[group[0]]
    for cluster, sign in ((source, -1), (target, 1)):
        if cluster != UNPLACED:
            change += _change(land, search, group, cluster, sign)
    for item in group:
        search.labels[item] = target
    top = max(search.counters[TOP], target + 1)
    while top and not search.sizes[top - 1]:
        top -= 1
    search.counters[TOP] = top
    return change


@kernel
def _find_affinities(land: Landscape, search: Search, group: Indices, own: int) -> None:
    """How much E[Σ f(overlap)] gains from the group's being in each cluster, rather than alone."""
    f, affinity, top = land.f, search.affinity, search.counters[TOP]
    affinity[: top + 1] = 0.0
    if len(land.pairs):
        for cluster in range(top):
            for item in group:
                affinity[cluster] += 2 * (search.pair_sums[cluster, item] - (cluster == own))
        search.counters[WORK] += top * len(group) // 2 + 8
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
    search.counters[WORK] += len(blocks)


@kernel
def relocate(land: Landscape, search: Search, group: Indices, record: int) -> float:
    """Move one item, or one whole cluster, to where it costs least. Its slack is kept at `record`."""
    f, sizes, own, top = land.f, search.sizes, search.labels[group[0]], search.counters[TOP]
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
    return 0.0 if best == own else move(land, search, group, best)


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
            change += move(land, search, group[:count], wanted[first])
    return change
