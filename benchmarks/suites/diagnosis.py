"""What diagnosis adds to a healthy run: the default beside `as_is`, which skips it."""

from functools import partial
from importlib import import_module

from benchmarks.case import OURS, Case, box_workload

SMALL_CALLS, IMAGES_PER_CALL = 1000, 10


def from_files(folder, *, findings=False, **options):
    import boxscore

    # Imports are not timed, and reading findings would make these.
    for name in "cap", "coverage", "duplicates", "labels", "ties":
        import_module(f"boxscore.analysis.diagnosis.notes.{name}")
    import_module("boxscore.results.caveats")

    def timed():
        result = boxscore.evaluate(folder / "gt.json", folder / "dt.json", **options)
        if findings:
            result.findings  # noqa: B018  # They are worked out when first read.
        return result.metrics.values()

    return timed


def from_tables(folder, **options):
    import boxscore

    truth = boxscore.read_truth(folder / "gt.json")
    predictions = boxscore.read_predictions(folder / "dt.json")
    return lambda: boxscore.evaluate(truth, predictions, **options).metrics.values()


def small_calls(folder, **options):
    """Each call takes another ten images, so that the cost of any needless search is counted."""
    import boxscore
    from boxscore.alignment import align

    tables = boxscore.read_truth(folder / "gt.json"), boxscore.read_predictions(folder / "dt.json")
    ids, rules = tables[0].images.ids, boxscore.PROTOCOLS["coco"]
    parts = [
        align(*tables, rules, {"image_set": ids[start : start + IMAGES_PER_CALL]})
        for start in range(100)
    ] * (SMALL_CALLS // 100)
    return lambda: [
        sum(boxscore.evaluate(p.truth, p.predictions, **options).metrics["mAP"] for p in parts)
    ]


def beside_as_is(contender):
    return {OURS: contender, "as_is": partial(contender, as_is=True)}


CASES = [
    *(
        Case(
            f"files {shape}",
            box_workload(shape),
            {**beside_as_is(from_files), "reading findings": partial(from_files, findings=True)},
        )
        for shape in ("tiny", "coco", "yolo", "crowded", "longtail")
    ),
    Case("tables coco", box_workload("coco"), beside_as_is(from_tables)),
    Case("ten images, 1,000 times", box_workload("tiny"), beside_as_is(small_calls)),
]
