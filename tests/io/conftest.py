import numpy as np
import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def save(content, name="draws.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def by_element():
    """Every model element's draws, by name."""

    def flatten(samples, var=None):
        return {
            name: column.tolist()
            for variable in samples.select(var)
            for name, column in zip(
                variable.labels.element_names(),
                np.asarray(variable.values).reshape(-1, variable.labels.size).T,
                strict=True,
            )
        }

    return flatten
