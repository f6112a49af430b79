"""The examples in the manual and in docstrings run, and the manual's links lead somewhere."""

import doctest
import pkgutil
import re
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import boxscore
from boxscore.example import write_example

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "example"
    write_example(folder)
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples(page, example, tmp_path, monkeypatch):
    shutil.copytree(example, tmp_path / "example")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    for library in "torch", "torchmetrics", "lightning", "distributed", "dask", "supervision":
        if re.search(rf"^\s*(import|from) (boxscore\.(compat\.)?)?{library}\b", code, re.M):
            pytest.importorskip(library)
    exec(compile(code, page.name, "exec"), {"__name__": "__main__"})


@every_page
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_docstring_examples():
    attempted = 0
    for found in pkgutil.walk_packages(boxscore.__path__, "boxscore.", onerror=lambda name: None):
        path = Path(found.module_finder.path, found.name.rpartition(".")[2] + ".py")
        if path.exists() and ">>> " in path.read_text("utf-8"):
            outcome = doctest.testmod(import_module(found.name), extraglobs={"boxscore": boxscore})
            assert not outcome.failed, found.name
            attempted += outcome.attempted
    assert attempted
