"""Findings about a protocol that does not fit the data in the way that its name suggests."""

from collections.abc import Iterator

from boxscore.results.records import Finding
from boxscore.results.result import Result

ULTRALYTICS_DIFFERS = {
    "oriented": "compares oriented boxes by ProbIoU, and boxscore by exact polygon IoU",
    "keypoints": "takes 0.53 of the box as an object's area, and boxscore takes the stored area",
    "mask": "compares masks at its model's resolution, and boxscore at the image's",
}
# That release compares oriented boxes as polygons too.
ULTRALYTICS_AGREES = "ultralytics-8.4.277", "oriented"


def protocol_caveats(result: Result, *, verified: bool) -> Iterator[Finding]:
    """`verified` says whether the truth had verified image labels."""
    rules = result.rules
    if rules.federated and not verified:
        yield Finding(
            "no-verified-labels",
            "These rules score a class only on images where it was verified, but the truth has "
            "no verified labels. Every class was scored on every image, which can only lower mAP. "
            "For the benchmark's figure, use LVIS's own annotation file, or give Open Images' "
            "labels with --image-labels.",
        )
    if verified and not rules.federated:
        yield Finding(
            "federated-truth",
            "The truth verifies only some classes on each image, but these rules count a detection "
            "of any other class as a false alarm, which lowers mAP. "
            "--protocol lvis or openimages, scoring class by class, leaves those out.",
        )
    unpredicted = ((result.tally.objects > 0) & (result.tally.detections == 0)).sum()
    if "hierarchy" in result.options and unpredicted:
        yield Finding(
            "hierarchy-not-predicted",
            f"Classes with objects but no scored detections, and so an AP of 0: {unpredicted:,}. "
            "The hierarchy copies objects to their parent classes. Detections are never copied, "
            "so the predictions must name the parent classes themselves.",
        )
    differs = rules.name.startswith("ultralytics") and rules.geometry in ULTRALYTICS_DIFFERS
    if differs and (rules.name, rules.geometry) != ULTRALYTICS_AGREES:
        yield Finding(
            "ultralytics-geometry",
            f"Ultralytics {ULTRALYTICS_DIFFERS[rules.geometry]}, so its own figure will differ.",
        )
