"""The analyses and the CSV export, on data that is already loaded and scored.

The peers' error types and confusion matrices follow slightly different rules, so those answers are
not compared here. The tests compare TIDE with tidecv.
"""

import json
import math
import tempfile
from pathlib import Path

from benchmarks.case import OURS, Case, Workload, box_workload

RESAMPLES, PEER_RESAMPLES = 1000, 50
SCALED_HOTCOCO = f"hotcoco (scaled up from {PEER_RESAMPLES})"
SLICES = 10
COCO = box_workload("coco")


def write_two_models(folder, seed):
    """The second model is the first without every tenth detection."""
    COCO.write(folder, seed)
    records = json.loads((folder / "dt.json").read_text())
    del records[::10]
    (folder / "dt-b.json").write_text(json.dumps(records))


def our_result(folder, predictions="dt.json"):
    import boxscore

    return boxscore.evaluate(folder / "gt.json", folder / predictions)


def hotcoco_evaluation(folder, predictions="dt.json"):
    import hotcoco

    truth = hotcoco.COCO(str(folder / "gt.json"))
    evaluation = hotcoco.COCOeval(truth, truth.loadRes(str(folder / predictions)), "bbox")
    evaluation.evaluate()
    return evaluation


def vernier_inputs(folder):
    from vernier.instance import CocoDataset

    from benchmarks.suites.boxes import detection_matrix

    return CocoDataset.from_json((folder / "gt.json").read_bytes()), detection_matrix(folder)


def our_comparison(folder):
    from boxscore.analysis.uncertainty import compare

    a, b = our_result(folder), our_result(folder, "dt-b.json")
    return lambda: [compare(a, b, resamples=RESAMPLES).difference]


def hotcoco_comparison(folder):
    import hotcoco

    a, b = hotcoco_evaluation(folder), hotcoco_evaluation(folder, "dt-b.json")
    return lambda: [hotcoco.compare(a, b, n_bootstrap=PEER_RESAMPLES)["deltas"]["AP"]]


def our_tide(folder):
    from boxscore.analysis.errors import error_breakdown

    result = our_result(folder)
    return lambda: [error_breakdown(result).mAP]


def hotcoco_tide(folder):
    evaluation = hotcoco_evaluation(folder)
    return lambda: [evaluation.tide_errors()["ap_base"]]


def vernier_tide(folder):
    from vernier.instance import error_decomposition

    inputs = vernier_inputs(folder)
    return lambda: [error_decomposition(*inputs).baseline_map]


def our_confusion(folder):
    """Of every detection, as the peers do by default."""
    from boxscore.analysis.errors import confusion_matrix

    result = our_result(folder)
    return lambda: [confusion_matrix(result, score_cutoff=-math.inf).matrix.sum()]


def hotcoco_confusion(folder):
    evaluation = hotcoco_evaluation(folder)
    return lambda: [evaluation.confusion_matrix()["matrix"].sum()]


def vernier_confusion(folder):
    import polars  # noqa: F401  # It would otherwise be imported inside the timed call.
    from vernier.instance import confusion_matrix

    inputs = vernier_inputs(folder)
    return lambda: [confusion_matrix(*inputs)["count"].sum()]


def our_calibration(folder):
    from boxscore import calibration

    result = our_result(folder)
    return lambda: [calibration(result).ECE]


def hotcoco_calibration(folder):
    evaluation = hotcoco_evaluation(folder)
    return lambda: [evaluation.calibration()["ece"]]


def image_parts(folder):
    ids = [image["id"] for image in json.loads((folder / "gt.json").read_text())["images"]]
    return {str(part): ids[part::SLICES] for part in range(SLICES)}


def our_slices(folder):
    from boxscore import slices

    result = our_result(folder)
    part_of = {image: part for part, images in image_parts(folder).items() for image in images}
    return lambda: [slices(result, part_of).parts["0"].metrics["mAP"]]


def hotcoco_slices(folder):
    evaluation, parts = hotcoco_evaluation(folder), image_parts(folder)
    return lambda: [evaluation.slice_by(parts)["0"]["AP"]]


def our_image_review(folder):
    from boxscore import image_outcomes, label_suspects

    result = our_result(folder)

    def timed():
        outcomes = image_outcomes(result, score_cutoff=-math.inf)
        return [outcomes.hits.sum(), label_suspects(result, score_cutoff=0.5).total]

    return timed


def hotcoco_image_review(folder):
    evaluation = hotcoco_evaluation(folder)
    return lambda: [len(evaluation.image_diagnostics()["label_errors"])]


def saving(save):
    def timed():
        with tempfile.TemporaryDirectory() as scratch:
            save(Path(scratch, "detections.csv"))
        return []

    return timed


def detection_table(folder):
    from boxscore import to_table

    return to_table(our_result(folder), "detections")


def our_csv(folder):
    return saving(detection_table(folder).save)


def pandas_csv(folder):
    return saving(detection_table(folder).to_pandas().to_csv)


CASES = [
    # hotcoco would take minutes over all the resamples, so its time for fewer is scaled up.
    Case(
        f"coco, {RESAMPLES:,} paired resamples",
        Workload("coco-two-models", write_two_models),
        {OURS: our_comparison, SCALED_HOTCOCO: hotcoco_comparison},
        scale={SCALED_HOTCOCO: RESAMPLES / PEER_RESAMPLES},
    ),
    Case(
        "coco, TIDE",
        COCO,
        {OURS: our_tide, "hotcoco": hotcoco_tide, "vernier": vernier_tide},
        tolerance=None,
    ),
    Case(
        "coco, confusion matrix",
        COCO,
        {OURS: our_confusion, "hotcoco": hotcoco_confusion, "vernier": vernier_confusion},
        tolerance=None,
    ),
    Case("coco, calibration", COCO, {OURS: our_calibration, "hotcoco": hotcoco_calibration}),
    Case(f"coco, {SLICES} slices", COCO, {OURS: our_slices, "hotcoco": hotcoco_slices}),
    Case(
        "coco, image outcomes and suspect labels",
        COCO,
        {OURS: our_image_review, "hotcoco": hotcoco_image_review},
        tolerance=None,
    ),
    Case("coco, detections as CSV", COCO, {OURS: our_csv, "pandas": pandas_csv}, tolerance=None),
]
