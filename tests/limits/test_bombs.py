"""Input past the stated limits is refused under a cap on memory and time.

The caps are a guard: each of these files would need far more of one or the other.
"""

import gzip
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CAPS = {"AS": 3 << 30, "CPU": 60}
EVALUATE_EACH = """
import json, sys, boxscore
for name, option, geometry in json.loads(sys.argv[1]):
    try:
        given = {"truth": "sound.json", "predictions": [], "geometry": geometry, option: name}
        print(name, "scored", boxscore.evaluate(**given).metrics["mAP"], flush=True)
    except boxscore.InputError as error:
        print(name, repr(str(error)), flush=True)
"""

DEEP = "[" * 100_000 + "]" * 100_000
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
DOCTYPE = f'<!DOCTYPE a [<!ENTITY e0 "xxxxxxxx">{ENTITIES}]>'


def coco(segmentation=((0, 0, 9, 0, 9, 9),), side=99):
    record = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9], "segmentation": segmentation}
    images = [{"id": 1, "width": side, "height": side}]
    return json.dumps({"images": images, "categories": [{"id": 1}], "annotations": [record]})


def labelme(points=((0, 0), (9, 0), (9, 9)), side=99):
    shapes = [{"label": "cat", "shape_type": "polygon", "points": points}]
    sides = {"imageWidth": side, "imageHeight": side}
    return json.dumps({"shapes": shapes, "imagePath": "a.jpg", **sides})


def cvat(shape, side=200_000):
    image = f'<image id="0" name="a.jpg" width="{side}" height="{side}">{shape}</image>'
    return f"<annotations><version>1.1</version>{image}</annotations>"


def painted(runs, side=2**14):
    place = f'left="0" top="0" width="{side}" height="{side}"'
    return f'<mask label="a" rle="{",".join(map(str, runs))}" {place}/>'


def aliases(entry):
    """YAML whose `*n20` stands for 9**20 entries."""
    levels = [f"n{n + 1}: &n{n + 1} {entry % ', '.join([f'*n{n}'] * 9)}\n" for n in range(20)]
    return "n0: &n0 {LabelName: 1}\n" + "".join(levels)


def four_gibibytes(head, filler):
    return gzip.compress(head) + gzip.compress(filler * (2**22 // len(filler))) * 1024


def parquet(column):
    """A box on each row, beside a column that is tiny only in the file."""
    ones = pa.repeat(1, len(column))
    table = pa.table(
        dict.fromkeys(["xmin", "ymin", "xmax", "ymax", "class"], ones) | {"image": column}
    )
    pq.write_table(
        table,
        file := pa.BufferOutputStream(),
        compression="zstd",
        store_schema=False,
        dictionary_pagesize_limit=1 << 30,
    )
    return file.getvalue().to_pybytes()


def bombs():
    """Per option and geometry: each file, its content, and words of its refusal."""
    header = b"image,label,xmin,ymin,xmax,ymax\n"
    return {
        ("truth", "box"): [
            ("deep.json", f'{coco()[:-1]}, "x": {DEEP}}}', "200 deep"),
            ("deep-labelme.json", f'{labelme()[:-1]}, "x": {DEEP}}}', "not valid JSON"),
            ("deep.xml", f"<annotation>{'<object>' * 99_999}", "depth"),
            ("entities.xml", f"{DOCTYPE}<annotation><filename>&e12;</filename>", "XML"),
            ("entities-cvat.xml", DOCTYPE + cvat('<box label="&e12;"/>'), "ntit"),
            ("spaces.json.gz", four_gibibytes(b'{"images": [', b" "), "expands"),
            ("rows.csv.gz", four_gibibytes(header, b"a,b,1,1,2,2\n"), "expands"),
            ("long.parquet", parquet(["a" * 2**26]), "expands"),
            (
                "repeated.parquet",
                parquet(pa.DictionaryArray.from_arrays([0] * 10**4, ["a" * 10**6])),
                "scored",
            ),
            ("tags.xml.gz", four_gibibytes(b"<annotation>", b"<a/>"), "expands"),
        ],
        ("truth", "mask"): [
            ("wide.json", coco(side=10**9), "262,144"),
            ("wide-rle.json", coco({"size": [10**9, 10**9], "counts": [10**18]}), "262,144"),
            ("far.json", coco([[0, 0, 1e12, 0, 9, 1e12]]), "1,000,000"),
            ("zigzag.json", coco([[0, 0, 2e5, 9] * 50_000], 2**18), "16,777,216"),
            ("wide-labelme.json", labelme(side=10**9), "262,144"),
            ("far-labelme.json", labelme([[0, 0], [1e12, 0], [9, 1e12]]), "1,000,000"),
            ("wide-cvat.xml", cvat(painted([0, 200_000**2], 200_000)), "268,435,456"),
            ("striped-cvat.xml", cvat(painted([2**14] * 2**14), 2**14), "16,777,216"),
            ("filled-cvat.xml", cvat(painted([0, 2**28]) * 300, 2**14), "scored"),
        ],
        ("names", "box"): [
            ("brackets.yaml", DEEP, "too deeply"),
            ("dashes.yaml", "- " * 200_000, "too deeply"),
            ("names.yaml", aliases("[%s]") + "names: *n20", "expected class names"),
        ],
        ("class_map", "box"): [("map.json", DEEP, "JSON")],
        ("images", "box"): [("sizes.json", DEEP, "JSON")],
        ("hierarchy", "box"): [
            (
                "tree.yaml",
                aliases("{LabelName: 1, Subcategory: [%s]}") + "Subcategory: [*n20]",
                "alias",
            ),
        ],
    }


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_every_bomb_is_refused_within_the_caps(tmp_path, python):
    (tmp_path / "sound.json").write_text(coco())
    jobs, expected = [("sound.json", "truth", "mask")], {"sound.json": "scored 0.0"}
    for (option, geometry), files in bombs().items():
        for name, content, words in files:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
            jobs.append((name, option, geometry))
            expected[name] = words
    done = python(EVALUATE_EACH, json.dumps(jobs), **CAPS)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    answers = dict(line.split(" ", 1) for line in done.stdout.splitlines())
    assert {name: answers[name] for name in expected if expected[name] not in answers[name]} == {}
