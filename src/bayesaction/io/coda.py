"""The CODA files of JAGS and BUGS: an index, and one file for each chain."""

import re
from collections.abc import Sequence

import numpy as np

from bayesaction.adapters.samples import Samples
from bayesaction.adapters.tables import samples_from_table
from bayesaction.errors import InputError
from bayesaction.io.chains import join_chains
from bayesaction.io.number_rows import read_spaced_rows, truncated
from bayesaction.io.options import Layout
from bayesaction.io.source import Source

_INDEX_LINE = re.compile(r"\s*([^\W\d]\S*)\s+([0-9]{1,12})\s+([0-9]{1,12})\s*")


def is_coda(source: Source) -> bool:
    return _is_index(source) or _index_beside(source) is not None


def _is_index(source: Source) -> bool:
    first = _INDEX_LINE.fullmatch(source.head.partition(b"\n")[0].decode("utf-8-sig", "replace"))
    return first is not None and first[2] == "1" and bool(re.search("ind", source.path.name, re.IGNORECASE))


def _index_beside(chain: Source) -> str | None:
    """The index of CODAchain1.txt, CODA1.txt or run.out, as JAGS, OpenBUGS and WinBUGS name it."""
    if not re.match(rb"(\xef\xbb\xbf)?\s*[0-9]+[ \t]+\S+[ \t]*\r?\n", chain.head):
        return None
    stem, suffix = chain.path.stem, chain.path.suffix
    digits = stem[len(stem.rstrip("0123456789")) :]
    root = stem.removesuffix(digits).removesuffix("chain")
    names = [f"{root}{word}{number}{suffix}" for number in (digits, "") for word in ("index", "Index")]
    paths = (chain.path.with_name(name) for name in [*names, f"{stem}.ind", f"{root}.ind"])
    return next((str(path) for path in paths if path.is_file()), None)


def read_coda(sources: Sequence[Source], layout: Layout) -> Samples:
    """Read chains with one index for all or one each. An index that is not named is sought beside its chain."""
    indexes = [source for source in sources if _is_index(source)]
    chains = [source for source in sources if not _is_index(source)]
    if not chains:
        raise InputError(f"{indexes[0].name} is only CODA's index. Name the chain files as well.")
    if len(indexes) == 1:
        indexes *= len(chains)
    elif not indexes:
        beside = [_index_beside(chain) for chain in chains]
        indexes = [Source.at(path) for path in beside if path]
    if len(indexes) != len(chains):
        raise InputError("CODA needs one index file for all the chains, or one for each. Name them all.")
    return join_chains({chain.name: _read_chain(index, chain) for index, chain in zip(indexes, chains, strict=True)})


def _read_chain(index: Source, chain: Source) -> Samples:
    spans: list[tuple[str, int, int]] = []
    for line in filter(str.strip, index.text().split("\n")):
        entry = _INDEX_LINE.fullmatch(line)
        end = spans[-1][2] if spans else 0
        if entry is None or not end + 1 == int(entry[2]) <= int(entry[3]):
            raise InputError(
                f"{index.name} has the line {line[:60]!r}, where a name, its first row ({end + 1}) and its "
                "last row belong. Use the file as the sampler wrote it."
            )
        spans.append((entry[1], end, int(entry[3])))
    if not spans:
        raise truncated(index, "it names no node")

    rows = read_spaced_rows(chain)
    if len(rows) < spans[-1][2]:
        raise truncated(chain, f"it has {len(rows)} rows where the index calls for {spans[-1][2]}")
    if rows.shape != (spans[-1][2], 2):
        raise InputError(f"{chain.name} does not match the index {index.name}. Name the chain's own index.")

    # Nodes may be monitored over different iterations; only those that all share are joint draws.
    iterations = [rows[start:end, 0] for _, start, end in spans]
    numbers, monitors = np.unique(np.concatenate(iterations), return_counts=True)
    shared = numbers[monitors == len(spans)]
    if not len(shared) or any(not (np.diff(each) > 0).all() for each in iterations):
        raise InputError(f"The nodes of {chain.name} share no run of iterations. Check that {index.name} is its index.")
    columns = [
        rows[start + np.searchsorted(each, shared), 1] for (_, start, _), each in zip(spans, iterations, strict=True)
    ]
    return samples_from_table([([name for name, _, _ in spans], np.column_stack(columns))])
