"""An evaluator's state as a file: NumPy's uncompressed .npz, with a JSON header and no pickle."""

import io
import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from tokenize import TokenError
from typing import Any

import numpy as np

from boxscore.engine import Lanes, MatchTable
from boxscore.protocols import PROTOCOLS, Protocol
from boxscore.streaming.ledger import HABITS, Ledger
from boxscore.streaming.plan import Plan
from boxscore.streaming.shards import Shard
from boxscore.support.arrays import MAX_ROWS, Array
from boxscore.support.errors import InputError, show, show_some
from boxscore.support.files import atomic_path
from boxscore.support.options import Id, Options, PathLike
from boxscore.tables.ids import id_array

FORMAT, VERSION = "boxscore-evaluator", 1
HEADER = "header.json"
# Each column's type and axes. Changing this changes the format.
COLUMNS: dict[str, tuple[type, tuple[str, ...]]] = {
    "image": (np.int32, ("detections",)),
    "label": (np.int32, ("detections",)),
    "score": (np.float64, ("detections",)),
    "rank": (np.int32, ("detections",)),
    "outcomes": (np.uint64, ("words", "detections", "pair")),
    "object_image": (np.int32, ("objects",)),
    "object_label": (np.int32, ("objects",)),
    "object_counted": (np.bool_, ("size ranges", "objects")),
    "object_found": (np.uint64, ("words", "objects")),
    "digests": (np.uint32, ("images",)),
}
# What zipfile, json and NumPy raise on bytes that are not what they should be.
DAMAGE = (
    *(zipfile.BadZipFile, EOFError, RuntimeError, TokenError, SyntaxError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError),
)


def write_state(path: PathLike, plan: Plan, shard: Shard, ledger: Ledger) -> None:
    """Write a joined shard, and what is needed to carry on from it."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "options": {name: value for name, value in plan.options.items() if name != "names"},
        "rules": plan.rules(),
        "categories": _categories(plan),
        "image_ids": shard.image_ids,
        "class_ids": shard.class_ids,
        "images_given": ledger.given,
        "habits": ledger.habits,
        "examined": ledger.examined,
        "misreading": ledger.misreading,
    }
    digests = [ledger.digests[own] for own in shard.image_ids] or np.zeros(shard.table.images)
    columns = vars(shard.table) | {"digests": digests}
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(HEADER, json.dumps(header, default=_plain))
        for name, (dtype, _) in COLUMNS.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, np.ascontiguousarray(columns[name], dtype), allow_pickle=False)


def read_state(path: PathLike, overrides: Options) -> tuple[Plan, Shard, Ledger]:
    """Read a file, and check all of it: kernels trust a match table's positions."""
    with _refusing_damage(path), zipfile.ZipFile(path) as archive:
        header = json.loads(_member(archive, HEADER))
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {show(header['format'])}")
        if header["version"] != VERSION:
            raise InputError(
                f"{path} has version {show(header['version'])} of the state format, and this "
                f"boxscore reads version {VERSION}. Upgrade boxscore."
            )
        plan = _plan(header, overrides, path)
        columns = {
            name: np.load(io.BytesIO(_member(archive, f"{name}.npy")), allow_pickle=False)
            for name in COLUMNS
        }
        image_ids, class_ids = _ids(header, "image_ids"), id_array(_ids(header, "class_ids"))
        _check_columns(columns, plan.protocol, len(class_ids))
        digests = columns.pop("digests").tolist()
        table = MatchTable(plan.protocol, len(digests), len(class_ids), **columns)
        _check_hits(table)
        ledger = Ledger(
            max(int(header["images_given"]), table.images),
            dict(zip(image_ids, digests, strict=bool(image_ids))),
            {habit: bool(kept) for habit, kept in header["habits"].items() if habit in HABITS},
            int(header["examined"]),
            header["misreading"] and str(header["misreading"]),
        )
        if table.images and ledger.habits["ids"] != bool(image_ids):
            raise ValueError("it contradicts itself on whether images have ids")
        return plan, Shard(table, image_ids, class_ids), ledger


@contextmanager
def _refusing_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is not an Evaluator's state ({error}). Save it again."
        ) from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member's bytes, which have passed its checksum and are no more than the file's."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    return archive.read(name)


def _plan(header: Mapping[str, Any], overrides: Options, path: PathLike) -> Plan:
    options: Any = {**header["options"], **overrides}
    if options.get("protocol") == {}:
        raise InputError(f"{path} was made under a custom protocol. Give it again, in protocol=.")
    plan = Plan(options, header["categories"])
    rules = json.loads(json.dumps(plan.rules()))
    if differing := [name for name, rule in header["rules"].items() if rules[name] != rule]:
        raise InputError(
            f"{path} was matched under other rules, which differ in {show_some(differing)}."
        )
    return plan


def _ids(header: Mapping[str, Any], key: str) -> list[Id]:
    ids = list(header[key])
    if not set(map(type, ids)) <= {int, str} or len(set(ids)) < len(ids):
        raise ValueError(f"{key} are not distinct whole numbers or strings")
    return ids


def _check_columns(columns: Mapping[str, Array], protocol: Protocol, classes: int) -> None:
    lanes = Lanes.of(protocol)
    lengths = {"words": lanes.words, "size ranges": lanes.size_ranges, "pair": 2}
    for name, (dtype, axes) in COLUMNS.items():
        column = columns[name]
        shape = tuple(map(lengths.setdefault, axes, column.shape, strict=False))
        if column.dtype != np.dtype(dtype) or column.shape != shape or column.ndim != len(axes):
            raise ValueError(f"{name} is {column.dtype} of shape {list(column.shape)}")
        if not column.flags.c_contiguous or max(shape) > MAX_ROWS:
            raise ValueError(f"{name} is too long, or in the wrong order")
    ends = {"image": lengths["images"], "label": classes}
    ends |= {f"object_{name}": end for name, end in ends.items()} | {"rank": 2**31}
    for name, end in ends.items():
        if (
            columns[name].size
            and not 0 <= int(columns[name].min()) <= int(columns[name].max()) < end
        ):
            raise ValueError(f"{name} is out of range")
    if not np.isfinite(columns["score"]).all():
        raise ValueError("a score is not finite")
    if columns["object_counted"].view(np.uint8).max(initial=0) > 1:
        raise ValueError("object_counted is not true or false")


def _check_hits(table: MatchTable) -> None:
    """Recall above 1 shows that the two halves of a table do not belong together."""
    tally = table.tally(table.protocol.main_threshold)
    if (tally.hits > tally.objects).any():
        raise ValueError("a class has more hits than objects")


def _categories(plan: Plan) -> list[dict[str, Any]] | None:
    if (declared := plan.declared) is None:
        return None
    frequency = [""] * len(declared) if declared.frequency is None else declared.frequency
    entries = zip(declared.ids.tolist(), declared.titles(), frequency, strict=True)
    return [{"id": own, "name": name, "frequency": letter} for own, name, letter in entries]


def _plain(value: Any) -> Any:
    """Options in JSON's own types. A protocol that has no name to go by is an empty object."""
    if isinstance(value, Protocol):
        return value.name if PROTOCOLS.get(value.name) == value else {}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else list(value)
