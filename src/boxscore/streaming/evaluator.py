"""Scores a model batch by batch, in one process or across ranks."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, Unpack

import numpy as np

from boxscore.alignment.selection import as_list
from boxscore.results import Result, score_table
from boxscore.streaming.entries import images_of
from boxscore.streaming.ledger import Ledger
from boxscore.streaming.notes import diagnosis_of
from boxscore.streaming.pending import Pending
from boxscore.streaming.plan import Plan
from boxscore.streaming.ranks import from_every_rank
from boxscore.streaming.shards import Shard, join_shards
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options, PathLike
from boxscore.support.threads import using_threads
from boxscore.tables import Classes, Images
from boxscore.tables.ids import id_array


class Evaluator:
    """Takes batches from a training loop, and gives the result that `evaluate` would.

    Args:
        layout: What a box's four numbers are. `truth_boxes` and `pred_boxes` set one side's.
        categories: Every class: a COCO or LVIS file's "categories", or a `Truth`'s `classes`.
            `names` does the same with a plain list. With neither, classes are known by label.
        **options: Those of `Options` that do not concern files.

    >>> evaluator = Evaluator(protocol="coco")
    >>> target = {"boxes": [[0, 0, 40, 40]], "labels": [1], "image_id": 7}
    >>> evaluator.update([target], [{"boxes": [[0, 0, 40, 30]], "labels": [1], "scores": [0.9]}])
    >>> round(evaluator.compute().metrics["mAP"], 3)
    0.6
    """

    def __init__(
        self,
        *,
        layout: str | None = None,
        categories: Classes | Sequence[Mapping[str, Any]] | None = None,
        **options: Unpack[Options],
    ) -> None:
        if layout is not None:
            options = {"truth_boxes": layout, "pred_boxes": layout, **options}
        self._plan = Plan(options, categories)
        self.reset()
        if self._plan.protocol.geometry != "box":
            self._joined()  # Matching no images lets the geometry refuse its settings now.

    def reset(self) -> None:
        """Forget every image."""
        self._ledger, self._pending = Ledger(habits=self._plan.first_habits), Pending(self._plan)
        self._shards: list[Shard] = []

    def update(self, targets: Any, predictions: Any, *, image_ids: Any = None) -> None:
        """Add a batch. Nothing that was passed in is kept or changed.

        Args:
            targets: Per image, a dict of arrays, lists or tensors, or a `supervision.Detections`.
                The keys are "labels" and the geometry's own: "boxes", "masks", "keypoints", or
                "corners" or "rotated". "image_id", "iscrowd", "area" and "difficult" are optional.
            predictions: The same, in the same order, with "scores".
            image_ids: Per image, its id, where the targets do not hold it.

        Raises:
            InputError: The batch cannot be scored. None of it was added.
        """
        layouts, pending = self._plan.layouts, self._pending
        targets = images_of(targets, "targets", layouts[0])
        predictions = images_of(predictions, "predictions", layouts[1])
        ids = [None] * len(targets) if image_ids is None else as_list(image_ids)
        if not len(targets) == len(predictions) == len(ids):
            counts = f"{len(targets)} targets and {len(predictions)} predictions"
            counts += "" if image_ids is None else f", with {len(ids)} image ids"
            raise InputError(f"A batch needs one of each per image, but this one has {counts}.")
        waiting, batch = len(pending), Ledger(len(ids), {}, self._ledger.habits.copy())
        try:
            for index, given_id in enumerate(ids):
                pending.add(targets[index], predictions[index], given_id, index, batch)
            self._ledger.check_fits(batch)
            if pending.is_full:
                self._match_pending(batch.habits)
        except BaseException:
            pending.keep(waiting)
            raise
        self._ledger.add(batch)

    def merge(self, other: Evaluator) -> Evaluator:
        """Add another evaluator's images, as if its batches came next. Returns this one."""
        if not isinstance(other, Evaluator):
            raise InputError(f"Only an Evaluator can be merged, not {show(other)}.")
        self._plan.check_same_rules(other._plan)
        self._ledger.check_fits(other._ledger)
        theirs = other._joined()
        if len(self._pending):
            self._match_pending(self._ledger.habits)
        self._shards.append(theirs)
        self._ledger.add(other._ledger)
        return self

    def compute(self, *, gather: bool = True, group: Any = None) -> Result:
        """Score the images so far. More can be added afterwards.

        Args:
            gather: Under `torch.distributed`, score the images of all the ranks. Every rank must
                then call this, and each gets the same result. False scores this rank's own.
            group: The process group to gather. Default: all ranks.
        """
        if gather and (ranks := from_every_rank(self, group)):
            return reduce(Evaluator.merge, ranks).compute(gather=False)
        plan, (table, image_ids, class_ids) = self._plan, self._joined()
        images = Images(id_array(image_ids) if image_ids else np.arange(table.images))
        classes, scored = plan.catalog(class_ids)
        diagnose = diagnosis_of(self._ledger, table.images)
        with using_threads(plan.options.get("threads")):
            return score_table(
                table, images, classes, plan.options, scored_classes=scored, diagnose=diagnose
            )

    def save(self, path: PathLike) -> None:
        """Write the state to a file that holds no pickle, for `load`."""
        from boxscore.streaming.archive import write_state

        write_state(path, self._plan, self._joined(), self._ledger)

    @classmethod
    def load(cls, path: PathLike, **options: Unpack[Options]) -> Evaluator:
        """Carry on from a saved state. `options` may replace those that leave its matches valid.

        Raises:
            InputError: The file is damaged, or of a later version.
        """
        from boxscore.streaming.archive import read_state

        plan, shard, ledger = read_state(path, options)
        evaluator = cls.__new__(cls)
        evaluator.__setstate__({"_plan": plan, "_shards": [shard], "_ledger": ledger})
        return evaluator

    def __repr__(self) -> str:
        images = len(self._ledger.digests) or self._ledger.given
        return f"<Evaluator {self._plan.protocol.name}: {images:,} images>"

    def __getstate__(self) -> dict[str, Any]:
        own = {"_shards": [self._joined()], "_ledger": self._ledger.copy(), "_pending": None}
        return vars(self) | own

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _pending=Pending(state["_plan"]))

    def _match_pending(self, habits: Mapping[str, bool]) -> None:
        plan, pending, ledger = self._plan, self._pending, self._ledger
        truth, predictions = pending.tables(verified=habits.get("verified", False))
        rows = len(truth) + len(predictions)
        examine = rows > 2 * ledger.examined and not plan.options.get("as_is")
        with using_threads(plan.options.get("threads")):
            table, classes, misreading = plan.match(truth, predictions, examine)
        if examine:
            ledger.examined, ledger.misreading = rows, misreading
        self._pending = Pending(plan)
        self._shards.append(Shard(table, pending.image_ids, classes.ids))

    def _joined(self) -> Shard:
        """All the matches in one table, which takes the place of its parts."""
        if len(self._pending) or not self._shards:
            self._match_pending(self._ledger.habits)
        self._shards = [join_shards(self._shards, self._plan.certain_classes)]
        return self._shards[0]
