"""Counts within partitions, whatever their clusters are called."""

import numpy as np

from bayesaction.arrays import Array, Floats
from bayesaction.kernels.compile import kernel, summing_kernel

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by it spreads any pattern of labels over the high bits.
_SHORT_SUM = 1 << 15  # Draws whose count fits 16 bits, so that sixteen are compared at once.


@kernel
def number_clusters(labels: Array) -> tuple[Array, Array]:
    """For (partitions, items) int64 labels, each item's cluster, numbered by first appearance, and its size."""
    items = labels.shape[1]
    bits = int(np.log2(items)) + 3
    clusters, sizes = np.empty(labels.shape, np.uint16), np.empty(labels.shape, np.uint16)
    keys, found = np.empty(1 << bits, np.int64), np.zeros(1 << bits, np.uint32)
    slots, counts = np.empty(items, np.uint64), np.zeros(items, np.uint16)
    for partition in range(len(labels)):
        seen = 0
        for item in range(items):
            label = labels[partition, item]
            slot = np.uint64(label) * _GOLDEN_RATIO >> np.uint64(64 - bits)
            while found[slot] and keys[slot] != label:
                slot = (slot + np.uint64(1)) & np.uint64(len(keys) - 1)
            if not found[slot]:
                keys[slot], found[slot], slots[seen] = label, seen + 1, slot
                seen += 1
            cluster = np.uint16(found[slot] - 1)
            clusters[partition, item] = cluster
            counts[cluster] += 1
        for item in range(items):
            sizes[partition, item] = counts[clusters[partition, item]]
        for each in range(seen):
            found[slots[each]], counts[each] = 0, 0
    return clusters, sizes


@summing_kernel
def pair_items(clusters: Array, weights: Floats | None, total: float, first: int, stop: int, pairs: Floats) -> None:
    """Fill in the chance that items `first` to `stop` share a cluster with each earlier one, from (items, draws)."""
    for other in range(stop):
        for item in range(max(first, other), stop):
            together = 0.0
            for start in range(0, clusters.shape[1], _SHORT_SUM):
                mine, theirs = clusters[item, start : start + _SHORT_SUM], clusters[other, start : start + _SHORT_SUM]
                count = np.uint16(0)
                for draw in range(len(mine)):
                    if weights is None:
                        count = np.uint16(count + np.uint16(mine[draw] == theirs[draw]))
                    else:
                        together += weights[np.uintp(start + draw)] * (mine[draw] == theirs[draw])
                together += count
            pairs[item, other] = pairs[other, item] = 1.0 if item == other else min(together / total, 1.0)
