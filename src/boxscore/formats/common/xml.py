"""Parses XML that may be hostile: no entities, no DTD, no network."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from boxscore.formats.common.source import head_text
from boxscore.support.errors import InputError

if TYPE_CHECKING:
    from lxml import etree

type Element = etree._Element

# libxml2 also limits nesting to 256 levels and one text to 10 MB.
SAFELY: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "load_dtd": False,
    "collect_ids": False,
    "remove_blank_text": True,
    "remove_comments": True,
    "remove_pis": True,
}
FIRST_TAG = re.compile(r"<([A-Za-z_][\w.-]*)")
COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)


def root_tag(head: bytes) -> str | None:
    """The root element's name, from a file's first bytes. None if they are not XML."""
    text = head_text(head).lstrip()
    tag = FIRST_TAG.search(COMMENT.sub("", text)) if text.startswith("<") else None
    return tag[1] if tag else None


def parse_xml(data: bytes, name: str) -> Element:
    """A document's root, without comments. It is read in the encoding that it declares."""
    from lxml import etree

    with _well_formed(name):
        root = etree.fromstring(data.lstrip(), etree.XMLParser(**SAFELY))
    _refuse_entities(root, name)
    return root


def stream_xml(data: bytes, name: str, tag: str) -> Iterator[Element]:
    """Each element of that tag in the root, which is emptied afterwards, and then the root.

    A whole tree takes over ten times the memory of its text.
    """
    from lxml import etree

    has_dtd = True
    with _well_formed(name):
        events: Any = etree.iterparse(io.BytesIO(data.lstrip()), tag=tag, **SAFELY)
        for _, element in events:
            if (root := element.getparent()) is not None and root.getparent() is None:
                has_dtd = has_dtd and _refuse_entities(element, name)
                yield element
                element.clear()
    _refuse_entities(events.root, name)
    yield events.root


@contextmanager
def _well_formed(name: str) -> Iterator[None]:
    from lxml import etree

    try:
        yield
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is not well-formed XML: {error.msg}.") from None


def _refuse_entities(element: Element, name: str) -> bool:
    """Gives whether the document has a DTD, without which the parser refuses entities itself."""
    from lxml import etree

    dtd: Any = element.getroottree().docinfo.internalDTD
    if dtd is not None and (dtd.entities() or next(element.iter(etree.Entity), None) is not None):
        raise InputError(f"{name} uses XML entities, which are not expanded. Write their text out.")
    return dtd is not None
