"""Questions built on decisions."""
