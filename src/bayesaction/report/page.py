"""The report: one HTML page that needs no other file."""

import os
import warnings
from base64 import b64encode
from collections.abc import Iterator
from importlib.metadata import version
from importlib.resources import files
from io import BytesIO
from typing import NamedTuple

from bayesaction.decisions.decision import Decision
from bayesaction.decisions.digits import printable
from bayesaction.errors import InputError, InputTypeError, import_extra
from bayesaction.io.writing import write_whole
from bayesaction.plots.canvas import WIDTH, Blank
from bayesaction.plots.cell import Cell
from bayesaction.plots.decision import plot_decision
from bayesaction.plots.forest import is_shortlist
from bayesaction.report import wording

_NARROW = 4.0  # Inches. A phone gets a layout of its own, since the wide one's text would shrink too far.
_MOST_CELL_PICTURES = 6


class Picture(NamedTuple):
    """Each drawing is an SVG in base 64."""

    caption: str
    wide: str
    narrow: str


def write_report(decision: Decision, path: str | os.PathLike[str], command: str | None = None) -> None:
    jinja2 = import_extra("jinja2", "plot", "A report")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    cell = Cell(decision.parts[0], 0)
    page = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8")).render(
        headline=wording.headline(decision, cell),
        recommendation=list(wording.recommendation(decision, cell)),
        warnings=[printable(each) for each in decision.warnings],
        actions=wording.action_table(decision, cell),
        most_rows=wording.MOST_ROWS,
        alternatives=wording.alternative_table(decision, cell),
        certainty=list(wording.certainty(decision, cell)),
        pictures=list(_pictures(decision)),
        command=command and "\n".join(map(printable, command.splitlines())),
        setting=list(wording.setting(cell.part)),
        version=version("bayesaction"),
    )
    write_whole(path, page)


def _pictures(decision: Decision) -> Iterator[Picture]:
    each_cell = (
        range(decision.size) if 1 < decision.size <= _MOST_CELL_PICTURES and not is_shortlist(decision.parts) else ()
    )
    for cell in (None, *each_cell):
        caption = "" if cell is None else printable(Cell.find(decision.parts, cell).name)
        try:
            yield Picture(caption, _drawn(decision, cell, WIDTH), _drawn(decision, cell, _NARROW))
        except (InputError, InputTypeError):  # Some actions have no picture, and the page stands without one.
            continue


def _drawn(decision: Decision, cell: int | None, width: float) -> str:
    # The page must not take on the user's style. Text stays text, so the browser's fonts supply any script.
    style = ["default", {"svg.fonttype": "none", "svg.hashsalt": "bayesaction"}]
    with import_extra("matplotlib.style", "plot", "A report").context(style), warnings.catch_warnings():
        from matplotlib.figure import Figure

        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure, drawing = Figure((width, width)), BytesIO()
        plot_decision(decision, Blank(figure), cell)
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return b64encode(drawing.getvalue()).decode()
