"""Searches for another way to read the input, and tries what it finds with the real engine."""

from boxscore.analysis.diagnosis.repairs.trial import Verdict, try_repairs

__all__ = ["Verdict", "try_repairs"]
