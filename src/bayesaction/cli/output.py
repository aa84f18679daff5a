"""The options with which any subcommand delivers its result."""

import ctypes
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click

from bayesaction.cli.progress import showing_progress
from bayesaction.cli.result import Result, as_csv, as_dataset, as_json, as_table
from bayesaction.decisions.digits import printable
from bayesaction.errors import InputError, ReliabilityWarning, import_extra
from bayesaction.io.writing import is_zarr_store, write_store, write_whole

_FORMATS = {"table": as_table, "json": as_json, "csv": as_csv}
_STANDARD_OUTPUT = 1
_STORES = {".nc": "netcdf", ".zarr": "zarr"}
_STORE_LIBRARIES = {"netcdf": "h5netcdf", "zarr": "zarr"}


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
        help="Write to a file instead of the terminal. Endings .nc and .zarr give netCDF and zarr.",
    )
    @wraps(command)
    def printing(style: str | None, output: Path | None, **arguments: Any) -> None:
        if output and any(isinstance(each, Path) and each.resolve() == output.resolve() for each in arguments.values()):
            raise InputError(f"{output} is named for two outputs. Give each its own file.")
        for source in _input_paths():
            refuse_overwriting(source)
        if store := output and not style and _STORES.get(output.suffix.lower()):
            import_extra(_STORE_LIBRARIES[store], store, f"Writing {output.name}")  # Before the work, not after.
        with warnings.catch_warnings(record=True) as caught, showing_progress(), _native_output_dropped():
            warnings.simplefilter("always", ReliabilityWarning)
            result = command(**arguments)
        # A decision raises some of its own warnings early, joined into one.
        raised = [str(each.message) for each in caught]
        fresh = [text for text in raised if not any(doubt in text for doubt in result.warnings)]
        doubts = list(dict.fromkeys([*fresh, *result.warnings]))
        spell = _FORMATS.get(style or (output.suffix[1:].lower() if output else ""), as_table)
        if output and store:
            write_store(output, as_dataset(result, doubts), store)
        elif output:
            write_whole(output, spell(result, doubts))
        else:
            click.echo(spell(result, doubts if spell is as_json else []), nl=False)
        if output or spell is not as_json:
            for doubt in doubts:
                click.echo(f"{click.style('Warning:', fg='yellow')} {printable(doubt)}", err=True)

    return printing


@contextmanager
def _native_output_dropped() -> Iterator[None]:
    """HiGHS prints debugging lines from C, whatever its options, which would land in the result."""
    kept = os.dup(_STANDARD_OUTPUT)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), _STANDARD_OUTPUT)
    try:
        yield
    finally:
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(kept, _STANDARD_OUTPUT)
        os.close(kept)


def output_path(context: object, option: object, given: str | None) -> Path | None:
    """The callback for an option that names a file to write. A bad path is refused before the work is done."""
    if given in (None, "-"):
        return None
    path = Path(str(given)).expanduser()
    if (path.is_dir() and not (path.suffix.lower() == ".zarr" and is_zarr_store(path))) or not path.parent.is_dir():
        raise InputError(f"{given} cannot be written. Name a file in a folder that exists.")
    return path


def refuse_overwriting(source: Path) -> None:
    """Refuse if the current command would write over this input."""
    context = click.get_current_context()
    for parameter in context.command.params:
        target = context.params[str(parameter.name)] if parameter.callback is output_path else None
        if target and source.exists() and _overlap(source, target):
            raise InputError(f"{target} is also an input, which would be lost. Write to another file.")


def _overlap(source: Path, target: Path) -> bool:
    """A zarr store is a folder, so one may also lie inside the other."""
    source, target = source.resolve(), target.resolve()
    return (
        source.is_relative_to(target) or target.is_relative_to(source) or (target.exists() and source.samefile(target))
    )


def _input_paths() -> Iterator[Path]:
    context = click.get_current_context()
    for parameter in context.command.params:
        if isinstance(parameter.type, click.Path):
            given = context.params[str(parameter.name)] or ()
            yield from (Path(each).expanduser() for each in (given if isinstance(given, tuple) else [given]))
