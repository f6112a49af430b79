"""`convert`: read a source whole, and write it in another format."""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from boxscore.alignment.dataset import on_same_classes, on_same_images
from boxscore.conversion.coco_json import write_coco
from boxscore.conversion.contents import Contents, read_contents
from boxscore.conversion.parquet import write_parquet
from boxscore.formats import load_truth
from boxscore.formats.common.memo import remembering
from boxscore.formats.common.source import STANDARD_INPUT, open_source, path_of
from boxscore.support.errors import InputError
from boxscore.support.files import atomic_path
from boxscore.support.options import Options, PathLike, settle_options
from boxscore.support.threads import using_threads

WRITERS = {".json": write_coco, ".parquet": write_parquet}
READING = {
    *("geometry", "truth_format", "pred_format", "truth_boxes", "pred_boxes", "images", "names"),
    *("split", "columns", "annotator", "image_labels", "hierarchy", "threads"),
}
JOINING = {"class_map", "image_join"}


@dataclass(frozen=True)
class Conversion:
    """What was written.

    Attributes:
        side: "truth" or "predictions".
        geometries: "box", and each kind of shape that was kept.
        notes: What the target format cannot hold, or what had to change.
    """

    side: str
    rows: int
    images: int
    classes: int
    geometries: tuple[str, ...]
    notes: tuple[str, ...]


def convert(
    source: Any,
    destination: PathLike,
    *,
    side: str | None = None,
    truth: Any = None,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> Conversion:
    """Write truth or predictions as COCO JSON (`.json`) or Parquet (`.parquet`).

    Args:
        source: Anything that `evaluate` takes as truth or as predictions.
        side: "truth" or "predictions". Default: predictions if every row has a score.
        truth: Give predictions the image and class ids of this truth, as other tools need.
        overwrite: Replace `destination` if it exists. The source is never replaced.
        **options: The reading options of `Options`. Without `geometry`, every kind of shape
            that all rows have is kept.

    Raises:
        InputError: The source cannot be read, or the destination cannot be written.
    """
    options, target = settle_options(options), path_of(destination)
    if (write := WRITERS.get(target.suffix.lower())) is None:
        raise InputError(f"{target} must end in .json (COCO JSON) or .parquet.")
    if unused := options.keys() - READING - (JOINING if truth is not None else set()):
        reason = "needs --truth" if unused <= JOINING else "applies when scoring, not converting"
        raise InputError(f"The option {min(unused)} {reason}.")
    try:
        _check_destination(target, [source, truth], overwrite)
    except OSError as error:
        raise InputError(f"Cannot use {error.filename}: {error.strerror}.") from error
    with using_threads(options.get("threads")):
        with remembering():
            contents = _read(source, "predictions" if truth is not None else side, options)
        if truth is not None:
            _take_ids_of(truth, contents, options)
        with atomic_path(target) as draft:
            write(contents, draft)
    table = contents.table
    shapes = [shapes.GEOMETRY for shapes in contents.shapes]
    counts = len(table), len(table.images), len(table.classes)
    return Conversion(contents.side, *counts, ("box", *shapes), tuple(contents.notes))


def _check_destination(target: Path, sources: list[Any], overwrite: bool) -> None:
    for source in (Path(given) for given in sources if isinstance(given, str | os.PathLike)):
        if source.is_file() and target.is_file() and source.samefile(target):
            raise InputError(f"{target} is the source itself. Write to another file.")
        # It could replace one of the folder's files, or be read with them next time.
        if source.is_dir() and source.resolve() in target.resolve().parents:
            alike = (path for path in target.parent.glob("*") if path.suffix == target.suffix)
            if any(alike) or (
                target.suffix == ".parquet" and source.resolve() == target.resolve().parent
            ):
                raise InputError(f"{target} is among the files of {source}. Write it elsewhere.")
    if target.is_file() and target.stat().st_size and not overwrite:
        raise InputError(f"{target} exists. To replace it, add --overwrite.", ["--overwrite"])


def _read(source: Any, side: str | None, options: Options) -> Contents:
    """A pipe can be read only once, so it is copied to a file first."""
    is_path = isinstance(source, str | os.PathLike)
    if not is_path or (str(source) != STANDARD_INPUT and not Path(source).is_fifo()):
        return read_contents(source, side, options)
    with TemporaryDirectory() as folder, open_source(source) as pipe:
        copy = Path(folder, "piped")
        copy.write_bytes(pipe.read())
        try:
            return read_contents(copy, side, options)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), pipe.name), error.fix) from None


def _take_ids_of(given: Any, contents: Contents, options: Options) -> None:
    truth = load_truth(given, {**options, "geometry": "box"})

    def joined(table: Any) -> Any:
        return on_same_classes(*on_same_images(truth, table, options)[:2], options)[1]

    contents.table, contents.shaped = joined(contents.table), list(map(joined, contents.shaped))
    contents.has_truth_ids = True
