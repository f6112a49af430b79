"""Tables with one row per box: CSV, TSV, Parquet and data frames.

Open Images' and Roboflow's CSV files are such tables. A source first becomes a `Sheet` of named
columns, `naming` says which column holds which field, and `reading` builds the result.
"""

from typing import Any

from boxscore.formats.common.memo import remembered
from boxscore.formats.common.source import Source, open_source
from boxscore.formats.tabular import delimited, parquet
from boxscore.formats.tabular.frames import frame_sheet, is_frame
from boxscore.formats.tabular.naming import mapped_columns
from boxscore.formats.tabular.reading import predictions_of, truth_of
from boxscore.formats.tabular.sheet import Sheet
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

__all__ = [
    "is_frame",
    "open_sheet",
    "predictions_from_frame",
    "read_predictions",
    "read_truth",
    "recognises",
    "truth_from_frame",
]


def recognises(source: Source) -> bool:
    """Parquet, a folder of Parquet shards, or delimited text."""
    return parquet.recognises(source) or delimited.recognises(source)


@remembered
def read_sheet(source: Source, mapped: dict[str, str]) -> Sheet:
    """The columns of a file, whatever they hold. `mapped` is the checked `columns` option."""
    if source.is_folder or parquet.recognises(source):
        return parquet.read_sheet(source)
    return delimited.read_sheet(source, mapped)


def open_sheet(given: Any, name: str) -> Sheet:
    """The columns of a path, or of a frame that messages call `name`."""
    if is_frame(given):
        return frame_sheet(given, name)
    with open_source(given) as source:
        return read_sheet(source, {})


def read_truth(source: Source, options: Options) -> Truth:
    """A table of objects."""
    return truth_of(read_sheet(source, mapped_columns(options)), options)


def read_predictions(source: Source, options: Options) -> Predictions:
    """A table of detections."""
    return predictions_of(read_sheet(source, mapped_columns(options)), options)


def truth_from_frame(frame: Any, options: Options) -> Truth:
    """A pandas, Polars or Arrow table of objects."""
    return truth_of(frame_sheet(frame, "truth"), options)


def predictions_from_frame(frame: Any, options: Options) -> Predictions:
    """A pandas, Polars or Arrow table of detections."""
    return predictions_of(frame_sheet(frame, "predictions"), options)
