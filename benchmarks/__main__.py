"""``python -m benchmarks [NAME ...]`` prints the speed tables: every module here that defines `run`."""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import HEADER

timed = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef run()" in path.read_text())
for name in sys.argv[1:] or timed:
    module = import_module(f"benchmarks.{name}")
    print(f"\n### {name}\n\n{getattr(module, 'HEADER', HEADER)}")
    module.run()
