"""Results to analyse: random ones under every protocol, and ones made from a list of outcomes."""

import json
from dataclasses import replace

import numpy as np

import boxscore
from tests.helpers.cases import STRAY, A, annotation, dataset, detection, random_case

# DOTA's rules are tried on plain boxes, like the rest.
EVERY_PROTOCOL = [replace(rules, geometry="box") for rules in boxscore.PROTOCOLS.values()]


def score(truth, predictions, **options):
    return boxscore.evaluate(truth, predictions, as_is=True, **options)


def mixed_case(seed, images=8, coarse=False):
    """A random case in which a fifth of the detections have the wrong class."""
    truth, found = random_case(seed, images, 3, 6 * images, 16 * images, coarse)
    rng = np.random.default_rng(seed)
    for record in found:
        if rng.random() < 0.2:
            record["category_id"] = truth["categories"][rng.integers(3)]["id"]
    return truth, found


def outcomes_case(outcomes, unfound=0):
    """An image for each (score, is a hit), then one for each object that nothing finds."""
    images = range(len(outcomes) + unfound)
    objects = [annotation(i, A) for i in images if i >= len(outcomes) or outcomes[i][1]]
    found = [detection(i, A if hit else STRAY, own) for i, (own, hit) in enumerate(outcomes)]
    return dataset(objects, images), found


def without_boxes(result):
    """What a streamed evaluation leaves."""
    return replace(result, dataset=None)


def written(folder, **documents):
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document))
    return [folder / f"{name}.json" for name in documents]
