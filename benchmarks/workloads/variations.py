"""The box workloads, rewritten in ways that nothing was tuned for."""

import json
import random
from dataclasses import replace

from benchmarks.case import Workload
from benchmarks.workloads.boxes import SHAPES, write_workload

OTHER_SEEDS = 1000


def reshaped(name, **changes):
    """The `coco` workload with other proportions."""
    shape = replace(SHAPES["coco"], **changes)
    return Workload(name, lambda out, seed: write_workload(shape, out, OTHER_SEEDS + seed, 1))


def rewritten(edit, **style):
    """The `coco` workload after `edit(truth, results, rng)`, saved with `json.dumps(**style)`."""

    def write(out, seed):
        write_workload(SHAPES["coco"], out, OTHER_SEEDS + seed, 1)
        paths = out / "gt.json", out / "dt.json"
        documents = [json.loads(path.read_text()) for path in paths]
        edit(*documents, random.Random(seed))
        for path, document in zip(paths, documents, strict=True):
            path.write_text(json.dumps(document, **style))

    return Workload(edit.__name__.replace("_", "-"), write)


def shuffled(truth, results, rng):
    rng.shuffle(results)


def extra_keys_indented(truth, results, rng):
    for number, record in enumerate(results):
        record.update(id=number, model="détecteur v2", tags=[{"name": "a"}, {"name": "b"}])


def mixed_key_order(truth, results, rng):
    results[:] = [dict(rng.sample(list(record.items()), len(record))) for record in results]


def float64_scores(truth, results, rng):
    for record in results:
        record["score"] *= 1 - rng.random() / 1e6


def tied_scores(truth, results, rng):
    for record in results:
        record["score"] = 1.0


def sparse_64_bit_ids(truth, results, rng):
    _renumber(truth, results, lambda: rng.getrandbits(62))


def string_ids(truth, results, rng):
    _renumber(truth, results, lambda: f"frame_{rng.getrandbits(64):016x}")


def _renumber(truth, results, draw):
    new_id = {image["id"]: draw() for image in truth["images"]}
    for image in truth["images"]:
        image["id"] = new_id[image["id"]]
    for record in truth["annotations"] + results:
        record["image_id"] = new_id[record["image_id"]]
