import pytest

import boxscore
from boxscore.example import write_example


@pytest.fixture(scope="package")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    write_example(folder)
    return folder


@pytest.fixture(scope="package")
def models(example):
    names = "predictions.json", "predictions-b.json"
    return tuple(boxscore.evaluate(example / "truth.json", example / name) for name in names)
