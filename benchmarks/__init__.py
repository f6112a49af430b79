"""Runs boxscore beside other evaluators: `python -m benchmarks`."""
