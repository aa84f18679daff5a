"""Compiled loops and the thread pool. They see plain arrays and know nothing of axes or labels."""
