"""Choosing between options whose payoffs are uncertain."""
