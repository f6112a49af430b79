"""Images and classes that only one side covers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis.notes.wording import counted
from boxscore.analysis.diagnosis.probes import LOCATED, Probes, Targets
from boxscore.analysis.diagnosis.rescoring import headline
from boxscore.analysis.diagnosis.sampling import best_scored, spaced
from boxscore.results import Finding, Result
from boxscore.support.arrays import Flags
from boxscore.support.errors import show_some
from boxscore.support.kernels.codes import occurring

# Any detector finds nothing on some images, and any dataset has some without objects.
MANY_UNPREDICTED, MANY_UNLABELLED, FEWEST_IMAGES = 0.1, 0.2, 3
MANY_FALSE_ALARMS, MANY_CONFIDENT = 0.1, 0.005
NEAR_ZERO, FEWEST_OBJECTS = 0.02, 5
PROBES = 100


def empty_sides(result: Result) -> Iterator[Finding]:
    """There was nothing to find, or nothing was found."""
    if not (objects := result.tally.objects.sum()):
        yield Finding(
            "no-objects",
            "The truth has no objects to find, so mAP is undefined. Check the split, and any "
            "choice of images or classes.",
        )
    elif not result.tally.detections.any():
        yield Finding(
            "no-detections",
            f"No detections were scored against {counted(objects, 'object')}, so mAP is 0. "
            "Check the predictions, and the model's score threshold.",
        )


def near_zero(result: Result) -> Iterator[Finding]:
    """A score so low that the input is a likelier cause than the model."""
    objects, mean_ap = result.tally.objects.sum(), result.metrics["mAP"]
    if mean_ap < NEAR_ZERO and objects >= FEWEST_OBJECTS:
        searched = result.dataset is not None and not result.options.get("as_is")
        tried = " No other box layout, resize or class map fits clearly better." * searched
        advice = (
            "check that both sides are for the same images and number them alike, and draw a few "
            "detections on their images."
        )
        if result.dataset is not None and _on_other_classes(result.dataset):
            advice = (
                "compare its class list with the truth's, and pair them with --class-map: most "
                "confident detections lie on objects of other classes."
            )
        yield Finding(
            "near-zero",
            f"mAP is {mean_ap:.3f}, with {result.counts.hits:,} of {objects:,} objects found."
            f"{tried} Unless the model is untrained, {advice}",
        )


def classes_without_objects(result: Result) -> Iterator[Finding]:
    """Detections that cost nothing, because their class has no AP."""
    empty = (result.tally.objects == 0) & (result.tally.detections > 0)
    unknown = None if result.dataset is None else result.dataset.unknown_classes
    if unknown is not None and (empty & unknown).any():
        yield Finding(
            "unknown-classes",
            f"mAP leaves out {_listed(result, empty & unknown, 'that the truth lacks')}. "
            "If the truth has other names or ids for them, use --class-map.",
        )
        empty &= ~unknown
    # Under verified labels, such detections are the benchmark's own negatives.
    if empty.any() and not result.rules.federated and _any_confident(result, empty):
        yield Finding(
            "classes-without-objects",
            f"mAP leaves out {_listed(result, empty, 'with no objects')}. "
            "They are false alarms all the same, so look at precision too.",
        )


def images_without_predictions(result: Result) -> Iterator[Finding]:
    """Many images have objects but no detections, as when only part of a split was run."""
    table = result.matches
    predicted = occurring(table.image, table.images)
    occupied = occurring(table.object_image[table.object_counted[0]], table.images)
    skipped = occupied & ~predicted
    share = skipped.sum() / occupied.sum()
    if share >= 0.5 or (share >= MANY_UNPREDICTED and skipped.sum() >= FEWEST_IMAGES):
        rest = ""
        if share < 1:
            findable = table.object_counted & predicted[table.object_image]
            mean = headline(replace(table, object_counted=findable), result.ranking)
            rest = f" On the other images, mAP is {mean:.3f}."
        yield Finding(
            "images-without-predictions",
            f"There are no predictions on {skipped.sum():,} of the {occupied.sum():,} images that "
            f"have objects ({show_some(result.image_catalog.take(skipped).titles(), 2)}).{rest} "
            "If the model was not run on them, list those that it was with --image-set.",
        )


def unlabelled_images(dataset: Dataset) -> Iterator[Finding]:
    """Many predicted images are absent from a truth that leaves out images without objects."""
    unknown = dataset.unknown_images
    if unknown is not None and unknown.mean() >= MANY_UNLABELLED and unknown.sum() >= FEWEST_IMAGES:
        yield Finding(
            "images-without-labels",
            f"{unknown.sum():,} of the {len(unknown):,} images have predictions but no labels "
            f"({show_some(dataset.truth.images.take(unknown).titles(), 2)}), so all their "
            "detections are false alarms. If they are from another split, use --image-set.",
        )


def _on_other_classes(dataset: Dataset) -> bool:
    truth, predictions = dataset.truth, dataset.predictions
    confident = best_scored(predictions.scores, len(truth) // 4 + 1)
    probes = Probes.of(predictions, confident[spaced(len(confident), PROBES)])
    nearest, misfit = Targets.of(truth).nearest(probes)
    return bool(np.mean((misfit < LOCATED) & (truth.label[nearest] != probes.label)) > 0.5)


def _listed(result: Result, classes: Flags, kind: str) -> str:
    counts = result.tally.detections * classes
    largest = np.argsort(-counts, kind="stable")[: min(classes.sum(), 4)]
    names = show_some(result.class_catalog.take(largest).titles())
    size = f"{counted(counts.sum(), 'detection')} in {counted(classes.sum(), 'class')}"
    return f"{size} {kind} ({names})"


def _any_confident(result: Result, classes: Flags) -> bool:
    """Whether the classes have more than their part of any model's tail of low scores."""
    if result.tally.false_alarms[classes].sum() >= MANY_FALSE_ALARMS * result.counts.false_alarms:
        return True
    if (table := result.table) is None:
        return False
    confident = best_scored(table.score, int(result.tally.objects.sum()) // 2)
    return bool(classes[table.label[confident]].mean() >= MANY_CONFIDENT)
