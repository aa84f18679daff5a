"""Finding the table in delimited text: its separator, its header, and what stands above."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from bayesaction.errors import InputError
from bayesaction.io.cells import is_number, is_word
from bayesaction.io.number_rows import truncated
from bayesaction.io.source import Source, reading_as
from bayesaction.io.table import Table

_SEPARATORS = (",", "\t", ";", "|", " ")
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 1 << 18
# Neither a spreadsheet's #N/A nor a label such as #3 starts a comment.
_COMMENT = re.compile(r"^#(?:[ #].*)?$", re.MULTILINE)


class _Row(NamedTuple):
    """A row that is not empty, and the line on which it ends."""

    line: int
    cells: list[str]


def read_delimited(source: Source, text: str, decimal: str | None, separator: str | None = None) -> Table:
    import polars as pl

    if "#" in text:
        text = _COMMENT.sub("", _uncomment_header(text))
    with reading_as("a table", source.name):
        separator = separator or _find_separator(text)
        if separator == " ":
            text = re.sub(r'("[^"\n]*")|(?<!\S) +| (?= *+$)', r"\1", text, flags=re.MULTILINE)
        elif ' "' in text:  # Polars takes a quote after a space for text.
            text = re.sub(rf'("[^"]*")|({re.escape(separator)}) +(?=")', r"\1\2", text)
        sample = _sample(text, separator)
    if not sample:
        raise InputError(f"{source.name} holds no table. Check that the program that wrote it finished.")
    header = _find_header(source.name, sample)
    width = max(len(row.cells) for row in [header, *sample] if row.line >= header.line)
    source.check_size(8 * width * text.count("\n"))
    try:
        frame = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            skip_lines=header.line,
            # A first row that is empty would set the width.
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError:
        _check_widths(source, text, separator, header)
        raise InputError(
            f"{source.name} has a stray quotation mark or separator. Save it again as CSV."
        ) from None
    named = max(index for index, cell in enumerate(header.cells) if cell)
    if frame.to_series(named).has_nulls() or width > len(header.cells):
        _check_widths(source, text, separator, header)
    columns = header.cells + [""] * (width - len(header.cells))
    return Table.of_frame(source.name, columns, frame, header.line + 1, decimal, separator)


def _uncomment_header(text: str) -> str:
    """numpy.savetxt writes the header as the last comment above the numbers."""
    found = re.match(r"(?:#.*\n)*?(#+ *)(\S.*)\n([-+.0-9][-+.0-9eE,;\t ]*)\n", text)
    if found and len(re.split("[,;\t ]+", found[2].strip())) == len(re.split("[,;\t ]+", found[3].strip())):
        return text[: found.start(1)] + text[found.end(1) :]
    return text


def _rows(text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(
        (line[0] for line in re.finditer(".*\n?", text)), delimiter=separator, skipinitialspace=True
    )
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
    """The one that parts rows most evenly and leaves the most cells numbers.

    `csv.Sniffer` takes decimal commas for separators, and is thrown by a title.
    """

    def merit(separator: str) -> tuple[bool, float]:
        try:
            rows = _sample(text, separator)
        except csv.Error:  # A long line that this separator does not part.
            return False, -1
        if not rows:
            return False, -1
        body = rows[len(rows) // 2 :]
        width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
        even = [row.cells[:200] for row in body if len(row.cells) == width]
        share = sum(sum(map(is_number, cells)) / (sum(map(bool, cells)) or 1) for cells in even) / len(body)
        header = next((row.cells for row in rows if len(row.cells) >= width - 1), [])
        # One column of decimal commas has a header without a comma; a title may have none either.
        named = any(len(row.cells) == width and any(map(is_word, row.cells[1:])) for row in rows)
        parted = width > 1 and (named or len(header) == width)
        return parted and (separator != " " or share > 0), share

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    # Where nothing parts the rows, a tab leaves them whole.
    return max(merits, key=merits.__getitem__) if max(merits.values())[0] else "\t"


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
            f"In {name}, lines {headers[-2].line} and {headers[-1].line} both look like headers. Keep one row "
            "of column names above the values."
        )
    if headers:
        return headers[-1]
    return _numeric_header(name, rows, start, numeric)


def _numeric_header(name: str, rows: list[_Row], start: int, numeric: list[int]) -> _Row:
    """Tell a first row of draws from names that are numbers, such as 0, 1, 2 or years."""
    first = rows[start]
    cells = [first.cells[index] for index in numeric if index < len(first.cells)]
    filled = [cell for cell in cells if cell]
    below = rows[start + 1 :]
    if any(map(is_word, filled)) and not any(re.search("[.,]", cell) for cell in filled if is_number(cell)):
        return first
    counting = all(re.fullmatch("[0-9]{1,9}", cell) for cell in filled) and all(
        int(one) < int(two) for one, two in pairwise(filled)
    )
    if counting and (len(filled) > 1 or filled == ["0"]):
        labelled = len(first.cells) > len(filled)
        fractions = [any(not "".join(row.cells[at : at + 1]).isdecimal() for row in below) for at in numeric]
        if (
            all(fractions)
            or (labelled and len(filled) > 2)
            or filled == list(map(str, range(max(len(filled), 3))))
        ):
            return first
    elif start == 0 and len(filled) == len(first.cells) and all(map(is_number, filled)):
        if len(filled) == 1 or any("." in cell for cell in filled):
            return _Row(
                0, [f"column_{index + 1}" for index in range(len(filled))] if filled[1:] else ["theta"]
            )
    raise InputError(
        f"In {name}, line {first.line} may be names or values. Put a row of names, not numbers, above the values."
    )


def _check_widths(source: Source, text: str, separator: str, header: _Row) -> None:
    """Refuse a row whose cells do not line up with the header's."""
    width = len(header.cells)
    named = max(index for index, cell in enumerate(header.cells) if cell) + 1
    with reading_as("a table", source.name):
        rows = (row for row in _rows(text, separator) if row.line > header.line)
        uneven = next((row for row in rows if len(row.cells) < named or any(row.cells[width:])), None)
        last = next(rows, None) is None
    if uneven:
        count = f"line {uneven.line} has {len(uneven.cells)} values where the header has {width}"
        if last and len(uneven.cells) < width:
            raise truncated(source, count)
        raise InputError(f"In {source.name}, {count}. Give each row one value for each column.")
