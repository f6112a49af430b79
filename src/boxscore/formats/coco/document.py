"""A COCO document: a list of records, or an object that has an "annotations" list."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from boxscore.formats.coco.entries import SectionTexts
from boxscore.formats.coco.fields import Field, gather_columns
from boxscore.formats.coco.records import RecordReader
from boxscore.formats.coco.text import BLOCK_SIZE, JsonText
from boxscore.formats.common.source import Source
from boxscore.tables import Origin

RECORDS_KEY = "annotations"

type FieldMaker = Callable[[], Sequence[Field]]


class Document(NamedTuple):
    """`columns` is None if there is no list of records. `sections` are all the other values."""

    origin: Origin
    columns: dict[str, Any] | None
    sections: Mapping[str, Any]


def scan_document(
    source: Source, make_fields: FieldMaker, block_size: int = BLOCK_SIZE
) -> Document:
    """Read a file. Records go straight into columns, and the other sections stay text."""
    text = JsonText(source, block_size)
    origin = Origin(source.name)
    columns = None
    sections = SectionTexts(source.name)
    if text.take(b"["):
        columns = _scan_records(text, make_fields(), origin)
    else:
        text.expect(b"{")
        origin = Origin(source.name, unit="annotation")
        more = text.next_symbol() != b"}"
        while more:
            key = _key(text)
            if key == RECORDS_KEY and text.take(b"["):
                columns = _scan_records(text, make_fields(), origin)
            else:
                sections.add(key, text.value_text())
                columns = None if key == RECORDS_KEY else columns
            more = text.take(b",")
        text.expect(b"}")
    text.expect(b"")
    return Document(origin, columns, sections)


def parsed_document(name: str, parsed: Any, make_fields: FieldMaker) -> Document:
    """The same, from a list or a dict."""
    if isinstance(parsed, Mapping):
        origin, records, sections = Origin(name, unit="annotation"), parsed.get(RECORDS_KEY), parsed
    else:
        origin, records, sections = Origin(name), parsed, {}
    if not isinstance(records, list | tuple):
        return Document(origin, None, sections)
    return Document(origin, gather_columns(records, make_fields(), origin), sections)


def _key(text: JsonText) -> str:
    if text.next_symbol() != b'"':
        raise text.unexpected()
    key: str = text.value()
    text.expect(b":")
    return key


def _scan_records(text: JsonText, fields: Sequence[Field], origin: Origin) -> dict[str, Any]:
    if not text.take(b"]"):
        RecordReader(text, fields, origin).read()
    return {field.key: field.column() for field in fields}
