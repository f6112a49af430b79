"""Ctrl-C stops a run. The signal comes at a known point, so that nothing here is timed."""

import threading
import time

import pytest

from boxscore.support.threads import parallel_map, using_threads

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


# Sends the signal from a worker's third call of a function, and prints how many calls followed.
INTERRUPTED_IN_A_LOOP = """
import importlib, itertools, os, signal, sys, time, numpy as np, boxscore
from boxscore.support.threads import using_threads

signal.signal(signal.SIGINT, signal.default_int_handler)
module, name, job = importlib.import_module(sys.argv[1]), *sys.argv[2:]
original, calls = getattr(module, name), itertools.count(1)

def counted(*arguments):
    if (call := next(calls)) == 3:
        os.kill(os.getpid(), signal.SIGINT)
    if call < 500:
        time.sleep(0.01)  # The main thread gets its turn, however busy the machine is.
    return original(*arguments)

# Each image is one task, of 33 million pairs.
ones = np.ones(80_000)
columns = dict(image_ids=np.arange(80_000) % 2, boxes=np.ones((80_000, 4)), layout="xywh")
truth = boxscore.Truth(**columns, labels=ones).take(np.arange(1_640))
found = boxscore.Predictions(**columns, labels=ones, scores=ones)
result = boxscore.evaluate(truth, found, protocol="voc12", as_is=True)
setattr(module, name, counted)
try:
    with using_threads(2):
        eval(job)
except KeyboardInterrupt:
    print(next(calls))
"""


def test_the_search_for_each_errors_object_stops_between_its_batches(python):
    job = "boxscore.analysis.errors.overlaps", "keep_nearest", "boxscore.error_breakdown(result)"
    assert int(python(INTERRUPTED_IN_A_LOOP, *job).stdout) < 500  # One task has 1,000 batches.


def test_reading_line_by_line_stops_within_a_file(tmp_path, python):
    for name in "ab":
        (tmp_path / f"comp4_det_test_{name}.txt").write_text("image;0.5;1;2;3;4\n" * 50_000)
    job = f"boxscore.read_predictions({str(tmp_path)!r})"
    done = python(INTERRUPTED_IN_A_LOOP, "boxscore.formats.common.lines", "split_fields", job)
    assert int(done.stdout) < 500


def test_tasks_that_wait_are_dropped_when_making_the_next_one_fails():
    failed, begun = threading.Event(), []

    def tasks():
        yield from range(1000)
        failed.set()
        raise KeyboardInterrupt

    def work(task):
        begun.append(task)
        failed.wait()
        time.sleep(0.01)

    with using_threads(2), pytest.raises(KeyboardInterrupt):
        parallel_map(work, tasks())
    assert len(begun) < 500
