"""Charts draw the result's own numbers, and save in every format."""

import json
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import boxscore
from tests.helpers.cases import STRAY, A, B, annotation, base_case, dataset, detection, random_case

pytest.importorskip("altair")
pytest.importorskip("vl_convert")

from boxscore.presentation import charts
from boxscore.presentation.charts.collection import charts_of
from boxscore.presentation.common.study import Study

# A hit, a false alarm, then a hit.
DIP = base_case()[0], [detection(1, A, 0.9), detection(1, STRAY, 0.7), detection(2, B, 0.5)]


def rows_of(chart):
    """The rows that the chart draws. This also validates it against Vega-Lite's schema."""
    definition = chart.definition.to_dict()
    layers = [definition, *definition["layer"]]
    tables = {layer["data"]["values"] for layer in layers if "values" in layer.get("data", {})}
    return [
        row
        for table in tables | {*definition.get("datasets", {}).values()}
        for row in json.loads(table)
    ]


def line(chart, name):
    points = [row for row in rows_of(chart) if row.get("line", "").endswith(f" {name}")]
    return np.array([(row["x"], row["y"]) for row in sorted(points, key=lambda row: row["step"])])


@pytest.mark.parametrize("protocol", ["coco", "voc12"])
def test_precision_recall_shows_the_curve_and_its_interpolation(protocol):
    chart = charts.precision_recall(boxscore.evaluate(*DIP, protocol=protocol))
    np.testing.assert_allclose(line(chart, "measured"), [(0.5, 1), (0.5, 0.5), (1, 2 / 3)])
    np.testing.assert_allclose(
        line(chart, "interpolated"), [(0, 1), (0.5, 1), (0.51, 2 / 3), (1, 2 / 3)]
    )


def test_the_mean_curves_average_to_map50(models):
    chart = charts.precision_recall(*models)
    means = [line(chart, letter)[:, 1].mean() for letter in "AB"]
    assert means == pytest.approx([model.metrics["mAP50"] for model in models])


def test_f1_against_score(models):
    points = line(charts.f1_by_score(models[0], of="kite"), "F1")
    assert points[:, 1] == pytest.approx(
        [models[0].counts_at(x, of="kite").F1 for x in points[:, 0]]
    )
    assert points[:, 1].max() == boxscore.choose_thresholds(models[0]).classes["kite"].achieved.F1


def test_ap_against_iou_rescores_a_protocol_with_one_threshold():
    case, options = random_case(1, coarse=False), {"protocol": "voc12", "as_is": True}
    points = line(charts.ap_by_iou(boxscore.evaluate(*case, **options)), "")
    expected = [boxscore.evaluate(*case, iou=iou, **options).metrics["mAP"] for iou in points[:, 0]]
    assert (len(points), points[:, 1]) == (10, pytest.approx(expected))


def test_ap_by_class_keeps_the_extremes_and_says_so(models):
    intervals = boxscore.interval(models[0], resamples=100)
    chart = charts.ap_by_class(intervals, most=2)
    drawn = {row["name"][7:]: (row["low"], row["high"]) for row in rows_of(chart) if "name" in row}
    assert drawn == {name: intervals.classes[name].interval for name in ("disc", "kite")}
    assert "top 1 and bottom 1 of 4" in chart.caption


@pytest.mark.parametrize(("most", "side"), [(30, 5), (2, 4)])
def test_confusion_loses_no_count_when_classes_are_merged(models, most, side):
    matrix = boxscore.confusion_matrix(models[0])
    counts = [int(row["text"] or 0) for row in rows_of(charts.confusion(matrix, most=most))]
    assert (len(counts), sum(counts)) == (side**2, matrix.matrix.sum())


def test_errors_and_calibration(models):
    breakdown, calibration = boxscore.error_breakdown(models[0]), boxscore.calibration(models[0])
    drawn = {row["kind"][7:]: row["cost"] for row in rows_of(charts.errors(breakdown))}
    assert drawn == {kind: error.cost for kind, error in breakdown.types.items()}
    points = line(charts.calibration(calibration), f"ECE {calibration.ECE:.3f}")
    assert points.tolist() == [
        [b.mean_score, b.precision] for b in calibration.bins if b.detections
    ]


def test_a_comparison_draws_the_differences(models):
    comparison = boxscore.compare(*models, resamples=100)
    rows = rows_of(charts_of(Study(models, comparison))["difference-by-class"])
    drawn = {
        row["name"][7:]: (row["value"], row["fill"] != "white") for row in rows if "name" in row
    }
    assert drawn == {name: (d.difference, d.significant) for name, d in comparison.classes.items()}


def test_every_format(tmp_path):
    chart = charts.precision_recall(boxscore.evaluate(*DIP))
    starts = {"png": b"\x89PNG", "SVG": b"<svg", "pdf": b"%PDF", "html": b"<!doctype html>"}
    for suffix, start in starts.items():
        chart.save(tmp_path / f"chart.{suffix}")
        assert (tmp_path / f"chart.{suffix}").read_bytes().startswith(start)
    with pytest.raises(boxscore.InputError, match=r"Choose from: \.png"):
        chart.save(tmp_path / "chart.jpg")


def test_the_plots_option(example, tmp_path, cli):
    files = example / "truth.json", example / "predictions.json"
    status, printed, _ = cli("eval", *files, "--plots", tmp_path / "new" / "plots", "--json")
    assert (status, json.loads(printed)["protocol"]) == (0, "coco")
    written = sorted((tmp_path / "new" / "plots").iterdir())
    assert [path.stem for path in written] == [
        *("ap-by-class", "ap-by-iou", "calibration", "confusion"),
        *("errors", "f1-by-score", "precision-recall"),
    ]
    for path in written:
        with Image.open(path) as picture:
            assert (0, 114, 178) in {
                colour for _, colour in picture.convert("RGB").getcolors(1 << 20)
            } or path.stem == "confusion"
    assert cli("eval", *files, "--plots", files[0])[0] == 2


def test_notebooks_show_names_as_text():
    truth, name = dataset([annotation(1, A)]), "<b>$x$ & y</b>"
    truth["categories"][0]["name"] = name
    result = boxscore.evaluate(truth, [detection(1, A)])
    assert name in ElementTree.fromstring(result._repr_html_()).itertext()
    drawn = ElementTree.fromstring(charts.precision_recall(result)._repr_svg_())
    assert f"Precision and recall: {name}" in drawn.itertext()


def test_a_missing_extra_is_one_line(example, cli, monkeypatch, tmp_path):
    for module in [name for name in sys.modules if name.startswith("boxscore.presentation.charts")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "altair", None)
    files = example / "truth.json", example / "predictions.json"
    status, _, complaint = cli("eval", *files, "--plots", tmp_path)
    assert (status, complaint.count("\n"), "boxscore[report]" in complaint) == (2, 1, True)


def test_uncertainty_from_other_results_is_refused(models, tmp_path):
    a, b = models
    for results, other in ((a, b), boxscore.compare(b, a)), (a, boxscore.interval(b)):
        with pytest.raises(boxscore.InputError, match="other results"):
            boxscore.write_plots(results, tmp_path, uncertainty=other)
