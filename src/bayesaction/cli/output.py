"""The options with which any subcommand delivers its result."""

import warnings
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any

import click

from bayesaction.cli.progress import showing_progress
from bayesaction.cli.result import Result, as_csv, as_json, as_table
from bayesaction.decisions.digits import printable
from bayesaction.errors import InputError, ReliabilityWarning
from bayesaction.io.writing import write_whole

_FORMATS = {"table": as_table, "json": as_json, "csv": as_csv}


def prints_result(command: Callable[..., Result]) -> Callable[..., None]:
    """Give a command --format and --output, and deliver the `Result` it returns with its warnings.

    It goes above `reads_files`, so that it covers the reading too.
    """

    @click.option(
        "--format",
        "style",
        type=click.Choice(list(_FORMATS)),
        help="Default: by the ending of --output, else table.",
    )
    @click.option(
        "--output",
        "-o",
        metavar="PATH",
        callback=output_path,
        help="Write to a file instead of the terminal.",
    )
    @wraps(command)
    def printing(style: str | None, output: Path | None, **arguments: Any) -> None:
        if output and any(isinstance(each, Path) and each.resolve() == output.resolve() for each in arguments.values()):
            raise InputError(f"{output} is named for two outputs. Give each its own file.")
        for source in _input_paths():
            refuse_overwriting(source)
        with warnings.catch_warnings(record=True) as caught, showing_progress():
            warnings.simplefilter("always", ReliabilityWarning)
            result = command(**arguments)
        # A decision raises some of its own warnings early, joined into one.
        raised = [str(each.message) for each in caught]
        fresh = [text for text in raised if not any(doubt in text for doubt in result.warnings)]
        doubts = list(dict.fromkeys([*fresh, *result.warnings]))
        spell = _FORMATS.get(style or (output.suffix[1:].lower() if output else ""), as_table)
        if output:
            write_whole(output, spell(result, doubts))
        else:
            click.echo(spell(result, doubts if spell is as_json else []), nl=False)
        if output or spell is not as_json:
            for doubt in doubts:
                click.echo(f"{click.style('Warning:', fg='yellow')} {printable(doubt)}", err=True)

    return printing


def output_path(context: object, option: object, given: str | None) -> Path | None:
    """The callback for an option that names a file to write. A bad path is refused before the work is done."""
    if given in (None, "-"):
        return None
    path = Path(str(given)).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{given} cannot be written. Name a file in a folder that exists.")
    return path


def refuse_overwriting(source: Path) -> None:
    """Refuse if the current command would write over this input."""
    context = click.get_current_context()
    for parameter in context.command.params:
        target = context.params[str(parameter.name)] if parameter.callback is output_path else None
        if target and target.exists() and source.exists() and source.samefile(target):
            raise InputError(f"{target} is also an input, which would be lost. Write to another file.")


def _input_paths() -> Iterator[Path]:
    context = click.get_current_context()
    for parameter in context.command.params:
        if isinstance(parameter.type, click.Path):
            given = context.params[str(parameter.name)] or ()
            yield from (Path(each).expanduser() for each in (given if isinstance(given, tuple) else [given]))
