"""Things in the truth that do not mean what their author probably thinks."""

from collections.abc import Iterator

import numpy as np

from boxscore.alignment import Dataset
from boxscore.alignment.units import image_sizes, look_normalised
from boxscore.analysis.diagnosis.notes.wording import counted
from boxscore.analysis.diagnosis.probes import share_outside
from boxscore.analysis.diagnosis.sampling import spaced
from boxscore.protocols import Protocol, Treatment
from boxscore.results import Finding, Result
from boxscore.tables import Truth
from boxscore.tables.layouts import LAYOUTS, NORMALISED_SUFFIX, convert, sides

SAMPLE_ROWS = 2000
# A mask's area is at most its box's, and seldom under a fiftieth of it.
LEAST_FILL, MOST_FILL = 0.02, 1.5
MANY_AREAS, MANY_OUTSIDE = 0.05, 0.2


def derived_boxes(dataset: Dataset) -> Iterator[Finding]:
    """Boxes were scored, but the predictions hold only other shapes."""
    if geometry := dataset.predictions.boxes_from:
        yield Finding(
            "derived-boxes",
            "The predictions have no boxes, so boxes drawn around their shapes were scored. "
            f"To score the shapes themselves, use --geometry {geometry}.",
        )


def doubtful_labels(result: Result, dataset: Dataset) -> Iterator[Finding]:
    """Repeated ids, unused flags, and areas or boxes that cannot be right."""
    truth, rules = dataset.truth, result.rules
    if truth.repeated_ids:
        yield Finding(
            "repeated-ids",
            f"Annotation ids repeat in {counted(truth.repeated_ids, 'record')}. All were kept, but "
            "pycocotools would put one object in another's place. Give each its own id.",
        )
    if rules.difficult is Treatment.ORDINARY and (marked := (truth.difficult & ~truth.crowd).sum()):
        yield Finding(
            "unused-ignore",
            f"{rules.name} does not use the ignore or difficult flag, so it counts "
            f"{counted(marked, 'flagged object')} like any other. To excuse them, mark them as "
            "crowds, or use a protocol that does, such as voc12.",
        )
    if not len(truth) or truth.normalised:
        return
    sample = truth.replace(shapes=None)
    if len(truth) > SAMPLE_ROWS:
        sample = sample.take(spaced(len(truth), SAMPLE_ROWS))
    yield from _outside_images(sample)
    if len(rules.size_ranges) > 1:
        if truth.area is not None:
            yield from _stored_areas(truth, sample, rules)
        elif look_normalised(truth, dataset.predictions):
            yield Finding(
                "looks-normalised",
                "The coordinates are fractions but were read as pixels, so all objects count as "
                f"small. Use --truth-boxes {truth.layout}{NORMALISED_SUFFIX} --pred-boxes "
                f"{dataset.predictions.layout}{NORMALISED_SUFFIX}.",
            )


def _outside_images(sample: Truth) -> Iterator[Finding]:
    sizes = image_sizes(sample).take(sample.image, axis=0)
    outside = share_outside(convert(sample.boxes, sample.layout, "xywh"), sizes)
    if outside >= MANY_OUTSIDE:
        fitting = (
            name
            for name, layout in LAYOUTS.items()
            if not layout.normalised
            and share_outside(convert(sample.boxes, name, "xywh"), sizes) <= outside / 20
        )
        advice = "Check the layout and the image sizes."
        if layout := next(fitting, None):
            advice = (
                f"They fit as {layout}. If the predictions are {layout} too, the IoUs are wrong: "
                f"use --truth-boxes {layout} --pred-boxes {layout}."
            )
        yield Finding(
            "boxes-outside-images",
            f"Read as {sample.layout}, {outside:.0%} of the true boxes leave their image. {advice}",
        )


def _stored_areas(truth: Truth, sample: Truth, rules: Protocol) -> Iterator[Finding]:
    def far_off(table: Truth) -> int:
        assert table.area is not None
        width, height = sides(table.boxes, table.layout)
        own, stored = width * height, table.area
        limits = sorted({end for _, *ends in rules.size_ranges for end in ends if end > 0})
        moved = np.searchsorted(limits, own) != np.searchsorted(limits, stored)
        far = (stored < LEAST_FILL * own) | (stored > MOST_FILL * own)
        return int(np.count_nonzero(far & moved & ~table.crowd))

    if far_off(sample) >= MANY_AREAS * len(sample):
        yield Finding(
            "stored-areas",
            f"For {far_off(truth):,} of {counted(len(truth), 'object')}, the stored area is far "
            "from the box's, and in another size range. The figures by size go by the stored "
            "area. Correct it, or remove it so that it is worked out.",
        )
