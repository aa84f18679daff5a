"""From draws of each option to one posterior, whose θ is the vector of the options' payoffs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from bayesaction.adapters.arrays import warn_if_chains_undeclared
from bayesaction.adapters.convert import to_samples
from bayesaction.adapters.draws import Draws
from bayesaction.adapters.labels import Labels
from bayesaction.adapters.prepare import Prepared, prepare
from bayesaction.adapters.samples import Samples, Style, Variable
from bayesaction.analysis.options.payoff import Payoff
from bayesaction.analysis.options.rows import RowLabels, Rows, row_labels, shared_sampling
from bayesaction.arrays import Array, Indices
from bayesaction.errors import CellError, InputError, InputTypeError, listing, suggestion
from bayesaction.losses.squared import Squared
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.lazy import LazyDraws
from bayesaction.posteriors.points import Points

OPTION_DIM = "option"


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
        if samples.style == "array" and not isinstance(source, Draws):
            warn_if_chains_undeclared(np.shape(variables[0].values)[1:])
        prepared, apart = _along_axis(variables[0], called, option_dim, omit), not variables[0].labels.name
    elif option_dim is not None:
        raise InputError("option_dim needs one variable with the options along it. Name it with var= (--var).")
    else:
        parts = dict(each for variable in variables for each in split_columns(variable))
        named = [name for name in keys if name in parts or name in sure] if keys.keys() >= parts.keys() else []
        order = named or [*parts, *sure]
        prepared, apart = _side_by_side(parts, sure, {name: keys.get(name, name) for name in order}, called, omit), True
    options = Options(prepared, _style(samples, given), apart, rows, samples.source_rows)
    check_names(options.names)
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


def split_columns(variable: Variable) -> list[tuple[str, Variable]]:
    """A table's columns each become a variable; an array stays whole."""
    if variable.labels.name:
        return [(variable.labels.name, variable)]
    names = variable.labels.element_names()
    return [(name, variable.take_elements([column], Labels(name))) for column, name in enumerate(names)]


def stacked(posterior: Posterior, cells: Labels, names: Array, borrowed: bool) -> Prepared:
    return Prepared(posterior, cells, cells.with_axis(OPTION_DIM, len(names), names), borrowed)


def points_of(prepared: Prepared) -> Points:
    assert isinstance(prepared.posterior, Points)
    return prepared.posterior


def _check_real(points: Points, name: str) -> None:
    if points.categories is not None or points.dtype.kind == "c":
        raise InputError(f"The draws of {name} are not real numbers. Name the options with var= (--var).")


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
    _check_real(points_of(prepared), listing(variable.labels.element_names(), most=3))
    prepared.posterior.components = _ticks(prepared.whole, -1)
    if prepared.cells.name == "theta":
        prepared.cells = replace(prepared.cells, name=called)
    return prepared


def _side_by_side(
    variables: Mapping[str, Variable], sure: Mapping[str, float], keys: Mapping[str, Any], called: str, omit: bool
) -> Prepared:
    parts = {name: prepare(variable, Squared()) for name, variable in variables.items()}
    points = {name: points_of(part) for name, part in parts.items()}
    for name, each in points.items():
        _check_real(each, repr(name))
    weights, sampling = shared_sampling({repr(name): each for name, each in points.items()})
    cells = max((part.cells for part in parts.values()), key=lambda labels: (labels.size, len(labels.dims)))
    if weights is not None and len(weights) > 1:
        raise InputError("The options are compared draw by draw, so give one weight for each draw.")
    columns = [
        sure[name] if name in sure else (points[name].values, _cell_order(parts[name].cells, cells)) for name in keys
    ]
    size, names = sum(sampling.chain_lengths), np.fromiter(keys.values(), object, len(keys))
    values = LazyDraws(partial(_read, columns), range(size), range(cells.size), (len(keys),), np.dtype(np.float64))
    if cells.are_columns:
        cells = Labels("", cells.shape, cells.dims, {cells.dims[0]: _ticks(cells, 0)})
    joint = Points(values, weights, sampling, components=names, omit=omit)
    return stacked(joint, replace(cells, name=called, elements=None), names, any(p.borrowed for p in parts.values()))


def _read(columns: Sequence[Any], draws: range, cells: range) -> Array:
    """Laid out as a tile is, so that the draws are copied once."""
    block = np.empty((len(cells), len(columns), len(draws)))
    for option, column in enumerate(columns):
        if isinstance(column, float):
            block[:, option] = column
            continue
        values, order = column
        wanted = order[cells.start : cells.stop]
        low, high = int(wanted.min()), int(wanted.max()) + 1
        nearby = np.asarray(values[draws.start : draws.stop : draws.step, low:high]).T
        block[:, option] = nearby if np.array_equal(wanted, np.arange(low, high)) else nearby[wanted - low]
    return block.transpose(2, 0, 1)


def _cell_order(own: Labels, cells: Labels) -> Indices:
    """For each of the cells, its place among an option's own. An option with one value serves them all."""
    if not own.shape:
        return np.zeros(cells.size, np.intp)
    order = np.arange(own.size).reshape(own.shape)
    if own.dims and set(own.dims) == set(cells.dims):
        axes = [own.dims.index(dim) for dim in cells.dims]
        order, own = order.transpose(axes), own.take_axes(axes)
    if order.shape != cells.shape or (own.dims and own.dims != cells.dims):
        raise InputError(
            f"The cells of {own.name!r} are {own.dims or ''}{own.shape}, but those of {cells.name!r} are "
            f"{cells.dims or ''}{cells.shape}. Give every option the same cells, or name them with var= (--var)."
        )
    for axis in range(len(own.dims)):
        mine, theirs = _ticks(own, axis).tolist(), _ticks(cells, axis).tolist()
        if own.coordinate(axis) is not None and mine != theirs:
            place = {label: position for position, label in enumerate(mine)}
            if absent := [label for label in theirs if label not in place]:
                raise InputError(f"{own.name!r} has no cell {absent[0]!r}. {suggestion(absent[0], mine)}")
            order = order.take([place[label] for label in theirs], axis)
    return order.reshape(-1)


def _ticks(labels: Labels, axis: int) -> Array:
    """The column ``profit[bagel]`` of the variable ``profit`` goes by "bagel"."""
    ticks = labels.ticks(axis)
    if not (labels.are_columns and labels.name):
        return ticks
    return np.array([str(tick).removeprefix(f"{labels.name}[").removesuffix("]") for tick in ticks], object)
