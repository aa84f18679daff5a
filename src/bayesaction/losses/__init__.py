"""Losses. Each is called as ``loss(theta, action)``."""

from typing import TYPE_CHECKING

from bayesaction.losses.base import Loss as Loss
from bayesaction.losses.catalogue import *  # noqa: F403
from bayesaction.losses.catalogue import CATALOGUE

if not TYPE_CHECKING:
    __all__ = ["Loss", *(kind.__name__ for kind in CATALOGUE.values())]
