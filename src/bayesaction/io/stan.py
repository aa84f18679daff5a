"""The CSV files of CmdStan, CmdStanPy, CmdStanR and RStan."""

import os
import re
from collections.abc import Sequence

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
        settings: dict[str, str] = {}
        for raw in file:
            line = raw.decode("utf-8-sig", "replace").strip()
            if line and not line.startswith("#"):
                break
            key, _, value = line[1:].partition("=")
            settings.setdefault(key.strip(), value.removesuffix("(Default)").strip())
        else:
            raise truncated(source, "it has no header line")
        if "stan_version_major" not in settings or re.search(r"[^\w.:, ]|,$", line):
            raise InputError(f"{source.name} has been changed since Stan wrote it. Use the original file.")
        settings["method"] = _method(source, settings)
        columns = [column.strip() for column in line.split(",")]
        rows = read_comma_rows(source, file, len(columns))
        file.seek(-min(_TAIL_BYTES, source.size), os.SEEK_END)
        tail = file.read()
    return settings, columns, rows[_leading_rows(source, settings, len(rows), tail) :]


def _method(source: Source, settings: dict[str, str]) -> str:
    # RStan names no method, but a title.
    optimised = any(key.startswith("Point Estimate") for key in settings)
    method = settings.get("method", "optimize" if optimised else "sample")
    if method == "optimize":
        raise InputError(POINT_ESTIMATE.format(source.name))
    if method not in _METHODS_WITH_DRAWS:
        raise InputError(
            f"{source.name} comes from Stan's {method!r} method, which makes no draws. Run sample."
        )
    return method


def _leading_rows(source: Source, settings: dict[str, str], rows: int, tail: bytes) -> int:
    """How many rows come before the draws. Refuses a file whose rows do not add up."""

    def number(*keys: str, default: int = 0) -> int:
        value = next((settings[key] for key in keys if key in settings), str(default))
        if not re.fullmatch("[0-9]{1,18}", value):
            raise InputError(
                f"{source.name} gives {keys[0]} as {value[:40]!r}. Use the file as Stan wrote it."
            )
        return int(value)

    method = settings["method"]
    has_footer = b"Elapsed Time" in tail
    leading, draws = 0, rows
    if method == "sample":
        thin, warmup = max(number("thin"), 1), number("num_warmup", "warmup")
        draws = -(-(number("num_samples") if "num_samples" in settings else number("iter") - warmup) // thin)
        # The fixed-parameter sampler skips warm-up whatever the header says, and still writes the footer.
        if settings.get("save_warmup") in ("1", "true") and not (has_footer and rows == draws):
            leading = -(-warmup // thin)
    elif method == "variational":
        leading, draws = (
            1,
            number("output_samples", default=rows - 1),
        )  # First comes the approximation's mean.
    elif method == "laplace":
        draws = number("draws", default=rows)
    elif method == "pathfinder" and not has_footer:
        raise truncated(source, "it lacks the timings with which Pathfinder ends")

    count = f"it has {rows} rows where its settings call for {leading + draws}"
    if rows < leading + draws:
        raise truncated(source, count)
    if rows > leading + draws:
        raise InputError(f"{source.name} is not as Stan wrote it: {count}. Pass each chain's original file.")
    if not draws:
        raise InputError(f"{source.name} holds no draws. Run Stan with num_samples above 0.")
    # Stand-alone generated quantities state no count and, in older versions, have no footer.
    if not (has_footer or tail.endswith(b"\n") or method == "generate_quantities"):
        raise truncated(source, "its last line has no line end")
    return leading
