"""``python -m bayesaction``."""

from bayesaction.cli import main

main(prog_name="bayesaction")
