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
    """Nodes shaped (cells, 2·blocks + 1), each block ending where the next starts; and each cell's rule."""
    cells, draws = ordered.shape
    blocks = (draws + length - 1) // length
    nodes, rule = np.empty((cells, 2 * blocks + 1)), np.zeros((cells, 6, blocks))
    for cell in range(cells):
        row = weights_of(weights, cell)
        for block in range(blocks):
            first = block * length
            values = ordered[cell, first : first + length]
            start, end = values[0], ordered[cell, min(first + length, draws - 1)]
            middle = values[len(values) // 2]
            if not start < middle < end:
                for draw in range(len(values)):
                    middle = values[draw] if start < values[draw] < end else middle
            mass = mean = square = 0.0
            for draw in range(len(values)):
                weight, offset = weight_at(row, first + draw), values[draw] - start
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
            nodes[cell, 2 * block], nodes[cell, 2 * block + 1], nodes[cell, 2 * block + 2] = start, middle, end
    return nodes, rule


@summing_kernel
def apply_rule(
    at_nodes: Floats, cells: Indices, rule: Floats, negligible: Floats, rough: Indices
) -> tuple[Floats, Floats]:
    """Each of these cells' sum over its smooth blocks, and the likely error of that sum.

    Fills a cell's row of `rough` with the blocks left out, or with -1 if the error is negligible without them.
    """
    blocks = rule.shape[2]
    totals, errors = np.empty(len(cells)), np.empty(len(cells))
    sums, curvature, doubt = np.empty(blocks), np.empty(blocks), np.empty(blocks)
    for place in range(len(cells)):
        values, own = at_nodes[place], rule[cells[place]]
        for block in range(blocks):
            start, middle, end = values[2 * block], values[2 * block + 1], values[2 * block + 2]
            sums[block] = own[START, block] * start + own[MIDDLE, block] * middle + own[END, block] * end
            curvature[block] = own[LEFT, block] * (start - middle) + own[RIGHT, block] * (end - middle)
        for block in range(blocks - 2):
            before, here, after = curvature[block], curvature[block + 1], curvature[block + 2]
            usual = max(min(before, here), min(max(before, here), after))
            doubt[block + 1] = abs(here - usual) * own[SPREAD, block + 1]
        doubt[0] = abs(curvature[0] - curvature[1]) * own[SPREAD, 0]
        doubt[-1] = abs(curvature[-1] - curvature[-2]) * own[SPREAD, -1]
        needed = _total(doubt) > negligible[cells[place]]
        for slot in range(rough.shape[1]):
            worst, most = -1, 0.0
            for block in range(blocks if needed else 0):
                if doubt[block] > most:
                    worst, most = block, doubt[block]
            rough[place, slot] = worst
            if worst >= 0:
                sums[worst] = doubt[worst] = 0.0
        totals[place], errors[place] = _total(sums), _total(doubt)
    return totals, errors


@kernel
def gather_blocks(ordered: Floats, cells: Indices, rough: Indices, length: int) -> Floats:
    """The draws of each cell's rough blocks, side by side. Gaps are filled with draws that will get no weight."""
    draws = np.empty((len(cells), rough.shape[1] * length))
    for place in range(len(cells)):
        for slot in range(rough.shape[1]):
            first = max(rough[place, slot], 0) * length
            source, target = ordered[cells[place], first : first + length], draws[place, slot * length :]
            for draw in range(len(source)):
                target[draw] = source[draw]
            for draw in range(len(source), length):
                target[draw] = source[0]
    return draws


@summing_kernel
def sum_blocks(terms: Floats, weights: Floats | None, draws: int, cells: Indices, rough: Indices) -> Floats:
    """The weighted sums of terms laid out as `gather_blocks` lays out draws."""
    length = terms.shape[1] // rough.shape[1]
    totals = np.empty(len(cells))
    for place in range(len(cells)):
        row, total = weights_of(weights, cells[place]), 0.0
        for slot in range(rough.shape[1]):
            first, block = rough[place, slot] * length, terms[place, slot * length :]
            for draw in range(min(length, draws - first) if first >= 0 else 0):
                total += weight_at(row, first + draw) * block[draw]
        totals[place] = total
    return totals


@summing_kernel
def _total(values: Floats) -> float:
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total
