"""Numbers as people and spreadsheets spell them."""

import re
from typing import TYPE_CHECKING

import numpy as np

from bayesaction.arrays import Floats, Mask
from bayesaction.errors import InputError

if TYPE_CHECKING:
    import polars as pl

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "missing", "<na>")

_MINUS = "\N{MINUS SIGN}"
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'"
_OTHER_MARK = {".": ",", ",": "."}


def _number(mark: str) -> str:
    """The pattern of a number with this decimal mark, its thousands perhaps parted."""
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACES}][0-9]{{3}})+"
    return f"^[-+{_MINUS}]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


_ANY_NUMBER = re.compile(f"{_number('.')}|{_number(',')}|^[-+]?(?i:inf|infinity|true|false)$")


def is_number(cell: str) -> bool:
    return _ANY_NUMBER.match(cell) is not None


def is_word(cell: str) -> bool:
    return not is_number(cell) and cell.casefold() not in MISSING


def parse_numbers(cells: "pl.Series", name: str, decimal: str | None, separator: str) -> tuple[Floats, Mask]:
    """The numbers in text cells, NaN elsewhere, and which cells hold other text than a mark for missing."""
    import polars as pl

    plain = cells.cast(pl.Float64, strict=False)
    numbers = plain.to_numpy(writable=True)
    words = np.zeros(len(cells), bool)
    unparsed = plain.is_null() & cells.is_not_null()
    if not unparsed.any() and decimal != "," and separator != ";":
        return numbers, words

    odd = cells.filter(unparsed).str.strip_chars()
    if decimal is None:
        # Semicolons come from places where a point may part thousands.
        suspect = separator == ";" or odd.str.contains(_number(",")).any()
        decimal = _decimal_mark(cells.str.strip_chars(), name, separator) if suspect else "."
    if decimal == ",":
        unparsed |= cells.str.contains(".", literal=True).fill_null(False)
        odd = cells.filter(unparsed).str.strip_chars()

    folded = odd.str.to_lowercase()
    respelled = folded.str.replace_all(f"[{_OTHER_MARK[decimal]}{_SPACES}]", "").str.replace_many(
        [decimal, _MINUS, "true", "false"], [".", "-", "1", "0"]
    )
    valid = odd.str.contains(f"{_number(decimal)}|^[-+]?(?i:inf|infinity)$|^(?i:true|false)$")
    at = unparsed.arg_true().to_numpy()
    numbers[at] = np.where(valid.to_numpy(), respelled.cast(pl.Float64, strict=False).to_numpy(), np.nan)
    words[at] = (~valid & ~folded.is_in(MISSING)).to_numpy()
    return numbers, words


def _decimal_mark(cells: "pl.Series", name: str, separator: str) -> str:
    with_point, with_comma = cells.str.contains(_number(".")), cells.str.contains(_number(","))
    only_point, only_comma = (with_point & ~with_comma).sum(), (with_comma & ~with_point).sum()
    either = cells.filter(with_point & with_comma & cells.str.contains("[.,]" if separator == ";" else ","))
    if len(either) and bool(only_point) == bool(only_comma):
        raise InputError(
            f"In {name}, {either[0]!r} may have a decimal mark or a thousands separator. Say which mark is "
            "decimal with decimal= (--decimal)."
        )
    return "," if only_comma > only_point else "."
