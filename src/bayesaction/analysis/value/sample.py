"""The expected value of sample information: of running a study before choosing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.analysis.options.tables import Tabular, finite_numbers
from bayesaction.analysis.value.inputs import Inputs
from bayesaction.analysis.value.learner import Learner
from bayesaction.arrays import Array, Floats, Mask
from bayesaction.decisions.digits import spell, with_error
from bayesaction.errors import InputError, InputTypeError
from bayesaction.orders import labels_on, refuse_reordered
from bayesaction.uncertainty.mean_error import mean_error
from bayesaction.uncertainty.near_optimal import Z_95


@dataclass(frozen=True, eq=False, repr=False)
class StudyValues(Tabular):
    """What a study of each size is worth. `value` and `evpi` are for one member of the population."""

    sizes: Array
    value: Floats
    mcse: Floats
    cost: Floats
    net_gain: Floats
    """population·value - cost."""
    net_gain_mcse: Floats
    best_size: Any
    """The size of greatest net gain, or 0 if no study repays its cost."""
    near_best: Mask
    """The sizes whose net gain the draws cannot tell from the greatest."""
    population: float
    evpi: float
    evpi_mcse: float

    def columns(self) -> dict[str, Array]:
        gains = {name: getattr(self, name) for name in ("cost", "net_gain", "net_gain_mcse", "near_best")}
        return {"size": self.sizes, "evsi": self.value, "evsi_mcse": self.mcse, **gains}

    def summary(self) -> str:
        advice = f"The best size is {spell(self.best_size)}" if self.best_size else "No study repays its cost"
        evpi = with_error(self.evpi, self.evpi_mcse)
        return f"{advice}. Perfect information is worth {evpi} (± is the Monte Carlo standard error)."


def evsi(
    utility: Any,
    parameters: Any,
    study: Callable[[Any, Any, np.random.Generator], Any],
    sizes: Any,
    *,
    var: str | Iterable[str] | None = None,
    cost: Any = 0.0,
    population: float = 1.0,
    seed: int | None = 0,
    regressor: Any = None,
) -> StudyValues:
    """The value of seeing a study's data before choosing, for each size of study.

    Parameters
    ----------
    utility, parameters, var, regressor
        As for `evppi`.
    study
        ``study(parameters, size, rng)`` simulates one study for each draw and returns its summary statistics,
        with a row for each draw. It gets the parameters as a dict of arrays, or as one array if they were
        given so, with all chains' draws on the first axis.
    sizes
        The sizes to try.
    cost
        What a study costs, in units of utility: a function of the size, a value for each size, or one for all.
    population
        How many times the choice, and so the gain, applies.
    """
    if not callable(study):
        raise InputTypeError("study must be a function study(parameters, size, rng) that simulates summary data.")
    tried = finite_numbers(sizes, "sizes")
    if (tried <= 0).any():
        raise InputError("The sizes must be greater than 0. Running no study is always considered.")
    tried = tried.astype(np.int64) if (tried == tried.round()).all() else tried
    refuse_reordered({"sizes": tried, "cost": labels_on(cost, 0)})
    costs = finite_numbers([cost(size) for size in tried.tolist()] if callable(cost) else cost, "cost")
    if len(costs) not in (1, len(tried)):
        raise InputError(f"There are {len(tried)} sizes but {len(costs)} costs. Give one for each, or a function.")
    if np.ndim(population) or finite_numbers(population, "population")[0] <= 0:
        raise InputError(f"The population must be one number greater than 0, not {population!r}.")
    inputs = Inputs.of(parameters, "the inputs", var)
    learner, values = Learner.of(utility, inputs, regressor)

    # Every size gets the same random numbers, so that the curve is smoother than its errors. The stream is
    # spawned, or it would replay the parameters themselves when they too were drawn with this seed.
    stream = np.random.SeedSequence(seed, spawn_key=(0xE751,))
    gains = np.empty((len(tried), learner.points.size))
    for row, size in zip(gains, tried.tolist(), strict=True):
        summaries = study(inputs.as_given(values), size, np.random.default_rng(stream))
        row[:] = learner.gains(_summaries(summaries, learner.points.size))
    value, mcse = np.transpose([learner.worth(row) for row in gains])

    net_gain = population * value - costs
    best = int(net_gain.argmax())
    pays = bool(net_gain[best] > 0)
    apart = population * mean_error(learner.points, (gains - pays * gains[best]).T[:, np.newaxis]).mcse[0]
    return StudyValues(
        tried,
        value,
        mcse,
        np.broadcast_to(costs, len(tried)).copy(),
        net_gain,
        population * mcse,
        tried[best].item() if pays else 0,
        pays * net_gain[best] - net_gain <= Z_95 * apart,
        float(population),
        *learner.evpi(),
    )


def _summaries(simulated: Any, draws: int) -> Floats:
    if isinstance(simulated, tuple):
        simulated = {f"summary {place}": each for place, each in enumerate(simulated)}
    if simulated is None or np.isscalar(simulated):
        raise InputError(f"The study returned {simulated!r}. Return a summary of its data for each draw.")
    values = Inputs.of(simulated, "the study's summaries").rows.values
    if values.shape[1] != draws:
        raise InputError(
            f"The study returned {values.shape[1]:,} rows for {draws:,} draws. Return one row for each draw; "
            "several summaries may be the columns of an array, or a tuple or dict of arrays."
        )
    return values
