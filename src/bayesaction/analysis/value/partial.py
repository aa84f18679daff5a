"""The expected value of partial perfect information: of learning some inputs exactly."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesaction.analysis.options.tables import Tabular
from bayesaction.analysis.value.inputs import Inputs
from bayesaction.analysis.value.learner import Learner
from bayesaction.arrays import Array, Floats
from bayesaction.decisions.digits import printable, with_error
from bayesaction.errors import InputError, listing
from bayesaction.kernels.threads import map_threads

Names = str | Iterable[str]


@dataclass(frozen=True, repr=False)
class PartialValue:
    """What it is worth to learn `inputs` together, in units of utility, beside the worth of learning everything."""

    inputs: tuple[str, ...]
    value: float
    mcse: float
    evpi: float
    evpi_mcse: float

    def __repr__(self) -> str:
        return (
            f"EVPPI of {printable(listing(self.inputs))}: {with_error(self.value, self.mcse)} "
            f"(EVPI {with_error(self.evpi, self.evpi_mcse)})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class InputValues(Tabular):
    """The EVPPI of each input or group, greatest first. They need not add up to `evpi`."""

    names: Array
    value: Floats
    mcse: Floats
    evpi: float
    evpi_mcse: float

    def columns(self) -> dict[str, Array]:
        return {"input": self.names, "evppi": self.value, "evppi_mcse": self.mcse}

    def summary(self) -> str:
        evpi = with_error(self.evpi, self.evpi_mcse)
        return f"Perfect information is worth {evpi} (± is the Monte Carlo standard error)."


def evppi(utility: Any, parameters: Any, *, var: Names | None = None, regressor: Any = None) -> PartialValue:
    """The value of learning all of `parameters` exactly before choosing.

    Parameters
    ----------
    utility
        Draws of each option's utility as `choose` takes them, or a result of `choose`.
    parameters
        The same draws of the inputs: an array, a dict, a frame or labelled draws. Labels may be text.
    var
        The inputs to learn, if not all.
    regressor
        A scikit-learn regressor, to use in place of the default splines.
    """
    inputs = Inputs.of(parameters, "the inputs", var)
    learner, values = Learner.of(utility, inputs, regressor)
    return PartialValue(tuple(inputs.names), *learner.worth(learner.gains(values)), *learner.evpi())


def rank_inputs(
    utility: Any,
    parameters: Any,
    *,
    var: Names | None = None,
    groups: Mapping[str, Names] | None = None,
    regressor: Any = None,
) -> InputValues:
    """The `evppi` of each input alone, greatest first.

    `var` names the inputs to rank, if not all. `groups` adds rows: for each name, inputs that are learnt together.
    """
    together = {str(name): [each] if isinstance(each, str) else list(each) for name, each in (groups or {}).items()}
    singly = None if var is None else [var] if isinstance(var, str) else list(var)
    needed = None if singly is None else [*singly, *(name for names in together.values() for name in names)]
    inputs = Inputs.of(parameters, "the inputs", needed)
    alone = range(len(inputs.names)) if singly is None else inputs.positions(singly) if singly else []
    sets = {inputs.names[position]: [position] for position in alone}
    for name, members in together.items():
        positions = inputs.positions(members)
        if sets.setdefault(name, positions) != positions:
            raise InputError(f"{name!r} names both a group and an input. Call the group something else.")
    learner, values = Learner.of(utility, inputs, regressor)

    def worth(positions: list[int]) -> tuple[float, float]:
        return learner.worth(learner.gains(values[positions]))

    # A user's regressor may have threads of its own.
    found = map_threads(worth, list(sets.values())) if regressor is None else list(map(worth, sets.values()))
    value, mcse = np.transpose(found)
    order = np.argsort(-value, kind="stable")
    return InputValues(np.array(list(sets), object)[order], value[order], mcse[order], *learner.evpi())
