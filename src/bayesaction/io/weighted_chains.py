"""The text chains of GetDist, CosmoMC, MontePython, Cobaya and MultiNest.

A row is a weight, minus a log density, and the parameters.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from bayesaction.adapters.labels import Labels
from bayesaction.adapters.samples import Samples, Variable
from bayesaction.arrays import Floats
from bayesaction.errors import InputError
from bayesaction.io.chains import join_chains
from bayesaction.io.number_rows import read_spaced_rows, unnamed_columns
from bayesaction.io.options import Layout
from bayesaction.io.source import Source

_COBAYA_HEADER = re.compile(rb"(\xef\xbb\xbf)?#\s*weight\s+minuslogpost\s")
_SPACED_NUMBERS = re.compile(rb"(\xef\xbb\xbf)?(#[^\n]*\n|\s)*+([-+.0-9][-+.0-9eE]*+[ \t]++)[-+.0-9]")
_SAMPLER_COLUMN = re.compile(r"minuslogpost|(minuslogprior|chi2)(__.*)?")
_EQUAL_WEIGHTS = re.compile(r"post_equal_weights\.dat$")
_UNWEIGHTED_POINTS = re.compile(r"(dead|phys_live|live|ev)(-birth)?\.(txt|points|dat)$")


def is_weighted_chain(source: Source) -> bool:
    if _COBAYA_HEADER.match(source.head):
        return True
    if not _SPACED_NUMBERS.match(source.head):
        return False
    # A comment above the numbers may be a table's header.
    return _beside(source, ".paramnames") is not None or not source.head.startswith(b"#")


def read_weighted_chains(sources: Sequence[Source], layout: Layout) -> Samples:
    return join_chains({source.name: _read_chain(source) for source in sources})


def _read_chain(source: Source) -> Samples:
    rows = read_spaced_rows(source)
    names = _parameter_names(source)
    if _UNWEIGHTED_POINTS.search(source.path.name) and rows.shape[1] > 1 and not _sums_to_one(rows[:, 0]):
        raise InputError(
            f"{source.name} holds a nested sampler's raw points, which carry no posterior weights. Read the "
            "run's main .txt file."
        )
    if _EQUAL_WEIGHTS.search(source.path.name):
        # No weight column here, and the log likelihood comes last.
        rows = np.column_stack([np.full(len(rows), 1 / len(rows)), -rows[:, -1], rows[:, :-1]])
    weights = rows[:, 0]
    if names is None:
        if rows.shape[1] < 3 or not _sums_to_one(weights):
            raise unnamed_columns(source)
        names = [f"p{column + 1}" for column in range(rows.shape[1] - 2)]
    if len(names) != rows.shape[1] - 2:
        raise InputError(
            f"{source.name} has {rows.shape[1]} columns, but a weight, a log density and its {len(names)} named "
            f"parameters make {len(names) + 2}. Check that the names belong to this run."
        )
    if len(set(names)) < len(names):
        raise InputError(f"{source.name} names a parameter twice. Give each its own name.")
    _refuse_tempered(source)

    template = Variable(rows, Labels(""))
    if np.isfinite(weights).all() and (weights == np.floor(weights)).all() and weights.sum() > 1:
        template = replace(template, counts=weights[np.newaxis])
    else:
        # Reweighted Metropolis chains keep their order; nested samplers scale their weights to 1.
        nested = _sums_to_one(weights) or weights.max() == 1
        template = replace(template, weights=weights[np.newaxis], independent=bool(nested))

    variables = []
    end = 1
    for auxiliary, run in groupby(["minuslogpost", *names], lambda name: bool(_SAMPLER_COLUMN.fullmatch(name))):
        labels = Labels.of_columns(list(run))
        start, end = end, end + labels.size
        values = rows[np.newaxis, :, start:end]
        variables.append(replace(template, values=values, labels=labels, auxiliary=auxiliary))
    return Samples(tuple(variables))


def _sums_to_one(weights: Floats) -> bool:
    return bool(((weights >= 0) & (weights <= 1)).all() and abs(weights.sum() - 1) < 1e-3)


def _parameter_names(source: Source) -> list[str] | None:
    if _COBAYA_HEADER.match(source.head):
        return source.text().partition("\n")[0][1:].split()[2:]
    if listed := _beside(source, ".paramnames"):
        # A name is followed by its LaTeX, and marked with * if it is derived.
        return [line.split()[0].rstrip("*") for line in listed.text().split("\n") if line.strip()]
    return None


def _refuse_tempered(source: Source) -> None:
    settings = _beside(source, ".updated.yaml")
    heat = settings and re.search(r"^ +temperature: *([0-9]+\.?[0-9]*) *$", settings.text(), re.MULTILINE)
    if heat and float(heat[1]) != 1:
        raise InputError(
            f"{source.name} was sampled at temperature {heat[1]}, so it is wider than the posterior. Load it "
            "with Cobaya, call reset_temperature(), and pass the samples and weights to ba.Draws."
        )


def _beside(source: Source, ending: str) -> Source | None:
    """The run's file with this ending: for root_1.txt or root.1.txt, root.paramnames."""
    stem = source.path.stem
    roots = stem, re.sub(r"[._][0-9]+$|post_equal_weights$|_equal_weights$", "", stem)
    paths = (source.path.parent / (root + ending) for root in roots)
    return next((Source.at(path) for path in paths if path.is_file()), None)
