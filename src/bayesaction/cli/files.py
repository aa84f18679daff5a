"""The arguments with which any subcommand names its input."""

import os
import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import click

from bayesaction.cli.progress import show_stage
from bayesaction.cli.scheduler import LOCAL_SCHEDULERS, using_scheduler
from bayesaction.io import read
from bayesaction.kernels.threads import set_threads

Returned = TypeVar("Returned")


def split_names(context: object, option: object, given: tuple[str, ...]) -> tuple[str, ...]:
    """The callback for an option that may be repeated or hold a list: commas part it, except in brackets."""
    names = tuple(name.strip() for each in given for name in re.findall(r"(?:\[[^\]]*\]|[^,])+", each))
    if given and not names:  # An unset shell variable must not lift a restriction.
        raise click.BadParameter("The list is empty. Name at least one, or leave the option out.")
    return names


# By the name of the keyword of `read` that each one sets.
_READ_OPTIONS: dict[str, dict[str, Any]] = {
    "burn_in": {
        "type": float,
        "default": 0,
        "metavar": "N",
        "help": "Rows to drop from the start of each chain, or a fraction below 1.",
    },
    "thin": {"type": int, "default": 1, "metavar": "N", "help": "Keep every Nth step of each chain."},
    "independent": {"is_flag": True, "help": "The order of the draws means nothing."},
    "by": {
        "multiple": True,
        "callback": split_names,
        "metavar": "COLUMNS",
        "help": "The columns of a long table or an ensemble that name a row's item.",
    },
    "members": {
        "multiple": True,
        "callback": split_names,
        "metavar": "COLUMNS",
        "help": "An ensemble's member columns, such as 'T2.*'.",
    },
    "weights": {"metavar": "COLUMN", "help": "A table's column of weights; '' for none."},
    "decimal": {"type": click.Choice([".", ","]), "help": "A table's decimal mark, where it is in doubt."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "chain_axis": {"type": int, "metavar": "N", "help": "The axis of a NumPy file that holds the chains."},
    "stream": {"is_flag": True, "help": "Read netCDF or zarr a chunk at a time, as variables over 268 MB always are."},
}


def reads_files(command: Callable[..., Returned]) -> Callable[..., Returned]:
    """Give a command FILE..., the options of `read`, --threads and --scheduler. It receives ``samples``."""

    @wraps(command)
    def with_samples(files: tuple[str, ...], threads: int | None, scheduler: str | None, **arguments: Any) -> Returned:
        if threads:
            set_threads(threads)
            os.environ["POLARS_MAX_THREADS"] = str(threads)
        options = {name: arguments.pop(name) for name in _READ_OPTIONS}
        options["stream"] |= scheduler is not None
        with using_scheduler(scheduler):
            show_stage("Reading")
            samples = read(*files, **options)
            show_stage("Deciding")
            return command(samples=samples, **arguments)

    help_text = f"Stream netCDF or zarr on a Dask scheduler: its address, or {', '.join(LOCAL_SCHEDULERS)}."
    click.option("--scheduler", metavar="NAME", help=help_text)(with_samples)
    click.option("--threads", type=click.IntRange(1), metavar="N", help="Default: every core.")(with_samples)
    for name, settings in reversed(_READ_OPTIONS.items()):
        click.option("--" + name.replace("_", "-"), **settings)(with_samples)
    files = click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(allow_dash=True))
    return files(with_samples)
