"""Turns the evidence from every cell into one warning, or none."""

from collections.abc import Callable, Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from bayesaction.arrays import Floats, Mask
from bayesaction.posteriors.base import Posterior
from bayesaction.posteriors.points import Points
from bayesaction.posteriors.weights import effective_size
from bayesaction.uncertainty.assess import Errors

RHAT_LIMIT = 1.01
FEWEST_EFFECTIVE_DRAWS = 100
FEWEST_INDEPENDENT_DRAWS = 20  # No autocorrelation has to be estimated, so fewer will do.
_FALSE_ALARM_RATE = 1e-3  # For a whole healthy decision, however many cells it has.
_NOISE_IN_AUTOCORRELATION = 0.5  # Added to the threshold, since the noise that chains are held to is itself estimated.


class Doubt(NamedTuple):
    phrase: str
    remedy: str
    cells: Mask
    figure: Floats | None = None
    """The larger, the worse. It is printed through `spelling`."""
    spelling: Callable[[float], str] = str


def collapsed_weights(posterior: Posterior) -> Doubt | None:
    if not isinstance(posterior, Points) or posterior.weights is None or posterior.sampling is None:
        return None
    counts = posterior.sampling.counts
    size = np.broadcast_to(effective_size(posterior.weights, counts), posterior.cells)
    draws = posterior.size if counts is None else counts.sum()
    return Doubt(
        "the weights have collapsed",
        "Draw from a proposal nearer to the posterior.",
        size < min(FEWEST_EFFECTIVE_DRAWS, draws / 10),
        -size,
        lambda figure: f"{-figure:.3g} effective of {draws:,.0f} draws",
    )


def doubts_of(posterior: Posterior, errors: Errors, all_cells: int) -> Iterator[Doubt]:
    action, risk = errors.of_action, errors.of_risk
    if action is None or risk is None or posterior.sampling is None:
        return
    collapsed = collapsed_weights(posterior)
    sound = np.ones(posterior.cells, bool) if collapsed is None else ~collapsed.cells
    if collapsed:
        yield collapsed
    significant = -NormalDist().inv_cdf(_FALSE_ALARM_RATE / (2 * all_cells))

    apart = [
        (each.rhat > RHAT_LIMIT) & (each.disagreement > significant + _NOISE_IN_AUTOCORRELATION)
        for each in (action, risk)
    ]
    disagree = (apart[0] | apart[1]) & sound
    several = len(posterior.sampling.chain_lengths) > 1
    yield Doubt(
        "the chains disagree" if several else "the first and second half of the draws disagree",
        "Run longer chains or drop more warm-up." + ("" if several else _IF_INDEPENDENT),
        disagree,
        np.fmax(action.rhat, risk.rhat),
        lambda figure: f"R-hat {figure:.2f}",
    )

    independent = posterior.sampling.independent
    fewest = FEWEST_INDEPENDENT_DRAWS if independent else FEWEST_EFFECTIVE_DRAWS
    varies = (action.mcse != 0) | (risk.mcse != 0)
    yield Doubt(
        "there are too few effective draws",
        "Take more draws." + ("" if independent or several else _IF_INDEPENDENT),
        (action.ess < fewest) & varies & sound & ~disagree,
        -action.ess,
        lambda figure: f"{-figure:.0f}",
    )

    significant = -NormalDist().inv_cdf(10 * _FALSE_ALARM_RATE / all_cells)
    # The action's error needs a finite variance; the risk needs a mean that is clearly finite.
    heavy = [
        each.tail_index > limit * (1 + significant / np.sqrt(np.fmax(each.tail_draws, 1)))
        for each, limit in ((action, 0.5), (risk, 0.8))
    ]
    yield Doubt(
        "the tails are so heavy that a few draws decide the answer",
        "Choose a loss that grows more slowly, or check that the posterior has the moments this one needs.",
        (heavy[0] | heavy[1]) & sound,
        np.fmax(action.tail_index, risk.tail_index),
        lambda figure: f"tail index {figure:.2f}",
    )
    for phrase, cells in errors.doubts.items():
        yield Doubt(phrase, "Take more draws.", cells & sound)


_IF_INDEPENDENT = " If their order means nothing, say so with Draws(..., independent=True) (--independent)."


def summarise(doubts: Sequence[tuple[Doubt, Callable[[int], str]]], all_cells: int) -> list[str]:
    """One sentence for each kind of doubt, naming its worst cell. Each doubt comes with its cells' names."""
    sentences = []
    for phrase in dict.fromkeys(doubt.phrase for doubt, _ in doubts if doubt.cells.any()):
        worst: list[tuple[float, str]] = []
        count, remedy = 0, ""
        for doubt, name in doubts:
            if doubt.phrase == phrase and doubt.cells.any():
                figures = np.zeros(len(doubt.cells)) if doubt.figure is None else doubt.figure
                cell = int(np.where(doubt.cells, figures, -np.inf).argmax())
                detail = "" if doubt.figure is None else f" ({doubt.spelling(figures[cell])})"
                worst.append((figures[cell], name(cell) + detail))
                count, remedy = count + int(doubt.cells.sum()), doubt.remedy
        example = max(worst, key=lambda each: each[0])[1]
        where = example if count == 1 else f"{count:,} of {all_cells:,} cells, the worst being {example}"
        sentences.append(f"{phrase[0].upper()}{phrase[1:]} for {where}. {remedy}")
    return sentences
