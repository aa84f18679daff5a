"""What bayesaction raises, and what it warns about."""

import importlib
import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesaction.arrays import Array

_PACKAGE_FOLDER = str(Path(__file__).parent)


class InputError(ValueError):
    """Refused input. The message names the cause and the remedy."""


class InputTypeError(TypeError):
    """Input of a kind that cannot serve. The message names the cause and the remedy."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message says how to install it."""


class ReliabilityWarning(UserWarning):
    """The draws may not support the answer."""


class CellError(InputError):
    """A fault in one cell, found by code that knows no labels.

    The message holds ``{cell}``. The tile driver shifts `cell` to a position among all the cells, and
    `decide` puts the cell's name in its place.
    """

    def __init__(self, message: str, cell: int) -> None:
        super().__init__(message, cell)
        self.message = message
        self.cell = int(cell)

    def named(self, name: str) -> InputError:
        return InputError(self.message.replace("{cell}", name))

    def __str__(self) -> str:
        return str(self.named(f"cell {self.cell}"))


def refuse_where(faulty: "Array", message: str) -> None:
    """Raise for the first faulty cell. `faulty` has the cells first, and the message holds ``{cell}``."""
    if faulty.any():
        raise CellError(message, faulty.nonzero()[0][0])


def warn_unreliable(message: str) -> None:
    """Warn at the user's own line, however deep in the package the doubt arose."""
    frame, level = sys._getframe(), 1
    while frame.f_back and (
        frame.f_code.co_filename.startswith(_PACKAGE_FOLDER) or frame.f_globals.get("__name__") == "functools"
    ):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ReliabilityWarning, stacklevel=level)


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs the package {module.partition('.')[0]}. Install bayesaction with its '{extra}' "
            f'extra: pip install ".[{extra}]" in a clone of the project.'
        ) from error


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names for a message."""
    shown = [repr(str(name)) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or lists the known ones."""
    by_folded = {str(each).casefold(): str(each) for each in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listing(by_folded.values(), most=20)}."
