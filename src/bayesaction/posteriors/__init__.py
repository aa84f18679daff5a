"""Posteriors. Each answers the same few queries, for a flat list of cells."""
