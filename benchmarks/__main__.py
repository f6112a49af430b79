"""Time boxscore beside its peers, each run in a fresh process, interleaved.

Exits with 1 if a contender fails or the answers disagree.
"""

import argparse
import json
import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import suites
from benchmarks.case import OURS
from benchmarks.child import cases_of

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def child(*arguments):
    command = [sys.executable, "-m", "benchmarks.child", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def ready_workload(suite, case, settings):
    folder = settings.data / f"{case.workload.name}-{settings.seed}"
    if not (folder / ".complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        child(suite, case.name, folder, "write", settings.seed)
        (folder / ".complete").touch()
    return folder


def run_case(suite, case, settings):
    """Each contender's runs. One that has used up its time is not run again."""
    folder = ready_workload(suite, case, settings)
    runs = {name: [] for name in case.contenders if name not in settings.without}
    for _ in range(settings.repeats):
        for name, done in runs.items():
            if sum(run["seconds"] for run in done) < settings.budget:
                output = child(suite, case.name, folder, "time", name)
                done.append(json.loads(output.splitlines()[-1]))
    return runs


def agrees(answer, ours, tolerance):
    """pycocotools and its successors write -1 where boxscore writes NaN."""
    theirs, ours = (np.nan_to_num(figures, nan=-1) for figures in (answer, ours))
    return theirs.shape == ours.shape and np.allclose(theirs, ours, rtol=0, atol=tolerance)


def summarise(case, runs):
    ours = runs[OURS][0]["answer"]
    return {
        name: {
            "seconds": median(run["seconds"] for run in done) * case.scale.get(name, 1),
            "megabytes": median(run["megabytes"] for run in done),
            "runs": len(done),
            "agrees": None
            if case.tolerance is None
            else all(agrees(run["answer"], ours, case.tolerance) for run in done),
        }
        for name, done in runs.items()
    }


def print_case(title, rows):
    ours = rows[OURS]
    print(f"\n{title:34} {'seconds':>8} {'ratio':>7} {'peak MB':>8} {'ratio':>6} runs  answer")
    for name, row in sorted(rows.items(), key=lambda item: item[1]["seconds"]):
        verdict = {True: "agrees", False: "DIFFERS", None: "other rules"}[row["agrees"]]
        print(
            f"  {name:32} {row['seconds']:8.3f} {row['seconds'] / ours['seconds']:6.1f}x "
            f"{row['megabytes']:8.0f} {row['megabytes'] / ours['megabytes']:5.1f}x "
            f"{row['runs']:4}  {verdict}",
            flush=True,
        )


def parse_settings():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", default=["boxes"], help=f"{', '.join(SUITES)} or all")
    parser.add_argument("--only", default="", help="a pattern for the names of the cases to run")
    parser.add_argument("--without", nargs="*", default=[], help="contenders to leave out")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--budget", type=float, default=15, help="seconds per contender and case")
    parser.add_argument("--seed", type=int, default=0)
    default_data = os.environ.get("BOXSCORE_BENCH_DATA", Path(__file__).parent / "data")
    parser.add_argument("--data", type=Path, default=Path(default_data))
    parser.add_argument("--json", type=Path, help="also write the results here")
    return parser.parse_args()


def main():
    settings, results, sound = parse_settings(), {}, True
    for suite in SUITES if settings.suites == ["all"] else settings.suites:
        for case in cases_of(suite).values():
            if not re.search(settings.only, case.name):
                continue
            title = f"{suite}: {case.name}"
            try:
                results[title] = rows = summarise(case, run_case(suite, case, settings))
            except subprocess.CalledProcessError as error:
                print(f"\n{title}: {error.cmd[-1]} failed\n{error.stderr[-1500:]}", flush=True)
                sound = False
                continue
            print_case(title, rows)
            sound &= all(row["agrees"] is not False for row in rows.values())
    if settings.json:
        settings.json.write_text(json.dumps(results, indent=1) + "\n")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
