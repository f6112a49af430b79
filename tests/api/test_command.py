import json
import os
import select
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from rich.cells import cell_len

import boxscore
from boxscore.cli.group import COMMANDS
from boxscore.cli.options import READING, SCORING
from tests.helpers.cases import base_case, random_case


@pytest.fixture
def files(tmp_path):
    def write(truth, results):
        (tmp_path / "truth.json").write_text(json.dumps(truth))
        (tmp_path / "results.json").write_text(json.dumps(results))
        return tmp_path / "truth.json", tmp_path / "results.json"

    return write


def test_the_command_and_the_function_have_the_same_options():
    assert set(SCORING | READING) == set(boxscore.Options.__annotations__)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(cli, command):
    status, out, _ = cli(command, "--help")
    assert (status, out.split()[:3]) == (0, ["Usage:", "boxscore", command])


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("", {}),
        ("--iou 0.5:0.05:0.95", {}),
        ("--protocol voc07 --iou 0.3", {"protocol": "voc07", "iou": 0.3}),
        ("--iou 0.3,0.4 --iou 0.6", {"iou": [0.3, 0.4, 0.6]}),
        ("--max-detections none", {"max_detections": None}),
        ("--max-detections 2,3", {"max_detections": [2, 3]}),
        ("--size-ranges a=0:900,b=900:inf", {"size_ranges": {"a": (0, 900), "b": (900, 1e999)}}),
        ("--class-agnostic --score-cutoff 0.4", {"class_agnostic": True, "score_cutoff": 0.4}),
    ],
)
def test_json_equals_the_function(cli, files, arguments, options):
    case = random_case(0, coarse=False)
    status, out, err = cli("eval", *files(*case), "--json", *arguments.split())
    assert (status, err) == (0, "")
    assert json.loads(out) == boxscore.evaluate(*case, **options).to_dict()


def test_subsets(cli, files, tmp_path):
    truth, results = random_case(0, coarse=False)
    images, classes = (
        [entry["id"] for entry in truth[key][:2]] for key in ("images", "categories")
    )
    (tmp_path / "set.txt").write_text("\n".join(map(str, images)))
    chosen = "--image-set", tmp_path / "set.txt", "--classes", f"{classes[0]},class{classes[1]}"
    printed = json.loads(cli("eval", *files(truth, results), "--json", *chosen)[1])
    expected = boxscore.evaluate(truth, results, image_set=images, classes=classes).to_dict()
    assert (printed["metrics"], printed["images"]) == (expected["metrics"], 2)
    assert printed["classes"].keys() == {f"class{own}" for own in classes}


def test_the_table_fits_80_columns_and_names_stay_text(cli, files, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    truth, results = random_case(0, coarse=False)
    names = ["[red]x[/]", "\x1b[2J\n:cat:", "一个非常长的类别名称" * 4]
    for category, name in zip(truth["categories"], names, strict=True):
        category["name"] = name
    status, out, _ = cli("eval", *files(truth, results))
    assert status == 0
    assert max(map(cell_len, out.splitlines())) <= 80
    assert "[red]x[/]" in out
    assert "\x1b" not in out
    assert f"{boxscore.evaluate(truth, results).classes[names[2]].AP:.3f}" in out


@pytest.mark.parametrize("extra", [["--protocol", "nope"], ["--iou", "high"], ["--nope"]])
def test_a_refusal_is_one_json_object_or_one_message(cli, files, extra):
    status, out, _ = cli("eval", *files(*base_case()), "--json", *extra)
    assert (status, json.loads(out).keys()) == (2, {"error", "fix"})
    status, out, err = cli("eval", *files(*base_case()), *extra)
    assert (status, out) == (2, "")
    assert extra[-1] in err


def test_a_missing_file(cli, tmp_path):
    status, _, err = cli("eval", tmp_path / "absent.json", tmp_path / "absent.json")
    assert status == 2
    assert "absent.json" in err


def test_the_example_scores_cleanly_and_never_replaces_other_files(cli, tmp_path):
    folder = tmp_path / "example"
    assert cli("example", folder)[0] == cli("example", folder)[0] == 0
    result = boxscore.evaluate(folder / "truth.json", folder / "predictions.json")
    assert 0.3 < result.metrics["mAP"] < 0.8
    assert result.findings == ()
    (folder / "truth.json").write_text("mine")
    assert cli("example", folder)[0] == 2
    assert (folder / "truth.json").read_text() == "mine"


@pytest.mark.parametrize(
    "arguments",
    [
        "eval truth.json detections.csv --tables .",
        "eval truth.json results.json --image-table images.csv --slice-by site --tables .",
        "thresholds truth.json results.json --output ./results.json",
    ],
)
def test_an_output_never_replaces_an_input(cli, files, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    files(*base_case())
    Path("detections.csv").write_text("image,class,score,x1,y1,x2,y2\n1,1,0.9,100,100,150,150\n")
    Path("images.csv").write_text("image,site\n1,a\n2,b\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = cli(*arguments.split())
    assert status == 2
    assert "is an input" in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


# Shows the bar at once, and makes scoring wait until it has been drawn.
ON_A_TERMINAL = """
import boxscore.cli.eval as command, boxscore.presentation.terminal.progress as progress
from boxscore.cli import main

progress.SECONDS_BEFORE_SHOWING, evaluate = 0, command.evaluate
command.evaluate = lambda *files: (evaluate(*files), input())[0]
main()
"""


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_progress_and_styles(files, no_color):
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-c", ON_A_TERMINAL, "eval", *files(*base_case())]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    pipes = {"stdin": subprocess.PIPE, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        os.close(theirs)
        shown = b""
        for awaited in b"%", b"false alarms":
            while awaited not in shown:
                assert select.select([ours], [], [], 60)[0]
                shown += os.read(ours, 1 << 16)
            with suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), b"\n")
    os.close(ours)
    assert (process.returncode, b"\x1b[1mProtocol coco" in shown) == (0, not no_color)
