"""One step in a fresh process: write a case's workload, or time one contender on it."""

import contextlib
import json
import resource
import sys
import time
from importlib import import_module
from pathlib import Path


def cases_of(suite):
    return {case.name: case for case in import_module(f"benchmarks.suites.{suite}").CASES}


def peak_megabytes():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return max(usage.ru_maxrss for usage in usages) / (
        1 << (20 if sys.platform == "darwin" else 10)
    )


def measure(contender, folder):
    with contextlib.redirect_stdout(sys.stderr):
        timed = contender(folder)
        start = time.perf_counter()
        answer = timed()
        seconds = time.perf_counter() - start
    return {"seconds": seconds, "megabytes": peak_megabytes(), "answer": list(map(float, answer))}


if __name__ == "__main__":
    suite, name, folder, action, argument = sys.argv[1:]
    case = cases_of(suite)[name]
    if action == "write":
        case.workload.write(Path(folder), int(argument))
    else:
        print(json.dumps(measure(case.contenders[argument], Path(folder))))
