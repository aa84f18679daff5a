"""Runs peers that are written in R, with the Rscript named in the variable RSCRIPT or else the one on the path."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np


@cache
def rscript_with(package):
    """An Rscript that has the package, or `None`."""
    for command in filter(shutil.which, (os.environ.get("RSCRIPT", "Rscript"), "Rscript")):
        if subprocess.run([command, "-e", f"library({package})"], capture_output=True, check=False).returncode == 0:
            return command
    return None


def in_r(package, script, table=None):
    """The numbers that the script prints. It finds `table` in the data frame `draws`."""
    with tempfile.TemporaryDirectory() as folder:
        opening = f"suppressMessages(library({package}))\n"
        if table is not None:
            np.savetxt(Path(folder, "draws.txt"), table, "%.17g")
            opening += 'draws <- read.table("draws.txt")\n'
        Path(folder, "script.R").write_text(opening + script)
        command = [rscript_with(package), "script.R"]
        printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return np.loadtxt(printed.splitlines())
