"""The JSON scanner must agree with `json.loads`. The first byte sets the block size."""

import json

from tests.helpers.cases import random_case
from tests.helpers.json_reference import parsed, scanned

ODD_RECORD = {"image_id": 'é"\n', "bbox": [1e-30, -0.0, 10**30, 0.1], "x": [{"a": None}, True]}


def seeds():
    for seed in range(12):
        truth, results = random_case(seed, 1, 1, objects=2, detections=2, coarse=seed % 2)
        for document in truth, [*results, ODD_RECORD]:
            text = json.dumps(document, indent=seed % 3 or None, ensure_ascii=seed > 5)
            yield bytes([20 * seed]) + text.encode()


def check(data):
    if not data:
        return
    text = data[1:]
    found = scanned(text, 1 + data[0] ** 2 // 16)
    # The scanner alone may refuse deep nesting, and a bad record in a list that a later one hides.
    stricter = text.count(b"[") + text.count(b"{") > 200 or text.count(b'"annotations"') > 1
    if found is not None or not stricter:
        expected = parsed(text)
        assert expected is NotImplemented or found == expected, (found, expected)
