"""The user's own loss, and budgets."""

import numpy as np
from scipy import optimize, sparse

import bayesaction as ba
from bayesaction import losses
from benchmarks.harness import Peer, answer, compare


def lopsided(theta, a):
    return np.where(a > theta, 3 * (a - theta) ** 2, theta - a)


def overbid(theta, a):
    return np.where(a > theta, 8.0, theta - a)


def no_worse(ours, theirs):
    """Within a tenth of the risk's error, which is over a hundredth of the risk, in all but a few cells."""
    excess = ours[1] / np.asarray(theirs[1]) - 1
    assert (excess > 1e-3).mean() <= 1e-3
    assert excess.max() < 3e-3


def scipy_loop(draws, loss):
    found = [
        optimize.minimize_scalar(lambda a, cell=cell: loss(cell, a).mean(), bounds=(cell.min(), cell.max()))
        for cell in np.ascontiguousarray(draws.T)
    ]
    return np.array([each.x for each in found]), np.array([each.fun for each in found])


def jax_golden_section(draws):
    """`None` without JAX."""
    try:
        import jax
        import jax.numpy as jnp
    except ImportError:
        return None
    jax.config.update("jax_enable_x64", True)
    ratio = (5**0.5 - 1) / 2

    def one_cell(theta):
        def risk(a):
            return jnp.where(a > theta, 3 * (a - theta) ** 2, theta - a).mean()

        def narrow(_, state):
            low, high, inner, at_inner = state
            other = low + high - inner
            at_other = risk(other)
            best, worst = jnp.where(at_other < at_inner, other, inner), jnp.where(at_other < at_inner, inner, other)
            low, high = jnp.where(worst < best, worst, low), jnp.where(worst < best, high, worst)
            return low, high, best, jnp.minimum(at_inner, at_other)

        inner = theta.min() + ratio * jnp.ptp(theta)
        return jax.lax.fori_loop(0, 25, narrow, (theta.min(), theta.max(), inner, risk(inner)))[2:]

    compiled = jax.jit(lambda values: jax.lax.map(one_cell, values.T, batch_size=50))
    return lambda: tuple(map(np.asarray, compiled(draws)))


def highs(draws, level, cost, total):
    """The linear programme with one shortfall variable for each draw of each cell."""
    count, cells = draws.shape
    covers = sparse.hstack([-sparse.kron(np.ones((count, 1)), sparse.eye_array(cells)), -sparse.eye_array(draws.size)])
    rows = sparse.vstack([covers, sparse.csr_array(np.r_[cost, np.zeros(draws.size)][None])])
    found = optimize.linprog(np.r_[1 - level, np.full(draws.size, 1 / count)], rows, np.r_[-draws.ravel(), total])
    return found.x[:cells], pinball_risk(draws, level, found.x[:cells])


def sort_and_greedy(draws, level, cost, total):
    """Every step between a cell's sorted draws saves risk at a known rate; buy the best until the money is gone."""
    count, cells = draws.shape
    steps = np.diff(np.sort(draws, axis=0), axis=0, prepend=0)
    rates = (level - np.arange(count)[:, None] / count) / cost
    useful = np.flatnonzero(rates > 0)
    order = useful[np.argsort(-rates.ravel()[useful])]
    prices = (steps * cost).ravel()[order]
    bought = np.clip(total - (prices.cumsum() - prices), 0, prices)
    action = np.bincount(order % cells, bought, cells) / cost
    return action, pinball_risk(draws, level, action)


def pinball_risk(draws, level, action):
    return (np.maximum(draws - action, 0) + (1 - level) * (action - draws)).mean(axis=0)


def same_total(ours, theirs):
    np.testing.assert_allclose(ours[1].sum(), theirs[1].sum(), rtol=1e-7)


def run():
    generator = np.random.default_rng(6)
    draws = generator.gamma(5, 1, (4000, 5000))
    peers = [Peer("`minimize_scalar` loop", lambda: scipy_loop(draws, lopsided), 12, no_worse)]
    if golden := jax_golden_section(draws):
        peers.append(Peer("JAX golden section", golden, 2, no_worse))
    compare("own loss with a kink", lambda: answer(ba.decide(draws, lopsided)), *peers)
    local = Peer("`minimize_scalar` loop, which ends higher", lambda: scipy_loop(draws, overbid), None, no_worse)
    compare("own loss with a jump", lambda: answer(ba.decide(draws, overbid)), local)
    one = draws[:, :1].copy()
    local = Peer("`minimize_scalar`", lambda: scipy_loop(one, lopsided), None, no_worse)
    compare("own loss, one cell", lambda: answer(ba.decide(one, lopsided)), local)

    for shape, name, peer, target in (
        ((500, 200), "HiGHS", highs, 100),
        ((4000, 5000), "sort-and-greedy NumPy", sort_and_greedy, 10),
    ):
        part = draws[: shape[0], : shape[1]].copy()
        level, cost = generator.uniform(0.5, 0.9, shape[1]), generator.uniform(1, 3, shape[1])
        problem = (part, level, cost, 4 * cost.sum())
        compare(
            f"budget, {shape[0]:,} × {shape[1]:,}",
            lambda p=problem: answer(ba.decide(p[0], losses.Pinball(p[1]), actions=ba.Budget(*p[2:]))),
            Peer(name, lambda p=problem, peer=peer: peer(*p), target, same_total),
        )
