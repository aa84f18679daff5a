"""The fit objects of CmdStanPy, NumPyro, emcee and dynesty. No sampler is imported."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Samples, Variable
from bayesaction.adapters.stan_columns import POINT_ESTIMATE, samples_from_stan
from bayesaction.arrays import Array
from bayesaction.errors import InputError

# CmdStanPy respells the header's m.2.3 as m[2,3], and pair:2 as pair.2.
_TO_STAN_HEADER = str.maketrans({".": ":", "[": ".", ",": ".", "]": None})
_NO_STEPS = "The sampler holds no draws. Run it first."


def samples_from_fit(fit: object) -> Samples | None:
    """The draws in a sampler's own object, or None if it is no such thing."""
    for kind in type(fit).__mro__:
        if adapter := _ADAPTERS.get((kind.__module__.partition(".")[0], kind.__name__)):
            return adapter(fit)
    return None


def samples_from_walkers(steps: Array, log_prob: Array, names: Mapping[str, Any] | None = None) -> Samples:
    """Make samples of emcee's (step, walker, parameter) array. Each walker counts as a chain."""
    if not len(steps):
        raise InputError(_NO_STEPS)
    chains = steps.swapaxes(0, 1)
    parts = {name: chains[:, :, index] for name, index in names.items()} if names else {"theta": chains}
    variables = [Variable(values, Labels(name, values.shape[2:])) for name, values in parts.items()]
    return Samples((*variables, Variable(log_prob.T, Labels("log_prob"), auxiliary=True)))


def _stan(fit: Any, draws: Array, method: str) -> Samples:
    columns = [name.translate(_TO_STAN_HEADER) for name in fit.column_names]
    return samples_from_stan(columns, draws.swapaxes(0, 1) if draws.ndim == 3 else draws[np.newaxis], method)


def _stan_optimum(fit: Any) -> Samples:
    raise InputError(POINT_ESTIMATE.format("A CmdStanMLE"))


def _numpyro(mcmc: Any) -> Samples:
    if mcmc.last_state is None:
        raise InputError(_NO_STEPS)
    sites = mcmc.get_samples(group_by_chain=True)
    # A kernel made from a potential function returns a bare array.
    named = sites if isinstance(sites, Mapping) else {"theta": sites}
    return Samples(tuple(Variable(values, Labels(name, values.shape[2:])) for name, values in named.items()))


def _emcee(sampler: Any) -> Samples:
    if not getattr(sampler, "backend", sampler).initialized or not sampler.iteration:
        raise InputError(_NO_STEPS)
    names = getattr(sampler, "parameter_names", None)
    return samples_from_walkers(sampler.get_chain(), sampler.get_log_prob(), names)


def _dynesty(results: Any) -> Samples:
    points = np.asarray(results["samples"])[np.newaxis]
    if not points.size:
        raise InputError(_NO_STEPS)
    log_weights = np.asarray(results["logwt"])[np.newaxis]
    labels = Labels("theta", points.shape[2:])
    return Samples((Variable(points, labels, log_weights=log_weights, independent=True),))


_ADAPTERS: dict[tuple[str, str], Callable[[Any], Samples]] = {
    ("cmdstanpy", "CmdStanMCMC"): lambda fit: _stan(fit, fit.draws(), "sample"),
    ("cmdstanpy", "CmdStanGQ"): lambda fit: _stan(fit, fit.draws(), "generate_quantities"),
    ("cmdstanpy", "CmdStanVB"): lambda fit: _stan(fit, fit.variational_sample, "variational"),
    ("cmdstanpy", "CmdStanLaplace"): lambda fit: _stan(fit, fit.draws(), "laplace"),
    ("cmdstanpy", "CmdStanPathfinder"): lambda fit: _stan(fit, fit.draws(), "pathfinder"),
    ("cmdstanpy", "CmdStanMLE"): _stan_optimum,
    ("numpyro", "MCMC"): _numpyro,
    ("emcee", "EnsembleSampler"): _emcee,
    ("emcee", "Backend"): _emcee,
    ("dynesty", "Results"): _dynesty,
    ("dynesty", "Sampler"): lambda sampler: _dynesty(sampler.results),
    ("dynesty", "DynamicSampler"): lambda sampler: _dynesty(sampler.results),
}
