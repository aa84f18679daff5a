"""Markov chains with a known stationary law, for measuring how often error bars cover the truth."""

import numpy as np
from scipy import signal, special, stats

import bayesaction as ba

CHAINS = 4
POSTERIORS = {"normal": stats.norm(), "gamma(3)": stats.gamma(3), "lognormal(0.4)": stats.lognorm(0.4)}
_PROPOSAL_SPREAD = 1.3


def autoregressive(generator, correlation, shape):
    """Standard normal AR(1) chains along axis 1, started in equilibrium."""
    noise = generator.standard_normal(shape)
    noise[:, 1:] *= (1 - correlation**2) ** 0.5
    return signal.lfilter([1], [1, -correlation], noise, axis=1)


def replicated(generator, posterior, correlation, weighted, cells, ess=400):
    """Each cell is its own run, with about `ess` effective draws. Weighted runs sample a wider proposal."""
    time = max((1 + correlation) / (1 - correlation), (1 + correlation**2) / (1 - correlation**2))
    normal = autoregressive(
        generator, correlation, (CHAINS, round(ess * time * (1.1 if weighted else 1) / CHAINS), cells)
    )
    log_weights = None
    if weighted:
        log_weights = normal**2 * (1 - _PROPOSAL_SPREAD**2) / 2
        normal = normal * _PROPOSAL_SPREAD
    grid = np.linspace(-8, 8, 4001)
    return ba.Draws(np.interp(normal, grid, posterior.isf(special.ndtr(-grid))), log_weights=log_weights, chain_axis=0)


def truth(posterior, loss):
    """The Bayes action and risk, by brute force on a fine grid of quantiles."""
    theta = posterior.ppf((np.arange(200_000) + 0.5) / 200_000)
    low, high = theta[0], theta[-1]
    for _ in range(7):
        actions = np.linspace(low, high, 17)
        risks = [loss(theta, action).mean() for action in actions]
        best = int(np.argmin(risks))
        low, high = actions[max(best - 1, 0)], actions[min(best + 1, 16)]
    return actions[best], risks[best]


def coverage(decision, action, risk):
    """The share of cells whose 95% intervals hold the true action, and the true risk."""
    return (
        np.mean(np.abs(decision.action - action) <= 1.96 * decision.action_mcse),
        np.mean(np.abs(decision.risk - risk) <= 1.96 * decision.risk_mcse),
    )
