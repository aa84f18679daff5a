"""Picks one table entry for each cell within a budget, where a price alone leaves some of it unspent."""

import numpy as np

from bayesaction.actions.polytope import Polytope
from bayesaction.arrays import Floats
from bayesaction.solvers.risk_table import RiskTable

# Limits on work, not time, so that an answer does not depend on the machine.
_MOST_CANDIDATES = 1500
_MOST_NODES = 200
_MOST_ROUNDS = 12


def best_combination(
    table: RiskTable, space: Polytope, price: float, start: Floats, bound: float
) -> tuple[Floats, float]:
    """The actions, and how far their risk may be above the least. `start` is feasible, and no risk is under `bound`."""
    action = _spend_the_rest(table, space, start)
    gap = _total_risk(table, action) - bound
    for _ in range(_MOST_ROUNDS):
        # An entry that costs its cell more than the whole gap, at this price, is in no better combination.
        excess = table.priced(price) - table.least_priced(price)[:, np.newaxis]
        candidates = excess <= gap * (1 + 1e-9)
        if gap <= 0 or candidates[candidates.sum(axis=1) > 1].sum() > _MOST_CANDIDATES:
            return action, gap
        if complete := not (space.integer and table.halve_beside(candidates)):
            break
    if not complete:
        return action, gap

    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csr_array

    cells, entries = np.nonzero(candidates | (table.actions == action[:, np.newaxis]))
    extra = table.cost[cells] * (table.actions[cells, entries] - action[cells])
    unspent, unit = space.at_most[0] - table.cost @ action, table.cost.min()
    one_each = csr_array((np.ones(len(cells)), (cells, np.arange(len(cells)))))
    found = milp(
        (excess[cells, entries] - price * extra) / gap,
        integrality=np.ones(len(cells), int),
        bounds=Bounds(0, 1),
        constraints=[LinearConstraint(one_each, 1, 1), LinearConstraint(extra / unit, ub=unspent / unit)],
        options={"node_limit": _MOST_NODES, "mip_rel_gap": 0.0},
    )
    if found.x is None or not space.holds(better := table.actions[cells, entries][found.x > 0.5]):
        return action, gap
    if _total_risk(table, better) < _total_risk(table, action):
        action = better
    lowest = bound + price * unspent + gap * (found.mip_dual_bound or 0.0)
    return action, 0.0 if found.status == 0 else _total_risk(table, action) - max(bound, lowest)


def _total_risk(table: RiskTable, action: Floats) -> float:
    return float(table.risks[table.actions == action[:, np.newaxis]].sum())


def _spend_the_rest(table: RiskTable, space: Polytope, start: Floats) -> Floats:
    """Take the affordable steps up in order of the risk that they save for their cost."""
    action, unspent = start.copy(), space.at_most[0] * (1 + 1e-13) - table.cost @ start
    current = table.risks[table.actions == start[:, np.newaxis]]
    spend = table.cost[:, np.newaxis] * (table.actions - start[:, np.newaxis])
    saving = (current[:, np.newaxis] - table.risks) / spend
    cells, entries = np.nonzero((spend > 0) & (spend <= unspent) & (saving > 0))
    for step in np.argsort(-saving[cells, entries], kind="stable"):
        cell, entry = cells[step], entries[step]
        needed = table.cost[cell] * (table.actions[cell, entry] - action[cell])
        if 0 < needed <= unspent and table.risks[cell, entry] < current[cell]:
            action[cell], current[cell], unspent = (
                table.actions[cell, entry],
                table.risks[cell, entry],
                unspent - needed,
            )
    return action
