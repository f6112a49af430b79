"""`torchmetrics.detection.MeanAveragePrecision`, on boxscore's engine."""

from boxscore.support.errors import import_extra

import_extra("torchmetrics", "torchmetrics", "MeanAveragePrecision")

from boxscore.compat.torchmetrics.metric import MeanAveragePrecision  # noqa: E402

__all__ = ["MeanAveragePrecision"]
