"""Finds the class map under which detections carry the classes of the objects that they are on.

Evidence is counted in bits: how much better a map predicts those classes than the present one
does, or than guessing does.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from boxscore.alignment.class_map import map_classes, spell_pairs
from boxscore.alignment.classes import as_numbers
from boxscore.analysis.diagnosis.probes import LOCATED, first_of_each
from boxscore.analysis.diagnosis.repairs.pairing import best_pairing
from boxscore.analysis.diagnosis.repairs.reading import Reading
from boxscore.analysis.diagnosis.repairs.repair import Repair
from boxscore.support.arrays import Array, Flags, Floats, Indices
from boxscore.support.errors import InputError, show
from boxscore.support.kernels.codes import occurring
from boxscore.support.options import Options
from boxscore.tables import Classes, Predictions, Truth

FEWEST_PROBES = 50_000
MOST_PAIRS = 5_000_000
EXACT = 0.02
# How often a detection is taken to have its object's class, in a middling model and a good one.
ACCURACIES = (0.5, 0.95)
MOST_BITS_PER_VOTE = 4
SUGGESTIVE_BITS, CERTAIN_BITS = 3, 14
# A map that leads from a class without objects gains this much per vote, and from a class that
# the truth does not even declare, this much more in all: no weakness makes a model invent one.
VACANT_BITS, UNDECLARED_BITS = 1.5, 12
# The support that a class gains by staying where it is.
STAYING, SETTLED = 1.2, 1000
# A class with this share of its votes on its own objects is confused, and not misnumbered.
AT_HOME = 0.15
FIRM_VOTES = 3
CAUSES = {
    "none": "the predicted classes need no class map",
    "+0": "the predicted classes match the truth's by id, but not by name",
    "index": "the predicted classes are positions in the truth's class list from 0, not its ids",
    "index-1": "the predicted classes are positions in the truth's class list from 1, not its ids",
    "coco91": "the predicted classes are COCO's 80 indexes, but the truth has COCO's 91 ids",
    "coco80": "the predicted classes are COCO's 91 ids, but the truth has COCO's 80 indexes",
}


class _Votes(NamedTuple):
    """Per pair of a predicted and a true class: how often the first lands on the second.

    Attributes:
        weight: Counts each object's best detection. Those in one image are not independent, so
            `n` of them weigh sqrt(n).
        support: The precision at each hit, summed. Its root, so that rare classes have a say.
    """

    predicted: Array
    true: Array
    weight: Array
    support: Floats
    exact: bool


def class_repair(
    truth: Truth, predictions: Predictions, reading: Reading, options: Options
) -> Repair | None:
    """The best other class map for tables that share their images, if it fits clearly better."""
    own = predictions.classes
    now = map_classes(own, truth, options.get("class_map", "none"))[1]
    if len(own) == len(truth.classes) == 1 and now[0] == 0:
        return None
    votes = _count_votes(truth, predictions, reading, now)
    if not len(votes.weight):
        return None
    judge = _Judge(votes, now, truth, predictions)
    name, found = max(_known_maps(own, truth, votes), key=lambda named: judge.merit(named[1]))
    if judge.evidence(found) < SUGGESTIVE_BITS:
        name, found = "", now
    evidence = judge.evidence(found)
    assigned = _assigned(votes, found, judge.used, judge.has_objects)
    cost = math.log2(len(truth.classes)) * judge.voted_changes(assigned, found)
    caveat = ""
    if judge.evidence(assigned) - cost > max(evidence, 0) + CERTAIN_BITS * bool(name):
        name, found, evidence = "", assigned, judge.evidence(assigned) - cost
        if unsure := judge.unsure_changes(found):
            caveat = (
                f" The pairs are inferred from where detections land, {unsure:,} of them from too "
                "few to be sure, so take them from the model's own class list if you can."
            )
    moved = (found != now) & judge.used
    if evidence < SUGGESTIVE_BITS or not moved.any():
        return None
    if name:
        cause = CAUSES.get(name) or f"the predicted class ids are off by {-int(name):+}"
    else:
        name, cause = _as_pairs(own, truth, found, judge.used, votes)
    targets = truth.classes.take(found[moved & (found >= 0)])
    certain, confusable = evidence >= CERTAIN_BITS, not judge.is_systematic(found)
    return Repair(cause, {"class_map": name}, certain, caveat, targets, confusable)


class _Judge:
    """Weighs maps. A map gives each predicted class's position among the true ones, or -1."""

    def __init__(self, votes: _Votes, now: Indices, truth: Truth, predictions: Predictions) -> None:
        self.votes, self.now = votes, now
        self.used: Flags = occurring(predictions.label, len(now))
        self.has_objects: Flags = occurring(truth.label, len(truth.classes))
        self.vacant = (now < 0) | ~self.has_objects[now]
        # Without a list of classes, the truth lacks any class that happens to have no object.
        self.undeclared = (now < 0) & (truth.classes.names is not None)
        if votes.exact:  # Many datasets declare a class 0 only as a placeholder.
            self.undeclared |= self.vacant & (predictions.classes.ids == 0)
        self.totals = totals = np.bincount(votes.predicted, votes.weight, len(now))
        self.guess = totals[votes.predicted] / totals.sum()
        self.baseline = max(self._bits(now), 0)

    def evidence(self, found: Indices) -> float:
        votes, moved = self.votes, (found != self.now)[self.votes.predicted]
        right = moved & (found[votes.predicted] == votes.true)
        bits = self._bits(found) - self.baseline
        if votes.weight[right].sum() >= max(0.8 * votes.weight[moved].sum(), 1.4):
            bits += VACANT_BITS * votes.weight[right & self.vacant[votes.predicted]].sum()
            bits += UNDECLARED_BITS * self.undeclared[votes.predicted[right]].any()
        return bits

    def merit(self, found: Indices) -> float:
        """Between maps that agree on every vote, the one that leaves fewer classes out wins."""
        return self.evidence(found) - 0.01 * int(np.count_nonzero(self.used & (found < 0)))

    def voted_changes(self, found: Indices, base: Indices) -> int:
        votes = self.votes
        right = (found[votes.predicted] == votes.true) & (votes.weight > 0)
        return int(np.count_nonzero(right & (base[votes.predicted] != votes.true)))

    def unsure_changes(self, found: Indices) -> int:
        votes = self.votes
        firm = votes.predicted[
            (found[votes.predicted] == votes.true) & (votes.weight >= FIRM_VOTES)
        ]
        return int(np.delete(self.used & (found != self.now), firm).sum())

    def is_systematic(self, found: Indices) -> bool:
        """Whether a class is undeclared, or takes the place of one that is out of place too.
        A model that only calls one thing another is confused, and that is its own fault."""
        votes, moved = self.votes, self.used & (found != self.now)
        stays = self.now[votes.predicted] == votes.true
        at_home = stays & (votes.weight > AT_HOME * self.totals[votes.predicted])
        moved[votes.predicted[at_home]] = False
        right = (found[votes.predicted] == votes.true) & moved[votes.predicted]
        movers = votes.predicted[right & (votes.weight >= 2)]
        return bool(self.undeclared[movers].any() or np.isin(found[movers], self.now[movers]).any())

    def _bits(self, found: Indices) -> float:
        votes = self.votes
        counted = votes.weight > 0
        right = (found[votes.predicted] == votes.true)[counted] / self.guess[counted]
        each = (np.log2(accuracy * right + 1 - accuracy) for accuracy in ACCURACIES)
        return max(float(np.minimum(b, MOST_BITS_PER_VOTE) @ votes.weight[counted]) for b in each)


def _count_votes(truth: Truth, predictions: Predictions, reading: Reading, now: Indices) -> _Votes:
    truth, predictions = truth.replace(shapes=None), predictions.replace(shapes=None)
    count = min(max(2 * len(truth), FEWEST_PROBES), len(predictions))
    rows = np.argpartition(-predictions.scores, count - 1)[:count]
    rows = rows[np.argsort(-predictions.scores[rows])]
    targets = reading.targets(truth)
    pairs = np.cumsum(np.diff(targets.starts)[predictions.image[rows]])
    probes = reading.probes(predictions.take(rows[pairs <= MOST_PAIRS]), truth)
    nearest, misfit = targets.nearest(probes._replace(label=now[probes.label]))

    located = np.flatnonzero(misfit < LOCATED)
    classes, images = len(truth.classes), len(truth.images)
    predicted = probes.label[located].astype(np.int64)
    keys = predicted * classes + truth.label[nearest[located]]
    pairs, pair = np.unique(keys, return_inverse=True)
    best = first_of_each(nearest[located])
    cells, counts = np.unique(pair[best] * images + probes.image[located[best]], return_counts=True)
    weight = np.bincount(cells // images, np.sqrt(counts), len(pairs))
    # The hits that the first class of each pair would have against the objects of the second.
    hits = np.sort(first_of_each(nearest[located].astype(np.int64) * len(now) + predicted))
    precision = _places(pair[hits]) / _places(probes.label)[located[hits]]
    support = np.sqrt(np.bincount(pair[hits], precision, len(pairs)))
    exact = bool((misfit < EXACT).all())
    return _Votes(pairs // classes, pairs % classes, weight, support, exact)


def _places(groups: Array) -> Array:
    """Each entry's place, from 1, among those of its group."""
    order = np.argsort(groups, kind="stable")
    places = np.empty(len(groups))
    places[order] = np.arange(1, len(groups) + 1) - np.searchsorted(groups[order], groups[order])
    return places


def _known_maps(own: Classes, truth: Truth, votes: _Votes) -> Iterator[tuple[str, Indices]]:
    """The usual mistakes, plainest first. Those without a name are written out as pairs."""
    numbers, true_numbers = as_numbers(own.ids), as_numbers(truth.classes.ids)
    names = ["none"]
    if numbers.dtype != object:
        if true_numbers.dtype != object:
            top = votes.weight.argmax()
            shift = int(true_numbers[votes.true[top]]) - int(numbers[votes.predicted[top]])
            names += ["+1", "-1", "+0", f"{shift:+}"]
        elif own.names is not None:
            names += ["+1", "-1"]
        names += ["index", "index-1", "coco91", "coco80"]
    for name in names:
        with suppress(InputError):
            yield name, map_classes(own, truth, name)[1]
    if numbers.dtype != object:
        as_declared = np.arange(len(truth.classes))
        for order in as_declared, np.argsort(truth.classes.titles(), kind="stable"):
            for places in numbers, numbers - 1:
                inside = (places >= 0) & (places < len(order))
                yield "", np.where(inside, order[places * inside], -1).astype(np.int32)


def _assigned(votes: _Votes, base: Indices, used: Flags, has_objects: Flags) -> Indices:
    """The one-to-one map with the most support, staying with `base` where that is sound."""
    stays = base[votes.predicted] == votes.true
    sound = votes.weight[stays].sum() > votes.weight.sum() / 2
    worth = {
        (own, base[own].item()): STAYING
        for own in np.flatnonzero(used & (base >= 0) & sound).tolist()
    }
    # A class that finds most of its own objects is not misnamed, whatever else it lands on.
    settled = stays & (votes.weight > np.bincount(votes.true, votes.weight)[votes.true] / 2)
    support = votes.support + settled * SETTLED
    pairs = zip(votes.predicted.tolist(), votes.true.tolist(), strict=True)
    for pair, value in zip(pairs, support.tolist(), strict=True):
        worth[pair] = worth.get(pair, 0) + value
    found, taken = np.full(len(base), -1, np.int32), np.zeros(len(has_objects), np.bool_)
    for true, predicted in best_pairing(worth).items():
        found[predicted], taken[true] = true, True
    left = (found < 0) & used & (base >= 0)
    displaced = left & taken[base]
    found[left] = base[left]
    taken[base[left]] = True
    # These have no votes, so they do least harm in classes that have no objects.
    free = np.flatnonzero(~taken)[np.argsort(has_objects[~taken], kind="stable")]
    places = np.flatnonzero(displaced)[: len(free)]
    found[displaced] = -1
    found[places] = free[: len(places)]
    return np.where(used, found, base)


def _as_pairs(
    own: Classes, truth: Truth, found: Indices, used: Flags, votes: _Votes
) -> tuple[str, str]:
    """A map as an option, and as a cause."""
    usual = map_classes(own, truth, "none")[1]
    ids, true_ids = own.ids.tolist(), truth.classes.ids.tolist()
    moved = np.flatnonzero((found != usual) & used).tolist()
    pairs = {ids[k]: true_ids[found[k]] if found[k] >= 0 else f"unused {ids[k]}" for k in moved}
    right = (found[votes.predicted] == votes.true) & (found != usual)[votes.predicted]
    clearest = np.argmax(votes.weight * right)
    example = (
        f"{show(own.titles()[votes.predicted[clearest]])} stands for "
        f"{show(truth.classes.titles()[votes.true[clearest]])}"
    )
    if len(pairs) == 1:
        return spell_pairs(pairs), f"the predicted class {example}"
    return spell_pairs(pairs), f"{len(pairs):,} predicted classes are misplaced ({example})"
