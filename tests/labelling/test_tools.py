"""Small hand-worked exports."""

import json

import numpy as np
import pytest

import boxscore
from boxscore import InputError, read_predictions, read_truth
from boxscore.alignment.units import to_pixels
from tests.helpers.tabular import rows_of

BOX = '<box label="cat" xtl="10" ytl="20" xbr="50" ybr="40"{}>{}</box>'


@pytest.fixture
def cvat(tmp_path):
    def save(shapes="", after="", labels="", encoding="utf-8"):
        text = (
            f'<?xml version="1.0" encoding="{encoding}"?>\n<annotations>\n<meta><task><labels>'
            f"<label><name>unused</name></label>{labels}</labels></task></meta>\n"
            f'<image id="0" name="a.jpg" width="100" height="80">\n{shapes}</image>\n'
            f'<image id="1" name="empty.jpg" width="9" height="9"/>{after}</annotations>'
        )
        (tmp_path / "export.XML").write_bytes(text.encode(encoding))
        return tmp_path / "export.XML"

    return save


@pytest.fixture
def saved(tmp_path):
    def save(document, name="export.json"):
        (tmp_path / name).write_text(json.dumps(document), "utf-8-sig")
        return tmp_path / name

    return save


def test_cvat_keeps_empty_images_unused_classes_and_attributes(cvat):
    marks = '<attribute name="difficult">true</attribute><attribute name="score">0.25</attribute>'
    path = cvat(BOX.format("", marks).replace("cat", "猫") + '<tag label="x"/>', encoding="gbk")
    truth = read_truth(path)
    assert rows_of(truth) == [("a.jpg", "猫", [10, 20, 50, 40])]
    assert (truth.images.titles(), truth.classes.titles()) == (
        ["a.jpg", "empty.jpg"],
        ["unused", "猫"],
    )
    assert truth.difficult.tolist() == [True]
    assert read_predictions(path).scores.tolist() == [0.25]


def test_cvat_turns_a_box_clockwise_about_its_centre(cvat):
    path = cvat(BOX.format(' rotation="90"', ""))
    assert read_truth(path).boxes[0] == pytest.approx([20, 10, 40, 50])
    corners = read_truth(path, geometry="oriented").shapes.corners[0]
    assert corners == pytest.approx(np.array([[40, 10], [40, 50], [20, 50], [20, 10]]))


def test_cvat_masks_run_along_rows_and_join_their_group(cvat):
    mask = '<mask label="cat" rle="1, 3, 2" left="5" top="7" width="3" height="2" group_id="1"/>'
    polygon = '<polygon label="cat" points="20,20;30,20;30,30;20,30" group_id="1"/>'
    (pixels,) = read_truth(cvat(mask + polygon), geometry="mask").shapes.decoded()
    assert pixels[7:9, 5:8].tolist() == [[0, 1, 1], [1, 0, 0]]
    assert (pixels.shape, pixels.sum()) == ((80, 100), 103)
    assert rows_of(read_truth(cvat(mask + polygon))) == [("a.jpg", "cat", [5, 7, 30, 30])]


def painted(pixels, left, top):
    changes = np.flatnonzero(np.diff(pixels.ravel(), prepend=False))
    runs = ", ".join(map(str, np.diff([0, *changes, pixels.size])))
    place = f'left="{left}" top="{top}" width="{pixels.shape[1]}" height="{pixels.shape[0]}"'
    return f'<mask label="cat" rle="{runs}" {place} group_id="1"/>'


@pytest.mark.parametrize("seed", range(40))
def test_painted_masks_equal_their_pixels_pasted_on_the_image(cvat, seed):
    rng, margin = np.random.default_rng(seed), 150
    canvas, shapes = np.zeros((80 + 2 * margin, 100 + 2 * margin), bool), ""
    for _ in range(rng.integers(1, 4)):
        pixels = rng.random(rng.choice([1, 2, 9, 120], 2)) < rng.choice([0.05, 0.5, 1])
        pixels.flat[rng.integers(pixels.size)] = True
        top, left = rng.choice([-30, -1, 0, 7, 79, 110], 2)
        canvas[margin + top :, margin + left :][: len(pixels), : pixels.shape[1]] |= pixels
        shapes += painted(pixels, left, top)
    truth = read_truth(cvat(shapes), geometry="mask")
    assert np.array_equal(truth.shapes.decoded()[0], canvas[margin:-margin, margin:-margin])
    y, x = np.array(canvas.nonzero()) - margin
    assert truth.boxes.tolist() == [[x.min(), y.min(), x.max() + 1, y.max() + 1]]


def test_polygons_keep_their_places_among_other_masks(cvat):
    square, corner = [1, 1, 5, 1, 5, 5, 1, 5], [0, 0, 9, 0, 9, 9]
    shapes = (
        BOX.format("", "")
        + '<polygon label="cat" points="1,1;5,1;5,5;1,5"/>'
        + painted(np.ones((2, 3), bool), 4, 4)
        + '<polygon label="cat" points="0,0;9,0;9,9"/>'
    )
    masks = read_truth(cvat(shapes), geometry="mask").shapes
    box, first, _, second = masks.segmentations()
    assert (box, first, second) == ([[10, 20, 50, 20, 50, 40, 10, 40]], [square], [corner])
    assert masks.boxes[2].tolist() == [4, 4, 3, 2]


def test_two_boxes_in_a_group_stay_two_objects(cvat):
    assert len(read_truth(cvat(2 * BOX.format(' group_id="1"', "")))) == 2


def test_cvat_skeletons_follow_the_declared_order(cvat):
    labels = "".join(
        f"<label><name>{n}</name><parent>fish</parent></label>" for n in ("tail", "fin", "eye")
    )
    path = cvat(
        '<skeleton label="fish"><points label="eye" points="1,2" occluded="1"/>'
        '<points label="fin" points="90,90" outside="1"/>'
        '<points label="tail" points="5,8"/></skeleton>',
        labels=labels,
    )
    poses = read_truth(path, geometry="keypoints").shapes.points
    assert poses.tolist() == [[[5, 8, 2], [0, 0, 0], [1, 2, 1]]]
    assert rows_of(read_truth(path)) == [("a.jpg", "fish", [1, 2, 5, 8])]


def test_cvat_single_points_go_by_their_labels(cvat):
    point = '<points label="{}" points="{}" group_id="1"/>'
    points = point.format("tail", "5,8") + point.format("ear", "1,2")
    boxes = BOX.format(' group_id="1"', "") + BOX.format("", "")
    poses = read_truth(cvat(points + boxes), geometry="keypoints").shapes
    assert poses.points[0].tolist() == [[1, 2, 2], [5, 8, 2]]
    assert poses.unlabelled.tolist() == [False, True]
    with pytest.raises(InputError, match="belongs to no object"):
        read_truth(cvat(points), geometry="keypoints")


def test_cvat_tracks(cvat):
    boxes = BOX.format(' frame="3" outside="0"', "") + BOX.format(' frame="4" outside="1"', "")
    truth = read_truth(cvat(after=f'<track label="dog">{boxes}</track>'))
    assert rows_of(truth) == [("frame_000003", "dog", [10, 20, 50, 40])]


@pytest.mark.parametrize(
    ("shapes", "geometry", "message"),
    [
        (BOX.format("", "").replace("10", "ten"), "box", "line 5: expected coordinates"),
        (BOX.format("", "").replace('xtl="10"', ""), "box", "line 5: the <box> has no 'xtl'"),
        (BOX.format("", "").replace("10", "90"), "box", "line 5: .* negative width"),
        (BOX.format("", ""), "mask", "only boxes"),
        (BOX.format("", ""), "keypoints", "no shapes for the keypoints"),
        (BOX.format("", "").replace("10", "nan"), "box", "line 5: expected coordinates"),
        ('<polygon label="cat" points="1,2,3;4,5,6"/>', "box", "line 5: expected coordinates"),
        ('<cuboid label="cat"/>', "box", "<cuboid> cannot be scored"),
        ('<polyline label="cat" points="1,2;3,4"/>', "box", "lines enclose nothing"),
        ('<mask label="a" rle="1,9" left="0" top="0" width="3" height="2"/>', "mask", "add up"),
        (
            '<mask label="a" rle="1e12" left="0" top="0" width="1e6" height="1e6"/>',
            "box",
            "at most",
        ),
    ],
)
def test_cvat_refusals(cvat, shapes, geometry, message):
    with pytest.raises(InputError, match=message):
        read_truth(cvat(shapes), geometry=geometry)


def shape(label, kind, *points, **extra):
    return {"label": label, "shape_type": kind, "points": points, **extra}


def labelme(*shapes, image="..\\images\\a.jpg"):
    return {"shapes": shapes, "imagePath": image, "imageWidth": 100, "imageHeight": 80}


def test_labelme_corners_may_be_dragged_in_any_direction(saved):
    path = saved(labelme(shape("cat", "rectangle", (50, 20), (10, 40), score=0.5)))
    assert rows_of(read_truth(path)) == [("a.jpg", "cat", [10, 20, 50, 40])]
    assert boxscore.evaluate(path, path).metrics["mAP"] == pytest.approx(1)


def test_labelme_files_with_one_stale_image_name_stay_apart(saved, tmp_path):
    for name in "x.json", "y.JSON":
        saved(labelme(shape("cat", "rectangle", (1, 2), (3, 4))), name)
    (tmp_path / "._x.json").write_bytes(b"\0\5")
    assert read_truth(tmp_path).images.titles() == ["x", "y"]


def test_labelme_points_join_their_groups_box_in_cocos_order(saved):
    eye = shape("Left Eye", "point", (12, 22), group_id=0)
    person = shape("person", "rectangle", (10, 20), (50, 40), group_id=0)
    truth = read_truth(saved(labelme(eye, person)), geometry="keypoints")
    assert rows_of(truth) == [("a.jpg", "person", [10, 20, 50, 40])]
    assert truth.shapes.points[0].tolist() == [[0, 0, 0], [12, 22, 2]] + [[0, 0, 0]] * 15
    with pytest.raises(InputError, match="shape 1: the point 'Left Eye' belongs to no object"):
        read_truth(saved(labelme(eye | {"group_id": None}, person)), geometry="keypoints")


def region(id="r", score=None, **value):
    value = value or {"x": 10, "y": 25, "width": 40, "height": 25, "rectanglelabels": ["cat"]}
    return {"id": id, "original_width": 100, "original_height": 80, "value": value, "score": score}


def task(*annotations, image="/data/upload/3/0a1b2c3d-a%20b.jpg", **extra):
    return {"id": 7, "data": {"image": image}, "annotations": annotations, **extra}


def in_pixels(path, **options):
    return rows_of(to_pixels(read_truth(path, **options)))


CAT = [("a b.jpg", "cat", [10, 20, 50, 40])]


def test_label_studio_holds_both_sides(saved):
    unlabelled = task({"result": [], "was_cancelled": True}, image="skipped.jpg")
    path = saved(
        [task({"result": [region()]}, predictions=[{"result": [region(score=1)]}]), unlabelled]
    )
    assert (in_pixels(path), len(read_truth(path).images)) == (CAT, 1)
    assert boxscore.evaluate(path, path).metrics["mAP"] == pytest.approx(1)


def test_label_studio_reads_one_annotator(saved):
    early = {
        "result": [],
        "completed_by": {"id": 1, "email": "a@example.com"},
        "updated_at": "2020",
    }
    late = {"result": [region()], "completed_by": 2, "updated_at": "2021"}
    path = saved([task(late, early)])
    for unknown in None, "3":
        with pytest.raises(InputError, match="task 7: the image was labelled 2 times"):
            read_truth(path, annotator=unknown)
    assert in_pixels(path, annotator="latest") == in_pixels(path, annotator="2") == CAT
    assert in_pixels(path, annotator="a@example.com") == []
    assert in_pixels(saved([task(early, late | {"ground_truth": True})])) == CAT


def test_label_studio_joins_a_regions_results(saved):
    outline = {"x": 10, "y": 25, "width": 40, "height": 25}
    results = [region(**outline), region(**outline, labels=["cat"]), region("s", choices=["day"])]
    assert in_pixels(saved([task({"result": results})])) == CAT


def test_label_studio_json_min(saved):
    flat = region()["value"] | {"original_width": 100, "original_height": 80}
    record = {"image": "/data/local-files/?d=a%20b.jpg", "id": 1, "label": [flat], "annotator": 1}
    assert in_pixels(saved([record])) == CAT
    with pytest.raises(InputError, match="labelled 2 times"):
        read_truth(saved([record, record | {"annotator": 2}]))


def test_label_studio_keypoints(saved):
    points = [
        region(name, x=x, y=50, width=0.3, keypointlabels=[name]) | {"parentID": "r"}
        for name, x in (("tail", 40), ("eye", 20))
    ]
    truth = read_truth(saved([task({"result": [*points, region()]})]), geometry="keypoints")
    assert to_pixels(truth).shapes.points.tolist() == [[[20, 40, 2], [40, 40, 2]]]


def test_label_studio_brush(saved):
    def run(length, value):
        return f"111{length - 1:016b}{value:08b}"

    header = f"{100 * 80 * 4:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    literal = f"000{3:03b}" + f"{9:08b}" * 3 + f"{200:08b}"  # One pixel, channel by channel.
    bits = header + run(4 * 102, 0) + run(4 * 3, 255) + literal + run(4 * 7894, 0)
    rle = list(int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8), "big"))
    path = saved([task({"result": [region(rle=rle, brushlabels=["cat"])]})])
    (pixels,) = read_truth(path, geometry="mask").shapes.decoded()
    assert np.argwhere(pixels).tolist() == [[1, 2], [1, 3], [1, 4], [1, 5]]
    with pytest.raises(InputError, match="is not a mask of 100 x 80"):
        read_truth(saved([task({"result": [region(rle=rle[:-4], brushlabels=["cat"])]})]))
