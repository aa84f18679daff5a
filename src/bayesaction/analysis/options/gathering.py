"""From draws of each option to one posterior, whose θ is the vector of the options' payoffs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from bayesaction.adapters.arrays import warn_if_chains_undeclared
from bayesaction.adapters.convert import to_samples
from bayesaction.adapters.draws import Draws
from bayesaction.adapters.prepare import Prepared, prepare
from bayesaction.adapters.samples import Samples, Style, Variable
from bayesaction.analysis.options.payoff import Payoff
from bayesaction.analysis.options.rows import RowLabels, Rows, row_labels
from bayesaction.analysis.options.stacking import (
    OPTION_DIM,
    check_real,
    points_of,
    short_ticks,
    side_by_side,
    split_columns,
)
from bayesaction.arrays import Array, Indices
from bayesaction.errors import CellError, InputError, InputTypeError, listing
from bayesaction.posteriors.points import Points


@dataclass(frozen=True, eq=False)
class Options:
    prepared: Prepared
    style: Style
    apart: bool
    """Each option came under a name of its own, not along an axis of one array."""
    row_labels: RowLabels
    source_rows: Indices | None = None

    @property
    def names(self) -> Array:
        names = self.prepared.posterior.components
        assert names is not None
        return names

    def rows(self) -> Rows:
        """The draws of a single decision, for pairing with other draws."""
        points, cells = self.prepared.posterior, self.prepared.cells
        if not isinstance(points, Points):
            raise InputTypeError("This needs joint draws, not distributions. Draw from them, and pass the draws.")
        if cells.size > 1:
            raise InputError(
                f"This takes one decision at a time, but there are {cells.size:,} cells. Pass the draws of one, "
                "with a row for each draw and a column for each option."
            )
        try:
            tile = points.tile
        except CellError as error:
            raise error.named(cells.element_name(0)) from None
        return Rows(
            tile.values[0], Points(tile.theta, tile.weights, points.sampling), self.row_labels, self.source_rows
        )


def gather(
    source: Any,
    called: str,
    var: str | Iterable[str] | None = None,
    group: str | None = None,
    option_dim: str | None = None,
    omit: bool = False,
) -> Options:
    """`called` is what the payoffs are, for messages."""
    rows = row_labels(source, f"the {called}")
    given = source.values if isinstance(source, Draws) else source
    if isinstance(given, list | tuple) and not all(isinstance(each, list | tuple | Real) for each in given):
        raise InputTypeError('A list could hold options or draws. Name the options in a dict: {"A": a, "B": b}.')
    keys = {str(key): key for key in given} if isinstance(given, dict) else {}
    sure = {name: float(given[key]) for name, key in keys.items() if isinstance(given[key], Real)}
    if sure:
        drawn = {key: given[key] for name, key in keys.items() if name not in sure}
        source = replace(source, values=drawn) if isinstance(source, Draws) else drawn
    var = var if var is None or isinstance(var, str) else [str(name) for name in var]
    if isinstance(var, list):
        sure, keys = {name: sure[name] for name in var if name in sure}, {name: keys.get(name, name) for name in var}
        var = [name for name in var if name not in sure]
    samples = to_samples(source)
    variables = samples.select(var, group)

    if len(variables) == 1 and variables[0].labels.shape and not sure:
        prepared, apart = _along_axis(variables[0], called, option_dim, omit), not variables[0].labels.name
    elif option_dim is not None:
        raise InputError("option_dim needs one variable with the options along it. Name it with var= (--var).")
    else:
        parts = dict(each for variable in variables for each in split_columns(variable))
        named = [name for name in keys if name in parts or name in sure] if keys.keys() >= parts.keys() else []
        order = named or [*parts, *sure]
        prepared, apart = side_by_side(parts, sure, {name: keys.get(name, name) for name in order}, called, omit), True
    options = Options(prepared, _style(samples, given), apart, rows, samples.source_rows)
    check_names(options.names)
    first = next(iter(source.values())) if isinstance(source, dict) else source
    if isinstance(first, np.ndarray | list):
        warn_if_chains_undeclared(np.shape(first))
    return options


def check_names(names: Array) -> None:
    if len(names) < 2:
        raise InputError(
            f"A choice needs two options or more, but there is only {listing(names)}. Give each its own key or "
            'column; doing nothing may be a plain number, as in {"act": draws, "wait": 0}.'
        )
    repeated, times = Counter(names.tolist()).most_common(1)[0]
    if times > 1:
        raise InputError(f"More than one option is called {repeated!r}. Give each its own name.")


def _style(samples: Samples, given: Any) -> Style:
    labelled = isinstance(given, dict) and any(getattr(each, "dims", None) for each in given.values())
    return "xarray" if labelled and any(each.labels.dims for each in samples.variables) else samples.style


def _along_axis(variable: Variable, called: str, option_dim: str | None, omit: bool) -> Prepared:
    dims = variable.labels.dims
    if option_dim is None and len(dims) > 1:
        if OPTION_DIM not in dims:
            raise InputError(f"The options could lie along {listing(dims)}. Say which with option_dim= (--option-dim).")
        option_dim = OPTION_DIM
    prepared = prepare(variable, Payoff(True), option_dim, omit)
    check_real(points_of(prepared), listing(variable.labels.element_names(), most=3))
    prepared.posterior.components = short_ticks(prepared.whole, -1)
    if prepared.cells.name == "theta":
        prepared.cells = replace(prepared.cells, name=called)
    return prepared
