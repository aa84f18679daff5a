"""A search over a vector of actions, for any risk and any linear constraints."""

from collections.abc import Callable
from itertools import product

import numpy as np

from bayesaction.actions.polytope import Polytope
from bayesaction.arrays import Floats
from bayesaction.errors import InputError

MOST_ENTRIES = 1000
_MOST_ENUMERATED = 5000
_LOCAL_STARTS = 3
_MOST_EVOLVED_ENTRIES = 30
_EVOLUTION_BUDGET = 12_000  # Evaluations of the risk.
_AGREEMENT = 1e-7

Risk = Callable[[Floats], float]


def search_vector(risk: Risk, space: Polytope, likely_low: Floats, likely_high: Floats) -> tuple[Floats, bool]:
    """The best action found, and whether every action was tried. The likely range stands in for absent bounds."""
    if len(space.low) > MOST_ENTRIES:
        raise InputError(
            f"A search over {len(space.low):,} entries at once is past the limit of {MOST_ENTRIES:,}. "
            "Write the loss so that it returns one value for each cell."
        )
    feasible = space.any_point()
    if space.integer and np.prod(space.high - space.low + 1) <= _MOST_ENUMERATED:
        ranges = [np.arange(low, high + 1) for low, high in zip(space.low, space.high, strict=True)]
        return min(filter(space.holds, map(np.array, product(*ranges))), key=risk), True

    span = np.where(likely_high > likely_low, likely_high - likely_low, 1.0)
    low = np.where(np.isfinite(space.low), space.low, np.minimum(likely_low, np.minimum(feasible, space.high - span)))
    high = np.where(np.isfinite(space.high), space.high, np.maximum(likely_high, np.maximum(feasible, low + span)))
    generator = np.random.default_rng(0)
    corners = _corners(space, low, high, generator) or [feasible]
    centre = np.mean(corners, axis=0)
    likely = space.pulled_inside((likely_low + likely_high) / 2, centre)
    starts = [centre, likely, *(generator.dirichlet(np.full(len(corners), 0.3), 4 * len(corners)) @ corners)]
    starts = sorted((space.pulled_inside(each, centre) for each in starts), key=risk)
    scale = np.where(high > low, np.minimum(high - low, 10 * span), 1.0)

    found = sorted((_descend(risk, space, start, centre, scale) for start in starts[:_LOCAL_STARTS]), key=risk)
    _refuse_runaway(risk, space, found[0], centre, scale)
    gain = abs(risk(starts[len(starts) // 2]) - risk(found[0]))
    settled = risk(found[-1]) - risk(found[0]) <= _AGREEMENT * gain and _beats_neighbours(
        risk, space, found[0], centre, scale
    )
    if space.integer:
        return _search_whole(risk, space, found[0], corners, low, high), False
    if not settled and len(low) <= _MOST_EVOLVED_ENTRIES:  # A rough risk, or several wells.
        evolved = _evolve(lambda each: risk(space.pulled_inside(each, centre)), found[0], low, high, whole=False)
        found.append(_descend(risk, space, space.pulled_inside(evolved, centre), centre, scale))
    return min(found, key=risk), False


def _corners(space: Polytope, low: Floats, high: Floats, generator: np.random.Generator) -> list[Floats]:
    """Extreme points, whose mean lies well inside."""
    size = len(low)
    directions = np.vstack([-np.eye(size), np.ones(size), generator.standard_normal((8, size))])
    if not len(space.matrix):
        return list(np.clip(np.where(directions[-9:] < 0, np.ceil(high), np.floor(low)), space.low, space.high))
    return [point for each in directions if (point := space.extreme(each, np.floor(low), np.ceil(high))) is not None]


def _descend(risk: Risk, space: Polytope, start: Floats, centre: Floats, scale: Floats) -> Floats:
    """SLSQP, on an action and a risk that are both scaled to about 1, as its tolerances assume."""
    from scipy.optimize import Bounds, LinearConstraint, minimize

    level = risk(start)
    if not np.isfinite(level):
        return start
    nearby = (
        risk(space.pulled_inside(start + scale / 10, centre)),
        risk(space.pulled_inside(start - scale / 10, centre)),
    )
    unit = max((abs(each - level) for each in nearby if np.isfinite(each)), default=0.0) or abs(level) or 1.0

    def scaled(step: Floats) -> float:
        return min((risk(np.clip(start + scale * step, space.low, space.high)) - level) / unit, 1e12)

    rows = [
        LinearConstraint(
            each.A * scale / size[:, np.newaxis], (each.lb - each.A @ start) / size, (each.ub - each.A @ start) / size
        )
        for each in space.constraints()
        for size in [np.abs(each.A * scale).max(axis=1, initial=1e-300)]
    ]
    bounds = Bounds((space.low - start) / scale, (space.high - start) / scale)
    found = minimize(
        scaled,
        np.zeros(len(start)),
        method="SLSQP",
        bounds=bounds,
        constraints=rows,
        options={"ftol": 1e-13, "maxiter": 200},
    )
    action = start + scale * np.nan_to_num(found.x)
    for bound in (space.low, space.high):
        action = np.where(np.abs(action - bound) < 1e-10 * scale, bound, action)
    return min(space.pulled_inside(action, centre), start, key=risk)


def _beats_neighbours(risk: Risk, space: Polytope, action: Floats, centre: Floats, scale: Floats) -> bool:
    """A descent sees no slope on a step or a tooth, but points a little way off show it up."""
    generator, level = np.random.default_rng(1), risk(action)
    steps = generator.standard_normal((32, len(action))) * scale * np.geomspace(1e-3, 0.5, 32)[:, np.newaxis]
    others = [space.pulled_inside(action + step, centre) for step in steps]
    return all(risk(other) > level or np.allclose(other, action) for other in others)


def _refuse_runaway(risk: Risk, space: Polytope, action: Floats, centre: Floats, scale: Floats) -> None:
    unbounded = np.isinf(space.high - space.low)
    if (unbounded & (np.abs(action - centre) > 1e3 * scale)).any():
        further = space.pulled_inside(np.where(unbounded, centre + 10 * (action - centre), action), centre)
        if risk(further) < risk(action):
            raise InputError(
                "The risk keeps falling as the action moves away: it has no minimum. Bound it with actions=."
            )


def _evolve(risk: Risk, start: Floats, low: Floats, high: Floats, whole: bool) -> Floats:
    from scipy.optimize import Bounds, differential_evolution

    def capped(action: Floats) -> float:
        return min(risk(action), 1e150)  # The population's spread must stay finite.

    low, high = np.minimum(low, start), np.maximum(high, start)
    population = max(15 * len(start), 60)
    members = np.random.default_rng(2).uniform(low, high, (population, len(start)))
    members[0] = start
    found = differential_evolution(
        capped,
        Bounds(low, high),
        strategy="randtobest1bin",
        init=members,
        maxiter=_EVOLUTION_BUDGET // population,
        tol=1e-7,
        rng=0,
        polish=False,
        integrality=np.full(len(start), whole),
    )
    return np.asarray(found.x)


def _search_whole(
    risk: Risk, space: Polytope, relaxed: Floats, corners: list[Floats], low: Floats, high: Floats
) -> Floats:
    def feasible_risk(action: Floats) -> float:
        return risk(action) if space.holds(action) else np.inf

    near = space.extreme(np.round(relaxed) - relaxed, np.floor(relaxed), np.ceil(relaxed))
    starts = [np.round(relaxed), np.floor(relaxed), *([] if near is None else [near]), *corners]
    best = _climb(feasible_risk, min(filter(space.holds, starts), key=risk, default=space.any_point()))
    if len(best) > _MOST_EVOLVED_ENTRIES:
        return best
    return _climb(
        feasible_risk,
        min(best, _evolve(feasible_risk, best, np.floor(low), np.ceil(high), whole=True), key=feasible_risk),
    )


def _climb(risk: Risk, action: Floats) -> Floats:
    """Add or drop a unit, or move one between two entries, for as long as that helps."""
    units, level, improved = np.eye(len(action)), risk(action), True
    singles = [*units, *-units]
    pairs = [one - other for one in units for other in units] if len(action) <= _MOST_EVOLVED_ENTRIES else []
    while improved:
        improved = False
        for move in singles + pairs:
            while (trial := risk(action + move)) < level:
                action, level, improved, move = action + move, trial, True, 2 * move
    return action
