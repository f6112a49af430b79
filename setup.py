"""Compiles the kernels: every module in a `kernels` folder. Metadata is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = Path("src")
# Cython's memoryview support is compiled once, into this module, instead of into every kernel.
SHARED_MODULE = "boxscore.support.kernels._cython"
CHECKED = os.environ.get("BOXSCORE_CHECKED_BUILD") == "1"
# A fused multiply-add rounds once where the references round twice, so it must stay off.
FLAGS = ["/fp:precise"] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]


def extension(name: str, source: Path) -> Extension:
    return Extension(name, [source.as_posix()], extra_compile_args=FLAGS)


kernels = [
    extension(".".join(path.relative_to(SOURCE).with_suffix("").parts), path)
    for path in sorted(SOURCE.glob("**/kernels/[!_]*.py"))
]
shared = extension(SHARED_MODULE, SOURCE / (SHARED_MODULE.replace(".", "/") + ".c"))

setup(
    ext_modules=cythonize(
        [*kernels, shared],
        include_path=[str(SOURCE)],
        build_dir="build/checked" if CHECKED else "build/cython",
        shared_utility_qualified_name=SHARED_MODULE,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
