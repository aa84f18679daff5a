"""How much this machine can hold."""

import math
import os


def machine_bytes() -> float:
    """Physical memory; no limit where the system does not tell."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else math.inf
