"""One module per file format, each ending in a `Truth` or `Predictions`. All leniency is here."""

from boxscore.formats.loading import load_predictions, load_tables, load_truth, other_readings
from boxscore.formats.registry import FORMATS

__all__ = ["FORMATS", "load_predictions", "load_tables", "load_truth", "other_readings"]
