"""Check the bootstrap by simulation: python -m benchmarks.coverage [--trials N]

Each trial draws a new test set and two equally good models. At 95%, they should be called
different in 5% of the trials, and an interval should hold the population's figure in 95%.
"""

import argparse
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.workloads.trials import Design
from boxscore import evaluate
from boxscore.analysis.uncertainty import compare, interval

POPULATION_IMAGES = 200_000
# Each with its design, and whether the frames of a video are resampled together.
SCENARIOS = {
    "150 images, 1 class": (Design(150, 1), False),
    "30 images, 1 class": (Design(30, 1), False),
    "200 images, 5 classes": (Design(200, 5), False),
    "100 images, 20 classes": (Design(100, 20), False),
    "300 images, 80 classes": (Design(300, 80), False),
    "300 images, 300 classes": (Design(300, 300), False),
    "20 videos of 10 frames, grouped": (Design(200, 1, frames=10), True),
    "The same with 20 classes": (Design(200, 20, frames=10), True),
    "20 videos of 10 frames, not grouped": (Design(200, 1, frames=10), False),
}


class Rates(NamedTuple):
    called_different: float
    any_class_different: float
    map_covered: float
    class_ap_covered: float


def scored(design, rng, models):
    truth, predictions = design.draw(rng, models)
    return [evaluate(truth, model, as_is=True) for model in predictions]


def holds(estimate, value):
    return estimate.interval[0] <= value <= estimate.interval[1]


def simulate(design, grouped, *, trials, resamples, seed=0, population_images=POPULATION_IMAGES):
    rng = np.random.default_rng(seed)
    [population] = scored(replace(design, images=population_images), rng, 1)
    videos = {image: image // design.frames for image in range(design.images)}
    different, any_class, covered, classes_covered = [], [], [], []
    for trial in range(trials):
        a, b = scored(design, rng, 2)
        settings = {"resamples": resamples, "seed": trial, "group_by": videos if grouped else None}
        comparison, intervals = compare(a, b, **settings), interval(a, **settings)
        different.append(comparison.significant)
        any_class.append(any(own.significant for own in comparison.classes.values()))
        covered.append(holds(intervals.mAP, population.metrics["mAP"]))
        classes_covered += [
            holds(own, population.classes[name].AP)
            for name, own in intervals.classes.items()
            if own.groups > 1
        ]
    return Rates(*map(np.mean, (different, any_class, covered, classes_covered)))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--resamples", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern for the scenarios to run")
    settings = vars(parser.parse_args())
    only = settings.pop("only")
    print(f"{'':36}", *(name.replace("_", " ") for name in Rates._fields), sep="  ")
    for name, (design, grouped) in SCENARIOS.items():
        if re.search(only, name):
            rates = simulate(design, grouped, **settings)._asdict()
            cells = (f"{rate:{len(key)}.1%}" for key, rate in rates.items())
            print(f"{name:36}", *cells, sep="  ", flush=True)


if __name__ == "__main__":
    main()
