import json
import struct
import zlib

import pytest

from boxscore import InputError, evaluate, read_truth
from tests.helpers.folders import image, voc, voc_object

LABEL = "0 0.15 0.5 0.2 0.6\n"


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(("orientation", "size"), [(3, [200, 100]), (6, [100, 200])])
def test_exif_rotation(tree, kind, orientation, size):
    root = tree({"t/a.txt": LABEL, "i/a.jpg": image(kind=kind, orientation=orientation)})
    assert read_truth(root / "t", images=root / "i").images.sizes.tolist() == [size]


def test_an_aerial_image_is_measured_without_being_decoded(tree):
    png = image(kind="PNG")
    header = b"IHDR" + struct.pack(">II", 30_000, 20_000) + png[24:29]
    huge = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    root = tree({"t/a.txt": LABEL, "i/deep/a.png": huge})
    assert read_truth(root / "t", images=root / "i").images.sizes.tolist() == [[30_000, 20_000]]


@pytest.mark.parametrize("key", ["007.jpg", "007", "val/007.PNG", "C:\\val\\007.jpg", "7"])
def test_a_file_of_sizes_also_lists_background_images(tree, key):
    sizes = json.dumps({key: [200, 100], "8.jpg": {"width": 30, "height": 40}})
    root = tree({"t/007.txt": LABEL, "sizes.json": sizes.encode("utf-8-sig")})
    images = read_truth(root / "t", images=root / "sizes.json").images
    assert (images.ids.tolist(), images.sizes.tolist()) == (["007", "8"], [[200, 100], [30, 40]])


def test_sizes_complete_any_format(tree):
    root = tree({"t/a.xml": voc(voc_object(), size=(0, 0)), "p/a.txt": LABEL[:-1] + " 0.9"})
    with pytest.raises(InputError, match="--images"):
        evaluate(root / "t", root / "p", names=["cat"])
    result = evaluate(root / "t", root / "p", names=["cat"], images={"a.jpg": (200, 100)})
    assert result.metrics["mAP"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"i/b.jpg": image()}, r"a\.txt, line 1: .*'a' is not in"),
        ({"i/a.jpg": b"not an image"}, "no header that can be read"),
        ({"i/a.jpg": image()[:40]}, "no header that can be read"),
        ({"i/x/a.jpg": image(), "i/y/a.jpg": image()}, "fits several images"),
        ({"i/a.doc": ""}, "holds no images"),
        ({"i": '{"a.jpg": [0, 100]}'}, "expected image sizes"),
        ({"i": '{"a.jpg": "12"}'}, "expected image sizes"),
        ({"i": "[200, 100]"}, "expected image sizes"),
        ({"i": "a.jpg 200 100"}, "not valid JSON"),
        ({}, "Cannot read"),
    ],
)
def test_a_size_that_is_needed_but_absent(tree, files, message):
    root = tree({"t/a.txt": LABEL} | files)
    with pytest.raises(InputError, match=message):
        read_truth(root / "t", images=root / "i")


@pytest.mark.parametrize(
    ("written", "sized"),
    [(["a b.jpg"] * 2, True), (["a\xa0b.jpg ", "c.jpg"], True), (["x/c.jpg", "y/c.jpg"], False)],
)
def test_only_one_file_takes_a_size(written, sized):
    images = [{"id": number, "file_name": name} for number, name in enumerate(written)]
    sizes = dict.fromkeys(["a b.jpg", "c.jpg"], (4, 3))
    truth = read_truth({"images": images, "annotations": []}, images=sizes)
    assert (truth.images.sizes == [4, 3]).all(axis=1).tolist() == [sized] * 2
