"""Each folder imports only from those below it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import bayesaction

PACKAGE = Path(bayesaction.__file__).parent
LAYERS = [
    {"cli", "__main__", "__init__"},
    {"report", "plots"},
    {"io"},
    {"analysis"},
    {"decisions"},
    {"adapters"},
    {"solvers", "uncertainty"},
    {"losses"},
    {"posteriors", "actions"},
    {"kernels"},
    {"errors", "arrays", "orders"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
# Results import these inside their methods: plot, report, and a decision's evpi.
IMPORTED_ON_CALL = ("bayesaction.plots", "bayesaction.report", "bayesaction.analysis.value.perfect")


def upward_imports(path):
    own, tree = DEPTH[path.relative_to(PACKAGE).parts[0].removesuffix(".py")], ast.parse(path.read_text("utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "bayesaction":
            for name in (f"{node.module}.{each.name}" for each in node.names):
                on_call = node not in tree.body and name.startswith(IMPORTED_ON_CALL)
                if DEPTH.get(name.split(".")[1], 0) < own and not on_call:
                    yield f"{path.relative_to(PACKAGE)} imports {name}"


def test_imports_point_downwards():
    assert [each for path in PACKAGE.rglob("*.py") for each in upward_imports(path)] == []


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import bayesaction", {"numpy", "numba"}),
        (
            "import bayesaction as ba; repr(ba.decide([1, 2] * 500, 'absolute'))",
            {"scipy.stats", "scipy.optimize", "xarray", "pandas", "polars", "matplotlib", "sklearn"},
        ),
    ],
)
def test_heavy_libraries_load_only_on_use(code, absent):
    program = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert absent.isdisjoint(loaded.split())
