"""The rows of a sampler's text file, which hold nothing but numbers."""

import io
import re
import warnings
from itertools import pairwise

import numpy as np

from bayesaction.arrays import Array, Floats, Indices
from bayesaction.errors import InputError
from bayesaction.io.source import Source
from bayesaction.kernels.threads import map_threads

_BLOCK_BYTES = 1 << 21
_NEWLINE = ord("\n")
# Fortran drops the E from an exponent of three digits: 0.15-101.
_BARE_EXPONENT = re.compile(r"(?<=[0-9])(?=[-+][0-9]{3}\s)")


def parse_number_rows(text: Array, separator: str, width: int, comment: str = "\n") -> tuple[Floats, Indices] | None:
    """The (rows, width) numbers in these bytes, and each row's line, counted from 0.

    Blank lines and comments may stand anywhere. Returns None if another line is not `width` numbers.
    """
    from bayesaction.kernels.decimals import hold_values, parse_rows

    if not len(text) or text[-1] != _NEWLINE:
        text = np.append(text, np.uint8(_NEWLINE))
        text.flags.writeable = False  # As the other texts are, so that one compiled kernel serves.
    offsets = range(0, len(text), _BLOCK_BYTES)
    ends = map_threads(lambda at: np.flatnonzero(text[at : at + _BLOCK_BYTES] == _NEWLINE) + at + 1, offsets)
    bounds = np.concatenate([[0], *ends])
    lines = np.flatnonzero(hold_values(text, bounds[:-1], ord(comment)))
    if 2 * width * len(lines) > len(text):
        return None
    starts = bounds[lines]
    numbers = np.empty((len(lines), width))

    def parse(rows: slice) -> bool:
        others = np.empty(bounds[lines[rows.stop - 1] + 1] - starts[rows.start], np.uint8)
        copied = parse_rows(text, starts[rows], ord(separator), numbers[rows], others)
        return copied == 0 or (copied > 0 and _fill_others(numbers[rows], others[:copied].tobytes()))

    cuts = np.unique(np.searchsorted(starts, [*offsets, len(text)]))
    blocks = [slice(start, stop) for start, stop in pairwise(cuts)]
    return (numbers, lines) if all(map_threads(parse, blocks)) else None


def _fill_others(numbers: Floats, lines: bytes) -> bool:
    """Put long decimals, infinities and the like, given one a line, in place of the NaNs."""
    import polars as pl

    try:
        others = pl.read_csv(lines, has_header=False, schema={"number": pl.Float64}, quote_char=None)
    except pl.exceptions.PolarsError:
        return False
    gaps = np.isnan(numbers)
    if others.to_series().count() != np.count_nonzero(gaps):
        return False
    numbers[gaps] = others.to_series().to_numpy()
    return True


def read_comma_rows(source: Source, start: int, width: int) -> Floats:
    """The rows below a header that ends at byte `start`."""
    parsed = parse_number_rows(source.as_array()[start:], ",", width, "#")
    if parsed is None:
        raise _bad_line(source, source.text().split("\n"), ",", width, headers=1)
    return parsed[0]


def read_spaced_rows(source: Source) -> Floats:
    """A whole file of numbers parted by spaces or tabs, as a (rows, columns) array."""
    text = source.text()
    if not text.rstrip(" \t").endswith("\n"):
        raise truncated(source, "its last line has no line end")
    text = _BARE_EXPONENT.sub("E", text) if "E" in text else text
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            rows = np.loadtxt(io.StringIO(text), ndmin=2)
    except ValueError:
        raise _bad_line(source, text.split("\n"), None) from None
    if not rows.size:
        raise truncated(source, "it holds no draws")
    return rows


def truncated(source: Source, evidence: str) -> InputError:
    return InputError(f"{source.name} looks truncated: {evidence}. Let the sampler finish, or copy the file again.")


def unnamed_columns(source: Source) -> InputError:
    return InputError(
        f"{source.name} has no column names, so its first column may be weights or a variable. Add a header "
        "line, or put GetDist's .paramnames file beside it."
    )


def _bad_line(source: Source, lines: list[str], separator: str | None, width: int = 0, headers: int = 0) -> InputError:
    """Find what made a whole block fail."""
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")]
    for number, line in numbered[headers:]:
        fields = line.split(separator)
        width = width or len(fields)
        if len(fields) != width:
            count = f"line {number} has {len(fields)} values instead of {width}"
            if number == numbered[-1][0] and len(fields) < width:
                return truncated(source, count)
            return InputError(f"In {source.name}, {count}. Use the file as the sampler wrote it.")
        for field in fields:
            try:
                float(field)
            except ValueError:
                return InputError(
                    f"In {source.name}, line {number} holds {field[:40]!r}, which is not a number. Use the file "
                    "as the sampler wrote it."
                )
    return InputError(f"{source.name} holds text among its numbers. Use the file as the sampler wrote it.")
