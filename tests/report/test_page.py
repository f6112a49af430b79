"""The report, as a browser shows it from a local file."""

import base64
import io
import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

import boxscore
from tests.helpers.cases import STRAY, A, B, annotation, base_case, dataset, detection

for module in "altair", "vl_convert", "jinja2":
    pytest.importorskip(module)
playwright = pytest.importorskip("playwright.sync_api")

PHONE = {"width": 360, "height": 740}
HOSTILE = [
    '</script><script>document.title="run"</script>',
    "\"'><img src=x onerror=document.title='run'>",
    "</text></svg></template><h1>x",
    "{{ 7 * 7 }} &amp; a|b;c",
    "__proto__",
    "猫" + "w" * 300,
]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        try:
            chromium = driver.chromium.launch(executable_path=shutil.which("chromium"))
        except playwright.Error:
            pytest.skip("Chromium is not installed")
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Opens a report, and on leaving checks that it logged, requested and overflowed nothing."""

    @contextmanager
    def opened(path):
        page, problems = browser.new_page(offline=True), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: problems.append(request.url))
        page.goto(path.as_uri())
        yield page
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert not re.search(r"\b(nan|NaN|None|inf)\b(?!:)", page.inner_text("body"))
        assert problems == [path.as_uri()]
        page.close()

    return opened


def written(folder, results, **options):
    pair = results if isinstance(results, tuple) else None
    uncertainty = (
        boxscore.compare(*pair, resamples=100)
        if pair
        else boxscore.interval(results, resamples=100)
    )
    boxscore.write_report(results, folder / "report.html", uncertainty=uncertainty, **options)
    return folder / "report.html"


def listed(page):
    return page.locator("#classes tbody tr:visible button").all_text_contents()


def test_the_example(example, models, tmp_path, cli, visit):
    files, report = (example / "truth.json", example / "predictions.json"), tmp_path / "r.html"
    assert cli("eval", *files, "--images", example / "images", "--report", report)[0] == 0
    result = models[0]
    with visit(report) as page:
        assert page.inner_text("#headline") == f"{result.metrics['mAP']:.3f}"
        assert "{:.3f} to {:.3f}".format(
            *boxscore.interval(result).mAP.interval
        ) in page.inner_text("#verdict")
        costs = [f"{e.cost:+.3f}" for _, e in boxscore.error_breakdown(result).costliest()[:3]]
        assert page.locator(".gain").all_inner_texts() == costs
        assert f"boxscore eval {files[0]}" in page.inner_text("section:last-of-type pre")

        by_ap = sorted(result.classes, key=lambda name: result.classes[name].AP)
        for expected in by_ap[::-1], by_ap:
            page.get_by_role("button", name=re.compile("^AP")).click()
            assert listed(page) == expected
        page.get_by_role("button", name="Class").click()
        assert listed(page) == sorted(by_ap)
        page.get_by_role("searchbox").fill("I")
        assert listed(page) == ["disc", "kite", "triangle"]

        page.get_by_role("button", name="kite").click()
        choice = boxscore.choose_thresholds(result).classes["kite"]
        assert page.inner_text("#chosen h3") == "kite"
        assert 0 <= choice.threshold - float(page.inner_text("#chosen b")) < 1e-4  # Never above.
        # The dot lies where the drawn axes say that this class's best F1 is.
        # Both are measured at one instant, since the page may still be scrolling.
        frame, dot = page.evaluate(
            "parts => parts.map(p => document.querySelector(p).getBoundingClientRect().toJSON())",
            ["#chosen .role-frame path.background", "#chosen .line2_marks path"],
        )
        at = (
            (dot["x"] - frame["x"]) / frame["width"],
            (frame["bottom"] - dot["y"]) / frame["height"],
        )
        assert at == pytest.approx((choice.achieved.recall, choice.achieved.precision), abs=0.01)

        worst, first = (
            boxscore.image_outcomes(result).worst(1)[0],
            page.locator("#gallery figure").first,
        )
        assert first.locator("h3").inner_text() == worst.name
        assert first.locator("img").evaluate("image => image.naturalWidth") == 480
        drawn = [first.locator(f"g.{kind}").count() for kind in ("hit", "alarm", "miss")]
        assert drawn == [worst.hits, worst.false_alarms, worst.misses]
        page.get_by_label("False alarms").uncheck()
        assert first.locator("g.alarm:visible").count() == 0


def test_a_comparison(example, models, tmp_path, cli, visit):
    files = (example / name for name in ("truth.json", "predictions.json", "predictions-b.json"))
    options = "--images", example / "images", "--report", tmp_path / "r.html"
    assert cli("compare", *files, *options)[0] == 0
    comparison = boxscore.compare(*models)
    with visit(tmp_path / "r.html") as page:
        assert page.inner_text("#verdict") == comparison.verdict
        better = sum(own.significant for own in comparison.classes.values())
        assert page.locator("td.better").count() == better > 0
        page.get_by_role("button", name="square").click()
        assert page.locator("#chosen .facts p").count() == 2
        changed, first = comparison.changed_images[0], page.locator("#gallery figure").first
        alarms = [view.locator("g.alarm").count() for view in first.locator(".picture").all()]
        assert alarms == [changed.a.false_alarms, changed.b.false_alarms]


@pytest.mark.parametrize("compared", [False, True])
def test_hostile_names_stay_text(tmp_path, visit, compared):
    labels = range(len(HOSTILE))
    truth = dataset([annotation(k, box, k) for k in labels for box in (A, B)], labels, labels)
    for k, name in enumerate(HOSTILE):
        truth["categories"][k]["name"], truth["images"][k]["file_name"] = name, f"{name}.png"
    truth["categories"].append({"id": 9, "name": "a\u202e\x1b\ud800b"})
    truth["annotations"].append(annotation(0, STRAY, 9))
    found = [detection(k, A, 0.9, k) for k in labels] + [
        detection(k, B, 0.95, (k + 1) % 6) for k in labels
    ]
    Image.new("RGB", (640, 480)).save(tmp_path / f"{HOSTILE[1]}.png")
    result = boxscore.evaluate(truth, found, as_is=True)
    results = (boxscore.evaluate(truth, found[:3], as_is=True), result) if compared else result
    with visit(written(tmp_path, results, images=tmp_path)) as page:
        assert listed(page) == [*HOSTILE, r"a\u202e\x1b\ud800b"]
        for row, name in zip(page.locator("#classes tbody tr").all(), HOSTILE, strict=False):
            row.dispatch_event("click")
            assert page.text_content("#chosen h3") == name
        assert "__proto__" in page.locator("#charts text").all_text_contents()
        assert [page.locator(tag).count() for tag in ("script", "h1", "[onerror]")] == [1, 1, 0]
        assert page.locator("#gallery img").first.get_attribute("alt") == f"{HOSTILE[1]}.png"
        assert page.title() != "run"


def test_1203_classes(tmp_path, visit):
    labels = range(1203)
    truth = dataset([annotation(k % 50, A, k) for k in labels], range(50), labels)
    found = [detection(k % 50, A if k % 3 else STRAY, k / 1203, k) for k in labels]
    report = written(tmp_path, boxscore.evaluate(truth, found, as_is=True))
    assert report.stat().st_size < 5_000_000
    with visit(report) as page:
        page.get_by_role("searchbox").fill("class120")
        assert listed(page) == ["class120", "class1200", "class1201", "class1202"]
        assert page.inner_text("output") == "4 of 1,203 classes"
        page.locator("#classes tbody tr:visible").last.click()
        assert page.inner_text("#chosen h3") == "class1202"
        page.get_by_role("searchbox").fill("")
        page.emulate_media(media="print")
        assert page.locator(".listing .scroll").evaluate("e => e.scrollHeight == e.clientHeight")
        page.emulate_media(media="screen")


def test_past_the_limit_the_rarest_classes_are_left_out(models, tmp_path, visit, monkeypatch):
    monkeypatch.setattr("boxscore.presentation.report.class_panel.MOST_LISTED", 3)
    with visit(written(tmp_path, models[0])) as page:
        assert listed(page) == ["disc", "square", "triangle"]
        assert "It leaves out 1," in page.inner_text("#classes")


LOGITS = [detection(1, A, 7.5), detection(1, STRAY, -3), detection(2, B, -20)]
EDGES = {
    "perfect": (base_case(), {}, "no false alarms and no misses"),
    "no detections": ((base_case()[0], []), {"protocol": "voc07"}, "no threshold to choose"),
    "no objects": ((dataset([]), base_case()[1]), {}, "mAP is undefined"),
    "logits": ((base_case()[0], LOGITS), {"protocol": "lvis"}, "no verified labels"),
}


@pytest.mark.parametrize("name", EDGES)
def test_one_class_and_empty_sides(tmp_path, visit, name):
    case, options, expected = EDGES[name]
    result = boxscore.evaluate(*case, **options)
    with visit(written(tmp_path, (result, result) if name == "no objects" else result)) as page:
        assert expected in page.inner_text("body")


def test_a_streamed_result_has_a_report_without_what_needs_boxes(tmp_path, visit):
    evaluator, target = boxscore.Evaluator(), {"boxes": [[0, 0, 9, 9]], "labels": [1]}
    evaluator.update(
        [target], [{"boxes": [[0, 0, 9, 9]] * 2, "labels": [1, 1], "scores": [0.5, 0.5]}]
    )
    with visit(written(tmp_path, evaluator.compute(), images=tmp_path)) as page:
        assert (page.inner_text("#headline"), listed(page)) == ("1.000", ["1"])
        assert page.locator("#errors, img").count() == 0


def test_images_are_upright_stripped_and_only_from_the_folder(tmp_path, visit):
    (folder := tmp_path / "images").mkdir()
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "a camera's name"
    Image.new("RGB", (960, 1280)).save(folder / "turned.jpg", exif=exif, comment="a camera's name")
    Image.fromarray(np.tile(np.arange(640, dtype=np.uint16) + 9000, (480, 1))).save(
        folder / "deep.png"
    )
    (folder / "broken.png").write_text("not an image")
    Image.new("RGB", (640, 480)).save(tmp_path / "outside.png")
    truth = dataset([annotation(image, A) for image in range(4)], range(4))
    for image, name in zip(
        truth["images"], ["turned.jpg", "deep.png", "broken.png", "../outside.png"], strict=True
    ):
        image["file_name"] = name
    truth["images"][0].update(width=1280, height=960)
    with visit(written(tmp_path, boxscore.evaluate(truth, []), images=folder)) as page:
        sources = [image.get_attribute("src") for image in page.locator("#gallery img").all()]
        turned, deep = (base64.b64decode(source.partition(",")[2]) for source in sources)
        assert page.locator(".absent").count() == 2
        assert (
            page.locator("g.miss polygon")
            .first.get_attribute("points")
            .startswith("50.0,50.0 75.0,50.0")
        )
    assert (Image.open(io.BytesIO(turned)).size, b"camera" in turned) == ((640, 480), False)
    assert np.asarray(Image.open(io.BytesIO(deep))).mean() == pytest.approx(127, abs=2)


def test_another_kind_of_file_is_not_overwritten(example, cli):
    files = example / "truth.json", example / "predictions.json"
    other = example / "predictions-b.json"
    before = other.read_bytes()
    status, _, complaint = cli("eval", *files, "--report", other)
    assert (status, ".html" in complaint, other.read_bytes()) == (2, True, before)
