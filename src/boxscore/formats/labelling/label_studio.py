"""Label Studio's JSON and JSON-MIN exports: a list of tasks, each with one image."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import parse_qs, unquote

import numpy as np

from boxscore.formats.labelling import figures
from boxscore.formats.labelling.brush import decode_brush
from boxscore.formats.labelling.documents import label_text, records
from boxscore.formats.labelling.figures import Drawn, Figure, numbers
from boxscore.formats.labelling.objects import Export
from boxscore.formats.settings import parse_json
from boxscore.formats.source import Source, head_text
from boxscore.support.arrays import Floats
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
    return _read(source, "annotations", options).truth(options)


def read_predictions(source: Source, options: Options) -> Predictions:
    """The tasks' predictions."""
    export = _read(source, "predictions", options)
    if not export.sizes:
        raise InputError(f'{source.name} has no task with "predictions", so nothing was loaded.')
    return export.predictions(options)


def _read(source: Source, side: str, options: Options) -> Export:
    document = parse_json(source.read(), source.name)
    tasks = records(document if isinstance(document, list) else [document], "tasks", source.name)
    # Tasks can share an image, and JSON-MIN repeats a task for each of its annotations.
    attempts: dict[str, list[Record]] = {}
    places: dict[str, str] = {}
    for number, task in enumerate(tasks, start=1):
        place = f"{source.name}, task {task.get('id', number)}"
        task = task if isinstance(task.get("data"), dict) else _from_minimal(task)
        found = records(task.get(side), f'"{side}"', place)
        if done := [attempt for attempt in found if not attempt.get("was_cancelled")]:
            image = _image_name(task["data"], place)
            attempts.setdefault(image, []).extend(done)
            places.setdefault(image, place)
    export = Export(source.name, normalised=True)
    for image, found in attempts.items():
        chosen = _chosen(found, places[image], options.get("annotator"))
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
            earlier = regions.get(key, {})
            if any(earlier.get(k, v) != v for k, v in result["value"].items() if k in OUTLINES):
                # A script gave two regions one id.
                key, earlier, result = (False, str(number)), {}, result | {"id": None}
            regions[key] = earlier | result | result["value"]
    sized = next((region for region in regions.values() if region.get("original_width")), {})
    export.add_image(image, sized.get("original_width"), sized.get("original_height"), place)
    drawn, groups = [], []
    for number, region in enumerate(regions.values(), start=1):
        where = f"{place}, region {number}"
        if not region.keys() & {*OUTLINES, *UNREADABLE}:
            continue  # A choice or a note about the whole image.
        labels = next((region[key] for key in LABEL_KEYS if key in region), None)
        label = label_text(
            labels[0] if isinstance(labels, list) and len(labels) == 1 else labels, where
        )
        if figure := _figure(region, label, np.array(export.sizes[image]), where):
            drawn.append(Drawn(image, label, where, [figure], region.get("score")))
            groups.append(region.get("parentID" if figure.kind == "points" else "id"))
    export.objects += figures.grouped(drawn, groups)


def _figure(region: Record, label: str, size: Floats, place: str) -> Figure | None:
    """In fractions of the image. The export has percentages."""

    def fractions(*keys: str) -> Floats:
        return numbers([region.get(key) for key in keys], place) / 100

    if region.keys() & UNREADABLE:
        raise InputError(
            f"{place}: video tracks, vectors and bitmasks cannot be read. The tools that can are "
            "Rectangle, Polygon, Ellipse, Brush and KeyPoint."
        )
    if "rle" in region:
        patch = figures.bitmap(decode_brush(region["rle"], size[0], size[1], place))
        return patch and patch._replace(points=patch.points / size)
    if "points" in region:
        return Figure("polygon", numbers(region["points"], place, (-1, 2)) / 100)
    anchor = fractions("x", "y")
    if "radiusX" in region:
        figure = figures.ellipse(anchor, fractions("radiusX", "radiusY"))
    elif "height" in region:
        figure = figures.box(np.array([anchor, anchor + fractions("width", "height")]))
    else:
        return Figure("points", anchor[None], keypoints=((label, figures.VISIBLE),))
    if not (degrees := numbers([region.get("rotation") or 0], place)[0] % 360):
        return figure
    if np.isnan(size).any():
        raise InputError(f'{place}: a rotated shape needs "original_width" and "original_height".')
    # It turns about x, y: a box's first corner, or an ellipse's centre. Angles hold in pixels only.
    turned = figures.turned(figure._replace(points=figure.points * size), degrees, anchor * size)
    return turned._replace(points=turned.points / size)
