"""Formats other than COCO's, beside the peers that read them.

`read` rows load the truth and `convert` rows write it as COCO JSON; the contenders must agree on
the number of objects. `score` rows go from files to mAP. No peer reads Label Studio, so it is timed
beside only parsing its JSON.
"""

import json
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.case import OURS, Case, Workload
from benchmarks.peers import coco_api, coco_api_figures
from benchmarks.suites import folders
from benchmarks.workloads.exports import CLASSES, write_exports
from benchmarks.workloads.folders import VOC2007


def ours():
    import boxscore
    from boxscore.formats import FORMATS

    for module in *folders.LAZY_IMPORTS, *FORMATS.values(), "boxscore.conversion":
        import_module(module)
    read_truth = boxscore.read_truth
    return lambda path, out: boxscore.convert(path, out).rows if out else len(read_truth(path))


def hotcoco(reader):
    from hotcoco import COCO

    def read(path, out):
        truth = getattr(COCO, reader)(str(path))
        if out:
            truth.save(str(out))
        return len(truth.get_ann_ids())

    return read


def globox(reader):
    from globox import AnnotationSet

    def read(path, out):
        truth = getattr(AnnotationSet, reader)(path)
        if out:
            truth.save_coco(out, auto_ids=True)
        return truth.nb_boxes()

    return read


def only_parsing():
    def read(path, out):
        return sum(len(task["annotations"][0]["result"]) for task in json.loads(path.read_bytes()))

    return read


def contender(library, source, converts, folder):
    read = library()

    def timed():
        with TemporaryDirectory() as scratch:
            return [read(folder / source, Path(scratch, "truth.json") if converts else None)]

    return timed


def case(name, workload, source, **peers):
    """Each peer is given by the name of its reader."""
    libraries = {peer: partial(PEERS[peer], reader) for peer, reader in peers.items()}
    libraries = {OURS: ours} | (libraries or {"only parsing": only_parsing})
    converts = name.startswith("convert")
    return Case(
        name,
        workload,
        {own: partial(contender, library, source, converts) for own, library in libraries.items()},
    )


def hotcoco_scoring(reader, source, folder, **settings):
    api = coco_api("hotcoco")

    def timed():
        truth = getattr(api.COCO, reader)(str(folder / source), **settings)
        return coco_api_figures(api, truth, str(folder / "numbered.json"))[:1]

    return timed


def scoring(name, source, reader, tolerance=1e-9, **settings):
    contenders = {
        OURS: partial(folders.ours, source, "named.json"),
        "hotcoco": partial(hotcoco_scoring, reader, source, **settings),
    }
    return Case(name, EXPORTS, contenders, tolerance)


PEERS = {"hotcoco": hotcoco, "globox": globox}
EXPORTS = Workload("exports", write_exports)
CVAT = {"hotcoco": "from_cvat", "globox": "from_cvat"}
CASES = [
    scoring("score-cvat", "cvat-boxes.xml", "from_cvat"),
    scoring("score-cvat-polygons", "cvat-polygons.xml", "from_cvat"),
    # hotcoco fits a rectangle to the corners, and takes the box around that.
    scoring("score-dota", "dota", "from_dota", None, categories=CLASSES),
    case("read-cvat", EXPORTS, "cvat-boxes.xml", **CVAT),
    case("read-cvat-polygons", EXPORTS, "cvat-polygons.xml", hotcoco="from_cvat"),
    case("read-labelme", EXPORTS, "labelme", globox="from_labelme"),
    case("read-label-studio", EXPORTS, "label-studio.json"),
    case("read-open-images", EXPORTS, "open-images.csv", hotcoco="from_oid"),
    case("read-dota", EXPORTS, "dota", hotcoco="from_dota"),
    case("convert-cvat", EXPORTS, "cvat-boxes.xml", **CVAT),
    case("convert-dota", EXPORTS, "dota", hotcoco="from_dota"),
]
if VOC2007.is_dir():
    CASES += [
        case(name, folders.VOC, "VOC2007/Annotations", hotcoco="from_voc", globox="from_pascal_voc")
        for name in ("read-voc2007", "convert-voc2007")
    ]
