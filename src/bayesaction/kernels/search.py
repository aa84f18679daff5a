"""Chooses where a global search in one dimension should look next, from the risks that it has seen.

Between two known points the risk is modelled as a Brownian bridge, which is how a mean over draws of a loss with
jumps behaves. Its volatility is measured nearby from third differences, which vanish where the risk is smooth.
The search goes to the vertex of a parabola at each well, then to whichever gap is likeliest to hide a lower
risk, and stops when none is likely to (Kushner, 1964).
"""

import numpy as np

from bayesaction.arrays import Floats, Indices
from bayesaction.kernels.compile import inner_kernel, kernel

ACTION, RISK, VOLATILITY = range(3)
"""The rows of a cell's history, whose columns are sorted by action."""
LOW, HIGH, TOLERANCE, POLISH, SPACING, GRAIN = range(6)
"""A cell's settings: its bounds, the gains worth a search and worth a parabolic step, the gap between draws, and
the least gap over which a parabola is fitted."""

_UNLIKELY = 6.5  # Minus the log of a chance that is not worth following.
_NEIGHBOURS = 4
_PLAUSIBLE = 1.0  # The odds given to a gap that must be looked at.
_SMOOTH = 100.0  # Odds so long that the risk nearby is too smooth to hide a jump.
_CONTENDING = 100.0  # Tolerances.
_FINEST = 1e-9  # Of the spacing between draws.


@kernel
def record(history: Floats, counts: Indices, actions: Floats, risks: Floats) -> None:
    """Enter each cell's new (cells, tries) points in its history. A NaN action is no point."""
    for cell in range(len(history)):
        known, count = history[cell], counts[cell]
        for attempt in range(actions.shape[1]):
            action, place = actions[cell, attempt], count
            while place > 0 and known[ACTION, place - 1] > action:
                place -= 1
            if action != action or (place > 0 and known[ACTION, place - 1] == action):
                continue
            for column in range(count, place, -1):
                for row in range(3):
                    known[row, np.uintp(column)] = known[row, np.uintp(column - 1)]
            known[ACTION, place], known[RISK, place] = action, risks[cell, attempt]
            known[VOLATILITY, max(place - 3, 0) : place + 1] = np.nan
            count += 1
        counts[cell] = count
        for first in range(count - 3):
            if known[VOLATILITY, first] != known[VOLATILITY, first]:
                known[VOLATILITY, first] = _volatility(known, first)


@inner_kernel
def _volatility(known: Floats, first: int) -> float:
    """The Brownian variance per unit of action that would explain four points' third difference."""
    start, base = known[ACTION, first], known[RISK, first]
    span = known[ACTION, first + 3] - start
    one, two = (known[ACTION, first + 1] - start) / span, (known[ACTION, first + 2] - start) / span
    second = 1 / (one * (one - two) * (one - 1))
    third = 1 / (two * (two - one) * (two - 1))
    fourth = 1 / ((1 - one) * (1 - two))
    difference = second * (known[RISK, first + 1] - base) + third * (known[RISK, first + 2] - base)
    difference += fourth * (known[RISK, first + 3] - base)
    variance = (second + third + fourth) ** 2 * one + (third + fourth) ** 2 * (two - one) + fourth**2 * (1 - two)
    volatility = difference * difference / (variance * span)
    return float(volatility) if volatility < np.inf else 0.0


@kernel
def propose(history: Floats, counts: Indices, settings: Floats, whole: bool, actions: Floats) -> None:
    """Replace each cell's row of last actions by its next, the most promising first. All NaN ends its search."""
    odds = np.empty(history.shape[2])
    for cell in range(len(history)):
        if actions[cell, 0] == actions[cell, 0]:
            count, chosen = counts[cell], actions[cell]
            tried, risks = history[cell, ACTION, :count], history[cell, RISK, :count]
            best = 0
            for point in range(count):
                best = point if risks[point] < risks[best] else best
            chosen[:] = np.nan
            chosen[0] = _outwards(tried, risks, best, settings[cell], whole)
            if chosen[0] != chosen[0] and risks[best] < np.inf:
                _vertices(tried, risks, history[cell, VOLATILITY], risks[best], settings[cell], whole, chosen)
                if chosen[0] != chosen[0]:
                    _odds_against(tried, risks, history[cell, VOLATILITY], settings[cell], risks[best], odds)
                    _likeliest_gaps(tried, odds, best, whole, chosen)
            if count + len(chosen) > history.shape[2]:  # The history is full.
                chosen[:] = np.nan


@kernel
def _outwards(actions: Floats, risks: Floats, best: int, settings: Floats, whole: bool) -> float:
    """Where to look if the best is at an open end, or if nothing is feasible yet; else NaN."""
    last = len(actions) - 1
    open_below, open_above = actions[0] > settings[LOW], actions[last] < settings[HIGH]
    if risks[best] == np.inf:  # Further out and further in by turns.
        turn = len(actions) % 4
        if turn == 0 and open_below:
            return _beyond(actions[0], actions[last], settings[LOW], whole)
        if turn == 1 and open_above:
            return _beyond(actions[last], actions[0], settings[HIGH], whole)
        for point in range(last):
            best = point if actions[point + 1] - actions[point] > actions[best + 1] - actions[best] else best
        return _between(actions[best], actions[min(best + 1, last)], whole)
    if open_below and best == 0 and (last == 0 or risks[0] < risks[1]):
        return _beyond(actions[0], actions[last], settings[LOW], whole)
    if open_above and best == last:
        return _beyond(actions[last], actions[0], settings[HIGH], whole)
    return np.nan


@kernel
def _vertices(
    actions: Floats, risks: Floats, volatility: Floats, least: float, settings: Floats, whole: bool, chosen: Floats
) -> None:
    """Of the parabola at each well that may reach under the goal."""
    found, last = 0, len(actions) - 1
    for well in range(last + 1 if last > 1 else 0):
        # Two equal risks may straddle a minimum, but three are a plateau.
        after_well = well + 2 if well < last and risks[well + 1] == risks[well] else well + 1
        if (well > 0 and risks[well - 1] <= risks[well]) or (after_well <= last and risks[after_well] <= risks[well]):
            continue
        point = min(max(well, 1), last - 1)  # A well at a bound may have its floor just inside.
        before, after = actions[point] - actions[point - 1], actions[point + 1] - actions[point]
        falling, rising = (risks[point] - risks[point - 1]) / before, (risks[point + 1] - risks[point]) / after
        curvature = (rising - falling) / (before + after)
        vertex = actions[point] - (falling + curvature * before) / (2 * curvature)
        depth = curvature * (vertex - actions[well]) ** 2
        vertex = np.rint(vertex) if whole else vertex
        inside = actions[max(well - 1, 0)] < vertex < actions[min(well + 1, last)] and vertex != actions[well]
        # At the scale of single draws the risk is no parabola, unless it shows itself to be one.
        local = max(volatility[max(min(point - 2, last - 3), 0)], volatility[max(min(point - 1, last - 3), 0)])
        smooth = _SMOOTH * local * (before + after) < depth * depth
        goal = least - settings[POLISH if smooth or min(before, after) > settings[GRAIN] else TOLERANCE]
        credible = inside and (smooth or max(before, after) > settings[GRAIN])
        if credible and risks[well] - 2 * depth < goal and found < len(chosen) - 1:
            chosen[found] = vertex
            found += 1
            # With a jump in the wider gap, vertices alone would creep up to it for ever.
            if max(before, after) > 8 * min(before, after):
                wider = point - 1 if before > after else point
                chosen[found] = _between(actions[wider], actions[wider + 1], whole)
                found += 1


@kernel
def _odds_against(
    actions: Floats, risks: Floats, volatility: Floats, settings: Floats, least: float, odds: Floats
) -> None:
    """For each gap, minus the log of the chance that the risk dips below the least so far by enough to matter."""
    count, spacing, goal = len(actions), settings[SPACING], least - settings[TOLERANCE]
    # A few third differences may all be small by chance, so those of every contender set a floor.
    variance = covered = 0.0
    for first in range(count - 3):
        if max(risks[first], risks[first + 3]) < least + _CONTENDING * settings[TOLERANCE]:
            width = actions[first + 3] - actions[first]
            variance, covered = variance + volatility[first] * width, covered + width
    usual = 2 * variance / covered if covered > 0 else 0.0
    for gap in range(count - 1):
        width, left, right = actions[gap + 1] - actions[gap], risks[gap], risks[gap + 1]
        odds[gap], bounded = np.inf, max(left, right) < np.inf
        if width < _FINEST * spacing or min(left, right) == np.inf:
            continue
        local = usual
        for first in range(max(gap - 1 - _NEIGHBOURS, 0), min(gap + _NEIGHBOURS - 1, count - 4) + 1):
            local = max(local, volatility[np.uintp(first)])
        bridge = 2 * (left - goal) * (right - goal) / (local * width)
        if bounded and width > spacing and bridge < _UNLIKELY:
            odds[gap] = bridge
            continue
        # One jump, or the edge of the feasible, may lie here: either end's slope may run on towards it.
        for near, far in ((gap, gap - 1), (gap + 1, gap + 2)):
            if not 0 <= far < count or risks[far] == np.inf:
                plausible = risks[near] == least and width > spacing
            elif bounded and bridge > _SMOOTH:
                plausible = False
            else:
                fall = _fall(actions, risks, near, far, width, width > spacing)
                plausible = fall > 0 and risks[near] - fall < (goal if bounded else least - settings[POLISH])
            if plausible:  # Beside the best it comes first, or a steep wall's volatility would take every turn.
                odds[gap] = min(odds[gap], -1.0 if risks[near] == least else _PLAUSIBLE)


@inner_kernel
def _fall(actions: Floats, risks: Floats, near: int, far: int, width: float, wide: bool) -> float:
    """How much lower the slope from `far` to `near` leads over a gap beyond.

    That slope may be one draw's jump, so it is followed far only if the one before it agrees.
    """
    run, further = abs(actions[far] - actions[near]), 2 * far - near
    slope = agreed = (risks[far] - risks[near]) / run
    if 0 <= further < len(actions):
        agreed = min(slope, 2 * (risks[further] - risks[far]) / abs(actions[further] - actions[far]))
    return float(max(agreed * width, slope * min(width, run) if wide else 0.0))


@kernel
def _likeliest_gaps(actions: Floats, odds: Floats, best: int, whole: bool, chosen: Floats) -> None:
    ranked = np.full(len(chosen), _UNLIKELY)
    for gap in range(len(actions) - 1):
        against = min(odds[gap], _PLAUSIBLE) if whole and (gap == best or gap + 1 == best) else odds[gap]
        middle = _between(actions[gap], actions[gap + 1], whole) if against < ranked[-1] else np.nan
        if middle == middle:
            place = len(chosen) - 1
            while place > 0 and against < ranked[place - 1]:
                ranked[place], chosen[place] = ranked[place - 1], chosen[place - 1]
                place -= 1
            ranked[place], chosen[place] = against, middle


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
