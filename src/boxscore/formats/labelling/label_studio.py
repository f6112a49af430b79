"""Label Studio's JSON and JSON-MIN exports: a list of tasks, each with one image."""

import re
from typing import Any
from urllib.parse import parse_qs, unquote

import numpy as np

from boxscore.formats.common.memo import remembered
from boxscore.formats.common.settings import parse_json
from boxscore.formats.common.source import Source, head_text
from boxscore.formats.common.values import usable_sizes
from boxscore.formats.labelling import figures
from boxscore.formats.labelling.brush import brush
from boxscore.formats.labelling.documents import label_text, records
from boxscore.formats.labelling.export import Export
from boxscore.formats.labelling.figures import Figure, numbers
from boxscore.formats.labelling.objects import predictions_of, truth_of
from boxscore.support.errors import InputError, show, show_some
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

SIGNATURE = re.compile(
    r'"(result"\s*:\s*\[|(from_name|original_width|total_annotations|annotation_id|drafts)"\s*:)'
)
LABEL_KEYS = [
    f"{tool}labels" for tool in ("rectangle", "polygon", "ellipse", "brush", "keypoint", "")
]
IMAGE_KEYS = "image", "img", "image_url", "url", "ocr"
# Label Studio puts eight random characters before the name of an uploaded file.
UPLOADED = re.compile(r".*\bupload/(?:\d+/)?[0-9a-f]{8}-(.+)")
LATEST = "latest"
OUTLINES = "x", "y", "points", "rle"
UNREADABLE = "sequence", "vertices", "imageDataURL"

Record = dict[str, Any]


def recognises(source: Source) -> bool:
    """A JSON list of tasks, or one task."""
    head = head_text(source.head).lstrip()
    if not head.startswith(("[", "{")) or '"category_id"' in head or '"file_name"' in head:
        return False
    return bool(SIGNATURE.search(head))


def read_truth(source: Source, options: Options) -> Truth:
    """The tasks' annotations. A task that nobody has annotated is left out."""
    return truth_of(_read(source, "annotations", options.get("annotator")), options)


def read_predictions(source: Source, options: Options) -> Predictions:
    """The tasks' predictions."""
    export = _read(source, "predictions", options.get("annotator"))
    if not export.sizes:
        raise InputError(f'{source.name} has no task with "predictions", so nothing was loaded.')
    return predictions_of(export, options)


@remembered
def _tasks(source: Source) -> list[Record]:
    document = parse_json(source.read(), source.name)
    return records(document if isinstance(document, list) else [document], "tasks", source.name)


@remembered
def _read(source: Source, side: str, annotator: str | None) -> Export:
    # Tasks can share an image, and JSON-MIN repeats a task for each of its annotations.
    attempts: dict[str, list[Record]] = {}
    places: dict[str, str] = {}
    for number, task in enumerate(_tasks(source), start=1):
        place = f"{source.name}, task {task.get('id', number)}"
        task = task if isinstance(task.get("data"), dict) else _from_minimal(task)
        found = records(task.get(side), f'"{side}"', place)
        if done := [attempt for attempt in found if not attempt.get("was_cancelled")]:
            image = _image_name(task["data"], place)
            attempts.setdefault(image, []).extend(done)
            places.setdefault(image, place)
    export = Export(source.name, normalised=True)
    for image, found in attempts.items():
        chosen = _chosen(found, places[image], annotator)
        _add_regions(export, image, chosen, places[image])
    return export


def _from_minimal(task: Record) -> Record:
    """JSON-MIN merges a task's data, one annotation and its regions into one object."""
    lists = [value for value in task.values() if isinstance(value, list)]
    regions = [item for value in lists for item in value if isinstance(item, dict)]
    annotation = task | {
        "completed_by": task.get("annotator"),
        "result": [region | {"value": region} for region in regions],
    }
    return {"data": task, "annotations": [annotation] if regions or task.get("annotator") else []}


def _image_name(data: Record, place: str) -> str:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    keys = [key for key in IMAGE_KEYS if key in texts][:1] or list(texts)
    if len(keys) != 1:
        keys = [
            key for key in keys if re.search(r"\.(jpe?g|png|bmp|webp|tiff?)\b", texts[key], re.I)
        ]
    if len(keys) != 1:
        raise InputError(f'{place}: expected one image in "data", but found {show(data)}.')
    path, _, query = texts[keys[0]].partition("?")
    path = parse_qs(query).get("d", [unquote(path)])[0]  # Local files are "/data/local-files/?d=".
    uploaded = UPLOADED.fullmatch(path)
    return uploaded[1] if uploaded else path


def _chosen(attempts: list[Record], place: str, wanted: str | None) -> Record:
    """One annotation per image, since several would count each object several times."""
    named = [attempt for attempt in attempts if str(wanted) in _authors(attempt)]
    attempts = named or [attempt for attempt in attempts if attempt.get("ground_truth")] or attempts
    if len(attempts) == 1 or named or wanted == LATEST:
        return max(reversed(attempts), key=_time_saved)
    authors = [(_authors(attempt) or ["unknown"])[0] for attempt in attempts]
    raise InputError(
        f"{place}: the image was labelled {len(attempts)} times (by {show_some(authors)}), and "
        f"none of them is {'marked as ground truth' if wanted is None else f'by {show(wanted)}'}. "
        f"Say whose work to read, with --annotator NAME or --annotator {LATEST}.",
        fix=["--annotator", LATEST] if wanted is None else [],
    )


def _time_saved(attempt: Record) -> str:
    return str(attempt.get("updated_at") or attempt.get("created_at") or "")


def _authors(attempt: Record) -> list[str]:
    """A user's id and address, or a model's version."""
    user = attempt.get("completed_by")
    names = [user.get("id"), user.get("email")] if isinstance(user, dict) else [user]
    return [str(name) for name in (*names, attempt.get("model_version")) if name is not None]


def _add_regions(export: Export, image: str, attempt: Record, place: str) -> None:
    # With separate <Rectangle> and <Labels> controls, a region is two results with one id.
    regions: dict[tuple[bool, str], Record] = {}
    for number, result in enumerate(records(attempt.get("result"), '"result"', place)):
        if isinstance(result.get("value"), dict):
            key = "id" in result, str(result.get("id", number))
            earlier, value = regions.get(key, {}), result["value"]
            if earlier and any(earlier.get(k, v) != v for k, v in value.items() if k in OUTLINES):
                # A script gave two regions one id.
                key, earlier, result = (False, str(number)), {}, result | {"id": None}
            regions[key] = {**earlier, **result, **value}
    sized = next((region for region in regions.values() if region.get("original_width")), {})
    size = sized.get("original_width"), sized.get("original_height")
    export.add_image(image, *size, place)
    has_groups = any(region.get("parentID") is not None for region in regions.values())
    for number, region in enumerate(regions.values(), start=1):
        where = f"{place}, region {number}"
        if region.keys().isdisjoint(OUTLINES + UNREADABLE):
            continue  # A choice or a note about the whole image.
        labels = region.get(next(filter(region.__contains__, LABEL_KEYS), "labels"))
        label = label_text(
            labels[0] if isinstance(labels, list) and len(labels) == 1 else labels, where
        )
        if figure := _figure(region, label, size, where):
            group = region.get("parentID" if figure.kind == "points" else "id")
            export.add(figure, label, where, group if has_groups else None)
            export.mark(region)


def _figure(region: Record, label: str, written_size: Any, place: str) -> Figure | None:
    """In fractions of the image. The export has percentages."""
    if not region.keys().isdisjoint(UNREADABLE):
        raise InputError(
            f"{place}: video tracks, vectors and bitmasks cannot be read. The tools that can are "
            "Rectangle, Polygon, Ellipse, Brush and KeyPoint."
        )
    if "rle" in region:
        (size,) = usable_sizes([written_size])
        patch = brush(region["rle"], size[0], size[1], place)
        return patch and patch._replace(points=patch.points / size)
    if "points" in region:
        return Figure("polygon", numbers(region["points"], place, (-1, 2)) / 100)
    x, y = _fractions(region, "x", "y", place)
    if "radiusX" in region:
        figure = figures.ellipse((x, y), _fractions(region, "radiusX", "radiusY", place))
    elif "height" in region:
        width, height = _fractions(region, "width", "height", place)
        figure = figures.box(x, y, x + width, y + height, place)
    else:
        return Figure("points", np.array([[x, y]]), keypoints=((label, figures.VISIBLE),))
    if not region.get("rotation") or not (degrees := numbers([region["rotation"]], place)[0] % 360):
        return figure
    (size,) = usable_sizes([written_size])
    if np.isnan(size).any():
        raise InputError(f'{place}: a rotated shape needs "original_width" and "original_height".')
    # It turns about x, y: a box's first corner, or an ellipse's centre. Angles hold in pixels only.
    in_pixels = figure._replace(points=np.reshape(figure.points, (-1, 2)) * size)
    turned = figures.turned(in_pixels, degrees, (size * (x, y)).tolist())
    return turned._replace(points=turned.points / size)


def _fractions(region: Record, first: str, second: str, place: str) -> tuple[float, float]:
    one, other = figures.few_numbers([region.get(first), region.get(second)], place)
    return one / 100, other / 100
