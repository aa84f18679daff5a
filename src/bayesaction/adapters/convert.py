"""The table of adapters: from whatever holds draws to `Samples`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bayesaction.adapters import xarrays
from bayesaction.adapters.arrays import samples_from_array
from bayesaction.adapters.draws import Draws
from bayesaction.adapters.fits import samples_from_fit
from bayesaction.adapters.frames import samples_from_frame
from bayesaction.adapters.samples import Samples
from bayesaction.adapters.tables import LOG_WEIGHT_COLUMN
from bayesaction.adapters.weighting import with_weighting
from bayesaction.errors import InputError, InputTypeError
from bayesaction.orders import labels_on, refuse_reordered


def _samples_from_mapping(draws: Draws) -> Samples:
    """The axes that `draws` declares hold for every array in the mapping."""
    parts = {
        str(name): to_samples(each if isinstance(each, Draws) else Draws(each, None, None, None, *_axes(draws)))
        for name, each in draws.values.items()
    }
    if nested := [name for name, part in parts.items() if not part.bare]:
        raise InputTypeError(f"{nested[0]!r} holds several variables. Give each name one array of draws.")
    variables = {name: part.variables[0] for name, part in parts.items()}
    shapes = {name: np.shape(variable.values)[:2] for name, variable in variables.items()}
    if len(sizes := {chains * length: name for name, (chains, length) in shapes.items()}) > 1:
        counted = ", ".join(f"{name!r} has {size}" for size, name in sizes.items())
        raise InputError(f"The variables differ in their number of draws: {counted}. Give each the same number.")
    indexed = {f"the rows of {name!r}": each for name, each in draws.values.items()}
    indexed |= {f"the {kind}": getattr(draws, kind) for kind in ("weights", "log_weights", "counts")}
    refuse_reordered({name: labels_on(each, 0) for name, each in indexed.items() if hasattr(each, "iloc")})
    stored = variables.pop(LOG_WEIGHT_COLUMN, None)
    return Samples(
        tuple(
            replace(
                variable,
                labels=replace(variable.labels, name=name),
                log_weights=variable.log_weights if stored is None else np.asarray(stored.values),
                auxiliary=name.endswith("__"),
            )
            for name, variable in variables.items()
        )
    )


def _axes(draws: Draws) -> tuple[int | str | None, int | str | None]:
    return draws.draw_axis, draws.chain_axis


def _as_read(draws: Draws) -> Samples:
    if _axes(draws) != (None, None):
        raise InputError(
            "Draws from a file or a sampler's own object know their own axes. Leave draw_axis and chain_axis out."
        )
    samples: Samples = draws.values
    return samples


def _samples_from_anything(draws: Draws) -> Samples:
    if fitted := samples_from_fit(draws.values):
        return _as_read(replace(draws, values=fitted))
    return _samples_from_mapping(draws) if isinstance(draws.values, Mapping) else samples_from_array(draws)


# By package and class name, so that recognising an object imports nothing.
ADAPTERS: dict[tuple[str, str], Callable[[Draws], Samples]] = {
    ("numpy", "ndarray"): samples_from_array,
    ("bayesaction", "Samples"): _as_read,
    ("xarray", "DataArray"): xarrays.samples_from_data_array,
    ("xarray", "Dataset"): xarrays.samples_from_dataset,
    ("xarray", "DataTree"): xarrays.samples_from_groups,
    ("arviz", "InferenceData"): xarrays.samples_from_groups,
    ("pandas", "DataFrame"): samples_from_frame,
    ("pandas", "Series"): samples_from_frame,
    ("polars", "DataFrame"): samples_from_frame,
    ("polars", "LazyFrame"): samples_from_frame,
    ("polars", "Series"): samples_from_frame,
    ("pyarrow", "Table"): samples_from_frame,
}


def to_samples(source: Any) -> Samples:
    draws = source if isinstance(source, Draws) else Draws(source)
    for kind in type(draws.values).__mro__:
        if adapter := ADAPTERS.get((kind.__module__.partition(".")[0], kind.__name__)):
            break
    else:
        adapter = _samples_from_anything
    samples = adapter(draws)
    return with_weighting(samples, draws) if draws is source else samples
