"""VOC's XML files. A batch of them is parsed as one tree, and each field is one XPath query."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from boxscore.formats.common.filenames import stem
from boxscore.formats.common.folder import image_ids, read_batches
from boxscore.formats.common.memo import remembered
from boxscore.formats.common.places import Places
from boxscore.formats.common.source import Source
from boxscore.formats.common.values import TRUTH_VALUES, usable_sizes
from boxscore.formats.common.xml import Element, parse_xml
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.support.threads import parallel_map
from boxscore.tables import Encoded, Images, Origin, Predictions, Truth
from boxscore.tables.ids import factorised

ROOT = "annotation"
CORNERS = tuple(f"bndbox/{corner}" for corner in ("xmin", "ymin", "xmax", "ymax"))
# A tree takes ten times the memory of its text, and is walked once per field.
BATCH_BYTES = 1 << 17
SIDES = ("size/width", "size/height")
UTF8_PROLOGUE = re.compile(
    rb"""(\xef\xbb\xbf)?\s*(<\?xml\s+version=.1\.0.(\s+encoding=.utf-?8.)?\s*\?>)?\s*""", re.I
)
FLAGS = {"": 0.0, "unspecified": 0.0, **TRUTH_VALUES}
OF_OBJECT = ("name", "difficult", "score", "confidence", *CORNERS)


class _Fields(NamedTuple):
    """Per file, how many objects it has. Then the text of each field, per file or per object."""

    counts: list[int]
    fields: dict[str, list[str]]


def read_objects(source: Source, paths: Sequence[str]) -> Truth:
    """Read files that were found through `source`. The boxes of a `<part>` are not objects."""
    fields, columns = _read(source, paths)
    return Truth(difficult=_difficult(fields["difficult"], columns["origin"]), **columns)


def read_detections(source: Source, paths: Sequence[str]) -> Predictions:
    """The same, where each object has a score."""
    fields, columns = _read(source, paths)
    texts = [a or b for a, b in zip(fields["score"], fields["confidence"], strict=True)]
    return Predictions(scores=_numbers(texts, "score", columns["origin"]), **columns)


@remembered
def _read(source: Source, paths: Sequence[str]) -> tuple[dict[str, list[str]], dict[str, Any]]:
    """The text of each field, and the arguments that both tables take."""
    batches: list[_Fields] = parallel_map(
        lambda batch: _extract(_parse(*batch)), read_batches(source, paths, BATCH_BYTES)
    )
    counts = [count for batch in batches for count in batch.counts]
    fields = {
        name: list(chain.from_iterable(batch.fields[name] for batch in batches))
        for name in batches[0].fields
    }
    origin = Origin(source.name, Places(paths, counts, "object"))
    ids = image_ids(paths)
    codes, written = factorised(fields["name"])
    if "" in (names := [" ".join(name.split()) for name in written]):
        raise origin.error(int(np.argmax(codes == names.index(""))), "the object has no <name>.")
    sizes = usable_sizes(np.column_stack([_numbers_or_nan(fields[side]) for side in SIDES]))
    return fields, {
        "image_ids": Encoded(np.repeat(np.arange(len(ids), dtype=np.int32), counts), ids),
        "labels": Encoded(codes, names),
        "boxes": np.column_stack([_numbers(fields[tag], tag, origin) for tag in CORNERS]),
        "layout": "xyxy",
        "images": Images.of(ids, _file_names(ids, fields["filename"]), sizes=sizes),
        "origin": origin,
    }


def _parse(paths: Sequence[str], contents: list[bytes]) -> Element:
    """One tree with a child for each file. One parse does for plain UTF-8 files that are sound."""
    bodies = [data if data[:2] == b"<a" else UTF8_PROLOGUE.sub(b"", data, 1) for data in contents]
    if all(
        body.startswith(b"<annotation") and body.rstrip().endswith(b"</annotation>")
        for body in bodies
    ):
        try:
            tree = parse_xml(b"".join([b"<files>", *bodies, b"</files>"]), "")
            if [root.tag for root in tree] == [ROOT] * len(paths):
                return tree
        except InputError:
            pass  # Parsing each file alone names the one at fault.
    tree = parse_xml(b"<files/>", "")
    for path, data in zip(paths, contents, strict=True):
        root = parse_xml(data, path)
        if root.tag != ROOT:
            raise InputError(
                f"{path} is not a VOC annotation: its root is {show(root.tag)}, not {show(ROOT)}. "
                "Move it out of the folder."
            )
        tree.append(root)
    return tree


def _extract(tree: Element) -> _Fields:
    roots = list(tree)
    objects = [list(root.iter("object")) for root in roots]
    every = list(chain.from_iterable(objects))
    fields = {path: _texts(tree, ROOT, roots, path) for path in ("filename", *SIDES)}
    fields |= {path: _texts(tree, f"{ROOT}/object", every, path) for path in OF_OBJECT}
    return _Fields(list(map(len, objects)), fields)


def _texts(tree: Element, prefix: str, parents: list[Element], path: str) -> list[str]:
    """Per parent, the text at `path`, or "". The parents are at `prefix` in the tree."""
    if next(tree.iter(path.rpartition("/")[2]), None) is None:
        return [""] * len(parents)
    # The query finds at most one text per parent, so the right count means one for each.
    query = f"{prefix}/{path.replace('/', '[1]/')}[1]/text()[1]"
    texts: Any = tree.xpath(query, smart_strings=False)
    if len(texts) == len(parents):
        return list(texts)
    return [parent.findtext(path) or "" for parent in parents]


def _numbers(texts: list[str], path: str, origin: Origin) -> Floats:
    numbers = _numbers_or_nan(texts)
    if len(bad := np.flatnonzero(np.isnan(numbers))):
        tag, text = "<" + path.replace("/", "><") + ">", texts[bad[0]]
        problem = f"{tag} must be a number, but is {show(text)}." if text else f"{tag} is missing."
        raise origin.error(bad[0], problem)
    return numbers


def _numbers_or_nan(texts: list[str]) -> Floats:
    try:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError:
        codes, distinct = factorised(texts)
        return np.array(list(map(_number, distinct)), np.float64)[codes]


def _number(text: str) -> float:
    """A decimal comma is read, unless it could as well mark thousands."""
    try:
        return (
            np.nan if re.fullmatch(r"\s*[1-9]\d?,\d{3}\s*", text) else float(text.replace(",", "."))
        )
    except ValueError:
        return np.nan


def _difficult(texts: list[str], origin: Origin) -> list[float]:
    flags = {text: FLAGS.get(text.strip().lower(), _number(text)) for text in dict.fromkeys(texts)}
    for text, flag in flags.items():
        if np.isnan(flag):
            raise origin.error(texts.index(text), f"<difficult> must be 0 or 1, not {show(text)}.")
    return [flags[text] for text in texts]


def _file_names(ids: list[str], written: list[str]) -> list[str]:
    """The images' names. A `<filename>` goes stale when files are renamed, so it yields to them."""
    written = [name.strip() for name in written]
    stems = list(map(stem, written))
    if all(stems) and len(set(stems)) == len(ids) and set(stems).isdisjoint(ids):
        return written  # The XML files are not named after their images at all.
    return [name if own == of else own for own, name, of in zip(ids, written, stems, strict=True)]
