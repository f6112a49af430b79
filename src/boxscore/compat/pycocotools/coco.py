"""`COCO`: a dataset and its index, whose annotation dicts are built when they are first touched."""

import copy
import os
import pickle
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from boxscore.compat.pycocotools import mask as maskUtils
from boxscore.compat.pycocotools.kernels.records import (
    annotation_ids,
    category_ids,
    index,
    look_up,
    several,
)
from boxscore.compat.pycocotools.loading.files import DatasetFile, ImageList, ResultFile
from boxscore.compat.pycocotools.loading.lists import (
    ResultArray,
    ResultList,
    check_rows,
    records_of_rows,
)
from boxscore.compat.pycocotools.loading.results import check_images
from boxscore.compat.pycocotools.loading.unopened import Unopened
from boxscore.compat.pycocotools.overrides import replaceable, replaced
from boxscore.formats.coco.catalogs import sizes_of
from boxscore.support.arrays import Array
from boxscore.support.collector import collector_paused
from boxscore.support.errors import InputError, show
from boxscore.support.files import atomic_path
from boxscore.support.options import PathLike
from boxscore.tables import Images, Origin
from boxscore.tables.ids import positions

type Record = dict[str, Any]

# The attributes through which a caller can reach an annotation.
ANNOTATION_VIEWS = "dataset", "anns", "imgToAnns", "catToImgs"


def _isArrayLike(value: object) -> bool:  # Callers import it.
    return hasattr(value, "__iter__") and hasattr(value, "__len__")


class COCO:
    """A dataset in COCO's format, or a set of results.

    Without a file it is empty: assign `dataset`, then call `createIndex`.

    Attributes:
        dataset: The whole document.
        anns, imgs, cats: Its annotations, images and categories, by id.
        imgToAnns: Each image's annotations.
        catToImgs: For each category, the image of each of its annotations.
    """

    # While the annotations are unopened, `_sections` is the rest of the dataset.
    _unopened: Unopened | None = None
    _sections: Record
    _result_kind: str | None = None  # What `loadRes` went by.

    def __init__(self, annotation_file: PathLike | None = None) -> None:
        self._defer(None, {})
        if annotation_file is None:
            return
        print("loading annotations into memory...")
        start = time.perf_counter()
        self._defer(*DatasetFile.load(annotation_file))
        print(f"Done (t={time.perf_counter() - start:.2f}s)")
        self._announce_index()

    def __copy__(self) -> COCO:
        """Shallow copies share their dicts, so those have to exist first."""
        self._open()
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    @cached_property
    def dataset(self) -> Record:
        return self._open()["dataset"]  # type: ignore[no-any-return]

    @cached_property
    def anns(self) -> dict[Any, Record]:
        return self._open()["anns"]  # type: ignore[no-any-return]

    @cached_property
    def imgToAnns(self) -> dict[Any, list[Record]]:
        return self._open()["imgToAnns"]  # type: ignore[no-any-return]

    @cached_property
    def catToImgs(self) -> dict[Any, list[Any]]:
        return self._open()["catToImgs"]  # type: ignore[no-any-return]

    @cached_property
    def imgs(self) -> dict[Any, Record]:
        dataset = _with_image_dicts(self._sections) if self._unopened else self.dataset
        return _by_id(dataset, "images")

    @cached_property
    def cats(self) -> dict[Any, Record]:
        return _by_id(self._sections if self._unopened else self.dataset, "categories")

    def _defer(self, unopened: Unopened | None, sections: Record) -> None:
        for name in *ANNOTATION_VIEWS, "imgs", "cats":
            vars(self).pop(name, None)
        self._unopened, self._sections = unopened, sections
        if unopened is None:
            for name, value in _index({}, []).items():
                setattr(self, name, value)

    def _open(self) -> dict[str, Any]:
        """Build the dataset and its index as they were on loading. Assigned parts stay."""
        state = vars(self)
        if self._unopened or not state.keys() >= set(ANNOTATION_VIEWS):
            with collector_paused():
                dataset, records = (
                    self._unopened.open(self._sections) if self._unopened else ({}, [])
                )
                built = _index(_with_image_dicts(dataset), records)
            state.update(built | state, _unopened=None, _sections={})
        return state

    def _announce_index(self) -> None:
        """Stands in for `createIndex` on loading."""
        if replaced(self, "createIndex"):
            self.createIndex()
        else:
            print("creating index...\nindex created!")

    @replaceable
    def createIndex(self) -> None:
        """Rebuild the index. Call it after changing the lists or the ids in `dataset`."""
        print("creating index...")
        for name, value in _index(self.dataset, self.dataset.get("annotations") or []).items():
            setattr(self, name, value)
        self._unopened, self._sections = None, {}
        print("index created!")

    def info(self) -> None:
        """Print the dataset's "info" section."""
        for key, value in _sections_of(self).get("info", {}).items():
            print(f"{key}: {value}")

    @replaceable
    def getAnnIds(
        self, imgIds: Any = (), catIds: Any = (), areaRng: Any = (), iscrowd: Any = None
    ) -> list[Any]:
        """The ids of the annotations that pass every filter given. `areaRng` excludes its ends."""
        return annotation_ids(self, imgIds, catIds, areaRng, iscrowd)

    def getCatIds(self, catNms: Any = (), supNms: Any = (), catIds: Any = ()) -> list[Any]:
        """The ids of the categories with one of these names, supercategories and ids."""
        return category_ids(_sections_of(self).get("categories", ()), catNms, supNms, catIds)

    def getImgIds(self, imgIds: Any = (), catIds: Any = ()) -> list[Any]:
        """The ids of the images, among `imgIds` if given, that have all of these categories."""
        images, categories = several(imgIds), several(catIds)
        if not len(images) and not len(categories):
            catalog = _untouched_images(self)
            return list(self.imgs) if catalog is None else catalog.ids.tolist()
        found = set(images) if len(images) else None
        for category in categories:
            having = set(self.catToImgs.get(category, ()))
            found = having if found is None else found & having
        return list(found or ())

    @replaceable
    def loadAnns(self, ids: Any = ()) -> list[Record]:
        """The annotations with these ids."""
        return look_up(self.anns, ids)

    def loadCats(self, ids: Any = ()) -> list[Record]:
        """The categories with these ids."""
        return look_up(self.cats, ids)

    def loadImgs(self, ids: Any = ()) -> list[Record]:
        """The images with these ids."""
        return look_up(self.imgs, ids)

    def loadRes(self, resFile: Any) -> COCO:
        """Results on this dataset, from a JSON file, a list of dicts or an [N, 7] array.

        A list is left unchanged: the annotations are copies of its dicts.
        """
        print("Loading and preparing results...")
        start, name = time.perf_counter(), "results"
        loaded: ResultFile | ResultArray | ResultList
        if isinstance(resFile, str | os.PathLike):
            loaded, name = ResultFile.load(resFile), str(resFile)
        elif not isinstance(resFile, np.ndarray):
            loaded = ResultList(resFile, Origin(name))
        elif replaced(self, "loadNumpyAnnotations"):
            loaded = ResultList(self.loadNumpyAnnotations(resFile), Origin(name))
        else:
            loaded = ResultArray(resFile, Origin(name, unit="row"))
        known = self.getImgIds() if _untouched_images(self) else self.imgs
        check_images(loaded.image_ids, known, name)

        own = _sections_of(self)
        sections = {
            "info": _copied(own.get("info", {})),
            "images": copy.copy(own.get("images", [])),
        }
        if loaded.kind == "caption":
            images = _with_image_dicts(own).get("images", ())
            sections["images"] = [image for image in images if image["id"] in loaded.image_ids]
        else:
            sections["categories"] = _copied(own.get("categories", []))
        print(f"DONE (t={time.perf_counter() - start:.2f}s)")
        found = COCO()
        found._defer(loaded, sections)
        found._result_kind = loaded.kind
        found._announce_index()
        return found

    @replaceable
    def loadNumpyAnnotations(self, data: Array) -> list[Record]:
        """Result dicts from [N, 7] rows of image, x, y, width, height, score and category."""
        check_rows(data)
        return records_of_rows(data)

    @replaceable
    def annToRLE(self, ann: Record) -> Any:
        """An annotation's segmentation as one compressed RLE."""
        shape = ann["segmentation"]
        if isinstance(shape, dict):
            plain = isinstance(shape["counts"], list)
            return maskUtils.frPyObjects(shape, *shape["size"]) if plain else shape
        image = self.imgs[ann["image_id"]]
        return maskUtils.from_polygons(shape, image["height"], image["width"])

    def annToMask(self, ann: Record) -> Any:
        """An annotation's segmentation as an [H, W] array of 0 and 1."""
        return maskUtils.decode(self.annToRLE(ann))

    def showAnns(self, anns: Sequence[Record], draw_bbox: bool = False) -> int | None:
        """Draw annotations on Matplotlib's current axes, or print them if they are captions."""
        if not len(anns):
            return 0
        if "caption" in anns[0]:
            print(*(record["caption"] for record in anns), sep="\n")
        else:
            from boxscore.compat.pycocotools.drawing import draw_annotations

            draw_annotations(self, anns, draw_bbox)
        return None

    def download(self, tarDir: PathLike | None = None, imgIds: Any = ()) -> int | None:
        """Fetch images from their `coco_url` into a folder. Files already there are kept."""
        from urllib.request import urlretrieve

        if tarDir is None:
            print("Please specify target directory")
            return -1
        images, folder = self.loadImgs(imgIds) or list(self.imgs.values()), Path(tarDir).absolute()
        for number, image in enumerate(images):
            start, url = time.perf_counter(), image["coco_url"]
            target = Path(os.path.normpath(folder / image["file_name"]))
            if not target.is_relative_to(os.path.normpath(folder)):
                raise InputError(f"The file name {show(image['file_name'])} leads out of {tarDir}.")
            if not url.lower().startswith(("http://", "https://")):
                raise InputError(f"An image's coco_url must be a web address, not {show(url)}.")
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                with atomic_path(target) as partial:
                    urlretrieve(url, partial)
            seconds = time.perf_counter() - start
            print(f"downloaded {number}/{len(images)} images (t={seconds:.1f}s)")
        return None


def unopened_of(coco: Any) -> Unopened | None:
    """A `COCO`'s annotations, if no caller can have changed or replaced them through it."""
    if vars(coco).keys() & ANNOTATION_VIEWS or replaced(coco, "getAnnIds", "loadAnns"):
        return None
    unopened: Unopened | None = coco._unopened
    return unopened


def indexed_annotations(coco: Any, images: list[Any], categories: list[Any]) -> list[Record]:
    """The annotations that the index now has for these images, less those of other declared
    categories. No `categories` means all. Annotations that share an id are all kept."""
    if replaced(coco, "getAnnIds", "loadAnns"):
        return list(coco.loadAnns(coco.getAnnIds(imgIds=images, catIds=categories)))
    by_image, by_id = coco.imgToAnns, coco.anns
    found = [record for image in images for record in by_image.get(image, ())]
    if categories and (unwanted := coco.cats.keys() - categories):
        found = [record for record in found if record.get("category_id") not in unwanted]
    moved = [
        row
        for row, record in enumerate(found)
        if by_id.get(record.get("id")) is not record and "id" in record
    ]
    listed = {id(record) for records in by_image.values() for record in records} if moved else ()
    for row in moved:
        if (own := found[row]["id"]) not in by_id:
            raise InputError(
                f"The annotation with id {show(own)} is in imgToAnns but not in anns. "
                "Edit dataset instead, and then call createIndex()."
            )
        if id(by_id[own]) not in listed:  # A caller put it there. It is not a repeated id.
            found[row] = by_id[own]
    return found


def _sections_of(coco: Any) -> Record:
    """The dataset, though perhaps without its annotations."""
    state = vars(coco)
    sections: Record = (
        coco._sections if state.get("_unopened") and "dataset" not in state else coco.dataset
    )
    return sections


def images_of(coco: Any, ids: Array) -> Images:
    """These images, with the sizes that the dataset now gives them."""
    if catalog := _untouched_images(coco):
        rows = positions(ids, catalog.ids)
        if (rows >= 0).all():
            return Images(ids, sizes=None if catalog.sizes is None else catalog.sizes[rows])
    known = coco.imgs
    return Images(ids, sizes=sizes_of([known.get(own, {}) for own in ids.tolist()]))


def _untouched_images(coco: Any) -> Images | None:
    if "imgs" in (state := vars(coco)):
        return None
    images = state.get("_sections", {}).get("images")
    return images.untouched() if isinstance(images, ImageList) else None


def _with_image_dicts(dataset: Record) -> Record:
    if isinstance(images := dataset.get("images"), ImageList):
        return dataset | {"images": copy.copy(images.records)}
    return dataset


def _copied(section: Any) -> Any:
    """Far quicker than `deepcopy`, which matters when results are loaded batch by batch."""
    return pickle.loads(pickle.dumps(section))


def _by_id(dataset: Record, section: str) -> dict[Any, Record]:
    entries = dataset.get(section) or []
    try:
        return {entry["id"]: entry for entry in entries}
    except (LookupError, TypeError) as error:
        raise InputError(f'Each of the "{section}" must be an object with an "id".') from error


def _index(dataset: Record, annotations: Sequence[Record]) -> dict[str, Any]:
    """The public attributes of a `COCO`."""
    unread = iter(annotations)
    try:
        by_id, by_image, by_category = index(unread, "categories" in dataset)
    except (LookupError, TypeError) as error:
        record = list(annotations)[-1 - len(list(unread))]
        raise InputError(
            f'An annotation needs an "image_id" and a "category_id", but found {show(record)}.'
        ) from error
    return {
        "dataset": dataset,
        "anns": by_id,
        "imgToAnns": by_image,
        "catToImgs": by_category,
        "imgs": _by_id(dataset, "images"),
        "cats": _by_id(dataset, "categories"),
    }
