"""The posterior as the user gave it, and the variables to decide."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bayesaction.adapters.arrays import warn_if_chains_undeclared
from bayesaction.adapters.closed_form import is_closed_form, prepare_closed_form
from bayesaction.adapters.convert import to_samples
from bayesaction.adapters.draws import Draws
from bayesaction.adapters.prepare import Prepared, prepare
from bayesaction.adapters.samples import Samples, Style, Variable
from bayesaction.adapters.tables import as_one_table
from bayesaction.errors import InputError
from bayesaction.losses.base import Loss


class Source:
    def __init__(self, posterior: Any, var: str | Iterable[str] | None, group: str | None, nan_policy: str) -> None:
        if nan_policy not in ("raise", "omit"):
            raise InputError(f'nan_policy is "raise" or "omit", not {nan_policy!r}.')
        self.posterior, self.var, self.group, self.omit = posterior, var, group, nan_policy == "omit"
        self.samples = None if is_closed_form(posterior) else to_samples(posterior)
        self.style: Style = self.samples.style if self.samples else "array"
        self.bare = self.samples is None or self.samples.bare or isinstance(var, str)
        if self.samples is None and (var is not None or group is not None):
            raise InputError("A distribution has no variables or groups to choose from. Leave var and group out.")

    @property
    def from_files(self) -> bool:
        """Large files are streamed through Dask, but their size must not change what `decide` returns."""
        return isinstance(self.posterior.values if isinstance(self.posterior, Draws) else self.posterior, Samples)

    def names(self) -> list[str]:
        return self.samples.names(self.group) if self.samples else []

    def chosen(self, loss: Loss, event_dim: str | None = None, together: bool = False) -> list[Prepared]:
        """The variables to decide. With `together` they are one, because their actions are tied."""
        if self.samples is None:
            closed_form = prepare_closed_form(self.posterior, loss, event_dim)
            assert closed_form is not None
            prepared, self.style = closed_form
            return [prepared]
        variables = self.samples.select(self.var, self.group)
        columns = all(not (each.labels.shape and each.labels.name) for each in variables)
        if len(variables) > 1 and (together or (loss.event_ndim and columns)):
            variables = [as_one_table(variables)]
        if loss.takes_probabilities and len(variables) == 1 and not variables[0].labels.shape:
            raise InputError(
                f"{loss} needs several items, but this is one column, which reads as draws of a single item. If it "
                "holds each item's probability, pass it as one row: p[np.newaxis], or series.to_frame().T; for a "
                "file, name the column of items with --by."
            )
        everything = [self._prepared(each, loss, event_dim) for each in variables]
        self.bare |= len(variables) == 1 and not variables[0].labels.name and not everything[0].cells.shape
        self._warn_of_chains(variables, everything)
        return everything

    def named(self, names: list[str], loss: Loss) -> list[Prepared]:
        assert self.samples is not None
        variables = [self.samples.find(name, self.group) for name in names]
        everything = [self._prepared(each, loss, None) for each in variables]
        self.bare = True
        self._warn_of_chains(variables, everything)
        return everything

    def _prepared(self, variable: Variable, loss: Loss, event_dim: str | None) -> Prepared:
        declared = isinstance(self.posterior, Draws) or self.style != "array"
        return prepare(variable, loss, event_dim, self.omit, declared, chunked=True)

    def _warn_of_chains(self, variables: list[Variable], everything: list[Prepared]) -> None:
        if isinstance(self.posterior, dict):
            given = self.posterior.get(variables[0].labels.name)
        else:
            given = self.posterior if self.style == "array" else None
        if (
            not isinstance(given, Draws | None)
            and not hasattr(given, "dims")
            and everything[0].cells.shape
            and everything[0].posterior.sampling
        ):
            warn_if_chains_undeclared(np.shape(given))
