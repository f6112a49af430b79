"""Parses XML that may be hostile: no entities, no DTD, no network."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, TypeAlias

from boxscore.formats.source import head_text
from boxscore.support.errors import InputError

if TYPE_CHECKING:
    from lxml import etree

Element: TypeAlias = "etree._Element"

FIRST_TAG = re.compile(r"<([A-Za-z_][\w.-]*)")
COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)


def root_tag(head: bytes) -> str | None:
    """The root element's name, from a file's first bytes. None if they are not XML."""
    text = head_text(head).lstrip()
    tag = FIRST_TAG.search(COMMENT.sub("", text)) if text.startswith("<") else None
    return tag[1] if tag else None


def parse_xml(data: bytes, name: str) -> Element:
    """A document's root, without comments. It is read in the encoding that it declares.

    libxml2 limits nesting to 256 levels and one text to 10 MB.
    """
    from lxml import etree

    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        collect_ids=False,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is not well-formed XML: {error.msg}.") from None
    dtd: Any = root.getroottree().docinfo.internalDTD
    if dtd is not None and (dtd.entities() or next(root.iter(etree.Entity), None) is not None):
        raise InputError(f"{name} uses XML entities, which are not expanded. Write their text out.")
    return root
