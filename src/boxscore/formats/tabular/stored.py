"""What rows cannot say, kept in a Parquet file's metadata: the lists of images and of classes."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from boxscore.formats.common.values import usable_sizes
from boxscore.support.errors import InputError, show
from boxscore.tables import Classes, Images, Instances, Origin, Truth, VerifiedLabels
from boxscore.tables.ids import id_array, positions

METADATA_KEY = b"boxscore"
VERSION = 1


def store_catalogs(table: Instances) -> bytes:
    """A table's images, classes and verified labels, as JSON."""
    images, classes = table.images, table.classes
    stored = {
        "version": VERSION,
        "images": {
            "ids": images.ids,
            "names": images.names,
            "sizes": None if images.sizes is None else np.nan_to_num(images.sizes),
        },
        "lists_all_images": images.complete,
        "classes": {"ids": classes.ids, "names": classes.names, "frequency": classes.frequency},
    }
    if isinstance(table, Truth) and (verified := table.verified) is not None:
        by_id = {"image": images.ids[verified.image], "label": classes.ids[verified.label]}
        stored["verified"] = verified._asdict() | by_id
    return json.dumps(stored, default=np.ndarray.tolist, separators=(",", ":")).encode()


def restore_catalogs(shards: Sequence[bytes | None], name: str) -> dict[str, Any]:
    """`images`, `classes` and `verified` over all shards. Nothing unless each shard has them."""
    if None in shards:
        return {}
    try:
        parts = [json.loads(shard) for shard in dict.fromkeys(shards) if shard]
        for part in parts:
            if part["version"] != VERSION:
                raise InputError(
                    f"{name} is in version {show(part['version'])} of boxscore's Parquet format, "
                    f"and this release reads version {VERSION}. Upgrade boxscore."
                )
        return _catalogs(parts, name)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{name}: its boxscore metadata is damaged ({error}).") from error


def _catalogs(parts: list[dict[str, Any]], name: str) -> dict[str, Any]:
    def column(section: str, key: str) -> Any:
        pieces = [part[section][key] for part in parts]
        return None if None in pieces else [value for piece in pieces for value in piece]

    sizes, frequency = column("images", "sizes"), column("classes", "frequency")
    if sizes is not None:
        sizes = usable_sizes(sizes)
    images = Images.of(
        column("images", "ids"),
        column("images", "names"),
        sizes=sizes,
        complete=all(part["lists_all_images"] for part in parts),
        origin=Origin(name, unit="listed image"),
    )
    classes = Classes.of(
        column("classes", "ids"),
        column("classes", "names"),
        frequency=None if frequency is None else np.array(frequency),
        origin=Origin(name, unit="listed class"),
    )
    if not all("verified" in part for part in parts):
        return {"images": images, "classes": classes}
    verified = VerifiedLabels(
        positions(id_array(column("verified", "image")), images.ids),
        positions(id_array(column("verified", "label")), classes.ids),
        np.array(column("verified", "present"), np.bool_),
        np.array(column("verified", "exhaustive"), np.bool_),
    )
    if len(set(map(len, verified))) > 1 or (np.minimum(verified.image, verified.label) < 0).any():
        raise ValueError("a verified label has no image or no class")
    return {"images": images, "classes": classes, "verified": verified}
