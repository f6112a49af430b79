"""Resamples images, or groups of them, with replacement. A repeat is kept as a weight."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boxscore.analysis.common.arguments import number, whole_number
from boxscore.analysis.common.image_table import Groups
from boxscore.analysis.uncertainty.student import critical_values
from boxscore.engine.resampling import Resampler
from boxscore.results import Result
from boxscore.support.arrays import Counts, Floats
from boxscore.support.progress import begin_stage

FEWEST_RESAMPLES, MOST_RESAMPLES = 2, 1_000_000
RESAMPLES_PER_BLOCK = 128
# By how many groups hold a class, the share of its variance that resampling cannot show: about
# 1 - p(1 - p) - (g - 1) E[1 / n], where g groups are drawn n ~ Poisson(g) times and p = P(n > 0).
UNSEEN_VARIANCE = np.array([0, 0.77, 0.39, 0.13, 0])


class Evidence(NamedTuple):
    """What each figure rests on.

    Attributes:
        groups: How many groups hold one of its objects.
        effective: How many groups of equal size those are worth (Kish), and at least 2.
    """

    groups: Counts
    effective: Counts


class Spread(NamedTuple):
    """How figures vary between resamples: one entry for mAP, then one per class with objects.

    Attributes:
        error: The standard error. NaN where fewer than two groups hold an object.
        groups: How many groups hold one of the figure's objects.
        degrees: Of freedom in `error`, which few groups and few resamples both lower.
    """

    error: Floats
    groups: Counts
    degrees: Counts

    def multipliers(self, tails: float) -> Floats:
        """How many standard errors each figure strays further than, with probability `tails`."""
        return np.where(self.groups > 1, critical_values(self.degrees, tails), np.nan)

    def with_rare_classes(self, observed: Floats) -> Spread:
        """A class in one group has the same figure in every resample that has it, however lucky
        that is. So its luck is judged from how far it lies from the mean, and added to mAP's."""
        if len(groups := self.groups[1:]) < 2:
            return self
        unseen = UNSEEN_VARIANCE.take(groups, mode="clip") @ (observed[1:] - observed[0]) ** 2
        # A resample's mean is over only the classes that it has, which widened its spread.
        seen = self.error[0] * np.mean(1 - np.exp(-groups))
        error = np.sqrt(seen**2 + unseen / (len(groups) * (len(groups) - 1)))
        return self._replace(error=np.append(np.maximum(error, self.error[0]), self.error[1:]))


@dataclass(frozen=True)
class Bootstrap:
    """The settings of a bootstrap. One seed gives the same resamples every time."""

    resamples: int
    confidence: float
    seed: int

    def __post_init__(self) -> None:
        whole_number("resamples", self.resamples, FEWEST_RESAMPLES, MOST_RESAMPLES)
        number("confidence", self.confidence, 0.5, 0.9999)
        whole_number("seed", self.seed, 0)

    def figures(self, result: Result, groups: Groups) -> Iterator[Floats]:
        """Blocks of [resample, figure]. A class that a resample lacks is NaN, and not in mAP."""
        generator = np.random.default_rng(self.seed)
        resampler = Resampler(result.matches, result.ranking)
        for start in range(0, self.resamples, RESAMPLES_PER_BLOCK):
            shape = min(RESAMPLES_PER_BLOCK, self.resamples - start), groups.total
            drawn = generator.integers(max(groups.total, 1), size=shape)
            drawn += np.arange(len(drawn))[:, None] * groups.total
            times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(shape)
            aps = resampler.aps(times.astype(np.int32).take(groups.of_image, axis=1))
            with np.errstate(invalid="ignore"):
                means = np.nansum(aps, axis=1) / np.isfinite(aps).sum(axis=1)
            yield np.column_stack([means, aps])

    def spread(self, blocks: Iterable[Floats], observed: Floats, evidence: Evidence) -> Spread:
        """Sum up resampled figures, holding only one block at a time."""
        advance = begin_stage("Resampling", self.resamples)
        count, total, squares = np.zeros((3, len(observed)))
        for block in blocks:
            deviation = block - observed
            count += np.isfinite(deviation).sum(axis=0)
            total += np.nansum(deviation, axis=0)
            squares += np.nansum(deviation**2, axis=0)
            advance(len(block))
        with np.errstate(invalid="ignore", divide="ignore"):
            variance = np.maximum(squares - total**2 / count, 0) / (count - 1)
        # Resampling n groups understates a variance by (n - 1) / n.
        error = np.sqrt(variance * evidence.effective / (evidence.effective - 1))
        error[evidence.groups < 2] = np.nan
        degrees = np.ceil(1 / (1 / (evidence.effective - 1) + 1 / (self.resamples - 1)))
        return Spread(error, evidence.groups, degrees.astype(np.int64))


def observed_figures(result: Result) -> Floats:
    """mAP, then the AP of each class with objects."""
    return np.append(result.metrics["mAP"], result.class_ap()[result.totals[0].classes])


def evidence_for(result: Result, groups: Groups) -> Evidence:
    """How the objects behind each of `observed_figures` are spread over the groups."""
    table, totals = result.matches, result.totals[0]
    counted = table.object_counted[0]
    slot = totals.classes.searchsorted(table.object_label[counted])
    cells = slot.astype(np.int64) * groups.total + groups.of_image[table.object_image[counted]]
    cells, objects = np.unique(cells, return_counts=True)
    slot, group = np.divmod(cells, groups.total)
    share = objects / totals.objects[slot]
    share_of_map = np.bincount(group, share) / max(len(totals.classes), 1)
    squares = np.append((share_of_map**2).sum(), np.bincount(slot, share**2))
    return Evidence(
        np.append(np.count_nonzero(share_of_map), np.bincount(slot)),
        np.maximum(np.rint(1 / np.where(squares > 0, squares, 1)), 2).astype(np.int64),
    )
