"""Sets up a virtual environment beside this file, and runs the demo, the tests or the benchmarks in it."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent

# Each task: what to install, and the modules to run. Further arguments go to the last of them.
TASKS = {
    "demo": (".", [["bayesaction", "decide", "examples/bakery.csv", "--var", "demand", "--loss", "pinball(0.9)"]]),
    "test": (".[dev]", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", "-n", "auto"]]),
    "bench": (".[bench]", [["benchmarks"]]),
}


def environment(task, requirement):
    """Its Python. It is installed again only when pyproject.toml changes."""
    folder = ROOT / f".venv-{task}"
    python, stamp = folder / ("Scripts" if os.name == "nt" else "bin") / "python", folder / "installed-from.toml"
    project = (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != project:
        print(f"Installing into {folder.name} ...", file=sys.stderr)
        venv.create(folder, with_pip=True)
        call(python, "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", requirement)
        stamp.write_bytes(project)
    return python


def call(python, *arguments):
    if status := subprocess.run([python, "-m", *arguments], cwd=ROOT, check=False).returncode:
        sys.exit(status)


def main(task="", *further):
    if task not in TASKS:
        sys.exit(f"Usage: python run.py {' | '.join(TASKS)} [ARGUMENT ...]")
    requirement, steps = TASKS[task]
    python = environment(task, requirement)
    for step in steps:
        call(python, *step, *(further if step is steps[-1] else ()))


if __name__ == "__main__":
    main(*sys.argv[1:])
