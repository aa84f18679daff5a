"""Finding the table in delimited text: its separator, its header, and what stands above."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayesaction.adapters.arrays import DEFAULT_NAME
from bayesaction.errors import InputError, listing
from bayesaction.io.cells import is_number, is_word
from bayesaction.io.number_rows import parse_number_rows, truncated, unnamed_columns
from bayesaction.io.source import Source, reading_as
from bayesaction.io.table import Table

if TYPE_CHECKING:
    import polars as pl

_SEPARATORS = ("\t", ";", "|", ",")  # The rarer in text, the earlier: ties go to the first.
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 1 << 18
# Neither a spreadsheet's #N/A nor a label such as #3 starts a comment.
_COMMENT = re.compile(r"^#(?:[ #].*)?$", re.MULTILINE)


class _Row(NamedTuple):
    """A row that is not empty, and the line on which it ends."""

    line: int
    cells: list[str]

    def __str__(self) -> str:
        return f"line {self.line} ({listing((cell[:20] for cell in self.cells), most=3)})"


def read_delimited(source: Source, text: str, decimal: str | None, separator: str | None = None) -> Table:
    if "#" in text:
        text = _COMMENT.sub("", _uncomment_header(text))
    with reading_as("a table", source.name):
        separator = separator or _find_separator(text)
        if separator == " ":
            text = re.sub(r'("[^"\n]*")|(?<!\S) +| (?= *+$)', r"\1", text, flags=re.MULTILINE)
        elif '"' in text and ' "' in text:  # Polars takes a quote after a space for text.
            text = re.sub(rf'("[^"]*")|({re.escape(separator)}) +(?=")', r"\1\2", text)
        sample = _sample(text, separator)
    if not sample:
        raise InputError(f"{source.name} holds no table. Check that the program that wrote it finished.")
    header = _find_header(source.name, sample)
    if header.line == 0 and len(header.cells) > 1 and separator.isspace():
        raise unnamed_columns(source)
    below = text.encode().split(b"\n", header.line)[header.line :] or [b""]
    cells = cache(partial(_cells, source, below[0], separator, header, sample))

    # Bare numbers, as most draws are, need never be held as text.
    bare = decimal != "," and separator != ";" and all(header.cells[1:]) and all(map(is_number, sample[-1].cells))
    if bare and (parsed := parse_number_rows(np.frombuffer(below[0], np.uint8), separator, len(header.cells))):
        numbers, rows = parsed[0].T, parsed[1]
        words = np.zeros_like(numbers, bool)
        return Table(source.name, header.cells, numbers, words, lambda at: cells()[:, at], rows, header.line + 1)
    columns = header.cells + [""] * (cells().width - len(header.cells))
    return Table.of_frame(source.name, columns, cells(), header.line + 1, decimal, separator)


def _cells(source: Source, body: bytes, separator: str, header: _Row, sample: list[_Row]) -> "pl.DataFrame":
    """The text of every cell below the header."""
    import polars as pl

    width = max(len(row.cells) for row in [header, *sample] if row.line >= header.line)
    source.check_size(8 * width * body.count(b"\n"))
    # Polars would take its width from the first row, which may be empty.
    names = separator.join(map(str, range(width))).encode()
    try:
        frame = pl.read_csv(names + b"\n" + body, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        _check_widths(source, body.decode(), separator, header)
        raise InputError(f"{source.name} has a stray quotation mark or separator. Save it again as CSV.") from None
    named = max(index for index, cell in enumerate(header.cells) if cell)
    if frame.to_series(named).has_nulls() or width > len(header.cells):
        _check_widths(source, body.decode(), separator, header)
    return frame


def _uncomment_header(text: str) -> str:
    """numpy.savetxt writes the header as the last comment above the numbers."""
    found = re.match(r"(?:#.*\n)*?(#++ *+)(\S.*)\n([-+.0-9][-+.0-9eE,;\t ]*)\n", text)
    if found and len(re.split("[,;\t ]+", found[2].strip())) == len(re.split("[,;\t ]+", found[3].strip())):
        return text[: found.start(1)] + text[found.end(1) :]
    return text


def _rows(text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader((line[0] for line in re.finditer(".*\n?", text)), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        stripped = [cell.strip() for cell in cells]
        if any(stripped):
            yield _Row(reader.line_num, stripped)


def _sample(text: str, separator: str) -> list[_Row]:
    """The first rows: fewer, if they are long."""
    rows: list[_Row] = []
    characters = 0
    for row in islice(_rows(text, separator), _SAMPLE_ROWS):
        rows.append(row)
        characters += sum(map(len, row.cells))
        if characters > _SAMPLE_CHARACTERS and len(rows) >= 6:
            break
    return rows


def _find_separator(text: str) -> str:
    """The one that gives the longest run of equally wide rows, which then takes in the header too.

    `csv.Sniffer` takes decimal commas for separators, and is thrown by a title.
    """
    runs = {separator: _even_run(text, separator) for separator in _SEPARATORS if separator in text}
    if any(runs.values()):
        return max(runs, key=runs.__getitem__)
    # Where nothing parts the rows, a tab leaves them whole.
    return " " if " " in text and _even_run(text, " ") else "\t"


def _even_run(text: str, separator: str) -> int:
    try:
        rows = _sample(text, separator)
    except csv.Error:  # A long line that this separator does not part.
        return 0
    parted = [row.cells for row in rows if len(row.cells) > 1]
    if 2 * len(parted) <= len(rows) or (separator == " " and not any(map(is_number, parted[-1]))):
        return 0
    if len(rows[0].cells) == 1 and not any(map(is_word, chain.from_iterable(parted))):
        return 0  # No header is parted: these are decimal commas in a single column.
    # An empty line ends a run, so that a title does not count.
    runs = groupby((len(row.cells), row.line - place) for place, row in enumerate(rows))
    return max(len(list(run)) for (width, _), run in runs if width > 1)


def _find_header(name: str, rows: list[_Row]) -> _Row:
    """The row of names. A table of bare numbers gets one, on line 0."""
    body = rows[len(rows) // 2 :]
    filled = Counter(index for row in body for index, cell in enumerate(row.cells) if cell)
    numbers = Counter(index for row in body for index, cell in enumerate(row.cells) if is_number(cell))
    used = sorted(index for index in filled if 2 * filled[index] > len(body)) or sorted(filled)
    numeric = [index for index in used if 2 * numbers[index] >= filled[index]]

    def cells_at(row: _Row, indices: list[int]) -> list[str]:
        return [row.cells[index] if index < len(row.cells) else "" for index in indices]

    # An index column may lack a name.
    start = next((at for at, row in enumerate(rows) if all(cells_at(row, used[1:] or used))), None)
    if start is None or any(numeric and all(map(is_number, cells_at(row, numeric))) for row in rows[:start]):
        raise InputError(f"{name} has no row that names every column. Put one directly above the values.")
    if not numeric:
        return rows[start]

    headers = []
    for row in rows[start:]:
        cells = cells_at(row, numeric)
        if any(map(is_number, cells)) or not any(map(is_word, cells)):
            break
        headers.append(row)
    if len(headers) > 1 and headers[-1].line == headers[-2].line + 1:
        raise InputError(
            f"In {name}, {headers[-2]} and {headers[-1]} both hold text where numbers follow. Keep one row of "
            "column names above the values."
        )
    if headers:
        return headers[-1]
    return _numeric_header(name, rows, start, numeric)


def _numeric_header(name: str, rows: list[_Row], start: int, numeric: list[int]) -> _Row:
    """Tell a first row of draws from names that are numbers, such as 0, 1, 2 or years."""
    first, below = rows[start], rows[start + 1 :]
    named = [at for at in numeric if at < len(first.cells) and first.cells[at]]
    cells = [first.cells[at] for at in named]
    whole = [int(cell) for cell in cells if re.fullmatch("[0-9]{1,9}", cell)]
    if any(map(is_word, cells)) and len(whole) == sum(map(is_number, cells)):
        return first

    counting = len(whole) == len(cells) and whole == sorted(set(whole)) and (len(whole) > 1 or whole == [0])
    if counting:
        fractions = (any(re.search("[.,]", "".join(row.cells[at : at + 1])) for row in below) for at in named)
        if all(fractions) or (len(whole) > 2 and (whole == list(range(len(whole))) or not first.cells[0])):
            return first
    lone_whole = len(whole) == len(cells) == 1 and len(below) > 3 and all("." in row.cells[0] for row in below)
    bare = start == 0 and not counting and not lone_whole and all(map(is_number, first.cells))
    if bare and len(cells) == 1:
        return _Row(0, [DEFAULT_NAME])
    if bare and any("." in cell for cell in cells):
        return _Row(0, [f"column_{index + 1}" for index in range(len(first.cells))])
    raise InputError(f"In {name}, {first} may be names or values. Put a row of names, not numbers, above the values.")


def _check_widths(source: Source, body: str, separator: str, header: _Row) -> None:
    """Refuse a row whose cells do not line up with the header's."""
    width = len(header.cells)
    named = max(index for index, cell in enumerate(header.cells) if cell) + 1
    with reading_as("a table", source.name):
        rows = (_Row(header.line + line, cells) for line, cells in _rows(body, separator))
        uneven = next((row for row in rows if len(row.cells) < named or any(row.cells[width:])), None)
        last = next(rows, None) is None
    if uneven:
        count = f"{uneven} has {len(uneven.cells)} values where the header has {width}"
        if last and len(uneven.cells) < width:
            raise truncated(source, count)
        raise InputError(f"In {source.name}, {count}. Give each row one value for each column.")
