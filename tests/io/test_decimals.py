import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesaction.io.number_rows import parse_number_rows


def parsed(text, width):
    result = parse_number_rows(np.frombuffer(text.encode(), np.uint8), ",", width)
    return result and result[0]


def test_every_precision_rounds_as_python_does():
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000) * 10.0 ** rng.integers(-30, 30, 2000)
    rows = [[f"{value:.{digits}{style}}" for digits in range(20) for style in "gf"] for value in values]
    assert np.array_equal(parsed("\n".join(map(",".join, rows)), 40), [list(map(float, row)) for row in rows])


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.text("0123456789.eE+- ", max_size=24), min_size=2, max_size=2))
def test_whatever_is_accepted_is_what_python_reads(fields):
    numbers = parsed(",".join(fields), 2)
    assert numbers is None or numbers.tolist() == [list(map(float, fields))]
