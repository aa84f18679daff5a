"""A decision's table in a notebook. It needs no extra, and takes its colours from the notebook."""

from html import escape

from bayesaction.analysis.options.choice import Choice
from bayesaction.decisions import display
from bayesaction.decisions.decision import Decision
from bayesaction.decisions.digits import printable
from bayesaction.plots.cell import Cell

_MOST_OPTIONS = 20


def option_rows(choice: Choice, most: int) -> list[list[str]]:
    """The header and rows of a single choice's options, best first."""
    order = Cell(choice.part, 0).best_choices(most)
    columns = {name: values[order] for name, values in choice.columns().items() if name != "chosen"}
    rows = display.spelt_rows({"name": columns.pop("option").astype(str), **columns})
    rows[0][0] = "option"
    return rows + [["...", *[""] * (len(rows[0]) - 1)]] * (len(choice.options) > most)


def as_html(decision: Decision) -> str:
    # Without these classes MathJax would read the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{_contents(decision)}</div>'


def _contents(decision: Decision) -> str:
    if Cell(decision.parts[0], 0).has_items:  # Its text has a row for each item, where a table would cram them in one.
        return f"<pre>{escape(display.text(decision.parts, decision.warnings))}</pre>"
    if isinstance(decision, Choice) and decision.size == 1:
        title, (header, *rows) = decision.summary(), option_rows(decision, _MOST_OPTIONS)
    else:
        title, (header, *rows) = display.title(decision.parts), display.excerpt(decision.parts)
    notes = [*display.footer(decision.parts), *(f"Warning: {printable(each)}" for each in decision.warnings)]
    body = "".join(_row("td", row) for row in rows)
    table = f"<table><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>"
    return f"<p>{escape(title)}</p>{table}" + "".join(f"<p>{escape(note)}</p>" for note in notes)


def _row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
