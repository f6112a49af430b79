"""Scores the likeliest repairs on a sample of images, and says whether one is decisive."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from boxscore.alignment import align
from boxscore.alignment.dataset import on_same_images
from boxscore.alignment.frames import UNRESIZED, Frame
from boxscore.alignment.images import find_images
from boxscore.analysis.diagnosis.repairs.boxes import box_repair
from boxscore.analysis.diagnosis.repairs.classes import class_repair
from boxscore.analysis.diagnosis.repairs.reading import Reading
from boxscore.analysis.diagnosis.repairs.repair import Repair
from boxscore.analysis.diagnosis.rescoring import headline
from boxscore.analysis.diagnosis.sampling import rows_on, some_images, table_on
from boxscore.formats import other_readings
from boxscore.formats.common.guessing import are_fractions, sample
from boxscore.protocols import Protocol
from boxscore.results import Result, score_dataset
from boxscore.support.errors import InputError
from boxscore.support.kernels.codes import occurring
from boxscore.support.options import Options, flag_of
from boxscore.tables import Classes, Instances, Predictions, Truth
from boxscore.tables.catalogs import ADD_SIZES
from boxscore.tables.ids import positions
from boxscore.tables.layouts import NORMALISED_SUFFIX, sides

SAMPLE_ROWS = 100_000
# A repair is far better if it multiplies mAP by the first number, and then adds the second.
FAR_BETTER, BETTER = (1.25, 0.02), (1.05, 0.01)
# The same in the AP of the classes that a map moves, and for a repair with no other evidence.
STARKLY_BETTER = 3, 0.1
CONVINCING_HITS, CONVINCING_MAP = 10, 0.9
MANY_HITS = 100  # With this many, even a small gain is seldom luck.
LONGEST_REPEATED = 60


class Verdict(NamedTuple):
    """A reading that scores far better. Unless it is `certain`, chance could explain that."""

    message: str
    fix: list[str]
    certain: bool


class _Attempt(NamedTuple):
    """Repairs to score together.

    Attributes:
        agnostic: Whether to disregard classes, which may be wrong in a way that was not found.
    """

    repairs: list[Repair]
    agnostic: bool = False


class _Case(NamedTuple):
    """Tables as they were loaded, and how they are to be scored."""

    truth: Truth
    predictions: Predictions
    protocol: Protocol
    options: Options

    def repaired(self, repairs: Sequence[Repair]) -> _Case:
        return self._replace(options=cast("Options", {**self.options, **_options_of(repairs)}))

    def score(self, attempt: _Attempt, skip_negative: bool) -> tuple[Result, str]:
        """The result on a sample of the predicted images, and a phrase that says which."""
        truth, predictions, _ = on_same_images(self.truth, self.predictions, self.options)
        reading = Reading.of(truth, predictions, self.options)
        truth = truth.replace(layout=reading.truth_boxes)
        predictions, where = predictions.replace(layout=reading.pred_boxes), ""
        predicted = occurring(predictions.image, len(truth.images))
        # A class map may move only rare classes, which a sample would miss.
        rows = len(predictions) if any(each.classes for each in attempt.repairs) else SAMPLE_ROWS
        if len(predictions) > rows or predicted[truth.image].mean() < 0.8:
            images = some_images(predicted, predictions.image, rows)
            truth, predictions = rows_on(truth, images), rows_on(predictions, images)
            where = f" on {images.sum():,} of the {len(images):,} images"
        if skip_negative:
            truth, predictions = _without_negative(truth), _without_negative(predictions)
        options = self.options.copy()
        options.pop("image_set", None)
        if attempt.agnostic:
            options["class_agnostic"], where = True, f"{where} regardless of class"
        dataset = align(truth, predictions, self.protocol, options)
        return score_dataset(dataset, self.protocol, options), where


def try_repairs(
    truth: Truth, predictions: Predictions, protocol: Protocol, options: Options, *, refused: bool
) -> Verdict | None:
    """The verdict on tables as they were loaded. `refused`: they could not be aligned."""
    if not len(truth) or not len(predictions):
        return None
    protocol = replace(protocol, size_ranges=protocol.size_ranges[:1])  # Only mAP is compared.
    as_read = _Case(truth, predictions, protocol, options)
    verdicts: list[tuple[float, Verdict]] = []
    # Boxes read the wrong way have any size, zero included, and may overflow.
    with np.errstate(all="ignore"):
        for start, case in _starting_points(as_read):
            with suppress(InputError):  # A fault that no repair touches.
                judged = (_judge(as_read, case, each, refused) for each in _attempts(start, case))
                verdicts += islice(filter(None, judged), 1)
    if not verdicts:
        return None if refused else _unscaled(truth, predictions)
    return max(verdicts, key=lambda found: (found[1].certain, found[0]))[1]


def _starting_points(case: _Case) -> Iterator[tuple[list[Repair], _Case]]:
    """Ways to give the rows their images and scores. Boxes and classes are tried on each."""
    yield [], case
    for cause, fix, table in other_readings(case.predictions, case.options):
        options = {k[2:].replace("-", "_"): v for k, v in zip(fix[::2], fix[1::2], strict=True)}
        yield [Repair(cause, options, False)], case._replace(predictions=table)
    own, known = case.predictions.images, case.truth.images
    if known.names is not None:
        usual = find_images(own, known, case.options.get("image_join"))
        for key, meaning in ("name", "file names, not its ids"), ("id", "ids, not its file names"):
            if (found := find_images(own, known, key)).min() >= 0 and (found != usual).any():
                cause = f"the predictions' images go by the truth's {meaning}"
                yield [Repair(cause, {"image_join": key}, False)], case


def _attempts(start: list[Repair], case: _Case) -> Iterator[_Attempt]:
    """What to score, likeliest first."""
    options, geometry = case.repaired(start).options, case.protocol.geometry
    truth, predictions, _ = on_same_images(case.truth, case.predictions, options)
    if not len(truth) or not len(predictions):
        return
    boxes, labels = None, None
    reading = Reading.of(truth, predictions, options)
    if geometry != "keypoints":  # The box around a pose is not its object's.
        boxes = box_repair(truth, predictions, reading, layouts=geometry == "box")
    if boxes:
        reading = Reading.of(truth, predictions, case.repaired([*start, boxes]).options)
    if not options.get("class_agnostic"):
        labels = class_repair(truth, predictions, reading, options)
    repairs = [repair for repair in (boxes, labels) if repair]
    certain = [repair for repair in repairs if repair.certain]
    if len(certain) < len(repairs) and (start or certain):
        yield _Attempt(start + certain)
    if start or repairs:
        yield _Attempt(start + repairs)
    if boxes and boxes.certain and not case.protocol.federated:
        yield _Attempt([*start, boxes], agnostic=True)


def _judge(
    as_read: _Case, case: _Case, attempt: _Attempt, refused: bool
) -> tuple[float, Verdict] | None:
    """The repaired mAP and the verdict, if the repairs score better."""
    repairs, options = attempt.repairs, _options_of(attempt.repairs)
    certain = any(repair.certain for repair in repairs)
    after, where = case.repaired(repairs).score(attempt, skip_negative=certain)
    old, new, gained_hits, local_gain = 0.0, after.metrics["mAP"], after.counts.hits, False
    with suppress(InputError):
        before = as_read.score(attempt, skip_negative=True)[0]
        old, gained_hits = np.nan_to_num(before.metrics["mAP"]), gained_hits - before.counts.hits
        local_gain = new > old and (
            any(_classes_gain(before, after, each.classes) for each in repairs if each.classes)
            or ("pred_resize" in options and _images_gain(before, after))
        )
    far_better = _is_better(old, new, FAR_BETTER)
    better = _is_better(old, new, BETTER) and (certain or after.counts.hits >= MANY_HITS)
    if not (far_better or local_gain or better):
        return None
    far_better |= local_gain and not any(repair.confusable for repair in repairs)
    if "image_join" in options or "pred_format" in options:
        far_better = _is_better(old, new, STARKLY_BETTER)
        certain |= gained_hits >= CONVINCING_HITS or new >= CONVINCING_MAP
    certain = refused or (certain and far_better)

    fix = [part for name, value in options.items() for part in (flag_of(name), value)]
    causes = ", and ".join(repair.cause for repair in repairs)
    scores = f"would be {new:.3f}" if refused else f"is {old:.3f} as given, and {new:.3f}"
    message = (
        f"{'It looks as if' if certain else 'It may be that'} {causes}. "
        f"mAP{where} {scores} with {shlex.join(fix)} {_in_python(options)}."
    ) + "".join(repair.caveat for repair in repairs)
    return new, Verdict(message, fix, certain)


def _is_better(old: float, new: float, by: tuple[float, float]) -> bool:
    return new >= by[0] * old + by[1]


def _classes_gain(before: Result, after: Result, classes: Classes) -> bool:
    old, new = (r.class_ap()[positions(classes.ids, r.class_catalog.ids)] for r in (before, after))
    count = max(int(np.count_nonzero(~np.isnan(new))), 1)
    return _is_better(np.nansum(old) / count, np.nansum(new) / count, STARKLY_BETTER)


def _images_gain(before: Result, after: Result) -> bool:
    """Whether the images that another frame moves score far better, though the rest hide it."""
    sizes = after.image_catalog.sizes
    if sizes is None or len(sizes) != len(before.image_catalog):
        return False
    frames = (Frame.of(result.options) or UNRESIZED for result in (before, after))
    was, now = (np.hstack(frame.placement(sizes)) for frame in frames)
    moved = np.asarray(~np.isclose(was, now).all(axis=1))
    old, new = (headline(table_on(result.matches, moved)) for result in (before, after))
    return _is_better(old, new, FAR_BETTER)


def _unscaled(truth: Truth, predictions: Predictions) -> Verdict | None:
    """Fractions against pixels. If image sizes are known, scaling was tried and did not help."""
    if truth.normalised or predictions.normalised:
        return None
    unsized = truth.images.sizes is None
    for option, small, large in (
        ("pred_boxes", predictions, truth),
        ("truth_boxes", truth, predictions),
    ):
        if are_fractions(small.boxes) and np.median(sample(large.boxes)[:, 2:]) > 8:
            fix = [flag_of(option), small.layout + NORMALISED_SUFFIX]
            return Verdict(
                f"The boxes of {small.origin.name} are fractions of the image, while those of "
                f"{large.origin.name} are in pixels, so none can match. Add {shlex.join(fix)} "
                f"{_in_python({option: fix[1]})}." + f" {ADD_SIZES}" * unsized,
                fix,
                certain=unsized,
            )
    return None


def _without_negative[T: Instances](table: T) -> T:
    sound = np.minimum(*sides(table.boxes, table.layout)) >= 0
    return table if sound.all() else table.take(sound)


def _options_of(repairs: Sequence[Repair]) -> dict[str, str]:
    return {name: value for repair in repairs for name, value in repair.options.items()}


def _in_python(options: Mapping[str, str]) -> str:
    keywords = (
        f"{name}={json.dumps(value, ensure_ascii=False)}"
        if len(value) <= LONGEST_REPEATED
        else f"that text as {name}"
        for name, value in options.items()
    )
    return f"(in Python, {', '.join(keywords)})"
