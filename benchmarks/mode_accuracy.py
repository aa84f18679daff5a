"""How close the mode of draws comes to the true one, and whether its error bars hold.

    python -m benchmarks.mode_accuracy [accuracy] [coverage] [joint] [--repeats N] [--seed N]

None of these shapes was used to choose the estimator's constants.
"""

import argparse
import warnings

import numpy as np
from scipy import signal, special, stats

import bayesaction as ba
from bayesaction.losses import ZeroOne
from benchmarks.modes import arviz_kde_peak, half_sample_mode

normal = stats.norm
SHAPES = {
    "logistic": [(1, stats.logistic())],
    "t(1.5)": [(1, stats.t(1.5))],
    "t(7) about 10⁶": [(1, stats.t(7, 1e6, 0.01))],
    "hyperbolic secant": [(1, stats.hypsecant())],
    "raised cosine": [(1, stats.cosine())],
    "Gumbel": [(1, stats.gumbel_r())],
    "Moyal": [(1, stats.moyal())],
    "Maxwell": [(1, stats.maxwell())],
    "Wald": [(1, stats.wald())],
    "Lévy": [(1, stats.levy())],
    "F(5, 8)": [(1, stats.f(5, 8))],
    "log-logistic(2)": [(1, stats.fisk(2))],
    "log-gamma(0.5)": [(1, stats.loggamma(0.5))],
    "Gompertz(0.1)": [(1, stats.gompertz(0.1))],
    "Johnson SU": [(1, stats.johnsonsu(1, 1.2))],
    "beta(12, 2.5)": [(1, stats.beta(12, 2.5))],
    "half-Cauchy": [(1, stats.halfcauchy())],
    "Pareto(2)": [(1, stats.pareto(2))],
    "power law on [0, 1]": [(1, stats.powerlaw(2.5))],
    "normal cut above its peak": [(1, stats.truncnorm(-9, 0.4))],
    "log-Laplace(3)": [(1, stats.loglaplace(3))],
    "exponential power 1.4": [(1, stats.gennorm(1.4))],
    # The next four are Marron and Wand's.
    "skewed": [(0.2, normal()), (0.2, normal(0.5, 2 / 3)), (0.6, normal(13 / 12, 5 / 9))],
    "strongly skewed": [(1 / 8, normal(3 * ((2 / 3) ** k - 1), (2 / 3) ** k)) for k in range(8)],
    "kurtotic": [(2 / 3, normal()), (1 / 3, normal(0, 0.1))],
    "outliers": [(0.1, normal()), (0.9, normal(0, 0.1))],
    "narrow beside broad": [(0.15, normal(-3, 0.08)), (0.85, stats.gumbel_r(1))],
    "narrow on a slope": [(0.2, normal(6, 0.3)), (0.8, stats.gamma(4))],
    "three peaks": [(0.3, normal(-4)), (0.45, stats.t(5, 0, 0.8)), (0.25, normal(4))],
    "two skewed peaks": [(0.55, stats.lognorm(0.4)), (0.45, stats.lognorm(0.3, scale=3))],
}
OTHERS = ("an atom", "Poisson(10⁶)")
NEARLY_TIED = {
    "twin peaks": [(0.505, normal(-2)), (0.495, normal(2))],
    "barely two peaks": [(0.51, normal(-1.15)), (0.49, normal(1.15))],
}


def tabulate(parts):
    """The true mode, and a function from standard normal draws to draws of the shape."""
    levels = special.ndtr(np.linspace(-6, 6, 6001))
    grid = np.unique([part.ppf(levels) for _, part in parts])
    scores = special.ndtri(np.clip(sum(weight * part.cdf(grid) for weight, part in parts), 1e-15, 1 - 1e-15))
    near = grid
    for _ in range(3):
        top = sum(weight * part.pdf(near) for weight, part in parts).argmax()
        near = np.linspace(near[max(top - 1, 0)], near[min(top + 1, len(near) - 1)], 101)
    return near[50], lambda z: np.interp(z, scores, grid)


def accuracy(repeats, generator, draws=4000):
    ratios = []
    print(f"\nRoot-mean-square error at {draws:,} draws, {repeats} repeats\n")
    print("| shape | bayesaction | half-sample | KDE | ratio to the better |\n| --- | --- | --- | --- | --- |")
    for name in (*SHAPES, *OTHERS):
        z = generator.standard_normal((draws, repeats))
        if name in SHAPES:
            truth, transform = tabulate(SHAPES[name])
            theta = transform(z)
        elif name == "an atom":
            truth, theta = 2.0, np.where(generator.random(z.shape) < 0.03, 2.0, z)
        else:
            truth, theta = 1e6, generator.poisson(1e6, z.shape).astype(float)
        found = ba.decide(theta, ZeroOne()).action, half_sample_mode(theta), arviz_kde_peak(theta)
        ours, half_sample, kde = (np.sqrt(np.mean((each - truth) ** 2)) for each in found)
        ratio = ours / min(half_sample, kde) if ours else 0.0
        print(f"| {name} | {ours:.3g} | {half_sample:.3g} | {kde:.3g} | {ratio:.2f} |", flush=True)
        if ours:  # An exact answer would make any geometric mean 0.
            ratios.append((ratio, ours / half_sample))
    better, half_sample = np.exp(np.log(ratios).mean(axis=0))
    print(f"\nGeometric mean: {better:.2f} of the better peer's error and {half_sample:.2f} of az.mode's, unrounded.")
    print(f"Worst shape: {max(ratios)[0]:.2f} of the better peer's.")


def chains(generator, autocorrelation, shape):
    """Stationary standard normal chains, shaped (chains, draws, cells)."""
    noise = generator.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - autocorrelation**2)
    return signal.lfilter([1], [1, -autocorrelation], noise, axis=1)


def coverage(repeats, generator):
    tables = {name: tabulate(parts) for name, parts in (SHAPES | NEARLY_TIED).items()}
    print(f"\nCoverage of 95% intervals, four chains of 1,000, {repeats} repeats. A rival peak counts as a warning.\n")
    print("| autocorrelation | weighted | mean | least | on | median MCSE / error |\n" + "| --- " * 6 + "|")
    for autocorrelation in (-0.5, 0, 0.7, 0.95):
        for weighted in (False, True):
            covered, widths = {}, []
            for name, (truth, transform) in tables.items():
                z, log_weights = chains(generator, autocorrelation, (4, 1000, repeats)), None
                if weighted:  # Importance draws from a proposal that is off centre and too wide.
                    log_weights, z = z**2 / 2 - (0.5 + 1.4 * z) ** 2 / 2, 0.5 + 1.4 * z
                decision = ba.decide(ba.Draws(transform(z), log_weights=log_weights, chain_axis=0), ZeroOne())
                miss, mcse = np.abs(decision.action - truth), decision.action_mcse
                covered[name] = np.mean((miss <= 1.96 * mcse) | ~np.isnan(decision.rival))
                widths.append(np.median(mcse) / np.sqrt(np.mean(miss**2)))
            worst = min(covered, key=covered.get)
            figures = (
                f"{np.mean(list(covered.values())):.1%} | {covered[worst]:.0%} | {worst} | {np.median(widths):.1f}"
            )
            print(f"| {autocorrelation} | {'yes' if weighted else 'no'} | {figures} |", flush=True)


def joint(repeats, generator, draws=4000):
    mixing = np.array([[1, 0.8, 0], [-0.6, 1, 0.5], [0.3, -0.4, 1]])

    def banana():
        x, y = generator.standard_normal((2, draws))
        return np.column_stack([x, x * x / 2 + y / 2])

    def clusters():  # The marginal modes, (4, 4), lie between the clusters.
        centres = np.array([[0, 0], [4, 9], [4, -5], [9, 4], [-5, 4]])
        return centres[generator.choice(5, draws, p=[0.28, *[0.18] * 4])] + generator.standard_normal((draws, 2)) / 2

    cases = {
        "correlated normal, 5-D": (lambda: generator.standard_normal((draws, 5)).cumsum(axis=1), np.zeros(5)),
        "t(3), 3-D": (lambda: stats.multivariate_t(shape=mixing @ mixing.T, df=3).rvs(draws, generator), np.zeros(3)),
        "mixed gammas, 3-D": (lambda: generator.gamma(3, size=(draws, 3)) @ mixing, np.full(3, 2) @ mixing),
        "exponential and normal": (lambda: np.c_[generator.exponential(size=draws), banana()[:, 0]], np.zeros(2)),
        "Dirichlet(2, 3, 8)": (lambda: generator.dirichlet([2, 3, 8], draws), np.array([0.1, 0.2, 0.7])),
        "banana": (banana, np.zeros(2)),
        "five clusters": (clusters, np.zeros(2)),
    }
    print(f"\nJoint modes at {draws:,} draws, {repeats} repeats: error in units of each component's spread\n")
    print("| shape | joint | marginal modes | draw of highest SciPy KDE | coverage |\n" + "| --- " * 5 + "|")
    for name, (sample, truth) in cases.items():
        theta = np.stack([sample() for _ in range(repeats)], axis=1)
        spread = stats.iqr(theta, axis=(0, 1), scale="normal")
        decision, by_kde = ba.decide(theta, ZeroOne(joint=True)), []
        for cell in theta.transpose(1, 0, 2)[:20]:
            free = cell[:, :-1].T if "Dirichlet" in name else cell.T
            by_kde.append(cell[stats.gaussian_kde(free)(free[:, :1000]).argmax()])
        found = decision.action, ba.decide(theta, ZeroOne()).action, by_kde
        errors = " | ".join(f"{np.sqrt(np.mean(((each - truth) / spread) ** 2)):.3f}" for each in found)
        covered = np.mean(np.abs(decision.action - truth) <= 1.96 * decision.action_mcse)
        print(f"| {name} | {errors} | {covered:.0%} |", flush=True)


if __name__ == "__main__":
    studies = {"accuracy": accuracy, "coverage": coverage, "joint": joint}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2718)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ba.ReliabilityWarning)
    for study in arguments.studies:
        studies[study](arguments.repeats, np.random.default_rng(arguments.seed))
