import json
import subprocess
import sys

import pytest

from tests.helpers.analysed import mixed_case, outcomes_case, written
from tests.helpers.cases import A, annotation, dataset, detection


@pytest.fixture
def files(tmp_path):
    truth, found = outcomes_case([(0.9, True)] * 40)
    return written(tmp_path, truth=truth, weak=found[:25], strong=found)


@pytest.mark.parametrize(
    ("gates", "status"),
    [
        (["mAP=0.6"], 0),
        (["0.7"], 1),
        (["mAP=0.7", "mAP=0.1"], 1),
        (["recall=0.625", "AP50:class1=0.6"], 0),
        (["mAP=0.1", "AP:class1=0.7"], 1),
        (["mAP_small=0"], 1),  # Undefined.
        (["map=0.1"], 2),
        (["mAP=40"], 2),
        (["mAP=nan"], 2),
        (["AP:dog=0.1"], 2),
    ],
)
def test_gates(cli, files, gates, status):
    arguments = [f"--fail-under={gate}" for gate in gates]
    assert cli("eval", *files[:2], *arguments)[0] == status
    code, out, _ = cli("eval", *files[:2], *arguments, "--json")
    assert code == status
    assert "error" in out if status == 2 else json.loads(out)["gates"]["passed"] == (status == 0)


def test_compare_and_its_gate(cli, files):
    truth, weak, strong = files
    status, out, _ = cli("compare", truth, weak, strong, "--json", "--fail-on-regression")
    document = json.loads(out)
    assert status == 0 and document["significant"] is True
    assert document["interval"][0] < document["difference"] == pytest.approx(38 / 101)
    assert cli("compare", truth, strong, weak)[0] == 0
    status, out, _ = cli("compare", truth, strong, weak, "--fail-on-regression")
    assert status == 1 and "B is worse than A" in out


def test_eval_with_every_analysis(cli, files, tmp_path):
    table = tmp_path / "images.csv"
    table.write_text("image_id,video\n" + "".join(f"{i},v{i // 5}\n" for i in range(40)))
    asked = "--group-by", "video", "--slice-by", "video", "--slice-by", "size", "--json"
    _, out, _ = cli("eval", *files[:2], "--image-table", table, *asked, "--tables", tmp_path / "t")
    document = json.loads(out)
    assert document["intervals"]["groups"] == 8
    assert [(own["by"], len(own["parts"])) for own in document["slices"]] == [
        ("video", 8),
        ("size", 3),
    ]
    assert {path.stem for path in (tmp_path / "t").iterdir()} == {"classes", "images", "detections"}


@pytest.mark.parametrize(
    ("command", "asked", "message"),
    [
        ("eval", ["--scheduler=unused", "--interval"], "only the figures"),
        ("eval", ["--slice-by=weather"], "--image-table"),
        ("thresholds", ["--image-table=unused.csv"], "--group-by"),
    ],
)
def test_requests_that_cannot_be_served(cli, files, command, asked, message):
    status, _, error = cli(command, *files[:2], *asked)
    assert status == 2 and message in error


def test_thresholds_prints_what_it_writes(cli, files, tmp_path):
    output = tmp_path / "out.json"
    _, out, _ = cli("thresholds", *files[:2], "--global", "--recall=0.5", "-o", output, "--json")
    stored = json.loads(output.read_text())
    assert stored["thresholds"] == {"class1": 0.9} and stored.items() <= json.loads(out).items()


def awkward_cases():
    truth, found = mixed_case(1, coarse=True)  # Its scores go below 0.
    truth["categories"][0]["name"] = "[bold]\x1b[31m" + "long " * 30
    yield truth, found
    yield dataset([annotation(1, A)], images=[1]), []
    yield dataset([]), [detection(1, A)]
    yield dataset([annotation(1, A)], categories=range(12)), [detection(1, A, category=2)]


@pytest.mark.parametrize("case", list(awkward_cases()), ids=["hostile", "silent", "empty", "many"])
@pytest.mark.parametrize(
    "command",
    [
        ["eval", "--interval", "--slice-by=size"],
        ["compare"],
        ["thresholds", "--froc", "--precision=0.99"],
        ["thresholds", "--global"],
        ["errors"],
    ],
    ids=" ".join,
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_command_copes(cli, tmp_path, monkeypatch, case, command):
    monkeypatch.setenv("COLUMNS", "80")
    truth, found = written(tmp_path, truth=case[0], found=case[1])
    arguments = *command, truth, *[found] * (1 + (command == ["compare"])), "--as-is"
    status, out, _ = cli(*arguments)
    assert status == 0 and "\x1b" not in out and "nan" not in out
    assert max(map(len, out.splitlines())) <= 80
    assert json.loads(cli(*arguments, "--json")[1])["protocol"] == "coco"


def test_a_plain_eval_loads_no_analysis_and_no_rich(files):
    command = [sys.executable, "-X", "importtime", "-m", "boxscore", "eval", *files[:2]]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "boxscore.evaluation" in imported
    assert "boxscore.analysis.common" not in imported and " rich" not in imported
