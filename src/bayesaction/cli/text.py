"""Keeping users' text as text in a terminal and a spreadsheet."""

import re

# Control characters, and those that break a line or reorder its text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")


def printable(text: str) -> str:
    """The text with anything that a terminal would obey spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def inert(text: str) -> str:
    """The text, marked with an apostrophe if a spreadsheet would take it for a formula."""
    return "'" + printable(text) if _FORMULA.match(text) else printable(text)
