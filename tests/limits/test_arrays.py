"""No caller's array or value reaches a kernel unchecked."""

from dataclasses import replace

import numpy as np
import pytest

import boxscore
from boxscore import PROTOCOLS, Classes, Images, InputError, Predictions, Truth, evaluate
from boxscore.compat.pycocotools import mask
from boxscore.protocols import Integral
from boxscore.tables import VerifiedLabels

IDS, LABELS, SCORES = np.array([1, 2, 2]), np.array([1, 1, 2]), np.array([0.9, 0.8, 0.7])
BOXES = np.array([[0, 0, 10, 10], [20, 20, 30, 40], [5, 5, 50, 50.0]])
RANDOM = np.random.default_rng(0)
POSES, PIXELS = RANDOM.uniform(1, 50, (3, 17, 3)), RANDOM.integers(0, 2, (3, 6, 7))
ROTATED = np.column_stack([BOXES, SCORES])
FAR = np.array([0, 1, 1 << 30], np.int32)
COLUMNS = {"image_ids": IDS, "labels": LABELS, "boxes": BOXES, "layout": "xywh"}


def truth(**changes):
    return Truth(**COLUMNS | changes)


def found(**changes):
    return Predictions(**COLUMNS | {"scores": SCORES, "boxes": BOXES + 1} | changes)


def scored(*tables, **options):
    return list(evaluate(*tables, **options).metrics.values())


def tables(a, geometry="box", **shapes):
    given = {"image_ids": a(IDS), "labels": a(LABELS), "boxes": a(BOXES), "copy": False}
    given |= {keyword: a(values) for keyword, values in shapes.items()}
    objects = truth(**given, area=a(SCORES * 900), crowd=a(IDS * 0))
    return scored(objects, found(**given, scores=a(SCORES)), geometry=geometry)


def streamed(a):
    evaluator, image = boxscore.Evaluator(layout="xywh"), {"labels": a(LABELS), "boxes": a(BOXES)}
    evaluator.update([image], [image | {"boxes": a(BOXES + 1), "scores": a(SCORES)}])
    return list(evaluator.compute().metrics.values())


def federated(a):
    verified = VerifiedLabels(a(IDS - 1), a(LABELS - 1), a(IDS), a(LABELS - 1))
    return scored(truth(verified=verified), found(), protocol="lvis")


def sized(a):
    images = Images.of(a(IDS[:2]), sizes=a(np.array([[100, 80], [90, 100]])))
    return scored(truth(images=images), found(boxes=BOXES / 100, layout="xywh-norm"), as_is=True)


# Each passes every array that it hands over through `a`.
CALLS = {
    "boxes": tables,
    "masks": lambda a: tables(a, "mask", masks=PIXELS),
    "poses": lambda a: tables(a, "keypoints", keypoints=POSES),
    "rotated": lambda a: tables(a, "oriented", rotated=ROTATED),
    "evaluator": streamed,
    "verified": federated,
    "sizes": sized,
    "replace": lambda a: scored(truth(), found().replace(label=a(IDS - 1), scores=a(SCORES))),
    "options": lambda a: scored(truth(), found(), iou=a(SCORES), max_detections=a(IDS)),
    "iou": lambda a: boxscore.iou(a(BOXES), a(BOXES + 1), "xywh"),
    "mask_iou": lambda a: boxscore.mask_iou(a(PIXELS), a(PIXELS), crowd=a(IDS - 1)),
    "oriented_iou": lambda a: boxscore.oriented_iou(a(ROTATED), a(ROTATED + 1)),
    "oks": lambda a: boxscore.oks(a(POSES), a(POSES + 1), areas=a(SCORES * 900)),
    "average_precision": lambda a: boxscore.average_precision(a(1 - SCORES), a(SCORES)),
    "mask.encode": lambda a: mask.decode(mask.encode(a(PIXELS))),
    "mask.iou": lambda a: mask.iou(a(BOXES), a(BOXES + 1), a(IDS - 1)),
    "mask.frPyObjects": lambda a: mask.area(mask.frPyObjects(a(BOXES), 60, 60)),
}


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


SAME_VALUES = {
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "column-major": np.asfortranarray,
    "read-only": lambda array: np.broadcast_to(array, array.shape),
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "long double": lambda array: array.astype(np.longdouble),
}
OTHER_VALUES = {
    "empty": lambda array: array[:0],
    "short": lambda array: array[:1],
    "narrow": lambda array: array[..., :-1],
    "deeper": lambda array: array[..., None, None],
    "flat": np.ravel,
    "far": lambda array: array + (1 << 30),
    "negative": lambda array: -1 - array,
    "nan": lambda array: array * np.nan,
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("storage", SAME_VALUES)
def test_how_an_array_is_stored_changes_nothing(call, storage):
    np.testing.assert_array_equal(CALLS[call](SAME_VALUES[storage]), CALLS[call](np.copy))


@pytest.mark.parametrize("call", CALLS)
def test_one_spoilt_array_is_scored_or_refused_and_raises_nothing_else(call):
    arrays, refused = [], 0
    CALLS[call](lambda array: arrays.append(array) or array)
    for spoil in OTHER_VALUES.values():
        for victim in range(len(arrays)):
            turns = iter(range(len(arrays)))
            try:
                CALLS[call](lambda a: spoil(a) if next(turns) == victim else a)  # noqa: B023
            except InputError:
                refused += 1
    assert refused


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: scored(truth().replace(image=FAR), found()), "position below 2"),
        (lambda: scored(truth(), found().replace(label=-FAR)), "position below 2"),
        (lambda: scored(truth(), found().replace(scores=SCORES[:1])), "scores must have shape"),
        (lambda: scored(truth(), found().replace(scores=SCORES * np.nan)), "finite"),
        (lambda: scored(truth().replace(crowd=FAR[:1]), found()), "crowd must have shape"),
        (lambda: scored(truth().replace(shapes=PIXELS), found()), "shapes must be"),
        (lambda: truth(verified=VerifiedLabels(FAR, FAR, FAR, FAR)), "position below 2"),
        (lambda: truth(verified=([0], [0], [1], [1])), "VerifiedLabels"),
        (lambda: truth(images=[1, 2]), r"Images\.of"),
        (lambda: truth(area=["a", "b", "c"]), "real numbers"),
        (lambda: Images.of([1, 2], sizes=[640, 480]), r"shape \[2, 2\]"),
        (lambda: Classes.of([1, 2], frequency=["r"]), r"shape \[2\]"),
    ],
)
def test_a_broken_table_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_strided_selection_scores_as_a_copied_one():
    every_other = scored(truth(), found().take(slice(None, None, 2)))
    np.testing.assert_array_equal(every_other, scored(truth(), found().take([0, 2])))


def test_a_catalog_takes_lists():
    classes = Classes.of([1, 2], frequency=["r", "c"])
    result = evaluate(truth(classes=classes), found(boxes=BOXES), protocol="lvis")
    assert result.metrics["mAP_rare"] == pytest.approx(1)


BAD_RULES = {
    "thresholds": [(), (np.nan,), (-1,), (50,), ("a",)],
    "caps": [(), (0,), (1.5,)],
    "size_ranges": [(), ((0, 1),), (("all", 5, 1),)],
    "integral": [
        None,
        Integral("x", (1, 0.5)),
        Integral("x", (2,)),
        Integral("x", (), "trapezoid"),
    ],
    "box_form": ["cxcywh"],
    "crowds": ["region"],
    "cap_scope": ["images"],
    "tie_order": [None],
    "precision_epsilon": [-1, np.nan],
}


@pytest.mark.parametrize(("rule", "value"), [(r, v) for r in BAD_RULES for v in BAD_RULES[r]])
def test_a_protocol_with_a_bad_rule_is_refused(rule, value):
    with pytest.raises(InputError):
        evaluate(truth(), found(), protocol=replace(PROTOCOLS["coco"], **{rule: value}))


def test_a_protocol_s_rules_mean_what_the_options_do():
    rules = replace(PROTOCOLS["coco"], thresholds=np.array([0.5, 0.75]), caps=[2**40, 1])
    by_option = scored(truth(), found(), iou=[0.5, 0.75], max_detections=[1, None])
    np.testing.assert_array_equal(scored(truth(), found(), protocol=rules), by_option)
