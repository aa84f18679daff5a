"""Draws from files."""

from bayesaction.io.reading import read

__all__ = ["read"]
