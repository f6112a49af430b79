"""Ctrl-C stops a run. The signal comes at a known point, so that nothing here is timed."""

import pytest

# Sends the signal when a stage first reports progress, and prints the share that it finished.
INTERRUPTED_AT_STAGE = """
import atexit, os, signal, sys
from boxscore.cli import main
from boxscore.support.progress import observing

signal.signal(signal.SIGINT, signal.default_int_handler)
shares = []

def begin(description, total):
    def advance(amount):
        if description.startswith(sys.argv[1]):
            shares.append(amount / total)
            if len(shares) == 1:
                os.kill(os.getpid(), signal.SIGINT)
    return advance

atexit.register(lambda: print(sum(shares)))
with observing(begin):
    main(sys.argv[2:])
"""


def interrupted(python, example, stage, *options):
    done = python(INTERRUPTED_AT_STAGE, stage, "eval", *example, "--tables", "out", *options)
    assert (done.returncode, done.stderr.strip()) == (130, "")
    return float(done.stdout)


@pytest.mark.parametrize("stage", ["Reading", "Matching"])
def test_an_interrupted_command_says_nothing_and_writes_nothing(tmp_path, python, example, stage):
    interrupted(python, example, stage)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("threads", [1, 2])
def test_work_that_has_not_begun_is_dropped(python, example, threads):
    options = "--resamples", 100_000, "--threads", threads
    assert interrupted(python, example, "Resampling", *options) < 0.5


# Each image is one task of 400 million pairs. Prints the share of them that was matched.
INTERRUPTED_IN_A_CROWD = """
import os, signal, numpy as np
from boxscore import PROTOCOLS, Predictions, Truth
from boxscore.engine import match
from boxscore.support.threads import using_threads

signal.signal(signal.SIGINT, signal.default_int_handler)
ones = np.ones(80_000)
columns = dict(image_ids=np.arange(80_000) % 4, labels=ones, boxes=np.ones((80_000, 4)))
truth = Truth(**columns, layout="xywh")
found = Predictions(**columns, scores=ones, layout="xywh")
pairs = []

def observe(batch, claimed):
    pairs.append(len(batch.object))
    if len(pairs) == 3:
        os.kill(os.getpid(), signal.SIGINT)

try:
    with using_threads(2):
        match(truth, found, PROTOCOLS["voc12"], observe=observe)
except KeyboardInterrupt:
    print(sum(pairs) / 20_000**2)
"""


def test_a_long_task_stops_between_its_batches(python):
    assert float(python(INTERRUPTED_IN_A_CROWD).stdout) < 0.5
