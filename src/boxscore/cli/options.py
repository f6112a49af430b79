"""The command-line spelling of `Options`, shared by the subcommands."""

from collections.abc import Callable, Collection
from typing import Any, cast

import click
import numpy as np

from boxscore.formats import FORMATS
from boxscore.geometry import GEOMETRIES
from boxscore.protocols import PROTOCOLS
from boxscore.protocols.custom import MOST_THRESHOLDS
from boxscore.support.errors import show
from boxscore.support.options import Options, flag_of


class Parsed(click.ParamType):  # type: ignore[type-arg]  # Generic only in newer Click.
    """A value that `parse` reads. `name` shows its form, in the help and in errors."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self.parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value)
        except ValueError, ArithmeticError:
            self.fail(f"expected {self.name}, but found {show(value)}.", param, ctx)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _assignments(text: str) -> dict[str, str]:
    return dict(item.split("=", 1) for item in _items(text))


def _numbers(text: str) -> list[float]:
    return [float(item) for item in _items(text)]


def _thresholds(text: str) -> list[float]:
    if ":" not in text:
        return _numbers(text)
    from decimal import Decimal

    start, step, stop = map(Decimal, text.split(":"))
    steps, left_over = divmod(stop - start, step)
    if left_over or not 0 <= steps < MOST_THRESHOLDS:
        raise ValueError(text)
    # COCO's own thresholds come from `linspace`, so 0.5:0.05:0.95 gives them to the last bit.
    return list(np.linspace(float(start), float(stop), int(steps) + 1).tolist())


def _caps(text: str) -> list[int | None]:
    return [None if item.lower() == "none" else int(item) for item in _items(text)]


def _size_ranges(text: str) -> dict[str, list[float]]:
    return {name: list(map(float, ends.split(":"))) for name, ends in _assignments(text).items()}


def _one_of(names: Collection[str]) -> dict[str, Any]:
    return {"metavar": "NAME", "help": f"{', '.join(names)}."}


SCORING: dict[str, dict[str, Any]] = {
    "protocol": {"metavar": "NAME", "help": f"{', '.join(PROTOCOLS)}. Default: coco."},
    "iou": {
        "type": Parsed("T,T,... or FROM:STEP:TO", _thresholds),
        "multiple": True,
        "help": "IoU thresholds, such as 0.5 or 0.5:0.05:0.95.",
    },
    "max_detections": {
        "type": Parsed("N or N,N,... or none", _caps),
        "help": "The detection cap, in place of the protocol's.",
    },
    "size_ranges": {
        "type": Parsed("NAME=LOW:HIGH,...", _size_ranges),
        "help": "Ranges of area in square pixels, such as tiny=0:256,rest=256:inf.",
    },
    "image_set": {"metavar": "FILE", "help": "Score only the images that this file lists."},
    "classes": {
        "type": Parsed("CLASS,...", _items),
        "multiple": True,
        "help": "Score only these classes, by name or id.",
    },
    "class_agnostic": {"is_flag": True, "default": None, "help": "Treat all classes as one."},
    "score_cutoff": {
        "type": float,
        "metavar": "SCORE",
        "help": "Count hits and false alarms from this score up. AP ignores it.",
    },
    "sigmas": {"type": Parsed("S,S,...", _numbers), "help": "OKS constants, one per keypoint."},
    "image_labels": {"metavar": "FILE", "help": "Open Images' verified image labels."},
    "hierarchy": {"metavar": "FILE", "help": "Open Images' class hierarchy."},
    "class_map": {
        "metavar": "MAP",
        "help": "Predicted class to true class: +1, index, coco91, 0=3,1=cat or a JSON file.",
    },
    "pred_resize": {
        "metavar": "FRAME",
        "help": "Predictions are in the model's input frame: 640x640, letterbox:640x640, "
        "fit:640x640, shorter:800x1333 or scale:0.5.",
    },
    "image_join": {
        "metavar": "KEY",
        "help": "Pair images by id or by name. Default: id, else name.",
    },
    "as_is": {"is_flag": True, "default": None, "help": "Score even if the input looks misread."},
}
READING: dict[str, dict[str, Any]] = {
    "geometry": _one_of(GEOMETRIES),
    "truth_format": _one_of(FORMATS),
    "pred_format": {"metavar": "NAME", "help": "Likewise. Default: recognised from the content."},
    "truth_boxes": {
        "metavar": "LAYOUT",
        "help": "xyxy, xywh, cxcywh, yxyx, yxhw or cycxhw. Add -norm for fractions of the image.",
    },
    "pred_boxes": {"metavar": "LAYOUT", "help": "Likewise, for the predictions."},
    "images": {"metavar": "PATH", "help": "A folder of images, or a JSON file of their sizes."},
    "names": {"metavar": "FILE", "help": "Class names, in order of class number."},
    "annotator": {"metavar": "WHO", "help": "In Label Studio: a user, a model version or latest."},
    "split": {"metavar": "NAME", "help": "The part of a dataset to read, such as val."},
    "columns": {
        "type": Parsed("FIELD=COLUMN,...", _assignments),
        "help": "Which column of a table holds each field.",
    },
    "threads": {
        "type": int,
        "metavar": "N",
        "help": "Default: $BOXSCORE_THREADS, else the CPUs available, up to 8.",
    },
}


class Sectioned(click.Command):
    """A command whose help lists the shared options under headings, after its own."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shared = {"Reading the input": READING, "Scoring": SCORING}
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in ("Options", *shared)}
        for option in self.get_params(ctx):
            title = next((title for title in shared if option.name in shared[title]), "Options")
            if isinstance(option, click.Option) and (entry := option.get_help_record(ctx)):
                sections[title].append(entry)
        for title, entries in sections.items():
            with formatter.section(title):
                formatter.write_dl(entries)


def with_options[F: Callable[..., Any]](
    *groups: dict[str, dict[str, Any]], without: Collection[str] = ()
) -> Callable[[F], F]:
    """Add groups of options to a command, which passes its extra keywords to `options_from`."""

    def decorate(command: F) -> F:
        for name, settings in reversed([item for group in groups for item in group.items()]):
            if name not in without:
                command = click.option(flag_of(name), **settings)(command)
        return command

    return decorate


def options_from(given: dict[str, Any]) -> Options:
    """The options that the user set."""
    options = {name: value for name, value in given.items() if value is not None and value != ()}
    for name in options.keys() & {"iou", "classes"}:
        options[name] = [item for repeat in options[name] for item in repeat]
    if len(options.get("max_detections", ())) == 1:
        options["max_detections"] = options["max_detections"][0]
    return cast("Options", options)
