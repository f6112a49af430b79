"""The `class_map` option: the user says which of the truth's classes each predicted class is."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from boxscore.alignment.classes import as_numbers, find_classes
from boxscore.formats.common.settings import parse_json
from boxscore.formats.common.source import open_source
from boxscore.support.arrays import Array, Indices
from boxscore.support.errors import InputError, show, show_some
from boxscore.support.options import Id
from boxscore.tables import Classes, Truth
from boxscore.tables.ids import id_array, plain_id, positions, sorting_order

# COCO's paper numbers 91 classes. Its datasets label these 80 of them.
COCO_IDS = np.array(sorted({*range(1, 91)} - {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}))
SHIFT = re.compile(r"[+-]?\d{1,9}", re.ASCII)
INDEX = re.compile(r"index([+-]\d{1,9})?", re.ASCII)
FORMS = "+1, -1, index, coco91, coco80, pairs such as 0=3,1=cat, or a JSON file of pairs"


def map_classes(own: Classes, truth: Truth, class_map: Any) -> tuple[Classes, Indices]:
    """What each predicted class is now called, and its position in the truth's, or -1."""
    if isinstance(class_map, int) and not isinstance(class_map, bool):
        class_map = str(class_map)
    if isinstance(class_map, str):
        if class_map == "none":
            return own, find_classes(own, truth)
        if index := INDEX.fullmatch(class_map):
            places = _numbers(own, class_map) + int(index[1] or 0)
            return own, _look_up(sorting_order(as_numbers(truth.classes.ids)), places)
        if SHIFT.fullmatch(class_map):
            return _renumbered(own, truth, _numbers(own, class_map) + int(class_map))
        if class_map in ("coco91", "coco80"):
            numbers = _numbers(own, class_map)
            to_91 = class_map == "coco91"
            new = _look_up(COCO_IDS, numbers) if to_91 else positions(numbers, COCO_IDS)
            found = positions(new.astype(np.int64), as_numbers(truth.classes.ids))
            return own, np.where(new < 0, np.int32(-1), found)
    return _paired(own, truth, _pairs_in(class_map))


def spell_pairs(pairs: Mapping[Id, Id]) -> str:
    """The `class_map` that holds these pairs."""
    text = ",".join(f"{key}={value}" for key, value in pairs.items())
    plain = re.fullmatch(r"[\w /.-]+=[\w /.-]+(,[\w /.-]+=[\w /.-]+)*", text)
    if plain and list(_split_pairs(text).values()) == list(pairs.values()):
        return text
    return json.dumps(pairs, ensure_ascii=False)


def _numbers(own: Classes, class_map: str) -> Array:
    numbers = as_numbers(own.ids)
    if numbers.dtype == object:
        raise InputError(
            f"The class map {show(class_map)} needs numbered classes, but the predictions have "
            f"{show_some(own.ids.tolist())}. Give pairs instead, as in person=pedestrian."
        )
    return numbers


def _look_up(values: Array, places: Array) -> Indices:
    inside = (places >= 0) & (places < len(values))
    found = np.full(len(places), -1, np.int32)
    found[inside] = values[places[inside]]
    return found


def _renumbered(own: Classes, truth: Truth, numbers: Array) -> tuple[Classes, Indices]:
    """Join by the new numbers. Truth that has only names takes them from the predictions' list."""
    if own.names is None or as_numbers(truth.classes.ids).dtype != object:
        return Classes(numbers), find_classes(Classes(numbers), truth)
    places = positions(numbers, as_numbers(own.ids))
    renamed = Classes(numbers, np.where(places >= 0, own.names[places], numbers.astype(str)))
    return renamed, find_classes(renamed, truth)


def _pairs_in(class_map: Any) -> Mapping[Any, Any]:
    pairs = class_map
    if isinstance(class_map, str) and class_map.lstrip().startswith("{"):
        pairs = parse_json(class_map.encode(), "The class map", _listed_once)
    elif isinstance(class_map, str | os.PathLike):
        if os.path.exists(class_map):  # noqa: PTH110  # `Path.exists` raises on a long list of pairs.
            with open_source(class_map) as source:
                pairs = parse_json(source.read(), source.name, _listed_once)
        elif all("=" in item for item in str(class_map).split(",")):
            pairs = _split_pairs(str(class_map))
    if not isinstance(pairs, Mapping) or not pairs:
        raise InputError(f"A class map is {FORMS}, but found {show(pairs)}.")
    return pairs


def _split_pairs(text: str) -> dict[str, Id]:
    items = (map(str.strip, item.partition("=")) for item in text.split(","))
    return _listed_once(
        [(key, int(value) if SHIFT.fullmatch(value) else value) for key, _, value in items]
    )


def _listed_once(items: list[tuple[str, Any]]) -> dict[str, Any]:
    pairs = {}
    for key, value in items:
        if key in pairs:
            raise InputError(f"The class map lists {show(key)} twice.")
        pairs[key] = value
    return pairs


def _paired(own: Classes, truth: Truth, pairs: Mapping[Any, Any]) -> tuple[Classes, Indices]:
    """Keys are predicted ids, else names. A class that is not listed joins as usual."""
    target_of: dict[str, Id] = {}
    for key, value in pairs.items():
        if (source := plain_id(key)) is None or (target := plain_id(value)) is None:
            raise InputError(
                "A class map pairs whole numbers or names, "
                f"but found {show(key)} and {show(value)}."
            )
        target_of[str(source)] = target
    keys = list(map(str, own.ids.tolist()))
    if len(target_of.keys() & own.titles()) > len(target_of.keys() & keys):
        keys = own.titles()
    listed = np.array([key in target_of for key in keys], np.bool_)
    if len(own) and not listed.any():
        raise InputError(
            f"The class map lists {show_some(target_of)}, but the predictions' classes are "
            f"{show_some(keys)}. The predicted class comes first, as in 0=cat."
        )
    targets = Classes(id_array(target_of[key] for key in keys if key in target_of))
    found = np.empty(len(own), np.int32)
    found[~listed] = find_classes(own.take(~listed), truth)
    found[listed] = find_classes(targets, truth)
    _check_targets(targets.ids[found[listed] < 0].tolist(), truth, found)
    titles = np.array(own.titles(), object)
    titles[listed] = targets.titles()
    return Classes(own.ids, titles), found


def _check_targets(absent: list[Id], truth: Truth, found: Indices) -> None:
    """A model may know classes that the truth lacks. A misspelt class must not pass for one."""
    if not absent or not len(truth):
        return
    from difflib import get_close_matches

    unreached = np.setdiff1d(np.arange(len(truth.classes)), found)
    spelling = {title.casefold(): title for title in truth.classes.take(unreached).titles()}
    for target in absent:
        similar = get_close_matches(str(target).casefold(), spelling, 1, cutoff=0.85)
        if (similar and isinstance(target, str)) or (found < 0).all():
            known = [spelling[title] for title in similar] or truth.classes.titles()
            raise InputError(
                f"The class map names {show(target)}, which is not a class of "
                f"{truth.origin.name}. It has {show_some(known)}."
            )
