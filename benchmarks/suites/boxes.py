"""The main job: COCO's 12 box figures, from files, from arrays, and as a whole process."""

import json
import subprocess
import sys
from functools import partial
from importlib import import_module

from benchmarks.case import OURS, Case, box_workload
from benchmarks.peers import FAST_PEERS, coco_api_figures, from_files, vernier_figures
from benchmarks.workloads.boxes import SHAPES

SMALL_ENOUGH_FOR_SLOW_PEERS = ("tiny", "coco")
PEER_SCRIPT = """
import sys, {module} as api
truth = api.COCO(sys.argv[1])
evaluation = api.COCOeval(truth, truth.loadRes(sys.argv[2]), "bbox")
evaluation.evaluate(); evaluation.accumulate(); evaluation.summarize()
print(evaluation.stats[0])
"""


def detection_matrix(folder):
    """Rows of image, x, y, width, height, score and class: the array form that the peers take."""
    import numpy as np

    import boxscore

    found = boxscore.read_predictions(folder / "dt.json")
    image_ids, labels = found.images.ids[found.image], found.classes.ids[found.label]
    return np.column_stack([image_ids, found.boxes, found.scores, labels])


def ours_from_arrays(folder):
    import boxscore

    truth, rows = boxscore.read_truth(folder / "gt.json"), detection_matrix(folder)
    columns = {
        "image_ids": rows[:, 0].astype(int),
        "labels": rows[:, 6].astype(int),
        "scores": rows[:, 5].copy(),
        "boxes": rows[:, 1:5].copy(),
    }
    return lambda: boxscore.evaluate(
        truth, boxscore.Predictions(**columns, layout="xywh")
    ).metrics.values()


def coco_api_from_arrays(module, folder):
    api = import_module(module)
    truth, rows = api.COCO(str(folder / "gt.json")), detection_matrix(folder)
    return lambda: coco_api_figures(api, truth, rows)


def vernier_from_arrays(folder):
    from vernier.instance import CocoDataset

    truth, rows = CocoDataset.from_json((folder / "gt.json").read_bytes()), detection_matrix(folder)
    return lambda: vernier_figures(truth, rows)


def run(folder, *command):
    files = folder / "gt.json", folder / "dt.json"
    done = subprocess.run([sys.executable, *command, *files], capture_output=True, check=True)
    return done.stdout.decode()


def our_command(folder):
    def timed():
        printed = run(folder, "-m", "boxscore", "eval").splitlines()
        return [float(line.split()[1]) for line in printed if line.startswith("mAP ")]

    return timed


def our_json_command(folder):
    return lambda: [json.loads(run(folder, "-m", "boxscore", "eval", "--json"))["metrics"]["mAP"]]


def peer_script(module, folder):
    return lambda: [float(run(folder, "-c", PEER_SCRIPT.format(module=module)).split()[-1])]


CASES = [
    Case(
        f"files {shape}",
        box_workload(shape),
        from_files(with_slow_peers=shape in SMALL_ENOUGH_FOR_SLOW_PEERS),
    )
    for shape in SHAPES
] + [
    Case(
        "arrays coco",
        box_workload("coco"),
        {
            OURS: ours_from_arrays,
            **{name: partial(coco_api_from_arrays, module) for name, module in FAST_PEERS.items()},
            "vernier": vernier_from_arrays,
        },
    ),
    Case(
        "process coco",
        box_workload("coco"),
        {
            OURS: our_command,
            "boxscore --json": our_json_command,
            **{name: partial(peer_script, module) for name, module in FAST_PEERS.items()},
        },
        tolerance=5e-4,  # The table shows three decimals.
    ),
]
