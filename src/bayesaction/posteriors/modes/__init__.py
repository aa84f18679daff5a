"""The most probable value: counted, or the peak of a density."""
