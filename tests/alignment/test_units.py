import numpy as np
import pytest

from boxscore import Images, InputError, Predictions, Truth, evaluate
from boxscore.tables.layouts import LAYOUTS
from tests.helpers.detectors import in_frame, make_scene, written_as

SCENE = make_scene(0, images=12)
OBJECT_SIZES, SIZES = SCENE.sizes[SCENE.object_image], SCENE.sizes[SCENE.image]
RIGHT = dict(evaluate(SCENE.truth(), SCENE.predictions()).metrics)
UNSIZED = Images.of(np.arange(12))


def fractions(**columns):
    truth = written_as("cxcywh-norm", SCENE.objects, OBJECT_SIZES)
    found = SCENE.predictions(written_as("xyxy-norm", SCENE.boxes, SIZES), layout="xyxy-norm")
    return SCENE.truth(truth, layout="cxcywh-norm", **columns), found


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_on_either_side(layout):
    truth = SCENE.truth(written_as(layout, SCENE.objects, OBJECT_SIZES), layout=layout)
    found = SCENE.predictions(written_as(layout, SCENE.boxes, SIZES), layout=layout)
    for sides in (truth, SCENE.predictions()), (SCENE.truth(), found):
        assert evaluate(*sides).metrics == pytest.approx(RIGHT, nan_ok=True)


def test_fractions_on_both_sides_need_no_sizes_but_have_no_figures_by_size():
    metrics = evaluate(*fractions(images=UNSIZED)).metrics
    assert metrics["mAP"] == pytest.approx(RIGHT["mAP"])
    assert np.isnan([metrics["mAP_small"], metrics["mAP_medium"], metrics["mAP_large"]]).all()


def test_what_needs_sizes_is_refused_without_them():
    truth, found = fractions(images=UNSIZED)
    with pytest.raises(InputError, match=r"other side is in pixels.*--images"):
        evaluate(truth, SCENE.predictions())
    with pytest.raises(InputError, match=r"voc12 adds one pixel.*--images"):
        evaluate(truth, found, protocol="voc12", as_is=True)
    with pytest.raises(InputError, match=r"letterbox:640x640 needs the size.*--images"):
        evaluate(truth, SCENE.predictions(), pred_resize="letterbox:640")


def test_the_extra_pixel_is_added_after_scaling():
    in_pixels = evaluate(SCENE.truth(), SCENE.predictions(), protocol="voc12").metrics["mAP"]
    assert evaluate(*fractions(), protocol="voc12").metrics["mAP"] == pytest.approx(in_pixels)


@pytest.mark.parametrize("layout", ["xywh", "yxyx", "cxcywh"])
@pytest.mark.parametrize(
    "frame", ["512x384", "letterbox:640x384", "fit:416x416", "shorter:800x1333", "scale:0.5"]
)
def test_a_models_frame_is_undone(frame, layout):
    found = SCENE.predictions(written_as(layout, in_frame(frame, SCENE.boxes, SIZES), SIZES))
    result = evaluate(SCENE.truth(), found, pred_boxes=layout, pred_resize=frame)
    assert result.metrics == pytest.approx(RIGHT, nan_ok=True)


def test_normalised_predictions_are_fractions_of_the_frame():
    boxes = in_frame("letterbox:640x640", SCENE.boxes, SIZES) / 640
    found = SCENE.predictions(boxes, layout="xywh-norm")
    result = evaluate(SCENE.truth(), found, pred_resize="letterbox:640x640")
    assert result.metrics == pytest.approx(RIGHT, nan_ok=True)


def test_a_stretched_frame_meets_normalised_truth_without_sizes():
    found = SCENE.predictions(in_frame("640x640", SCENE.boxes, SIZES))
    result = evaluate(fractions(images=UNSIZED)[0], found, pred_resize="640")
    assert result.metrics["mAP"] == pytest.approx(RIGHT["mAP"])


def test_shapes_leave_the_frame_with_their_boxes():
    corners = np.array([[[100.0, 40], [200, 90], [180, 130], [80, 80]]])
    images = Images.of([1], sizes=np.array([[320.0, 160]]))
    truth = Truth(image_ids=[1], labels=[1], corners=corners, images=images)
    found = Predictions(image_ids=[1], labels=[1], scores=[1], corners=2 * corners + [0, 160])
    result = evaluate(truth, found, geometry="oriented", pred_resize="letterbox:640x640")
    assert result.metrics["mAP"] == pytest.approx(1)


@pytest.mark.parametrize("frame", ["640x", "0x640", "pad:640", "scale:1/0", "-640", (640, 640)])
def test_a_bad_frame_is_refused(frame):
    with pytest.raises(InputError, match="frame is like 640x640"):
        evaluate(SCENE.truth(), SCENE.predictions(), pred_resize=frame)


def test_the_callers_tables_are_left_alone():
    found = SCENE.predictions()
    evaluate(SCENE.truth(), found, pred_resize="letterbox:640x640", class_map="+1", as_is=True)
    assert np.array_equal(found.boxes, SCENE.boxes)
    assert np.array_equal(found.classes.ids[found.label], SCENE.ids[SCENE.label])
