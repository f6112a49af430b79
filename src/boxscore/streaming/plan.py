"""An evaluator's options, checked once, and the matching that they call for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from boxscore.alignment import align
from boxscore.alignment.selection import EVERY_CLASS, as_list
from boxscore.analysis.diagnosis import misreading
from boxscore.engine import MatchTable, match
from boxscore.formats.common.names import read_names
from boxscore.formats.federation import with_federated_files
from boxscore.geometry import geometry_named
from boxscore.protocols import resolve_protocol, with_implied_geometry
from boxscore.results.scoring import score_cutoff_of, score_table
from boxscore.results.settings import describe_settings
from boxscore.streaming.labels import Vocabulary, declared_classes
from boxscore.support.arrays import Array, Flags
from boxscore.support.errors import InputError, show_some
from boxscore.support.options import Id, Options, settle_options
from boxscore.support.threads import using_threads
from boxscore.tables import Classes, Origin, Predictions, Truth
from boxscore.tables.layouts import layout_named

# The others describe files, or repair what a training loop can put right itself.
USABLE_OPTIONS = (
    *("protocol", "geometry", "iou", "max_detections", "size_ranges", "sigmas", "score_cutoff"),
    *("classes", "class_agnostic", "names", "hierarchy", "truth_boxes", "pred_boxes"),
    *("as_is", "threads"),
)


class Plan:
    """What stays the same from one epoch to the next.

    Attributes:
        layouts: The targets' box layout, and the predictions'.
        declared: Every class that a target may have. None: any.
        chosen: The ids of the classes to score. None: all.
    """

    def __init__(
        self, options: Options, categories: Classes | Sequence[Mapping[str, Any]] | None
    ) -> None:
        self.options = options = with_implied_geometry(settle_options(options))
        if unusable := [name for name in options if name not in USABLE_OPTIONS]:
            raise InputError(
                f"An Evaluator does not take {unusable[0]}. "
                f"Its options are: layout, categories, {', '.join(USABLE_OPTIONS)}."
            )
        self.protocol = resolve_protocol(options)
        with using_threads(options.get("threads")):  # Refuse these now, not after an epoch.
            geometry_named(self.protocol.geometry)
            score_cutoff_of(options)
        self.layouts = options.get("truth_boxes", "xyxy"), options.get("pred_boxes", "xyxy")
        self.normalised = [layout_named(layout).normalised for layout in self.layouts]
        self.declared = _declared(options, categories)
        self.vocabulary = Vocabulary(self.declared)
        self.chosen = self._chosen(options["classes"]) if "classes" in options else None

    @property
    def needs_sizes(self) -> bool:
        """Whether normalised coordinates cannot be scored without the images' sizes."""
        in_pixels = self.protocol.inclusive_pixels or self.protocol.geometry == "keypoints"
        return any(self.normalised) and (in_pixels or not all(self.normalised))

    @property
    def first_habits(self) -> dict[str, bool]:
        """Classes that are chosen by name can only meet labels that are names too."""
        if self.chosen is None or self.declared is not None:
            return {}
        return {"names": any(isinstance(own, str) for own in self.chosen)}

    @property
    def certain_classes(self) -> list[Id]:
        """The ids that are in the result even if no image has them."""
        if self.options.get("class_agnostic"):
            return list(EVERY_CLASS.ids.tolist())
        declared = [] if self.declared is None else self.declared.ids.tolist()
        return [*declared, *(self.chosen or ())]

    def catalog(self, class_ids: Array) -> tuple[Classes, Flags | None]:
        """The result's classes, and which of them are scored."""
        if self.options.get("class_agnostic"):
            return EVERY_CLASS, None
        classes = self.vocabulary.catalog(class_ids)
        if self.chosen is None:
            return classes, None
        chosen = set(self.chosen)
        return classes, np.array([own in chosen for own in class_ids.tolist()], np.bool_)

    def match(
        self, truth: Truth, predictions: Predictions, examine: bool
    ) -> tuple[MatchTable, Classes, str | None]:
        """Match tables whose classes include the first that is chosen.

        With `examine`, also say how they are being misread, if they clearly are. That is no
        refusal here, since one part of a stream may be unlike the rest.
        """
        options, misread = self.options.copy(), None
        truth = with_federated_files(truth, options)
        if self.chosen is not None:
            present = set(truth.classes.ids.tolist())
            options["classes"] = [own for own in self.chosen if own in present]
        try:
            dataset = align(truth, predictions, self.protocol, {**options, "as_is": not examine})
        except InputError as error:
            misread = error
            dataset = align(truth, predictions, self.protocol, {**options, "as_is": True})
        truth, scored = dataset.truth, dataset.scored_classes
        table = match(truth, dataset.predictions, self.protocol, scored_classes=scored)
        if examine and not misread and _most_are_missed(table):
            part = score_table(table, truth.images, truth.classes, options, dataset=dataset)
            misread = misreading(part)
        return table, truth.classes, str(misread) if misread else None

    def check_same_rules(self, other: Plan) -> None:
        """Refuse an evaluator whose matches mean something else."""
        ours, theirs = self.rules(), other.rules()
        if differing := [name for name in ours if ours[name] != theirs[name]]:
            raise InputError(
                f"These evaluators cannot be merged: they differ in {show_some(differing)}. "
                "Build both with the same options."
            )

    def rules(self) -> dict[str, Any]:
        """All that shapes a match table, in plain values."""
        declared = self.declared
        names = declared and dict(zip(declared.ids.tolist(), declared.titles(), strict=True))
        return {
            "protocol": self.protocol.name,
            **describe_settings(self.protocol, {}),
            "class_agnostic": bool(self.options.get("class_agnostic")),
            "classes": self.chosen and sorted(self.chosen, key=repr),
            "hierarchy": "hierarchy" in self.options,
            "names": names or None,
        }

    def _chosen(self, classes: Any) -> list[Id]:
        ids = self.vocabulary.resolve(as_list(classes), "classes", Origin("classes"))[1]
        if not ids:
            raise InputError("The list of classes to score is empty.")
        if self.declared is not None and (lacking := set(ids) - set(self.declared.ids.tolist())):
            raise InputError(
                f"The classes to score include {show_some(lacking)}, but the declared ones are "
                f"{show_some(self.declared.titles())}"
            )
        return ids


def _most_are_missed(table: MatchTable) -> bool:
    missed = table.misses(table.protocol.main_threshold)
    return bool(2 * missed.sum() > table.object_counted[0].sum())


def _declared(
    options: Options, categories: Classes | Sequence[Mapping[str, Any]] | None
) -> Classes | None:
    if categories is not None and "names" in options:
        raise InputError("Give the classes in names= or in categories=, not in both.")
    declared = None if categories is None else declared_classes(categories)
    if "names" in options:
        declared = read_names(options["names"])
    if "hierarchy" in options:
        origin = Origin("the declared classes")
        none = Truth(
            image_ids=[], labels=[], boxes=[], layout="xyxy", classes=declared, origin=origin
        )
        declared = with_federated_files(none, options).classes
    return declared
