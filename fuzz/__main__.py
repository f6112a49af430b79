"""`python -m fuzz TARGET CORPUS [libFuzzer flags]`: writes the seeds, then fuzzes."""

import sys
from importlib import import_module
from pathlib import Path

import atheris

target = import_module(f"fuzz.{sys.argv.pop(1)}")
for number, seed in enumerate(target.seeds()):
    Path(sys.argv[1], f"seed-{number}").write_bytes(seed)
atheris.Setup(sys.argv, target.check)
atheris.Fuzz()
