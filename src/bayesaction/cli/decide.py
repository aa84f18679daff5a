"""``bayesaction decide``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bayesaction
from bayesaction.adapters.samples import Samples
from bayesaction.cli.files import reads_files, split_names
from bayesaction.cli.output import output_path, prints_result
from bayesaction.cli.own_loss import UserCode
from bayesaction.cli.parameters import Parameters
from bayesaction.cli.progress import show_stage
from bayesaction.cli.restrictions import criterion_from, criterion_options, number_or_text, pop_space, space_options
from bayesaction.cli.result import Result
from bayesaction.errors import InputError, suggestion

if TYPE_CHECKING:
    from bayesaction.decisions.decision import Decision


@click.command()
@click.option(
    "--loss", metavar="LOSS", help="A name from bayesaction losses, arithmetic in variables and a, or FILE.py:FUNCTION."
)
@click.option("--utility", metavar="UTILITY", help="In place of --loss: arithmetic or a function, to maximise.")
@click.option("--var", multiple=True, metavar="NAMES", help="Variables or elements. Default: all of the model's.")
@click.option("--group", metavar="NAME", help="The group that holds them, such as posterior_predictive.")
@click.option("--event-dim", metavar="NAME", help="The dimension that a loss on vectors runs along.")
@click.option("--action-name", default="a", metavar="NAME", help="What arithmetic calls the action. Default: a.")
@click.option(
    "--parameters",
    type=click.Path(),
    metavar="TABLE",
    help="A table with a row for each cell, whose columns the loss, bounds and cost may name.",
)
@space_options
@criterion_options
@click.option("--limit", metavar="BAD", help="A bad outcome: a loss to exceed, a condition, or a function.")
@click.option("--at-most", type=float, metavar="P", help="Allow only actions that make --limit this unlikely.")
@click.option(
    "--nan-policy",
    type=click.Choice(["raise", "omit"]),
    default="raise",
    help="Whether draws that are not finite are refused (the default) or left out.",
)
@click.option("--detail", multiple=True, metavar="NAME", help="Add a result such as co_clustering to the JSON.")
@click.option("--report", metavar="PATH", callback=output_path, help="Also write an HTML page to hand over.")
@prints_result
@reads_files
def decide(
    samples: Samples,
    loss: str | None,
    utility: str | None,
    detail: tuple[str, ...],
    report: Path | None,
    **options: Any,
) -> Result:
    """Find the action of least expected loss for each variable.

    FILE... are the chains of one posterior: Stan CSV, netCDF, a table or any other known format. - is standard input.

    \b
    Examples:
      bayesaction decide output_*.csv --loss squared
      bayesaction decide posterior.nc --var demand --loss "pinball(0.9)" --format json
      bayesaction decide posterior.nc --utility "9*minimum(demand, a) - 4*a" --integers 0 500
      bayesaction decide draws.csv --var demand --parameters costs.csv \\
          --loss "newsvendor(price - cost, cost)" --budget 300 --cost cost --integer
    """
    from bayesaction.decisions import display

    if (loss is None) == (utility is None):
        raise InputError("Give one of --loss and --utility, such as --loss squared. bayesaction losses lists more.")
    kind, text = ("loss", loss) if utility is None else ("utility", utility)
    code = UserCode()
    with code.running():
        decision = _solve(samples, kind, str(text), code, options)
        show_stage("Finding Monte Carlo errors")
        columns = display.columns(decision.parts)
        details = {name: _detail(decision, name) for name in detail}
        if report:
            show_stage("Writing the report")
            decision.report(report, click.get_current_context().meta.get("command_line"))
    notes = ["The risk is minus the utility."] * (kind == "utility")
    return Result(
        "decisions",
        columns,
        facts={kind: text, **display.overall(decision.parts), **details},
        heading=display.title(decision.parts),
        footing="\n".join([*notes, *display.footer(decision.parts)]),
        warnings=decision.warnings,
        items=display.item_columns(decision.parts),
        dataset=decision.to_dataset,
    )


def _solve(samples: Samples, kind: str, text: str, code: UserCode, options: dict[str, Any]) -> "Decision":
    """Turn the flags in `options` into the arguments of `bayesaction.decide`."""
    from bayesaction.losses.expression import mentions

    options["var"] = _variable_names(samples, options["var"], options["group"])
    limit, at_most = options.pop("limit"), options.pop("at_most")
    if (limit is None) != (at_most is None):
        raise InputError("--limit and --at-most go together: the bad outcome, and how likely it may be.")
    objective = code.resolve(text)
    bad = number_or_text(limit) if limit is not None else None
    bad = code.resolve(bad) if isinstance(bad, str) else bad
    catalogued = kind == "loss" and isinstance(objective, str) and not mentions(objective, options["action_name"])

    table = Parameters(options.pop("parameters"), samples, options["var"], options["group"])
    own = table.for_functions([bad] if catalogued else [objective, bad], options["action_name"])
    options[kind] = table.for_catalogued(objective) if catalogued else objective
    actions = pop_space(options, table.for_flag)
    table.refuse_if_unused()
    criterion = criterion_from(options.pop("cvar"), options.pop("entropic"))
    chance = None if bad is None else bayesaction.Chance(bad, at_most)
    return bayesaction.decide(samples, actions=actions, parameters=own, criterion=criterion, limit=chance, **options)


def _detail(decision: "Decision", name: str) -> Any:
    offered = decision.parts[0].problem.loss.details()
    if name not in offered:
        advice = suggestion(name, offered) if offered else "Leave --detail out."
        raise InputError(f"This loss has no detail {name!r}. {advice}")
    return getattr(decision, name)


def _variable_names(samples: Samples, given: tuple[str, ...], group: str | None) -> list[str] | None:
    # A column's own name may hold a comma.
    known = samples.names(group) if any("," in each for each in given) else []
    names = [name for each in given for name in ([each] if each in known else split_names(None, None, (each,)))]
    return names if given else None
