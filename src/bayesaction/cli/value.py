"""``bayesaction value``."""

from typing import Any

import click
import numpy as np

import bayesaction
from bayesaction.adapters.samples import Samples
from bayesaction.cli.choose import NAMES, choice_from, names_options
from bayesaction.cli.files import reads_files, split_names
from bayesaction.cli.output import prints_result
from bayesaction.cli.progress import show_stage
from bayesaction.cli.result import Result
from bayesaction.errors import InputError


@click.command()
@names_options
@click.option(
    "--inputs",
    "input_files",
    type=click.Path(),
    multiple=True,
    metavar="FILE",
    help="The same draws of the model's inputs, if FILE... do not hold them. Repeat it for several chains.",
)
@click.option("--input", "singly", **NAMES, help="The inputs to rank. Default: all in --inputs.")
@click.option("--together", multiple=True, metavar="NAMES", help="Inputs that are learnt together. May be repeated.")
@prints_result
@reads_files
def value(
    samples: Samples, input_files: tuple[str, ...], singly: tuple[str, ...], together: tuple[str, ...], **options: Any
) -> Result:
    """Rank a model's inputs by what it is worth to learn them before choosing.

    FILE... hold draws of each option's utility, as for choose.

    \b
    Examples:
      bayesaction value benefits.csv --inputs parameters.csv
      bayesaction value benefits.csv --inputs parameters.csv --together efficacy,uptake
      bayesaction value model.csv --var old,new --input efficacy,uptake,price
    """
    if not input_files and not (options["var"] and (singly or together)):
        raise InputError(
            "Say where the inputs are: --inputs FILE or, if one file holds everything, the options with --var and "
            "the inputs with --input. For the EVPI alone use bayesaction choose."
        )
    inputs = samples
    if input_files:
        # Rows that are dropped from one file must be dropped from the other.
        given = click.get_current_context().params
        inputs = bayesaction.read(*input_files, **{name: given[name] for name in ("burn_in", "thin", "decimal")})
    choice = choice_from(samples, **options)
    if input_files:
        _refuse_other_rows(samples, inputs, set(map(str, choice.options)))
    groups = {"+".join(names): names for each in together for names in [split_names(None, None, (each,))]}
    show_stage("Fitting")
    found = bayesaction.rank_inputs(choice, inputs, var=singly or (None if input_files else ()), groups=groups)
    facts = {"action": choice.action, "evpi": found.evpi, "evpi_mcse": found.evpi_mcse}
    return Result("inputs", found.columns(), facts, found.summary())


def _refuse_other_rows(utilities: Samples, inputs: Samples, options: set[str]) -> None:
    """A column that both files have, such as a simulation's number, shows whether their rows pair up."""
    for name in sorted(set(utilities.names()).intersection(inputs.names()) - options):
        ours, theirs = (np.ravel(each.find(name).values) for each in (utilities, inputs))
        if ours.shape != theirs.shape or utilities.source_rows is not None or inputs.source_rows is not None:
            continue  # The pairing by length and by chain settles these.
        numeric = ours.dtype.kind in "iuf" and theirs.dtype.kind in "iuf"
        same = np.isclose(ours, theirs, rtol=1e-5, atol=0, equal_nan=True) if numeric else ours == theirs
        if not same.all():
            raise InputError(
                f"The rows do not pair up: both files have {name!r}, and it differs at draw {same.argmin()} "
                "(counting from 0). Put the rows in the same order."
            )
