"""Chooses where a global search in one dimension should look next, from the risks that it has seen.

Between two known points the risk is modelled as a Brownian bridge, which is how a mean over draws of a loss with
jumps behaves. Its volatility is measured nearby from third differences, which vanish where the risk is smooth.
The search goes to the vertex of a parabola at each well, then to whichever gap is likeliest to hide a lower
risk, and stops when none is likely to (Kushner, 1964).
"""

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import kernel

ACTION, RISK, VOLATILITY = range(3)
"""The rows of a cell's history, whose columns are sorted by action."""
LOW, HIGH, TOLERANCE, POLISH, SPACING = range(5)
"""A cell's settings: its bounds, the gains worth a search and worth a parabolic step, and the gap between draws."""

_UNLIKELY = 4.5  # Minus the log of a chance that is not worth following.
_NEIGHBOURS = 4
_PLAUSIBLE = 1.0  # The odds given to a gap that must be looked at.
_FINEST = 1e-9  # Of the spacing between draws.


@kernel
def record(history: Floats, counts: Indices, actions: Floats, risks: Floats) -> None:
    """Enter each cell's new (cells, tries) points in its history. A NaN action is no point."""
    for cell in range(len(history)):
        known = history[cell]
        for attempt in range(actions.shape[1]):
            action, count = actions[cell, attempt], counts[cell]
            place = count
            while place > 0 and known[ACTION, place - 1] > action:
                place -= 1
            if action != action or (place > 0 and known[ACTION, place - 1] == action):
                continue
            for row in range(3):
                for column in range(count, place, -1):
                    known[row, column] = known[row, column - 1]
            known[ACTION, place], known[RISK, place], known[VOLATILITY, place] = action, risks[cell, attempt], 0.0
            counts[cell] = count + 1
            for first in range(max(place - 3, 0), min(place, count - 3) + 1):
                known[VOLATILITY, first] = _volatility(known[ACTION], known[RISK], first)


@kernel
def _volatility(actions: Floats, risks: Floats, first: int) -> float:
    """The Brownian variance per unit of action that would explain four points' third difference."""
    span = actions[first + 3] - actions[first]
    difference = later = variance = 0.0
    for point in range(first + 3, first - 1, -1):
        coefficient = 1.0
        for other in range(first, first + 4):
            if other != point:
                coefficient *= (actions[point] - actions[other]) / span
        difference += (risks[point] - risks[first]) / coefficient
        later += 1 / coefficient
        if point > first:
            variance += later * later * (actions[point] - actions[point - 1])
    volatility = difference * difference / variance
    return volatility if volatility < np.inf else 0.0


@kernel
def propose(history: Floats, counts: Indices, settings: Floats, whole: bool, actions: Floats) -> None:
    """Replace each cell's last action by its next, or by NaN when its search is over."""
    for cell in range(len(history)):
        if actions[cell] == actions[cell]:
            known, count = history[cell], counts[cell]
            actions[cell] = _next(known[ACTION, :count], known[RISK, :count], known[VOLATILITY], settings[cell], whole)


@kernel
def _next(actions: Floats, risks: Floats, volatility: Floats, settings: Floats, whole: bool) -> float:
    last, best = len(actions) - 1, 0
    for point in range(len(actions)):
        best = point if risks[point] < risks[best] else best
    least = risks[best]
    open_below, open_above = actions[0] > settings[LOW], actions[last] < settings[HIGH]
    if least == np.inf:  # Nothing feasible yet: look further out and further in by turns.
        turn = len(actions) % 4
        if turn == 0 and open_below:
            return _beyond(actions[0], actions[last], settings[LOW], whole)
        if turn == 1 and open_above:
            return _beyond(actions[last], actions[0], settings[HIGH], whole)
        for point in range(last):
            best = point if actions[point + 1] - actions[point] > actions[best + 1] - actions[best] else best
        return _between(actions[best], actions[min(best + 1, last)], whole)
    if open_below and best == 0 and (last == 0 or least < risks[1]):
        return _beyond(actions[0], actions[last], settings[LOW], whole)
    if open_above and best == last:
        return _beyond(actions[last], actions[0], settings[HIGH], whole)

    for point in range(1, last):
        if risks[point] <= risks[point - 1] and risks[point] <= risks[point + 1]:
            vertex, depth = _parabola(actions, risks, point)
            vertex = np.rint(vertex) if whole else vertex
            inside = actions[point - 1] < vertex < actions[point + 1] and vertex != actions[point]
            if inside and risks[point] - 2 * depth < least - settings[POLISH]:
                return float(vertex)

    chosen, lowest_odds = np.nan, _UNLIKELY
    for gap in range(last):
        odds = _odds_against(actions, risks, volatility, settings, gap, least)
        if whole and (gap == best or gap + 1 == best):
            odds = min(odds, _PLAUSIBLE)
        if odds < lowest_odds:
            middle = _between(actions[gap], actions[gap + 1], whole)
            if middle == middle:
                chosen, lowest_odds = middle, odds
    return chosen


@kernel
def _odds_against(
    actions: Floats, risks: Floats, volatility: Floats, settings: Floats, gap: int, least: float
) -> float:
    """Minus the log of the chance that the risk dips below the least so far, by enough to matter, in a gap."""
    width, left, right = actions[gap + 1] - actions[gap], risks[gap], risks[gap + 1]
    if width < _FINEST * settings[SPACING] or min(left, right) == np.inf:
        return np.inf
    goal = least - settings[TOLERANCE]
    if width > settings[SPACING] and max(left, right) < np.inf:
        local = 0.0
        for first in range(max(gap - 1 - _NEIGHBOURS, 0), min(gap + _NEIGHBOURS - 1, len(actions) - 4) + 1):
            local = max(local, volatility[first])
        odds = 2 * (left - goal) * (right - goal) / (local * width)
        if odds < _UNLIKELY:
            return float(odds)
    # One jump, or the edge of the feasible, may lie here: the lower end's slope may run on towards it.
    near, far = (gap, gap - 1) if left <= right else (gap + 1, gap + 2)
    if not 0 <= far < len(actions) or risks[far] == np.inf:
        return _PLAUSIBLE if risks[near] == least and width > settings[SPACING] else np.inf
    fall = (risks[far] - risks[near]) / abs(actions[far] - actions[near]) * width
    goal = least - settings[POLISH] if max(left, right) == np.inf else goal
    return _PLAUSIBLE if risks[near] - fall < goal and fall > 0 else np.inf


@kernel
def _parabola(actions: Floats, risks: Floats, point: int) -> tuple[float, float]:
    """The vertex of the parabola through a point and its neighbours, and how far below the point it lies."""
    before, after = actions[point] - actions[point - 1], actions[point + 1] - actions[point]
    falling, rising = (risks[point] - risks[point - 1]) / before, (risks[point + 1] - risks[point]) / after
    curvature = (rising - falling) / (before + after)
    slope = falling + curvature * before
    step = -slope / (2 * curvature)
    return actions[point] + step, -slope * step / 2


@kernel
def _between(low: float, high: float, whole: bool) -> float:
    middle = low + (high - low) / 2
    middle = float(np.floor(middle)) if whole else middle
    return middle if low < middle < high else np.nan


@kernel
def _beyond(edge: float, other_edge: float, bound: float, whole: bool) -> float:
    """A step outwards that triples the range. It nears zero gently, where many losses stop being defined."""
    span = abs(edge - other_edge) or max(abs(edge), 1.0)
    action = edge + 2 * span if bound > edge else edge - 2 * span
    if action * edge < 0:
        action = edge / 8 if abs(edge) > 1e-6 * span else 0.0
    action = float(np.floor(action) if bound < edge else np.ceil(action)) if whole else action
    return min(action, bound) if bound > edge else max(action, bound)


@kernel
def conclude(history: Floats, counts: Indices, noise: Floats) -> Floats:
    """Five rows: the best action, its risk, the ends of the plateau it lies on, and the best of other wells.

    Another well counts if a rise of more than `noise` parts it from the best.
    """
    result = np.full((5, len(history)), np.nan)
    for cell in range(len(history)):
        actions, risks = history[cell, ACTION, : counts[cell]], history[cell, RISK, : counts[cell]]
        best = 0
        for point in range(len(actions)):
            best = point if risks[point] < risks[best] else best
        level, rival_risk = risks[best] + 1e-13 * abs(risks[best]), np.inf
        result[0, cell], result[1, cell] = actions[best], risks[best]
        for side in range(2):
            point, ridge = best, risks[best]
            while 0 <= point < len(actions):
                ridge = max(ridge, risks[point])
                if ridge <= level:
                    result[2 + side, cell] = actions[point]
                elif risks[point] < min(ridge - noise[cell], rival_risk):
                    result[4, cell], rival_risk = actions[point], risks[point]
                point += 2 * side - 1
    return result
