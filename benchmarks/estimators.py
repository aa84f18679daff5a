"""Linear models and Gaussian mixtures, beside filterpy, NumPy and SciPy."""

import numpy as np
from filterpy.kalman import update
from scipy import optimize, special, stats

import bayesaction as ba
from benchmarks.harness import Peer, best_time, compare, print_row

OBSERVATIONS = 1_000_000


def random_cov(rng, size):
    factor = rng.normal(size=(size, size + 2))
    return factor @ factor.T / size


def gaussian(entries, readings, observations):
    rng = np.random.default_rng(0)
    H, mean = rng.normal(size=(readings, entries)), rng.normal(size=entries)
    P, R = random_cov(rng, entries), random_cov(rng, readings)
    y = ba.LinearModel(H, ba.Gaussian(mean, P), R).simulate(observations, rng)[1]
    gain = np.linalg.solve(H @ P @ H.T + R, H @ P).T
    offset = mean - gain @ H @ mean

    model = ba.LinearModel(H, ba.Gaussian(mean, P), R)

    def same_but_for_the_offset(ours, theirs):
        np.testing.assert_allclose(ours[0], theirs[0] + offset, atol=1e-9)

    job = f"{observations:,} × {readings} readings of {entries}"
    product = Peer("the bare product y @ gain.T", lambda: (y @ gain.T,), 1 / 1.5, same_but_for_the_offset)
    with_offset = Peer("y @ gain.T + offset", lambda: (y @ gain.T + offset,))
    compare(f"LMMSE, {job}", lambda: (model.lmmse()(y),), product, with_offset)
    compare(f"posterior(y).mean, {job}", lambda: (model.posterior(y).mean,), product)
    compare(f"decide on the posterior, {job}", lambda: (ba.decide(model.posterior(y), "squared").action,), with_offset)

    few = y[:2000]
    looped, loop_seconds = best_time(lambda: [update(mean, P, each, R, H)[0] for each in few])
    ours, seconds = best_time(lambda: ba.decide(model.posterior(y), "squared").action)
    np.testing.assert_allclose(ours[: len(few)], looped, atol=1e-9)
    scaled = loop_seconds * len(y) / len(few)
    print_row(f"decide on the posterior, {job}", seconds, "filterpy loop, scaled from 2,000", scaled, 100)


def mixture(components, entries, readings, observations):
    rng = np.random.default_rng(0)
    H, R = rng.normal(size=(readings, entries)), random_cov(rng, readings)
    weights, means = rng.dirichlet(np.full(components, 5)), rng.normal(size=(components, entries))
    covs = [random_cov(rng, entries) for _ in range(components)]
    y = ba.LinearModel(H, ba.GaussianMixture(weights, means, covs), R).simulate(observations, rng)[1]

    def posterior(rows):
        return ba.LinearModel(H, ba.GaussianMixture(weights, means, covs), R).posterior(rows)

    def vectorised():
        logs, centres = [], []
        for weight, mean, cov in zip(weights, means, covs, strict=True):
            spread = H @ cov @ H.T + R
            logs.append(np.log(weight) + stats.multivariate_normal(H @ mean, spread).logpdf(y))
            centres.append(mean + (y - H @ mean) @ np.linalg.solve(spread, H @ cov))
        return (np.einsum("kn,knd->nd", special.softmax(logs, axis=0), centres),)

    job = f"{observations:,} × {readings} readings of {entries}, {components} components"
    compare(
        f"mixture MMSE by decide, {job}",
        lambda: (ba.decide(posterior(y), "squared").action,),
        Peer("NumPy and multivariate_normal", vectorised, 2),
    )
    return posterior(y[:20])


def joint_modes(posterior):
    def climbed():
        heights = []
        for weights, means, covs in zip(posterior.weights, posterior.means, posterior.covs, strict=True):
            parts = list(map(stats.multivariate_normal, means, covs))

            def depth(point, weights=weights, parts=parts):
                return -np.log(weights @ [part.pdf(point) for part in parts])

            heights.append(np.exp(-min(optimize.minimize(depth, mean).fun for mean in means)))
        return (np.array(heights),)

    def no_lower(ours, theirs):
        assert (ours[0] >= theirs[0] * (1 - 1e-9)).all()

    compare(
        f"joint MAP of {len(posterior.weights)} mixtures",
        lambda: (ba.decide(posterior, "zero_one").density,),
        Peer("scipy.optimize.minimize from each mean", climbed, check=no_lower),
    )


def run():
    gaussian(4, 8, OBSERVATIONS)
    gaussian(2, 2, OBSERVATIONS)
    gaussian(32, 64, OBSERVATIONS // 10)
    mixture(2, 1, 1, OBSERVATIONS)
    joint_modes(mixture(4, 3, 4, OBSERVATIONS))
    mixture(32, 8, 16, OBSERVATIONS // 50)
