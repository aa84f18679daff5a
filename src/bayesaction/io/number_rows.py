"""The rows of a sampler's text file, which hold nothing but numbers."""

import io
import re
import warnings
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from bayesaction.arrays import Floats
from bayesaction.errors import InputError
from bayesaction.io.source import Source

_BLOCK_BYTES = 1 << 23
# Fortran drops the E from an exponent of three digits: 0.15-101.
_BARE_EXPONENT = re.compile(r"(?<=[0-9])(?=[-+][0-9]{3}\s)")


def read_comma_rows(source: Source, file: BinaryIO, width: int) -> Floats:
    """The rest of `file` as a (rows, width) array. Blank lines and comments may stand anywhere."""
    numbers = bytearray()  # Grows in place, where joining the blocks would need twice the memory.
    while block := file.read(_BLOCK_BYTES) + file.readline():
        for lines in _between_comments(block.replace(b"\r", b"") if b"\r" in block else block):
            rows = _parse(lines, width)
            if rows is None:
                rows = _parse(b"\n".join(filter(None, map(bytes.strip, lines.splitlines()))), width)
            if rows is None:
                raise _bad_line(source, source.text().split("\n"), ",", width, headers=1)
            numbers += rows.data
    return np.frombuffer(numbers).reshape(-1, width + 1)[:, :width]


def _between_comments(block: bytes) -> Iterable[bytes]:
    parts = re.split(rb"\n#[^\n]*", b"\n" + block) if b"#" in block else [block]
    return filter(None, map(bytes.strip, parts))


def _parse(lines: bytes, width: int) -> Floats | None:
    """The rows with one spare column, or None if any is not `width` numbers.

    Polars pays for every column, and Stan writes up to millions, so it reads all the numbers as one column.
    An empty field stands for each line's end, and shows whether the lines are of equal length.
    """
    import polars as pl

    try:
        column = pl.read_csv(
            lines.replace(b"\n", b",,") + b",,0",
            has_header=False,
            schema={"number": pl.Float64},
            eol_char=",",
            separator="\n",
            quote_char=None,
        ).to_series()[:-1]
    except pl.exceptions.PolarsError:
        return None
    rows, extra = divmod(len(column), width + 1)
    if extra or not column.null_count() == column.gather_every(width + 1, width).null_count() == rows:
        return None
    return column.to_numpy()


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
    return InputError(
        f"{source.name} looks truncated: {evidence}. Let the sampler finish, or copy the file again."
    )


def _bad_line(
    source: Source, lines: list[str], separator: str | None, width: int = 0, headers: int = 0
) -> InputError:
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
