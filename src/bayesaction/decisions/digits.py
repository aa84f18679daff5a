"""Spells numbers for people, with no more digits than mean something."""

import math
from typing import Any

import numpy as np

_MOST_ENTRIES = 8


def with_error(value: Any, mcse: Any) -> str:
    """``value ± mcse``, both to the error's first digit, or to its second if the first is a 1."""
    if isinstance(value, np.ndarray) and np.shape(mcse) == value.shape:
        return _bracketed([with_error(*pair) for pair in zip(value, mcse, strict=True)])
    if isinstance(value, int | np.integer) and isinstance(mcse, float) and mcse >= 2:
        value = float(value)
    if not isinstance(value, float | complex) or not isinstance(mcse, float) or not 0 < mcse < math.inf:
        return spell(value)
    place = math.floor(math.log10(mcse / 1.95))
    return f"{_to_place(value, place)} ± {_to_place(mcse, place)}"


def _to_place(value: float | complex, place: int) -> str:
    if isinstance(value, complex):
        return f"({_to_place(value.real, place)}{'+-'[int(value.imag < 0)]}{_to_place(abs(value.imag), place)}j)"
    rounded = round(float(value), -place) + 0.0
    if -7 <= place <= 6 and abs(rounded) < 1e15:
        return f"{rounded:.{max(-place, 0)}f}"
    digits = math.floor(math.log10(abs(rounded))) - place if rounded and math.isfinite(rounded) else 0
    return f"{rounded:.{min(max(digits, 0), 16)}e}" if rounded else "0"


def spell(value: Any, digits: int = 6) -> str:
    """A number, label or vector that comes with no error. Whole numbers keep every digit; NaN is blank."""
    if isinstance(value, np.ndarray | list):
        return _bracketed([spell(each, digits) for each in value[: _MOST_ENTRIES + 1]])
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return f"{value:.{digits}g}" if isinstance(value, float | complex) else printable(str(value))


def _bracketed(entries: list[str]) -> str:
    return f"[{', '.join(entries[:_MOST_ENTRIES])}{', ...' if len(entries) > _MOST_ENTRIES else ''}]"


def printable(text: str) -> str:
    """Text from a user's file, with control characters spelt out so that a terminal does not obey them."""
    return text if text.isprintable() else "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
