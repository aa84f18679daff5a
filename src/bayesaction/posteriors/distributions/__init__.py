"""Posteriors that come without draws: tables of probabilities, SciPy's distributions and log densities."""
