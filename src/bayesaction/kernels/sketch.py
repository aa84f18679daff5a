"""Averages a function over sorted draws from a few of them.

The draws are cut into blocks. Three draws of a block, with weights that make the rule exact for quadratics, stand
for all of it. Where the function's curvature departs from that of the neighbouring blocks, as it does at a jump or
a kink, the whole block is evaluated.
"""

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import kernel, summing_kernel
from bayesaction.kernels.weights import weight_at, weights_of

START, MIDDLE, END, LEFT, RIGHT, SPREAD = range(6)
"""The rows of a cell's rule: three weights; and the factors that turn differences into curvature, then error."""


@summing_kernel
def build(ordered: Floats, weights: Floats | None, length: int) -> tuple[Floats, Floats]:
    """Each cell's nodes, which are the blocks' edges and then their middles; and its rule."""
    cells, draws = ordered.shape
    blocks = (draws + length - 1) // length
    nodes, rule = np.empty((cells, 2 * blocks + 1)), np.zeros((cells, 6, blocks))
    for cell in range(cells):
        row = weights_of(weights, cell)
        for block in range(blocks):
            first, stop = block * length, min((block + 1) * length, draws)
            start, end = ordered[cell, first], ordered[cell, min(stop, draws - 1)]
            middle = ordered[cell, (first + stop) // 2]
            if not start < middle < end:
                for draw in range(first, stop):
                    middle = ordered[cell, draw] if start < ordered[cell, draw] < end else middle
            mass = mean = square = 0.0
            for place in range(stop - first):
                at = np.uintp(first + place)  # Unsigned, so that Numba skips its negative-index test.
                weight, offset = weight_at(row, at), ordered[cell, at] - start
                mass, mean, square = mass + weight, mean + weight * offset, square + weight * offset * offset
            width, part = end - start, middle - start
            if start < middle < end:
                rule[cell, MIDDLE, block] = (mean * width - square) / (part * (width - part))
                rule[cell, END, block] = (square - mean * part) / (width * (width - part))
                rule[cell, LEFT, block], rule[cell, RIGHT, block] = 1 / (part * width), 1 / ((width - part) * width)
                rule[cell, SPREAD, block] = mean * width - square
            elif width > 0:  # Only the two ends occur, so the rule is exact.
                rule[cell, END, block] = mean / width
            rule[cell, START, block] = mass - rule[cell, MIDDLE, block] - rule[cell, END, block]
            nodes[cell, block], nodes[cell, block + 1], nodes[cell, blocks + 1 + block] = start, end, middle
    return nodes, rule


@summing_kernel
def apply_rule(at_nodes: Floats, cells: Indices, rule: Floats, negligible: Floats) -> tuple[Floats, Floats, Indices]:
    """For each row of values, that of one of `cells`: the sum over its smooth blocks, and that sum's likely error.

    Then the row and block of each that was left out, because its own error is not `negligible`.
    """
    rows, blocks = len(cells), rule.shape[2]
    totals, errors, rough, found = np.empty(rows), np.empty(rows), np.empty((rows * blocks, 2), np.intp), 0
    sums, curvature, doubts = np.empty(blocks), np.empty(blocks + 4), np.empty(blocks)
    for row in range(rows):
        cell, limit = cells[row], negligible[cells[row]]
        for block in range(blocks):
            start, end = at_nodes[row, block], at_nodes[row, np.uintp(block + 1)]
            middle = at_nodes[row, np.uintp(blocks + 1 + block)]
            sums[block] = (
                rule[cell, START, block] * start + rule[cell, MIDDLE, block] * middle + rule[cell, END, block] * end
            )
            bend = rule[cell, LEFT, block] * (start - middle) + rule[cell, RIGHT, block] * (end - middle)
            curvature[np.uintp(block + 2)] = bend
        for beyond in range(2):  # So that the blocks at each end also have four others to be held against.
            curvature[beyond], curvature[blocks + 2 + beyond] = curvature[5 + beyond], curvature[blocks - 3 + beyond]
        total, error, left_out = 0.0, 0.0, 0
        for block in range(blocks):
            here = curvature[np.uintp(block + 2)]
            first, second = curvature[block], curvature[np.uintp(block + 1)]
            third, fourth = curvature[np.uintp(block + 3)], curvature[np.uintp(block + 4)]
            # The median of five, so that two jumps side by side do not vouch for each other.
            low, high = max(min(first, second), min(third, fourth)), min(max(first, second), max(third, fourth))
            usual = max(min(low, high), min(max(low, high), here))
            doubts[block] = doubt = abs(here - usual) * rule[cell, SPREAD, block]
            total += 0.0 if doubt > limit else sums[block]
            error += 0.0 if doubt > limit else doubt
            left_out += doubt > limit
        for block in range(blocks if left_out else 0):
            doubtful = doubts[block] > limit
            if left_out > 1 and not doubtful and curvature[block + 2] != 0:  # Among many jumps, one is the median.
                window, near = max(min(block - 2, blocks - 5), 0), 0
                for other in range(window, window + 5):
                    near += doubts[other] > limit
                doubtful = near > 1
                total -= sums[block] if doubtful else 0.0
            if doubtful:
                rough[found, 0], rough[found, 1] = row, block
                found += 1
        totals[row], errors[row] = total, error
    return totals, errors, rough[:found]


@kernel
def gather_blocks(ordered: Floats, cells: Indices, blocks: Indices, length: int) -> Floats:
    """A row of draws for each of these blocks. A short last block is filled up with its last draw."""
    draws, last = np.empty((len(cells), length)), ordered.shape[1] - 1
    for row in range(len(cells)):
        cell, first = cells[row], blocks[row] * length
        held = min(length, last + 1 - first)
        for draw in range(held):
            draws[row, draw] = ordered[cell, np.uintp(first + draw)]
        for draw in range(held, length):
            draws[row, draw] = ordered[cell, last]
    return draws


@summing_kernel
def sum_blocks(terms: Floats, weights: Floats | None, draws: int, cells: Indices, blocks: Indices) -> Floats:
    """The weighted sum of each row of terms, laid out as `gather_blocks` lays out draws."""
    totals, length = np.empty(len(cells)), terms.shape[1]
    for row in range(len(cells)):
        own, first, total = weights_of(weights, cells[row]), blocks[row] * length, 0.0
        for draw in range(min(length, draws - first)):
            total += weight_at(own, np.uintp(first + draw)) * terms[row, draw]
        totals[row] = total
    return totals


@kernel
def merge_repeats(ordered: Floats, weights: Floats | None, most: int) -> tuple[Floats, Floats]:
    """Each row's distinct values and their weights, filled up with weightless repeats; empty if any has over `most`."""
    cells, draws = ordered.shape
    values, masses, widest = np.empty((cells, most)), np.zeros((cells, most)), 0
    for cell in range(cells):
        row, count = weights_of(weights, cell), 0
        for draw in range(draws):
            if draw == 0 or ordered[cell, draw] != values[cell, count - 1]:
                if count == most:
                    return values[:0], masses[:0]
                values[cell, count] = ordered[cell, draw]
                count += 1
            masses[cell, count - 1] += weight_at(row, draw)
        values[cell, count:] = values[cell, count - 1]
        widest = max(widest, count)
    return values[:, :widest].copy(), masses[:, :widest].copy()
