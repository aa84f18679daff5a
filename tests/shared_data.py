"""Real files with known answers. They are not part of the project, so tests that need them may skip."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the folder of real files is absent")


def expected():
    return json.loads((DATA / "expected.json").read_text()) if DATA.is_dir() else {}
