"""A decision as a table."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from bayesaction.arrays import Array
from bayesaction.decisions.digits import printable, spell, with_error
from bayesaction.decisions.posed import Posed
from bayesaction.decisions.solved import Solved, Span
from bayesaction.errors import InputError, import_extra

_MOST_ROWS = 20


def columns(parts: Sequence[Solved], cells: Sequence[Sequence[int]] | None = None) -> dict[str, Array]:
    """One entry for each cell, or for each of these cells of each part. A vector is one object.

    Always name, action, risk, action_mcse and risk_mcse; then whatever else applies to some cell.
    """
    tables = [_columns_of(part, None if cells is None else cells[index]) for index, part in enumerate(parts)]
    joined = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        pieces = [table.get(name, np.full(len(table["name"]), None)) for table in tables]
        alike = len({piece.dtype for piece in pieces}) == 1
        joined[name] = np.concatenate(pieces, dtype=None if alike else object)
    return joined


def _columns_of(part: Solved, cells: Sequence[int] | None) -> dict[str, Array]:
    optimum, errors, labels = part.optimum, part.errors, part.prepared.cells
    rows = slice(None) if cells is None else np.asarray(cells, np.intp)
    names = labels.element_names() if cells is None else [labels.element_name(cell) for cell in cells]
    table = {
        "action": part.decoded(optimum.action[rows]),
        "risk": optimum.risk[rows],
        "action_mcse": errors.action_mcse[rows],
        "risk_mcse": errors.risk_mcse[rows],
    }
    if errors.contest is not None:
        table |= {name: values[rows] for name, values in errors.contest._asdict().items()}
        table["runner_up"] = part.decoded(table["runner_up"])
    extras = {"density": optimum.density, **optimum.details}
    table |= {
        name: each[rows] for name, each in extras.items() if each is not None and each.ndim and not name.startswith("_")
    }
    ties = part.ties_of(optimum)[rows] if cells is None else _ties_at(part, cells)
    if any(tie is not None for tie in ties):
        table["ties"] = ties
    flat = {name: each if each.ndim == 1 else np.fromiter(each, object, len(each)) for name, each in table.items()}
    return {"name": np.array(names, object), **flat}


def _ties_at(part: Solved, cells: Sequence[int]) -> Array:
    ties = (part.ties_of(part.optimum.take_cells(slice(cell, cell + 1)))[0] for cell in cells)
    return np.fromiter(ties, object, len(cells))


def frame(table: dict[str, Array], library: str, index: Sequence[str] = ("name",)) -> Any:
    if library == "pandas":
        pandas = import_extra("pandas", "xarray", 'A pandas frame (to_frame("polars") needs nothing more)')
        return pandas.DataFrame(table).set_index(list(index))
    if library != "polars":
        raise InputError(f'to_frame makes "pandas" and "polars" frames, not {library!r}.')
    import polars

    plain = {
        name: [np.asarray(each).tolist() for each in values] if values.dtype == object else values
        for name, values in table.items()
    }
    return polars.DataFrame(plain, strict=False)


def spelt_rows(table: dict[str, Array], searched: bool = False) -> list[list[str]]:
    """The header and rows of a table for people: each estimate to the digits its error supports.

    A choice among a few is shown as it is. A `searched` action is no such choice, though it may have a runner-up.
    """
    spelt = {"name": [printable(name) for name in table["name"]]}
    for name, values in table.items():
        if f"{name}_mcse" in table:
            errors = table[f"{name}_mcse"]
            if name == "action" and "margin" in table and not searched:
                pairs = zip(errors, table["margin"], strict=True)
                errors = np.array(
                    [each if _is_blank(lead) or np.all(each >= 2) else None for each, lead in pairs], object
                )
            spelt[name] = [with_error(*pair) for pair in zip(values, errors, strict=True)]
        elif name == "ties":
            spelt[name] = [_spell_tie(*pair) for pair in zip(values, table["action_mcse"], strict=True)]
        elif name != "name" and not name.endswith("_mcse"):
            spelt[name] = [spell(value, 2 if name == "p_change" else 6) for value in values]
    shown = [[name, *cells] for name, cells in spelt.items() if any(cells)]
    return [list(row) for row in zip(*shown, strict=True)]


def _is_blank(value: Any) -> bool:
    return value is None or math.isnan(value)


def overall(parts: Sequence[Solved]) -> dict[str, Any]:
    """What holds for the decision as a whole."""
    optimality = max((part.optimum.optimality for part in parts), key=("exact", "bounded", "searched").index)
    gaps = [float(part.optimum.gap.sum()) for part in parts if part.optimum.gap is not None]
    return {
        "total_risk": float(sum(part.optimum.risk.sum() for part in parts)),
        "optimality": optimality,
        "gap": math.nan if optimality == "searched" else math.fsum(gaps),
        **{name: float(each) for name, each in parts[0].optimum.details.items() if not each.ndim},
    }


def footer(parts: Sequence[Solved]) -> list[str]:
    """Sentences on how sure the solver is, and on the price of a shared resource."""
    facts = overall(parts)
    sentences = {
        "exact": [],
        "bounded": [f"The total risk is within {spell(facts['gap'], 3)} of the least possible."],
        "searched": ["Found by a global search, which gives no proof that nothing is better."],
    }[facts["optimality"]]
    if "shadow_price" in facts:
        sentences.append(f"Shadow price: one more unit of the total would save {spell(facts['shadow_price'], 4)}.")
    return sentences


def _spell_tie(tie: Any, mcse: Any) -> str:
    if isinstance(tie, Span):  # Nearly every median of an even number of draws has a tie far finer than its error.
        hidden = np.all(np.subtract(tie.high, tie.low) < mcse / 2)
        return "" if hidden else f"{spell(tie.low)} to {spell(tie.high)}"
    return "" if tie is None else spell(tie)


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def title(parts: Sequence[Posed]) -> str:
    total = sum(part.problem.posterior.cells for part in parts)
    count = f", {total:,} cells" if total > 1 else ""
    errors = " (± is the Monte Carlo standard error)" if parts[0].problem.posterior.sampling else ""
    return f"Decision under {printable(str(parts[0].problem.loss))}{count}{errors}"


def item_columns(parts: Sequence[Solved]) -> dict[str, Array] | None:
    """For a partition or an order, one entry for each item: every result that has one."""
    if not _has_items(parts):
        return None
    vectors = {name: np.concatenate(list(each)) for name, each in columns(parts).items() if _is_by_item(name, each)}
    names = [name for part in parts for name in part.prepared.whole.element_names()]
    return {"name": np.array(names, object), **vectors}


def _has_items(parts: Sequence[Solved]) -> bool:
    return all(part.problem.loss.has_structured_action and part.optimum.action.ndim == 2 for part in parts)


def _is_by_item(name: str, values: Array) -> bool:
    return name != "ties" and all(isinstance(each, np.ndarray) for each in values)


def excerpt(parts: Sequence[Solved], most: int = _MOST_ROWS) -> list[list[str]]:
    """The `spelt_rows` of every cell, or else of the first and last few."""
    starts = np.cumsum([0, *(len(part.optimum.risk) for part in parts)])
    shown = _ends(int(starts[-1]), most)
    cells = [(shown[(shown >= start) & (shown < stop)] - start).tolist() for start, stop in pairwise(starts)]
    searched = any(part.optimum.optimality == "searched" for part in parts)
    return _elided(spelt_rows(columns(parts, cells), searched), int(starts[-1]))


def _ends(total: int, most: int) -> Array:
    return np.arange(total) if total <= most else np.r_[: most // 2, total - most // 2 : total]


def _elided(rows: list[list[str]], total: int) -> list[list[str]]:
    if total >= len(rows):
        rows.insert(len(rows) // 2 + 1, ["...", *[""] * (len(rows[0]) - 1)])
    return rows


def text(parts: Sequence[Solved], warnings: Sequence[str]) -> str:
    rows, item_rows = excerpt(parts), []
    if (items := item_columns(parts)) is not None:
        kept = [place for place, name in enumerate(rows[0]) if not place or name not in (*items, "ties")]
        rows, total = [[row[place] for place in kept] for row in rows], len(items["name"])
        shown = {name: each[_ends(total, _MOST_ROWS)] for name, each in items.items() if name != "action_mcse"}
        item_rows = ["", *aligned(_elided(spelt_rows(shown), total))]
    doubts = [f"Warning: {printable(each)}" for each in warnings]
    return "\n".join([title(parts), *aligned(rows), *item_rows, *footer(parts), *doubts])
