"""The ways in which the numbers of boxes can be read."""

from typing import NamedTuple

from boxscore.alignment.frames import Frame
from boxscore.alignment.units import out_of_frame, to_pixels
from boxscore.analysis.diagnosis.probes import Probes, Targets
from boxscore.support.options import Options
from boxscore.tables import Instances, Predictions, Truth
from boxscore.tables.layouts import LAYOUTS

WORDING = {
    "xyxy": "two corners",
    "xywh": "a corner and a size",
    "cxcywh": "a centre and a size",
    "stretch": "the image stretched to {width:g}x{height:g}",
    "letterbox": "the image letterboxed to {width:g}x{height:g}",
    "fit": "the image resized to fit {width:g}x{height:g}",
    "shorter": "the image resized to a shorter side of {width:g}",
    "scale": "the image scaled by {factor:.4g}",
}


class Reading(NamedTuple):
    """One way to read the boxes of both sides."""

    truth_boxes: str
    pred_boxes: str
    pred_resize: Frame | None

    @staticmethod
    def of(truth: Truth, predictions: Predictions, options: Options) -> Reading:
        """The reading that the tables and options have now."""
        pred_boxes = options.get("pred_boxes", predictions.layout)
        return Reading(options.get("truth_boxes", truth.layout), pred_boxes, Frame.of(options))

    def targets(self, truth: Truth) -> Targets:
        """The objects, in pixels if image sizes are known."""
        return Targets.of(_in_pixels_if_sized(truth.replace(layout=self.truth_boxes)))

    def probes(self, predictions: Predictions, truth: Truth) -> Probes:
        """The detections, likewise."""
        predictions = predictions.replace(layout=self.pred_boxes)
        if self.pred_resize:
            predictions = out_of_frame(predictions, self.pred_resize, truth)
        return Probes.of(_in_pixels_if_sized(predictions))


def _in_pixels_if_sized[T: Instances](table: T) -> T:
    return table if table.images.sizes is None else to_pixels(table)


def cause_of(option: str, reading: Reading, now: Reading) -> str:
    """Says how one option of a reading differs from the present one."""
    if option == "pred_resize":
        if (frame := reading.pred_resize) is None:
            return "the predicted boxes are in the image's own frame"
        place = WORDING[frame.kind].format(**frame._asdict(), factor=frame.width / frame.height)
        return f"the predicted boxes are on {place}"
    name, old = getattr(reading, option), getattr(now, option)
    form, y_first, normalised = LAYOUTS[name]
    meaning = WORDING[form] + ", y first" * y_first
    if normalised or LAYOUTS[old].normalised:
        meaning += ", as fractions of the image" if normalised else ", in pixels"
    side = "true" if option == "truth_boxes" else "predicted"
    return f"the {side} boxes are {name} ({meaning}), not {old}"
