"""Findings: why a number that is faithful to the protocol may still surprise."""

from collections.abc import Sequence

from boxscore.results import Finding, Result

EXPLAIN_LOW_SCORES = {"possible-misreading", "images-without-predictions", "detection-cap"}


def findings(result: Result, known: Sequence[Finding] = ()) -> list[Finding]:
    """`known`, then whatever can be found from the parts that this result holds."""
    # Many callers never read findings, so the checks are loaded only here.
    from boxscore.analysis.diagnosis.notes import cap, coverage, duplicates, labels, ties
    from boxscore.results.caveats import protocol_caveats

    dataset, found = result.dataset, list(known)
    if dataset is not None:
        found += protocol_caveats(result, verified=dataset.truth.verified is not None)
        found += labels.derived_boxes(dataset)
    found += coverage.empty_sides(result)
    if result.tally.objects.any() and result.tally.detections.any():
        found += coverage.classes_without_objects(result)
        if result.table is not None:
            found += coverage.images_without_predictions(result)
            found += cap.detection_cap(result)
            repeats = [] if dataset is None else list(duplicates.duplicates(result, dataset))
            found += repeats or ties.score_ties(result)  # A copy ties with its original.
        if EXPLAIN_LOW_SCORES.isdisjoint(finding.code for finding in found):
            found += coverage.near_zero(result)
    if dataset is not None:
        found += coverage.unlabelled_images(dataset)
        found += labels.doubtful_labels(result, dataset)
    return found
