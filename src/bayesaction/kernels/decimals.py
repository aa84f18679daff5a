"""Rows of decimal numbers, from text."""

import numpy as np

from bayesaction.arrays import Array, Floats, Indices, Mask
from bayesaction.kernels.compile import kernel

_NEWLINE, _RETURN, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E, _CAPITAL_E = b"\n\r +-.09eE"
# Up to these, a double holds the digits and the power of ten exactly, so one division rounds correctly.
_EXACT_DIGITS = 2**53
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])


@kernel
def hold_values(text: Array, starts: Indices, comment: int) -> Mask:
    """Which of the lines that begin at `starts` are neither blank nor start with the byte `comment`."""
    found = np.empty(len(starts), np.bool_)
    for line, at in enumerate(starts):
        while at < len(text) and (text[at] == _SPACE or text[at] == _RETURN):
            at += 1
        found[line] = at < len(text) and text[at] != _NEWLINE and text[at] != comment
    return found


@kernel
def parse_rows(text: Array, starts: Indices, separator: int, numbers: Floats, others: Array) -> int:
    """Fill a row of `numbers` from the line at each of `starts`. `text` ends with a newline.

    A field that is not a short decimal gets NaN, and is copied to `others` as a line of its own. Returns the
    length of that text, or -1 if a line has too few or too many fields.
    """
    copied = 0
    one = np.uint64(1)  # Unsigned positions spare Numba's check for negative indices.
    for row in range(len(starts)):
        at = np.uint64(starts[row])
        for column in range(numbers.shape[1]):
            while text[at] == _SPACE:
                at += one
            first = at
            negative = text[at] == _MINUS
            at += np.uint64(negative)
            digits, count, power = 0, 0, 0
            while _ZERO <= text[at] <= _NINE:
                digits, count, at = 10 * digits + text[at] - _ZERO, count + 1, at + one
            if text[at] == _POINT:
                at += one
                while _ZERO <= text[at] <= _NINE:
                    digits, power, at = 10 * digits + text[at] - _ZERO, power - 1, at + one
                count -= power
            if (text[at] == _E or text[at] == _CAPITAL_E) and (text[at + one] == _PLUS or text[at + one] == _MINUS):
                sign, exponent = -1 if text[at + one] == _MINUS else 1, -1
                at += one + one
                while _ZERO <= text[at] <= _NINE and exponent < 999:
                    exponent, at = 10 * max(exponent, 0) + text[at] - _ZERO, at + one
                power = power + sign * exponent if exponent >= 0 else 999
            while text[at] == _RETURN:
                at += one

            ended = text[at] == separator or text[at] == _NEWLINE
            if ended and 0 < count <= 18 and digits <= _EXACT_DIGITS and abs(power) < len(_EXACT_POWERS):
                size = digits / _EXACT_POWERS[-power] if power < 0 else digits * _EXACT_POWERS[power]
                numbers[row, column] = size * (1.0 - 2.0 * negative)
            else:
                numbers[row, column] = np.nan
                at = first
                while text[at] != separator and text[at] != _NEWLINE:
                    others[copied] = text[at]
                    copied, at = copied + 1, at + one
                others[copied] = _NEWLINE
                copied += 1
            if (text[at] == _NEWLINE) != (column == numbers.shape[1] - 1):
                return -1
            at += one
    return copied
