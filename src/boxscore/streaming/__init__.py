"""Scoring inside a training loop: batches are matched as they come, and only the matches stay."""

from boxscore.streaming.evaluator import Evaluator

__all__ = ["Evaluator"]
