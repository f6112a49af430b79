"""Score object detectors by each benchmark's own rules.

`evaluate(truth, predictions)` does the main job. Truth comes first everywhere.
"""

from boxscore.engine import average_precision
from boxscore.evaluation import evaluate, read_predictions, read_truth
from boxscore.geometry.box import iou
from boxscore.protocols import PROTOCOLS, Protocol
from boxscore.results import ClassScores, Counts, Curve, Finding, Result
from boxscore.support.errors import InputError
from boxscore.support.options import Options
from boxscore.support.version import VERSION as __version__
from boxscore.tables import Classes, Images, Predictions, Truth

__all__ = [
    "PROTOCOLS",
    "ClassScores",
    "Classes",
    "Counts",
    "Curve",
    "Finding",
    "Images",
    "InputError",
    "Options",
    "Predictions",
    "Protocol",
    "Result",
    "Truth",
    "__version__",
    "average_precision",
    "evaluate",
    "iou",
    "read_predictions",
    "read_truth",
]
