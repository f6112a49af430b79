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
