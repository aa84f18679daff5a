"""Gaussians and their mixtures."""
