"""What `evaluate` returns."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from boxscore.alignment import Dataset
from boxscore.engine import MatchTable, RangeTotals, Ranking, Tally, rank
from boxscore.protocols import Protocol
from boxscore.results.records import ByClass, ClassScores, Counts, Curve, Finding, count_fields
from boxscore.results.settings import describe_settings
from boxscore.results.summary import class_aps
from boxscore.support.arrays import Flags, Floats
from boxscore.support.errors import InputError, show, show_some
from boxscore.support.frozen import FrozenDict
from boxscore.support.options import Id, Options
from boxscore.support.plain import jsonable
from boxscore.support.version import VERSION
from boxscore.tables import Classes, Images


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The scores of one evaluation. Values run from 0 to 1, and an undefined one is NaN.

    `print(result)` shows the summary and the per-class table.

    Attributes:
        metrics: The protocol's summary. "mAP" is always the headline.
        rules: The protocol, with any changes that the options made.
        options: The options that were given.
        totals, tally: The accumulated curves per size range, and the counts per class.
        class_catalog, image_catalog: What the positions in those and in `matches` stand for.
        scored_classes: Per class, whether it was scored. None: all were.
        table: The match table. A result computed on a cluster has none.
        dataset: The boxes that were matched. A streamed result has none.
        diagnose: Works out `findings`, when they are first read.
    """

    metrics: Mapping[str, float]
    rules: Protocol
    options: Options
    totals: Sequence[RangeTotals]
    tally: Tally
    class_catalog: Classes
    image_catalog: Images
    scored_classes: Flags | None = None
    table: MatchTable | None = None
    dataset: Dataset | None = None
    diagnose: Callable[[Result], Sequence[Finding]] | None = None

    @property
    def protocol(self) -> str:
        """The protocol's name."""
        return self.rules.name

    @cached_property
    def settings(self) -> Mapping[str, Any]:
        """Every rule and option that shaped the figures, as plain values."""
        return FrozenDict(describe_settings(self.rules, self.options))

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Reasons why the figures, though faithful to the protocol, may surprise."""
        return tuple(self.diagnose(self)) if self.diagnose else ()

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """A distinct name for each position in `class_catalog`."""
        titles, ids = self.class_catalog.titles(), self.class_catalog.ids.tolist()
        occupied = (self.tally.objects > 0).tolist()
        uses = Counter(titles)
        occupied_uses = Counter(title for title, has in zip(titles, occupied, strict=True) if has)
        return tuple(
            title
            if uses[title] == 1 or (has and occupied_uses[title] == 1)
            else f"{title} (id {own})"
            for title, own, has in zip(titles, ids, occupied, strict=True)
        )

    @cached_property
    def classes(self) -> Mapping[str, ClassScores]:
        """Each scored class's figures, by name. An id works as a key too."""
        columns = self._class_columns()
        return ByClass(
            zip(self._scored_names, map(ClassScores, *columns.values(), strict=True), strict=True)
        )

    @property
    def counts(self) -> Counts:
        """Hits, false alarms and misses over all classes, at IoU 0.5 (else the first threshold),
        among the detections that reach `score_cutoff` (by default, all)."""
        return _total(self.tally, slice(None))

    def counts_at(self, score: float, *, iou: float | None = None, of: Id | None = None) -> Counts:
        """The same at another score cut-off or threshold, for all classes or the class `of`."""
        tally = self.matches.tally(self.threshold_index(iou), score)
        return _total(tally, slice(None) if of is None else self.class_position(of))

    def curve(self, of: Id, *, iou: float | None = None) -> Curve:
        """One class's precision-recall curve, at IoU 0.5 unless another threshold is given."""
        label = self.class_position(of)
        table = self.matches.take(self.ranking.of_class(label), np.empty(0, np.intp))
        threshold = self.threshold_index(iou)
        hit = table.hits(threshold)
        counted = hit | table.false_alarms(threshold)
        hits = np.cumsum(hit[counted])
        precision = hits / (np.arange(1, len(hits) + 1) + self.rules.precision_epsilon)
        return Curve(
            hits / (self.tally.objects[label] or math.nan), precision, table.score[counted]
        )

    def class_ap(self, iou: float | None = None) -> Floats:
        """AP per position in `class_catalog`: over all thresholds, or at one."""
        samples = self.totals[0].samples
        if iou is not None:
            if (index := self.rules.threshold_index(iou)) is None:
                return np.full(len(self.class_catalog), np.nan)
            samples = samples[:, index : index + 1]
        return self._per_class(class_aps(self.rules.integral, samples))

    def class_position(self, name_or_id: Id) -> int:
        """A class's position in `class_catalog`."""
        if name_or_id not in self._class_positions:
            known = show_some(self.class_names)
            raise InputError(f"There is no class {show(name_or_id)}. The classes are {known}")
        return self._class_positions[name_or_id]

    def threshold_index(self, iou: float | None) -> int:
        """A threshold's position among the protocol's. None stands for 0.5, else the first."""
        index = self.rules.main_threshold if iou is None else self.rules.threshold_index(iou)
        if index is None:
            scored = ", ".join(f"{threshold:g}" for threshold in self.rules.thresholds)
            raise InputError(f"IoU {iou} is not among the thresholds that were scored: {scored}.")
        return index

    @property
    def matches(self) -> MatchTable:
        """The match table, for the analyses that need it."""
        if self.table is None:
            raise InputError("This result holds no matches, only figures. Use `evaluate` for them.")
        return self.table

    @cached_property
    def ranking(self) -> Ranking:
        """Each class's rows of `matches`, best score first."""
        return rank(self.matches)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: plain values, with None for NaN."""
        columns = self._class_columns(undefined=None)
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return {
            "protocol": self.protocol,
            "metrics": jsonable(self.metrics),
            "counts": jsonable(self.counts),
            "classes": dict(zip(self._scored_names, rows, strict=True)),
            "findings": jsonable(self.findings),
            "images": len(self.image_catalog),
            "settings": jsonable(self.settings),
            "version": VERSION,
        }

    def __repr__(self) -> str:
        return f"<Result {self.protocol}: mAP {self.metrics['mAP']:.4f}>"

    def __str__(self) -> str:
        from boxscore.presentation.terminal import render, result_view

        return render(result_view(self))

    def _repr_html_(self) -> str:
        from boxscore.presentation.notebook import result_html

        return result_html(self)

    @cached_property
    def _class_positions(self) -> dict[Id, int]:
        keys = self.class_catalog.ids.tolist(), self.class_names
        return {key: position for column in keys for position, key in enumerate(column)}

    @property
    def _scored_names(self) -> Iterable[str]:
        scored = self.scored_classes
        return self.class_names if scored is None else compress(self.class_names, scored.tolist())

    def _class_columns(self, undefined: float | None = math.nan) -> dict[str, list[Any]]:
        """The fields of `ClassScores`, in order, each for all the scored classes."""
        objects, detections, hits, false_alarms = self.tally
        with np.errstate(invalid="ignore"):
            columns = count_fields(objects, hits, false_alarms, np.divide)
        columns |= {
            "id": self.class_catalog.ids,
            "AP": self.class_ap(),
            "AP50": self.class_ap(0.5),
            "AP75": self.class_ap(0.75),
            "AR": self._per_class(self.totals[0].recall[..., -1].mean(axis=1)),
            "objects": objects,
            "detections": detections,
        }
        for name, column in columns.items():
            if undefined is None and column.dtype.kind == "f":
                columns[name] = np.where(np.isnan(column), np.array(None), column)
        rows = slice(None) if self.scored_classes is None else self.scored_classes
        return {name: column[rows].tolist() for name, column in columns.items()}

    def _per_class(self, defined: Floats) -> Floats:
        values = np.full(len(self.class_catalog), np.nan)
        values[self.totals[0].classes] = defined
        return values


def _total(tally: Tally, classes: slice | int) -> Counts:
    objects, _, hits, false_alarms = (int(column[classes].sum()) for column in tally)
    return Counts.of(objects, hits, false_alarms)
