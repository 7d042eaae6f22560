"""Timing and accuracy scripts. Run them from the repository's root, as `python -m benchmarks.speed`."""
