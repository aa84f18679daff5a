"""The files that hold one table: delimited text, Parquet and workbooks."""

import csv
import io
import math
import re
from functools import cache, partial

from bayesaction.errors import InputError, import_extra, listing, suggestion
from bayesaction.io.delimited import read_delimited
from bayesaction.io.options import Layout
from bayesaction.io.source import Source, reading_as
from bayesaction.io.table import Table

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_WORKBOOK_CELL_BYTES = 32


def read_table(source: Source, layout: Layout) -> Table:
    if source.is_folder:
        raise InputError(f"{source.name} is a folder. Name the files in it.")
    if source.head.startswith(b"PAR1") and b"\0" in source.head:
        return _read_parquet(source, layout)
    if source.head.startswith(_WORKBOOK_STARTS):
        return read_delimited(source, _sheet_as_text(source, layout.sheet), layout.decimal, ",")
    if re.match(rb'\s*(\{\s*"|\[\s*[\[{])', source.head):
        raise InputError(f"{source.name} is JSON. Load it in Python and pass a dict of arrays, or save it as CSV.")
    return read_delimited(source, source.text(), layout.decimal)


def _read_parquet(source: Source, layout: Layout) -> Table:
    import polars as pl

    with reading_as("Parquet", source.name):
        scan = pl.scan_parquet(source.handle(), glob=False)
        # pandas stores an index that is not a plain range under this name.
        schema = {name: kind for name, kind in scan.collect_schema().items() if name != "__index_level_0__"}
        if nested := [name for name, kind in schema.items() if kind.is_nested()]:
            raise InputError(f"In {source.name}, {listing(nested)} holds lists. Give each value its own row or column.")
        source.check_size(8 * len(schema) * scan.select(pl.len()).collect().item())
        frame = scan.collect()[list(schema)]
        return Table.of_frame(source.name, frame.columns, frame, 1, layout.decimal)


def _sheet_as_text(source: Source, sheet: str | None) -> str:
    """A worksheet as CSV, so that titles, gaps and numbers typed as text are treated as in any table."""
    with reading_as("a workbook", source.name):
        if source.head.startswith(b"PK"):
            _check_extent(source)
        calamine = import_extra("python_calamine", "excel", "Reading a workbook")
        with source.open() as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        open_sheet = cache(partial(book.get_sheet_by_name, load_merged_cells=False))
        if sheet is None:
            used = [name for name in book.sheet_names if open_sheet(name).height]
            if len(used) > 1:
                raise InputError(f"{source.name} has the sheets {listing(used)}. Name one with sheet= (--sheet).")
            sheet = (used or book.sheet_names)[0]
        elif sheet not in book.sheet_names:
            raise InputError(f"{source.name} has no sheet {sheet!r}. {suggestion(sheet, book.sheet_names)}")
        cells = open_sheet(sheet)
        source.check_size(_WORKBOOK_CELL_BYTES * math.prod(cells.end or ()))
        rows = cells.to_python(skip_empty_area=False)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _check_extent(source: Source) -> None:
    """Calamine allocates the whole rectangle around the cells, so one stray cell can claim all memory."""
    with source.open_archive() as archive:
        names = archive.namelist()
        if not any(name.startswith("xl/") or name == "content.xml" for name in names):
            raise InputError(f"{source.name} is a zip archive, but no workbook or .npz file. Unpack it first.")
        for name in names:
            if name.startswith("xl/worksheets/"):
                cells = re.findall(rb"""\sr=["']([A-Za-z]{1,9})([0-9]{1,18})["']""", archive.read(name))
                letters = max({column.upper() for column, _ in cells}, key=lambda each: (len(each), each), default=b"")
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
                rows = max((int(row) for _, row in cells), default=0)
                source.check_size(_WORKBOOK_CELL_BYTES * rows * columns)
