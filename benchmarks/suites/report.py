"""The whole `boxscore eval --report` process, beside the same process without the report.

The aim is under 20 times the plain process. A report of 5 MB or more fails the run.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.case import OURS, Case, box_workload

MOST_BYTES = 5_000_000


def mean_ap(folder, *options):
    files = folder / "gt.json", folder / "dt.json"
    command = [sys.executable, "-m", "boxscore", "eval", *files, "--json", *options]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    return [json.loads(printed)["metrics"]["mAP"]]


def with_report(folder):
    def timed():
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch, "report.html")
            figures = mean_ap(folder, "--report", report)
            if (size := report.stat().st_size) >= MOST_BYTES:
                raise RuntimeError(f"The report takes {size:,} bytes.")
        return figures

    return timed


def without_report(folder):
    return lambda: mean_ap(folder)


CASES = [
    Case("report coco", box_workload("coco"), {OURS: with_report, "plain eval": without_report})
]
