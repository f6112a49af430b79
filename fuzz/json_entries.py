"""A scanned list of images must give what `json.loads` gives."""

import json

from boxscore import InputError
from boxscore.formats.coco.catalogs import IMAGE_KEYS
from boxscore.formats.coco.document import scan_document
from boxscore.formats.coco.entries import SCAN_FROM_BYTES, by_key
from tests.coco_json.test_entries import entries
from tests.helpers.json_reference import fields, source_of


def seeds():
    for seed in range(24):
        listed = json.dumps(entries(seed, 4), indent=seed % 3 or None, ensure_ascii=seed > 11)
        yield listed[1:].encode()


def check(data):
    # The spaces make the list long enough to be scanned.
    text = b'{"images": [' + b" " * SCAN_FROM_BYTES + data + b"}"
    try:
        sections = scan_document(source_of(text), fields).sections
        found = sections.scanned_entries("images", IMAGE_KEYS)
        expected = found and by_key(sections["images"], IMAGE_KEYS)
    except InputError:
        return
    assert repr(found) == repr(expected), (found, expected)
