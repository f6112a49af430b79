"""Reads a document with the scanner and with `json.loads`, into forms that compare bit for bit."""

import io
import json
import math
from pathlib import Path

from boxscore import InputError
from boxscore.formats.coco.document import scan_document
from boxscore.formats.coco.fields import IdField, NumberField
from boxscore.formats.common.source import Source
from boxscore.formats.common.stream import PushbackStream
from boxscore.support.threads import using_threads


def fields():
    return [IdField("image_id"), NumberField("bbox", 4), NumberField("area", required=False)]


def source_of(text):
    return Source(Path("test.json"), False, PushbackStream(io.BytesIO(text)), text[:4])


def scan(text, block_size=1 << 16, threads=1):
    with using_threads(threads):
        return scan_document(source_of(text), fields, block_size)


def scanned(text, *settings):
    """What the scanner finds. None if it refuses."""
    try:
        _, columns, sections = scan(text, *settings)
        others = {key: value for key, value in sections.items() if key != "annotations"}
    except InputError:
        return None
    if columns is None:
        return repr(others)
    codes, ids = columns["image_id"]
    rows = [ids[code] for code in codes], columns["bbox"].tolist(), columns["area"].tolist()
    return repr((rows, others))


def parsed(text):
    """The same from `json.loads`. NotImplemented for valid JSON that is not in the usual shape."""
    try:
        records, sections = json.loads(text), {}
    except ValueError:
        return None
    if isinstance(records, dict):
        sections, records = records, records.pop("annotations", None)
        if not isinstance(records, list):
            return repr(sections)
    try:
        rows = (
            [record["image_id"] for record in records],
            [[number(side) for side in record["bbox"]] for record in records],
            [number(record["area"]) if "area" in record else math.nan for record in records],
        )
    except LookupError, TypeError, OverflowError:
        return NotImplemented
    usual = all(type(own) in (int, str) for own in rows[0]) and all(len(b) == 4 for b in rows[1])
    return repr((rows, sections)) if usual and isinstance(records, list) else NotImplemented


def number(value):
    if type(value) not in (int, float) or not math.isfinite(value):
        raise TypeError(value)
    return float(value)
