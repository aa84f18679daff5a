import matplotlib.pyplot as plt
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _offscreen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def draws(rng):
    return rng.gamma(4, 10, 2000)


@pytest.fixture
def awkward_names():
    return ["<script>alert(1)</script>", r"$5 or $\frac 1$", "_under", "W" * 300, "red\x1b[31m"]
