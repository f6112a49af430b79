"""`explain`: its ends are the two protocols' own figures, and its steps name the causes."""

import json
from dataclasses import fields, replace
from itertools import product

import pytest

import boxscore
from boxscore.protocols.differences import RULES
from tests.helpers.cases import STRAY, A, B, annotation, base_case, dataset, detection, random_case
from tests.protocols.test_ultralytics import RIVALS

BOX_PROTOCOLS = [name for name, rules in boxscore.PROTOCOLS.items() if rules.geometry == "box"]


def test_every_rule_that_can_move_map_has_one_step():
    only_in_the_summary = ["name", "named_thresholds", "named_recalls", "by_frequency"]
    covered = [field for rule in RULES for field in rule.fields] + only_in_the_summary
    assert sorted(covered) == sorted(field.name for field in fields(boxscore.Protocol))


@pytest.mark.parametrize(("start", "end"), list(product(BOX_PROTOCOLS, repeat=2)))
def test_steps_add_up_to_the_gap(start, end):
    case = random_case(3, objects=40, detections=130)
    explanation = boxscore.explain(*case, from_protocol=start, to_protocol=end, as_is=True)
    first, last = (
        boxscore.evaluate(*case, protocol=p, as_is=True).metrics["mAP"] for p in (start, end)
    )
    assert explanation.gap == last - first
    assert sum(step.change for step in explanation.steps) == pytest.approx(last - first, abs=1e-15)
    assert all(step.before != step.after for step in explanation.steps)
    assert bool(explanation.steps) == (start != end)


CROWD = (
    dataset([annotation(1, A), annotation(2, B, iscrowd=1)]),
    [detection(1, A, 0.5), detection(2, B)],
)
CAPPED = dataset([annotation(1, A)]), [detection(1, A, 0.1)] + [detection(1, STRAY)] * 100
ONE_PIXEL = dataset([annotation(1, [0, 0, 9, 9])]), [detection(1, [0, 0, 9, 4])]


@pytest.mark.parametrize(
    ("case", "start", "end", "expected"),
    [
        (CROWD, "ultralytics", "coco", {"crowds": 0.4975, "integral": 0.005}),
        (CAPPED, "ultralytics", "coco", {"cap": -0.995 / 101}),
        (
            RIVALS,
            "ultralytics-8.3",
            "ultralytics",
            {"matching": 0.4 * 0.3725, "integral": -0.6 * 0.1275},
        ),
        (ONE_PIXEL, "voc12", "openimages", {"pixel convention": -1}),
        (ONE_PIXEL, "voc12", "voc12-py", {"threshold test": -1}),
        (RIVALS, "voc12", "coco", {"matching": 0.5, "thresholds": -0.3, "integral": 0.6 / 202}),
    ],
)
def test_each_cause_lands_on_its_rule(case, start, end, expected):
    steps = boxscore.explain(*case, from_protocol=start, to_protocol=end, as_is=True).steps
    felt = {step.rule: step.change for step in steps if abs(step.change) > 1e-12}
    assert felt == pytest.approx(expected)


def test_options_apply_to_both_sides_and_protocols_may_be_values():
    strict = replace(boxscore.PROTOCOLS["coco"], strict=True)
    assert [step.rule for step in boxscore.explain(*RIVALS, from_protocol=strict).steps] == [
        "threshold test"
    ]
    steps = boxscore.explain(*RIVALS, from_protocol="voc12", iou=0.5).steps
    assert "thresholds" not in [step.rule for step in steps]


def test_the_command(tmp_path, cli):
    files = tmp_path / "truth.json", tmp_path / "found.json"
    for path, content in zip(files, base_case(), strict=True):
        path.write_text(json.dumps(content))
    status, printed, _ = cli("explain", *files, "--from", "ultralytics", "--to", "lvis", "--json")
    document = json.loads(printed)
    assert (status, document["from"]["mAP"], document["to"]["mAP"]) == pytest.approx((0, 0.995, 1))
    assert sum(step["change"] for step in document["steps"]) == pytest.approx(document["gap"])
    assert [finding["code"] for finding in document["findings"]] == ["no-verified-labels"]
    printed = " ".join(cli("explain", *files)[1].split())
    assert "The largest step is integral: +0.0050." in printed
    assert "order is a convention" in printed
    status, _, complaint = cli("explain", *files, "--to", "yolo")
    assert (status, "ultralytics-8.3" in complaint) == (2, True)
