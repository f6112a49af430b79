import numpy as np
import pytest

from boxscore import Images, InputError, Predictions, Truth, evaluate


def box(place):
    return [100 * place, 10, 50, 50]


def truth_on(ids, names=None, **catalog):
    """Each image has one object, in a place of its own."""
    images = Images.of(ids, names, **catalog)
    boxes = [box(place) for place in range(len(ids))]
    return Truth(image_ids=ids, labels=[1] * len(ids), boxes=boxes, layout="xywh", images=images)


def found_on(ids, places=None, names=None):
    boxes = [box(place) for place in places or range(len(ids))]
    columns = {"labels": [1] * len(ids), "scores": np.linspace(0.9, 0.5, len(ids))}
    images = Images.of(ids, names)
    return Predictions(image_ids=ids, boxes=boxes, layout="xywh", images=images, **columns)


@pytest.mark.parametrize(
    ("ids", "names", "predicted"),
    [
        ([7, 0], None, [7, 0]),
        ([2**70, -(2**63)], None, [2**70, -(2**63)]),
        (["im1", "im2"], None, ["im1", "im2"]),
        ([139, 285], None, ["139", "285"]),
        ([139, 285], None, ["000139", "000285.jpg"]),
        ([139, 285], ["COCO_139.jpg", "COCO_285.jpg"], ["139.0", "285.0"]),
        (["000139", "000285"], None, [139, 285]),
        ([1, 2], ["000139.jpg", "000285.jpg"], [139, 285]),
        ([1, 2], ["a.JPG", "b.png"], ["a", "b"]),
        ([1, 2], ["a.jpg", "b.jpg"], ["C:\\data\\a.png", "/data/b.png"]),
        ([1, 2], ["a_jpg.rf.01.jpg", "a_jpg.rf.02.jpg"], ["a_jpg.rf.01", "a_jpg.rf.02"]),
        ([1, 2], ["1.5.jpg", "1.6.jpg"], ["1.5", "1.6"]),
        ([1, 2], ["a.jpg", "a.png"], ["a.jpg", "a.png"]),
        ([1, 2], ["day/1.jpg", "night/1.jpg"], ["/data/day/1.jpg", "/data/night/1.jpg"]),
        ([1, 2], ["01.jpg", "1.jpg"], ["01", "1"]),
        ([0, 1], ["1.jpg", "2.jpg"], [1, 2]),  # One way serves for all, though id 1 exists.
    ],
)
def test_images_join(ids, names, predicted):
    assert evaluate(truth_on(ids, names), found_on(predicted), as_is=True).metrics["mAP"] > 0.999


def test_names_outrank_ids_where_each_side_numbered_its_own():
    found = found_on([1, 2], [1, 0], names=["b.jpg", "a.jpg"])
    assert evaluate(truth_on([1, 2], ["a.jpg", "b.jpg"]), found).metrics["mAP"] > 0.999


def test_equal_ids_with_other_names_are_not_paired_unasked():
    truth, found = truth_on([1, 2], ["a.jpg", "b.jpg"]), found_on([1, 2], names=["x.jpg", "y.jpg"])
    with pytest.raises(InputError, match=r"'x\.jpg' is not in truth.*same split") as refusal:
        evaluate(truth, found)
    assert refusal.value.fix == ["--image-join", "id"]
    assert evaluate(truth, found, image_join="id").metrics["mAP"] > 0.999


def test_image_join_chooses_between_numeric_stems_and_ids():
    truth, found = truth_on([1, 2], ["2.jpg", "1.jpg"]), found_on([2, 1])
    assert evaluate(truth, found, as_is=True).metrics["mAP"] == 0
    assert evaluate(truth, found, image_join="name").metrics["mAP"] > 0.999
    with pytest.raises(InputError, match="Choose from: id, name"):
        evaluate(truth, found, image_join="stem")


@pytest.mark.parametrize(
    ("names", "predicted"),
    [
        (["day/1.jpg", "night/1.jpg"], ["1"]),
        (["a.jpg", "a.png"], ["a"]),
        (["a.jpg", "b.jpg"], ["train/a.jpg", "val/a.jpg"]),
        (["a.jpg", "b.jpg"], ["a.png", "a.tif"]),
    ],
)
@pytest.mark.parametrize("complete", [True, False])
def test_a_name_with_several_partners_is_refused(names, predicted, complete):
    with pytest.raises(InputError, match="no one partner"):
        evaluate(truth_on([10, 20], names, complete=complete), found_on(predicted))


def test_an_unknown_image_is_refused_with_both_sides_ids():
    with pytest.raises(InputError, match=r"row 2: image 9 is not in truth.*1, 2.*1 of 2"):
        evaluate(truth_on([1, 2]), found_on([1, 9]))


def test_truth_that_lists_no_empty_images_takes_unknown_ones_as_background():
    truth = truth_on(["1", "2"], complete=False)
    counts = evaluate(truth, found_on(["01", "1", "2"], [0, 0, 1])).counts
    assert (counts.hits, counts.false_alarms) == (2, 1)
    with pytest.raises(InputError, match="'x' is not in truth"):
        evaluate(truth, found_on(["x", "y"]))


@pytest.mark.parametrize("listed", [[1, 3], ["a", "c.jpg"], np.array([3, 1]), {1, 3}])
def test_an_image_set_narrows_both_sides(listed):
    truth = truth_on([1, 2, 3], ["a.jpg", "b.jpg", "c.jpg"])
    result = evaluate(truth, found_on([1, 2, 3, 4], [0, 5, 2, 0]), image_set=listed)
    assert (len(result.image_catalog), result.counts.hits, result.counts.false_alarms) == (2, 2, 0)


@pytest.mark.parametrize(("listed", "problem"), [([1, 9], "lacks 1 of the 2"), ([], "is empty")])
def test_a_bad_image_set_is_refused(listed, problem):
    with pytest.raises(InputError, match=problem):
        evaluate(truth_on([1, 2]), found_on([1, 2]), image_set=listed)
