"""``bayesaction choose``."""

from typing import TYPE_CHECKING, Any

import click
import numpy as np

import bayesaction
from bayesaction.adapters.samples import Samples
from bayesaction.cli.files import reads_files, split_names
from bayesaction.cli.output import prints_result
from bayesaction.cli.restrictions import criterion_from, criterion_options, with_options
from bayesaction.cli.result import Result
from bayesaction.errors import InputError

if TYPE_CHECKING:
    from bayesaction.analysis.options.choice import Choice

NAMES: dict[str, Any] = {"multiple": True, "callback": split_names, "metavar": "NAMES"}
_FEWEST_COUNTED_ROWS = 10


names_options = with_options(
    click.option("--var", **NAMES, help="The options, or the one variable that holds them all. Default: all."),
    click.option("--group", metavar="NAME", help="The group that holds them, such as posterior_predictive."),
    click.option("--option-dim", metavar="NAME", help="The dimension that the options lie along."),
    click.option("--minimize", is_flag=True, help="The draws are losses or costs, not utilities."),
)


def choice_from(samples: Samples, var: tuple[str, ...], minimize: bool, **options: Any) -> "Choice":
    if not var:
        _refuse_row_numbers(samples, options["group"])
    utility, loss = (None, samples) if minimize else (samples, None)
    return bayesaction.choose(utility, loss=loss, var=var or None, **options)


def _refuse_row_numbers(samples: Samples, group: str | None) -> None:
    """A column such as "sim" would pass for an option, and very likely win."""
    for variable in samples.select(None, group):
        if variable.labels.are_columns and (values := np.asarray(variable.values)).dtype.kind in "iuf":
            counts = (np.diff(values, axis=1) == 1).all(axis=(0, 1))
            if counts.any() and values.shape[1] >= _FEWEST_COUNTED_ROWS:
                name = variable.labels.element_name(int(counts.argmax()))
                raise InputError(f"The column {name!r} only counts the rows. Name the options with --var.")


@click.command()
@names_options
@criterion_options
@click.option(
    "--nan-policy",
    type=click.Choice(["raise", "omit"]),
    default="raise",
    help="Whether draws that are not finite are refused (the default) or left out.",
)
@click.option("--costs", **NAMES, help="For cost-effectiveness: each option's cost.")
@click.option("--effects", **NAMES, help="Each option's effect.")
@click.option(
    "--willingness", multiple=True, callback=split_names, metavar="NUMBERS", help="What a unit of effect may be worth."
)
@prints_result
@reads_files
def choose(
    samples: Samples,
    cvar: float | None,
    entropic: float | None,
    costs: tuple[str, ...],
    effects: tuple[str, ...],
    willingness: tuple[str, ...],
    **options: Any,
) -> Result:
    """Pick the best option from draws of each one's utility.

    FILE... hold joint draws, such as a table with a column for each option.

    \b
    Examples:
      bayesaction choose benefits.csv
      bayesaction choose losses.csv --var repair,replace --minimize --cvar 0.95
      bayesaction choose trial.csv --costs cost_old,cost_new --effects qaly_old,qaly_new \\
          --willingness 10000,20000,30000
    """
    if costs or effects or willingness:
        if not (costs and effects and willingness):
            raise InputError("Cost-effectiveness needs all of --costs, --effects and --willingness.")
        if options["var"] or options["minimize"] or (cvar, entropic) != (None, None):
            raise InputError("Cost-effectiveness takes no --var, --minimize, --cvar or --entropic. Leave them out.")
        return _cost_effectiveness(samples, costs, effects, willingness, options)
    choice = choice_from(samples, criterion=criterion_from(cvar, entropic), **options)
    part = choice.part
    contest = part.errors.contest
    assert contest is not None
    cells = {"action": part.decoded(part.optimum.action), "p_change": contest.p_change}
    cells |= dict(zip(("evpi", "evpi_mcse"), choice.flat_evpi, strict=True))
    if part.prepared.cells.shape:
        names = part.prepared.cells.element_names()
        rows = [{"name": name, **{key: each[cell] for key, each in cells.items()}} for cell, name in enumerate(names)]
        return Result("options", choice.columns(), {"decisions": rows}, "(± is the Monte Carlo standard error)")
    return Result("options", choice.columns(), {key: each[0] for key, each in cells.items()}, choice.summary())


def _cost_effectiveness(
    samples: Samples, costs: tuple[str, ...], effects: tuple[str, ...], willingness: tuple[str, ...], options: Any
) -> Result:
    from bayesaction.analysis.options.cost_effectiveness import analyse
    from bayesaction.analysis.options.gathering import gather

    settings = options["group"], options["option_dim"], options["nan_policy"] == "omit"
    found = analyse(
        gather(samples, "cost", costs, *settings), gather(samples, "effect", effects, *settings), willingness
    )
    increments = found.increment_columns()
    rows = [dict(zip(increments, row, strict=True)) for row in zip(*increments.values(), strict=True)]
    return Result("curves", found.columns(), {"options": rows}, found.summary())
