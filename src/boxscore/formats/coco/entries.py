"""The values beside a document's records, and its lists of images and categories, key by key."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from boxscore.formats.coco.kernels.records import RecordScanner
from boxscore.formats.coco.kernels.spans import as_json_list
from boxscore.formats.coco.text import ZEROS, decode, parse
from boxscore.support.errors import InputError, show
from boxscore.tables import Origin

# Per key, each entry's value, or None where it has none.
type Entries = dict[str, list[Any]]
# Below this many bytes, `json` is quicker than setting a scanner up.
SCAN_FROM_BYTES = 1 << 14


class _Key(NamedTuple):
    key: str
    required: bool
    width: int = 0


class SectionTexts(Mapping[str, Any]):
    """A file's sections. Each is parsed when it is first asked for, which scoring seldom does."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._texts: dict[str, bytes] = {}
        self._parsed: dict[str, Any] = {}

    def add(self, section: str, text: bytes) -> None:
        """Keep a value whose syntax has been checked."""
        if not text.isascii():
            decode(text, self._name)
        self._texts[section] = text

    def __getitem__(self, section: str) -> Any:
        if section not in self._parsed:
            self._parsed[section] = parse(self._texts[section], self._name)
        return self._parsed[section]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)

    def scanned_entries(self, section: str, keys: Sequence[str]) -> Entries | None:
        """Without a dict for each entry. None unless the section is a long, regular list."""
        text = self._texts.get(section, b"")
        if len(text) < SCAN_FROM_BYTES or section in self._parsed or not text.startswith(b"["):
            return None
        inside = b"".join((memoryview(text)[1:], ZEROS))
        scanner = RecordScanner([_Key(key, required=key == "id") for key in keys])
        scanner.scan(inside, len(text) - 1)
        if scanner.irregular or not scanner.closed:
            return None
        spans = (column[: scanner.count] for column in scanner.columns)
        return {
            key: parse(as_json_list(inside, own), self._name) if own.any() else [None] * len(own)
            for key, own in zip(keys, spans, strict=True)
        }


def entries_of(
    sections: Mapping[str, Any], section: str, keys: Sequence[str], origin: Origin
) -> Entries:
    """Some keys of a list whose entries must each have an "id". A missing list is empty."""
    if isinstance(sections, SectionTexts) and (scanned := sections.scanned_entries(section, keys)):
        return scanned
    entries = sections.get(section) or []
    if not isinstance(entries, list | tuple):
        raise InputError(f'{origin.name}: "{section}" must be a list, but found {show(entries)}.')
    for row, entry in enumerate(entries):
        if not (type(entry) is dict or isinstance(entry, Mapping)) or "id" not in entry:
            raise origin.error(row, f'expected an object with an "id", but found {show(entry)}.')
    return by_key(entries, keys)


def by_key(entries: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> Entries:
    """Entries that are already dicts."""
    return {key: [entry.get(key) for entry in entries] for key in keys}
