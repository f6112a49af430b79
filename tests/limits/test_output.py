"""A full disk or a closed pipe leaves no half-written file and no traceback."""

import os
from pathlib import Path

import pytest

MAIN = "from boxscore.cli import main; main()"


def arguments_of(command, example):
    truth, found = example
    paths = {"TRUTH": truth, "FOUND": found}
    return [paths.get(word, word) for word in command.split()]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


# The command, a file that it replaces, the most bytes that a file may take, and what it needs.
@pytest.mark.parametrize(
    ("command", "earlier", "room", "extra"),
    [
        ("convert TRUTH out.json --overwrite", "out.json", 1000, None),
        ("convert FOUND out.parquet --overwrite", "out.parquet", 1000, "pyarrow"),
        ("thresholds TRUTH FOUND -o out.json", "out.json", 100, None),
        # The first two tables fit, and the last does not.
        ("eval TRUTH FOUND --tables .", "classes.csv", 10_000, None),
        (
            "eval TRUTH FOUND --tables . --table-format parquet",
            "classes.parquet",
            10_000,
            "pyarrow",
        ),
        ("eval TRUTH FOUND --report out.html", "out.html", 1000, "vl_convert"),
        ("compare TRUTH FOUND FOUND --plots .", "classes.png", 1000, "vl_convert"),
    ],
)
def test_a_full_disk_leaves_the_folder_as_it_was(
    tmp_path, python, example, command, earlier, room, extra
):
    if extra:
        pytest.importorskip(extra)
    (tmp_path / earlier).write_text("from an earlier run")
    before = files_in(tmp_path)
    done = python(MAIN, *arguments_of(command, example), FSIZE=room)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("Error: Cannot write") and done.stderr.count("\n") == 1
    assert files_in(tmp_path) == before


def test_the_example_can_be_tried_again_after_a_full_disk(tmp_path, python, cli):
    assert python(MAIN, "example", FSIZE=1000).returncode == 2
    assert not files_in(tmp_path)
    assert cli("example", tmp_path / "example")[0] == 0


PRINTING = [
    "eval TRUTH FOUND",
    "compare TRUTH FOUND FOUND --resamples 100 --json",
    "thresholds TRUTH FOUND",
    "errors TRUTH FOUND --json",
    "explain TRUTH FOUND",
    "eval absent FOUND --json",
    "convert TRUTH out.json",
    "example",
    "--help",
    "eval --help",
    "--version",
]


@pytest.mark.parametrize("command", PRINTING)
def test_a_closed_pipe_ends_the_command_in_silence(python, example, command):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        done = python(MAIN, *arguments_of(command, example), stdout=pipe)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["eval TRUTH FOUND", "eval absent FOUND --json", "--help"])
def test_a_full_stdout_is_reported_in_one_line(python, example, command):
    with Path("/dev/full").open("w") as full:
        done = python(MAIN, *arguments_of(command, example), stdout=full)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1 and "No space left" in done.stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_no_success(tmp_path, python, example, unbuffered):
    again = f"import os, sys; os.environ['PYTHONUNBUFFERED'] = {unbuffered!r}; "
    again += f"os.execv(sys.executable, [sys.executable, '-Bc', {MAIN!r}, *sys.argv[1:]])"
    with (tmp_path / "out.json").open("w") as file:
        done = python(again, "eval", *example, "--json", stdout=file, FSIZE=100)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("breaking", ["os.dup2(os.open('/dev/full', 1), 2)", "sys.stderr = None"])
@pytest.mark.parametrize(
    ("command", "status"), [("eval absent FOUND", 2), ("eval --nope", 2), ("eval TRUTH FOUND", 0)]
)
def test_the_status_holds_without_stderr(python, example, breaking, command, status):
    done = python(f"import os, sys; {breaking}; {MAIN}", *arguments_of(command, example))
    assert done.returncode == status
