"""A random family of rough losses, and the dense search that is their truth."""

import numpy as np

POSTERIORS = {
    "normal": lambda generator, size: generator.standard_normal(size),
    "skewed": lambda generator, size: generator.gamma(2, 1, size) - 2,
    "two peaks": lambda generator, size: generator.normal(generator.choice([-2, 1.5], size), 0.5),
    "heavy": lambda generator, size: generator.standard_t(4, size),
    "counts": lambda generator, size: generator.poisson(9, size) / 3 - 3,
}


def overbid(generator):
    penalty, window = generator.uniform(2, 30), generator.uniform(0.03, 0.3)
    return lambda t, a: np.where(a > t, penalty, np.where(t - a < window, -2.0, t - a))


def hit_or_miss(generator):
    width = generator.uniform(0.1, 1)
    return lambda t, a: np.abs(a - t) > width


def capped(generator):
    cap = generator.uniform(0.2, 2)
    return lambda t, a: np.minimum((a - t) ** 2, cap)


def staircase(generator):
    step = generator.uniform(0.2, 1)
    return lambda t, a: np.ceil(np.abs(a - t) / step)


def wavy(generator):
    frequency, height = generator.uniform(2, 8), generator.uniform(0.1, 0.6)
    return lambda t, a: np.abs(a - t) + height * np.sin(frequency * a)


def batch_cost(generator):
    size, fee = generator.uniform(0.4, 1.5), generator.uniform(0.2, 0.8)
    return lambda t, a: 3 * np.maximum(t - a, 0) + fee * np.ceil(a / size) + 2 * np.maximum(a - t, 0)


def stockout_fee(generator):
    fee = generator.uniform(1, 10)
    return lambda t, a: np.where(t > a, fee + (t - a), 0.7 * (a - t))


LOSSES = (overbid, hit_or_miss, capped, staircase, wavy, batch_cost, stockout_fee)


def shortfall_from_dense_search(draws, loss, risk):
    """How far `risk` is above the least on a grid and at every draw, in standard errors of the risk."""
    actions = np.concatenate([np.linspace(draws.min() - 1, draws.max() + 1, 4001), np.unique(draws)])
    risks = np.concatenate([loss(draws, block[:, None]).mean(axis=1) for block in np.array_split(actions, 400)])
    best = loss(draws, actions[risks.argmin()]) * 1.0
    return (risk - risks.min()) / (best.std() / len(draws) ** 0.5)
