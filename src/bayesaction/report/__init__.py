"""Decisions as HTML: in a notebook, and as a page to hand over."""
