"""Refuses input that is clearly being misread, and never a model that is merely weak."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from boxscore.alignment import align
from boxscore.analysis.diagnosis.gate import looks_wrong
from boxscore.analysis.diagnosis.notes import findings
from boxscore.protocols import Protocol
from boxscore.results import Finding, Result, score_dataset
from boxscore.support.errors import InputError
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

if TYPE_CHECKING:
    from boxscore.analysis.diagnosis.repairs import Verdict

AS_IS = "To score the input as given, add --as-is (as_is=True)."
# An aligned dataset already has these applied.
APPLIED = {"truth_boxes", "pred_boxes", "pred_resize", "class_map", "image_join", "image_set"}


def score_diagnosed(
    truth: Truth, predictions: Predictions, protocol: Protocol, options: Options
) -> Result:
    """Align and score tables as they were loaded. Unless `as_is`, refuse any that are misread."""
    checked = not options.get("as_is")
    try:
        dataset = align(truth, predictions, protocol, options)
    except InputError as error:
        if checked and (verdict := _search(truth, predictions, protocol, options, refused=True)):
            raise InputError(f"{error} {verdict.message}", verdict.fix) from None
        raise
    result = score_dataset(dataset, protocol, options, diagnose=findings)
    if not checked or not looks_wrong(result, dataset):
        return result
    if not (verdict := _search(truth, predictions, protocol, options, refused=False)):
        return result
    if verdict.certain:
        raise InputError(f"{verdict.message} {AS_IS}", verdict.fix)
    doubt = Finding("possible-misreading", verdict.message)
    return replace(result, diagnose=partial(findings, known=[doubt]))


def misreading(result: Result) -> InputError | None:
    """The refusal that a result's dataset deserves, for callers that warn instead of raising."""
    dataset = result.dataset
    if dataset is None or result.options.get("as_is") or not looks_wrong(result, dataset):
        return None
    options = result.options.copy()
    for name in APPLIED:
        options.pop(name, None)  # type: ignore[misc]
    truth = dataset.truth
    if dataset.unknown_classes is not None:
        known = ~dataset.unknown_classes
        truth = truth.reindex("label", truth.classes.take(known), known * known.cumsum() - 1)
    verdict = _search(truth, dataset.predictions, result.rules, options, refused=False)
    return InputError(verdict.message, verdict.fix) if verdict and verdict.certain else None


def _search(
    truth: Truth, predictions: Predictions, protocol: Protocol, options: Options, refused: bool
) -> Verdict | None:
    from boxscore.analysis.diagnosis.repairs import try_repairs  # Healthy runs never load it.

    return try_repairs(truth, predictions, protocol, options, refused=refused)
