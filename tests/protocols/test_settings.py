"""What a geometry changes in a protocol, and what a protocol implies of the geometry."""

from boxscore.protocols import resolve_protocol, with_implied_geometry


def test_coco_has_its_own_settings_for_keypoints():
    rules = resolve_protocol({"geometry": "keypoints"})
    assert (rules.name, rules.caps) == ("coco", (20,))
    assert [size.name for size in rules.size_ranges] == ["all", "medium", "large"]
    changed = resolve_protocol({"geometry": "keypoints", "max_detections": 50})
    assert changed.caps == (50,)
    assert resolve_protocol({"protocol": changed, "geometry": "keypoints"}) == changed


def test_only_boxes_gain_a_pixel():
    assert resolve_protocol({"protocol": "voc07", "geometry": "box"}).inclusive_pixels
    assert not resolve_protocol({"protocol": "voc07", "geometry": "mask"}).inclusive_pixels


def test_dota_implies_oriented_boxes_unless_told_otherwise():
    assert with_implied_geometry({"protocol": "dota"})["geometry"] == "oriented"
    assert with_implied_geometry({"protocol": "dota", "geometry": "box"})["geometry"] == "box"
