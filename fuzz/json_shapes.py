"""Shapes scanned from JSON must equal those taken from `json.loads`, or be refused alike.

The first byte sets the block size.
"""

import io
import json
from pathlib import Path

from boxscore import InputError
from boxscore.formats.coco.document import parsed_document, scan_document
from boxscore.formats.coco.fields import RepeatsField
from boxscore.formats.coco.shape_fields import ListField, MaskField
from boxscore.formats.common.source import Source
from boxscore.formats.common.stream import PushbackStream
from boxscore.support.threads import using_threads

SEGMENTATIONS = [
    [[1, 2.5, 3e1, 4, -5, 6], [], [7, 8]],
    {"size": [2, 3], "counts": [1, 2, 0, 3]},
    {"counts": "\\1d0", "size": [8, 8]},
    {"size": [1, 2], "counts": "11", "other": None},
]


def seeds():
    for indent in None, 1:
        for number, segmentation in enumerate(SEGMENTATIONS):
            points = [[1, 2, 0.5], [[1, 2], [3, 4]], None, []][number]
            records = [{"id": "a long name", "segmentation": segmentation, "keypoints": points}] * 2
            yield bytes([40 * number]) + json.dumps(records, indent=indent).encode()


def fields():
    return [MaskField(), ListField("keypoints", required=False), RepeatsField("id")]


def outcome(read, *arguments):
    try:
        origin, columns, _ = read(*arguments)
        if columns is not None:
            return columns["segmentation"](origin).segmentations(), columns["keypoints"]
    except InputError:
        pass
    return None, None


def check(data):
    if not data:
        return
    text = data[1:]
    source = Source(Path("fuzz"), False, PushbackStream(io.BytesIO(text)), text, len(text))
    with using_threads(1):
        masks, lists = outcome(scan_document, source, fields, 1 + data[0] ** 2 // 16)
    try:
        parsed = json.loads(text)
    except ValueError, RecursionError:
        return
    if text.count(b"[") + text.count(b"{") > 200:  # Deeper nesting may be refused.
        return
    expected_masks, expected_lists = outcome(parsed_document, "fuzz", parsed, fields)
    assert masks == expected_masks, (masks, expected_masks)
    # Python also takes strings and flags for numbers, and the scanner also takes ragged lists.
    if lists and min([0, *lists.lengths, *expected_lists.lengths]) == 0:
        assert lists.lengths.tolist() == expected_lists.lengths.tolist()
        assert lists.numbers.tolist() == expected_lists.numbers.tolist()
