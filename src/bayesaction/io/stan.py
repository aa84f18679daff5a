"""The CSV files of CmdStan, CmdStanPy, CmdStanR and RStan."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bayesaction.adapters.samples import Samples
from bayesaction.adapters.stan_columns import POINT_ESTIMATE, samples_from_stan
from bayesaction.arrays import Floats
from bayesaction.errors import InputError
from bayesaction.io.chains import join_chains
from bayesaction.io.number_rows import read_comma_rows, truncated
from bayesaction.io.options import Layout
from bayesaction.io.source import Source

_METHODS_WITH_DRAWS = ("sample", "variational", "laplace", "pathfinder", "generate_quantities")
_TAIL_BYTES = 1000


def is_stan(source: Source) -> bool:
    return re.search(rb'^(\xef\xbb\xbf)?"?# *stan_version_major', source.head, re.MULTILINE) is not None


def read_stan(sources: Sequence[Source], layout: Layout) -> Samples:
    files = {}
    runs: dict[tuple[str, str], str] = {}
    for source in sources:
        settings, columns, draws = _read_chain(source)
        runs.setdefault((settings.get("model", "a model"), settings["method"]), source.name)
        if len(runs) > 1:
            described = " and ".join(f"{name} ({model}, {method})" for (model, method), name in runs.items())
            raise InputError(f"{described} are not chains of one model and method. Read them separately.")
        files[source.name] = samples_from_stan(columns, draws[np.newaxis], settings["method"])
    return join_chains(files)


def _read_chain(source: Source) -> tuple[dict[str, str], list[str], Floats]:
    with source.open() as file:
        settings, header = _read_top(file)
        columns = _columns(source, settings, header)
        rows = read_comma_rows(source, file.tell(), len(columns))
    tail = source.as_array()[-_TAIL_BYTES:].tobytes()
    return settings, columns, rows[_leading_rows(source, settings, len(rows), tail) :]


def _read_top(file: BinaryIO) -> tuple[dict[str, str], str]:
    """The settings in the opening comments, and the header line."""
    settings: dict[str, str] = {}
    for raw in file:
        line = raw.decode("utf-8-sig", "replace").strip()
        if line and not line.startswith("#"):
            break
        key, _, value = line[1:].partition("=")
        settings.setdefault(key.strip(), value.removesuffix("(Default)").strip())
    else:
        line = ""
    # RStan names no method, but has a title.
    optimised = any(key.startswith("Point Estimate") for key in settings)
    settings.setdefault("method", "optimize" if optimised else "sample")
    return settings, line


def _columns(source: Source, settings: dict[str, str], header: str) -> list[str]:
    method = settings["method"]
    if method == "optimize":
        raise InputError(POINT_ESTIMATE.format(source.name))
    if "stan_version_major" not in settings or re.search(r"[^\w.:, ]|\w \w|,$", f"{method},{header}".removesuffix(",")):
        raise InputError(f"{source.name} has been changed since Stan wrote it. Use the original file.")
    if method not in _METHODS_WITH_DRAWS:
        raise InputError(f"{source.name} comes from Stan's {method} method, which makes no draws. Run sample.")
    if not header:
        raise truncated(source, "it has no header line")
    columns = [column.strip() for column in header.split(",")]
    last = columns[-1].removeprefix("g_")
    if settings.get("diagnostic_file") and {last, f"p_{last}", f"g_{last}"} <= set(columns):
        raise InputError(
            f"{source.name} is Stan's diagnostic file, whose values are on the unconstrained scale. Read the "
            "output file."
        )
    return columns


def _planned_rows(source: Source, settings: dict[str, str]) -> tuple[int, int] | None:
    """How many rows precede the draws and how many draws follow, where the settings tell."""

    def number(*keys: str) -> int:
        value = next((settings[key] for key in keys if key in settings), "0")
        if not re.fullmatch("[0-9]{1,18}", value):
            raise InputError(f"{source.name} gives {keys[0]} as {value[:40]!r}. Use the file as Stan wrote it.")
        return int(value)

    if "output_samples" in settings:
        return 1, number("output_samples")  # ADVI's first row is the approximation's mean.
    if settings["method"] == "laplace":
        return 0, number("draws")
    if settings["method"] != "sample":
        return None
    thin, warmup = max(number("thin"), 1), number("num_warmup", "warmup")
    iterations = number("num_samples") if "num_samples" in settings else number("iter") - warmup
    saved = warmup if settings.get("save_warmup") in ("1", "true") else 0
    return -(-saved // thin), -(-iterations // thin)


def _leading_rows(source: Source, settings: dict[str, str], rows: int, tail: bytes) -> int:
    """How many rows come before the draws. Refuses a file whose rows do not add up."""
    method = settings["method"]
    has_footer = b"Elapsed Time" in tail
    leading, draws = _planned_rows(source, settings) or (0, rows)
    if has_footer and rows == draws:
        leading = 0  # The fixed-parameter sampler skips warm-up, whatever the settings say.

    count = f"it has {rows} rows where its settings call for {leading + draws}"
    if rows < leading + draws:
        raise truncated(source, count)
    if rows > leading + draws:
        raise InputError(f"{source.name} is not as Stan wrote it: {count}. Pass each chain's original file.")
    if not draws:
        raise InputError(f"{source.name} holds no draws. Run Stan with num_samples above 0.")
    if method == "generate_quantities":  # States no count and, in older versions, has no footer.
        return _leading_rows_of_fit(source, Path(settings.get("fitted_params", "")), rows)
    if not has_footer and (method == "pathfinder" or not tail.endswith(b"\n")):
        raise truncated(source, "it does not end as Stan's files do")
    return leading


def _leading_rows_of_fit(source: Source, fitted: Path, rows: int) -> int:
    """Stan generates quantities for saved warm-up rows too, and only the fit's own file shows them."""
    for path in (source.path.parent / fitted, source.path.parent / fitted.name):
        if os.path.isfile(path) and is_stan(fit := Source.at(path)):  # noqa: PTH113 (never raises)
            with fit.open() as file:
                leading, draws = _planned_rows(fit, _read_top(file)[0]) or (0, 0)
            return leading if rows == leading + draws else 0
    return 0
