"""The ``bayesaction`` command."""

from bayesaction.cli.app import main

__all__ = ["main"]
