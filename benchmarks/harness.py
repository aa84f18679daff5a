"""Times bayesaction beside a peer in the same run, after checking that the two agree."""

import time
from typing import Any, NamedTuple

import numpy as np

HEADER = "| job | bayesaction | peer | peer's time | speed-up | target |\n| --- | --- | --- | --- | --- | --- |"
_SECONDS_EACH = 1.0
_MOST_RUNS = 200


class Peer(NamedTuple):
    """`run` returns what our side returns. `target` is the speed-up aimed for; 1/4 means within 4 times.

    `check(ours, theirs)` asserts agreement; the default compares arrays to nine digits.
    """

    name: str
    run: Any
    target: float | None = None
    check: Any = None


def close(rtol=1e-9, atol=1e-12):
    def check(ours, theirs):
        for mine, other in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(mine, other, rtol=rtol, atol=atol)

    return check


def best_time(run):
    """The result of a warm-up call, and the least of up to a second's worth of further ones."""
    result, times = run(), []
    while sum(times) < _SECONDS_EACH and len(times) < _MOST_RUNS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return result, min(times)


def compare(job, ours, *peers):
    """Print a row for each peer. `ours` and each peer return a tuple of arrays, such as (action, risk)."""
    result, seconds = best_time(ours)
    for peer in peers:
        theirs, peer_seconds = best_time(peer.run)
        (peer.check or close())(result, theirs)
        print_row(job, seconds, peer.name, peer_seconds, peer.target)


def print_row(job, seconds, peer, peer_seconds, target=None):
    ratio = peer_seconds / seconds
    goal = "" if target is None else f"{target:.3g}×" + ("" if ratio >= target else ", **missed**")
    print(f"| {job} | {spell(seconds)} | {peer} | {spell(peer_seconds)} | {ratio:.3g}× | {goal} |", flush=True)


def spell(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def answer(decision):
    return decision.action, decision.risk
