"""``bayesaction decide``."""

from typing import Any

import click

import bayesaction
from bayesaction.adapters.samples import Samples
from bayesaction.cli.files import reads_files, split_names
from bayesaction.cli.output import prints_result
from bayesaction.cli.parameters import ParameterTable
from bayesaction.cli.progress import show_stage
from bayesaction.cli.result import Result


@click.command()
@click.option(
    "--loss", required=True, metavar="LOSS", help='Such as squared or "pinball(0.9)"; see bayesaction losses.'
)
@click.option(
    "--var",
    multiple=True,
    metavar="NAMES",
    help="Variables or elements to decide. Default: all of the model's.",
)
@click.option("--group", metavar="NAME", help="The group that holds them, such as posterior_predictive.")
@click.option("--event-dim", metavar="NAME", help="The dimension that a loss on vectors runs along.")
@click.option(
    "--parameters",
    type=click.Path(),
    metavar="TABLE",
    help="A table whose columns --loss may name, with a row for each cell.",
)
@click.option(
    "--nan-policy",
    type=click.Choice(["raise", "omit"]),
    default="raise",
    help="Whether draws that are not finite are refused (the default) or left out.",
)
@prints_result
@reads_files
def decide(samples: Samples, loss: str, var: tuple[str, ...], parameters: str | None, **options: Any) -> Result:
    """Find the action of least expected loss for each variable.

    FILE... are the chains of one posterior: Stan CSV, netCDF, a table or any other known format. - is standard input.

    \b
    Examples:
      bayesaction decide output_*.csv --loss squared
      bayesaction decide posterior.nc --var demand --loss "pinball(0.9)" --format json
      bayesaction decide draws.csv --var demand --parameters costs.csv \\
          --loss "newsvendor(price - cost, cost)" --output orders.csv
    """
    from bayesaction.decisions.display import columns
    from bayesaction.losses.parse import parse_loss

    # A column's own name may hold a comma.
    known = samples.names(options["group"]) if any("," in each for each in var) else []
    names = [name for each in var for name in ([each] if each in known else split_names(None, None, (each,)))]
    if parameters is None:
        parsed = parse_loss(loss)
    else:
        parsed = ParameterTable.at(parameters, samples.select(names if var else None, options["group"])).parse(loss)
    decision = bayesaction.decide(samples, parsed, var=names if var else None, **options)
    show_stage("Finding Monte Carlo errors")
    return Result(
        "decisions",
        columns(decision.parts),
        facts={"loss": loss, "total_risk": decision.total_risk, "optimality": decision.optimality},
        heading=f"Decision under {loss} (± is the Monte Carlo standard error)",
        warnings=decision.warnings,
    )
