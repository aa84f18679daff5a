"""Solvers: from a problem to its optimum."""
