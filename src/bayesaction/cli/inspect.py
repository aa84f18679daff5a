"""``bayesaction inspect``."""

from collections.abc import Iterator

import click

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Samples, Variable
from bayesaction.cli.files import reads_files
from bayesaction.cli.output import prints_result
from bayesaction.cli.result import Result
from bayesaction.io.chains import chain_lengths

_SHOWN_LABELS = 3


@click.command()
@prints_result
@reads_files
def inspect(samples: Samples) -> Result:
    """Show which variables files hold, and how they were understood.

    \b
    Example:
      bayesaction inspect output_*.csv
    """
    rows = [
        {
            "name": labels.name,
            "group": variable.group,
            "shape": list(labels.shape),
            "chains": len(chain_lengths(variable)),
            "draws": sum(chain_lengths(variable)),
            "notes": "; ".join(_notes(variable, labels)),
        }
        for variable in samples.variables
        for labels in _arrays(variable.labels)
    ]
    return Result("variables", {key: [row[key] for row in rows] for key in rows[0]} if rows else {"name": []})


def _arrays(labels: Labels) -> list[Labels]:
    """A table's columns, with those that share a stem gathered."""
    if labels.name:
        return [labels]
    stems: dict[str, list[str]] = {}
    for column in labels.element_names():
        stems.setdefault(column.partition("[")[0] or column, []).append(column)
    return [Labels(stem) if each == [stem] else Labels.of_columns(each, stem) for stem, each in stems.items()]


def _notes(variable: Variable, labels: Labels) -> Iterator[str]:
    for axis, dim in enumerate(labels.dims):
        ticks = [str(tick) for tick in labels.ticks(axis)[: _SHOWN_LABELS + 1]]
        shown = ", ".join(ticks[:_SHOWN_LABELS] + ["..."] * (len(ticks) > _SHOWN_LABELS))
        yield shown if labels.are_columns else f"{dim}: {shown}"
    if variable.counts is not None:
        yield "rows have repeat counts"
    if variable.weights is not None or variable.log_weights is not None:
        yield "weighted"
    if variable.independent:
        yield "independent draws"
    if variable.auxiliary:
        yield "the sampler's own"
