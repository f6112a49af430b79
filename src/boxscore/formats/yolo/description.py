"""The files beside YOLO labels that describe them: `data.yaml`, `classes.txt` and `*.names`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from boxscore.formats.common.names import names_from, read_names
from boxscore.formats.common.settings import YAML_SUFFIXES, parse_yaml, read_settings
from boxscore.formats.common.source import Source, list_files
from boxscore.support.errors import InputError, show
from boxscore.tables import Classes

USUAL_YAML = ("data.yaml", "data.yml", "dataset.yaml", "dataset.yml")
NAME_LISTS = ("classes.txt", "_classes.txt")
NAME_SUFFIXES = (".names", ".labels")


class Description(NamedTuple):
    """A file, and its settings. A plain list of names has only the key "names"."""

    path: Path
    settings: dict[str, Any]

    @property
    def names(self) -> Classes | None:
        """The classes, if it names them."""
        names = self.settings.get("names")
        if isinstance(names, str):  # YOLOv3 and v4 point at a file.
            return read_names(self.path.parent / names) if names else None
        return None if names is None else names_from(names, str(self.path))

    @property
    def keypoint_shape(self) -> tuple[int, int] | None:
        """How many keypoints a pose has, and how many numbers a keypoint has."""
        match self.settings.get("kpt_shape"):
            case None:
                return None
            case [str(count), "2" | "3" as numbers] if count.isdecimal() and len(count) < 6:
                return int(count), int(numbers)
            case other:
                raise InputError(f"{self.path}: kpt_shape must be like [17, 3], not {show(other)}.")


def read_description(source: Source) -> Description:
    """A `data.yaml` that the user named."""
    return _checked(source.path, parse_yaml(source))


def description_in(folder: Path) -> Description | None:
    """A folder's YAML file, else its list of names. None if it has neither, or several."""
    suffixes = (*YAML_SUFFIXES, *NAME_SUFFIXES, "classes.txt")
    found = [path for path in list_files(folder) if path.lower().endswith(suffixes)]
    files = {path.rpartition(os.sep)[2].lower(): Path(path) for path in found}
    if usual := [files[name] for name in USUAL_YAML if name in files]:
        return _checked(usual[0], read_settings(usual[0]))
    others = []
    for name, path in files.items():
        with suppress(InputError):  # Other programs' settings need not be readable.
            if name.endswith(YAML_SUFFIXES):
                others.append(_checked(path, read_settings(path)))
    if len(others := [other for other in others if "names" in other.settings]) == 1:
        return others[0]
    lists = [files[name] for name in NAME_LISTS if name in files]
    lists = lists or [path for name, path in files.items() if name.endswith(NAME_SUFFIXES)]
    return Description(lists[0], {"names": lists[0].name}) if len(lists) == 1 else None


def _checked(path: Path, settings: Any) -> Description:
    if not isinstance(settings, dict):
        raise InputError(f'{path}: expected keys such as "val" and "names", not {show(settings)}.')
    return Description(path, settings)
