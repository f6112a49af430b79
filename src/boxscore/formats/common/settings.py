"""YAML and JSON files that are parsed whole."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from typing import Any

from boxscore.formats.common.source import Source, decode, open_source
from boxscore.support.errors import InputError
from boxscore.support.options import PathLike

YAML_SUFFIXES = (".yaml", ".yml")
SETTINGS_SUFFIXES = (*YAML_SUFFIXES, ".json")
MOST_YAML_BYTES = 1 << 21
# PyYAML's time grows with the square of how deeply brackets nest.
MOST_BRACKETS = 32


def read_settings(path: PathLike) -> Any:
    """A YAML file's content, or else a JSON file's."""
    with open_source(path) as source:
        if source.files(*YAML_SUFFIXES):
            return parse_yaml(source)
        return parse_json(source.read(), source.name)


def parse_yaml(source: Source) -> Any:
    """Lists, dicts and strings only. Nothing is run, and classes named `no` or `010` stay so."""
    import yaml

    text = decode(source.read(MOST_YAML_BYTES), source.name)
    too_deep = InputError(f"{source.name} is nested too deeply.")
    steps = (1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", text))
    if max(accumulate(steps), default=0) > MOST_BRACKETS:
        raise too_deep
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        reason = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{source.name} is not valid YAML: {reason}") from None
    except RecursionError:
        raise too_deep from None


def parse_json(data: bytes, name: str, make_object: Callable[[Any], Any] | None = None) -> Any:
    """A whole JSON document. `make_object` is given each object's pairs, repeated keys and all."""
    import msgspec

    if make_object is None:
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            return msgspec.json.decode(data)  # Faster, but it takes no NaN or byte-order mark.
    text = decode(data, name)
    try:
        return json.loads(text, object_pairs_hook=make_object)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None
