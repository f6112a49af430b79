import os
import subprocess
import sys

import pytest

from boxscore.example import write_example


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The example's truth and predictions."""
    folder = tmp_path_factory.mktemp("example")
    write_example(folder)
    return folder / "truth.json", folder / "predictions.json"


@pytest.fixture
def python(tmp_path):
    """Runs code in a new process, in an empty folder, under limits such as `FSIZE=100`."""
    pytest.importorskip("resource")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUNBUFFERED": ""}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))

    def run(code, *arguments, stdout=subprocess.PIPE, **limits):
        caps = [f"setrlimit(RLIMIT_{name}, ({most}, {most}))" for name, most in limits.items()]
        script = "\n".join(["from resource import *", *caps, code])
        return subprocess.run(
            [sys.executable, "-B", "-c", script, *map(str, arguments)],
            stdout=stdout,
            stderr=subprocess.PIPE,
            cwd=tmp_path,
            env=environment,
            text=True,
            timeout=300,
        )

    return run
