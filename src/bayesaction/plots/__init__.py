"""Pictures, on Matplotlib axes. A result's own picture is its ``plot()``; these two solve as they draw."""

from bayesaction.plots.losses import compare_losses, sensitivity

__all__ = ["compare_losses", "sensitivity"]
