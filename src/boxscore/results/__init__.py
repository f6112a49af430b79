"""The frozen result of an evaluation, and the figures in it."""

from boxscore.results.records import ClassScores, Counts, Curve, Finding
from boxscore.results.result import Result
from boxscore.results.scoring import score_dataset, score_table

__all__ = ["ClassScores", "Counts", "Curve", "Finding", "Result", "score_dataset", "score_table"]
