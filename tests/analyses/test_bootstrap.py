import math

import numpy as np
import pytest

from benchmarks.coverage import scored, simulate
from benchmarks.workloads.trials import Design
from boxscore import Evaluator, InputError
from boxscore.analysis.common.image_table import image_groups
from boxscore.analysis.uncertainty import compare, interval
from boxscore.analysis.uncertainty.optimism import optimism
from boxscore.analysis.uncertainty.student import critical_values, tail_probabilities
from boxscore.engine.resampling import Resampler
from tests.helpers.analysed import EVERY_PROTOCOL, mixed_case, outcomes_case, score, without_boxes
from tests.helpers.cases import A, B, annotation, base_case, dataset, detection


def repeated(truth, found, times):
    """Copies of an image get neighbouring ids."""

    def copies(records, key):
        return [
            record | {key: 100 * record[key] + copy}
            for record in records
            for copy in range(times[record[key]])
        ]

    parts = {
        "images": copies(truth["images"], "id"),
        "annotations": copies(truth["annotations"], "image_id"),
    }
    return truth | parts, copies(found, "image_id")


@pytest.mark.parametrize(
    "options",
    [{"protocol": rules} for rules in EVERY_PROTOCOL]
    + [{"iou": np.linspace(0.1, 0.9, 70)}, {"max_detections": 2}],
    ids=lambda options: getattr(options.get("protocol"), "name", next(iter(options))),
)
def test_a_weighted_resample_equals_the_repeated_images(options):
    truth, found = mixed_case(1, images=6)
    result = score(truth, found, **options)
    weights = np.random.default_rng(0).integers(0, 4, (19, 6)).astype(np.int32)
    weights[0], weights[1] = 1, [3, 0, 0, 0, 0, 0]
    resampler = Resampler(result.matches, result.ranking)
    aps = resampler.aps(weights)
    for row in 0, 1, 2, 15, 18:  # Both sides of the edge of a batch.
        times = dict(zip(result.image_catalog.ids.tolist(), weights[row], strict=True))
        literal = score(*repeated(truth, found, times), **options).class_ap()
        np.testing.assert_allclose(aps[row], literal[resampler.classes], rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("degrees", "tails", "tabulated"),
    [
        (1, 0.05, 12.706),
        (2, 0.01, 9.925),
        (9, 0.05, 2.262),
        (30, 0.001, 3.646),
        (10**6, 0.05, 1.96),
    ],
)
def test_students_t_matches_its_tables(degrees, tails, tabulated):
    degrees, t = np.array([degrees, 5]), np.array([-tabulated, 0])
    assert critical_values(degrees, tails)[0] == pytest.approx(tabulated, abs=1e-3)
    assert tail_probabilities(degrees, t) == pytest.approx([tails, 1], rel=2e-3)


def test_equally_good_models_are_rarely_called_different():
    """A quick run of benchmarks/coverage.py. The limits allow for its few trials."""
    design = Design(40, 1)
    rates = simulate(design, False, trials=200, resamples=64, population_images=20_000)
    assert 0.02 <= rates.called_different <= 0.09
    assert 0.91 <= rates.map_covered <= 0.995


def test_the_standard_error_of_a_difference_holds_when_most_classes_are_in_one_image():
    """Resampling alone gives about three quarters of it."""
    rng = np.random.default_rng(0)
    trials = [compare(*scored(Design(60, 150), rng, 2), resamples=32) for _ in range(200)]
    true_error = np.std([trial.difference for trial in trials])
    estimate = np.sqrt(np.mean([trial.standard_error**2 for trial in trials]))
    assert 0.88 < estimate / true_error < 1.15


def test_the_interval_covers_map_when_classes_have_few_objects():
    """With only the bias that resampling shows, it covers about 80% here."""
    rates = simulate(Design(300, 80), False, trials=40, resamples=32, population_images=50_000)
    assert rates.map_covered >= 0.92


def test_optimism_on_a_worked_example():
    """The first hit is paired with the false alarm after it. The others look only above them."""
    result = score(*outcomes_case([(0.9, True), (0.8, False), (0.7, True), (0.6, True)], 1))
    area, held_out = (1 + 3 / 4 + 3 / 4) / 4, (1 / 2 + 1 / 2 + 2 / 3) / 4
    groups = image_groups(result.image_catalog, None, None)
    assert optimism(result, groups) == pytest.approx([area - held_out])


def test_the_standard_error_of_a_plain_share_is_the_binomial_one():
    result = score(*outcomes_case([(0.9, True)] * 120, unfound=80), protocol="voc12")
    estimate = interval(result, resamples=4000).mAP
    assert estimate.value == pytest.approx(0.6)
    assert estimate.standard_error == pytest.approx(math.sqrt(0.6 * 0.4 / 199), rel=0.04)
    assert estimate.interval == pytest.approx((0.531, 0.665), abs=0.005)


def test_a_perfect_score_on_few_images_is_not_certain():
    low, high = interval(score(*outcomes_case([(0.9, True)] * 8))).mAP.interval
    assert low < 0.7 and high == 1


def test_seeds_repeat_whatever_the_threads():
    case = mixed_case(2, images=30)
    first, again = (interval(score(*case, threads=threads)).to_dict() for threads in (1, 3))
    assert first == again
    assert interval(score(*case), seed=1).to_dict()["mAP"] != first["mAP"]


def test_copies_of_an_image_in_one_group_add_no_certainty():
    truth, found = mixed_case(3, images=12)
    copied = score(*repeated(truth, found, {image["id"]: 5 for image in truth["images"]}))
    groups = {image: image // 100 for image in copied.image_catalog.ids.tolist()}
    once, grouped = interval(score(truth, found)), interval(copied, group_by=groups)
    assert grouped.mAP.interval == pytest.approx(once.mAP.interval)
    assert interval(copied).mAP.standard_error < 0.6 * once.mAP.standard_error
    with pytest.raises(InputError, match="1 of the 60 images have no group"):
        interval(copied, group_by=dict(list(groups.items())[1:]))


@pytest.mark.parametrize("setting", [{"resamples": 1}, {"confidence": 95}, {"seed": -1}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        interval(score(*base_case()), **setting)


@pytest.fixture(scope="module")
def weak_and_strong():
    truth, found = outcomes_case([(0.9, True)] * 40)
    return score(truth, found[:25]), score(truth, found)


def test_a_real_difference_is_found_in_both_directions(weak_and_strong):
    weak, strong = weak_and_strong
    better, worse = compare(weak, strong), compare(strong, weak)
    assert better.difference == strong.metrics["mAP"] - weak.metrics["mAP"] == -worse.difference
    assert 0 < better.interval[0] < better.difference < better.interval[1]
    assert worse.interval == pytest.approx((-better.interval[1], -better.interval[0]))
    assert better.significant and better.p_value < 0.001 and better.classes["class1"].significant
    assert better.verdict.startswith("B is better") and not better.regression
    assert worse.verdict.startswith("B is worse") and worse.regression
    assert [(own.id, own.change) for own in better.changed_images] == [
        (25 + i, 1) for i in range(10)
    ]


def test_a_model_does_not_differ_from_itself(weak_and_strong):
    same = compare(weak_and_strong[0], without_boxes(weak_and_strong[0]))
    assert (same.difference, same.interval, same.p_value) == (0, (0, 0), pytest.approx(1))
    assert not (same.significant or same.regression or same.changed_images)


def test_a_streamed_result_has_the_same_interval_and_can_be_compared():
    truth, [found] = Design(20, 3).draw(np.random.default_rng(0), 1)

    def on_image(table, image):
        rows = table.images.ids[table.image] == image
        boxes = np.hstack([table.boxes[rows, :2], table.boxes[rows, :2] + table.boxes[rows, 2:]])
        scores = {"scores": table.scores[rows]} if table is found else {"image_id": image}
        return [{"boxes": boxes, "labels": table.classes.ids[table.label[rows]], **scores}]

    evaluator = Evaluator()
    for image in reversed(range(20)):
        evaluator.update(on_image(truth, image), on_image(found, image))
    streamed, whole = evaluator.compute(), score(truth, found)
    assert interval(streamed).to_dict() == interval(whole).to_dict()
    assert compare(whole, streamed).interval == (0, 0)


def test_two_images_prove_nothing_but_do_not_clear_a_drop():
    truth, found = base_case()
    dropped = compare(score(truth, found), score(truth, []))
    assert dropped.difference == pytest.approx(-1)
    assert not dropped.significant and dropped.regression and dropped.verdict.startswith("Too few")


def test_an_undefined_difference_counts_as_a_regression():
    empty = score(dataset([]), [detection(1, A)])
    comparison = compare(empty, empty)
    assert comparison.regression and comparison.to_dict()["interval"] == [None, None]


def test_class_intervals_widen_with_the_number_of_classes():
    truth, found = mixed_case(4, images=40)
    name, only = "class{id}".format(**truth["categories"][0]), [truth["categories"][0]["id"]]
    widths = [
        np.ptp(
            compare(score(truth, found[::2], **o), score(truth, found, **o)).classes[name].interval
        )
        for o in ({}, {"classes": only})
    ]
    assert 1.2 < widths[0] / widths[1] < 1.3  # The ratio of t at 0.05 / 3 to t at 0.05.


@pytest.mark.parametrize(
    ("objects", "images", "options", "message"),
    [
        ([annotation(1, A)], (1, 2), {}, "different objects"),
        ([annotation(1, A), annotation(2, A)], (1, 2), {}, "different objects"),
        ([annotation(1, A), annotation(2, B)], (1, 2, 3), {}, "different images"),
        ([annotation(1, A), annotation(2, B)], (1, 2), {"iou": 0.5}, "different rules"),
    ],
)
def test_results_on_other_truths_or_rules_are_refused(objects, images, options, message):
    truth, found = base_case()
    with pytest.raises(InputError, match=message):
        compare(score(truth, found), score(dataset(objects, images), found, **options))


def test_one_truth_in_another_order_is_the_same_truth():
    truth, found = mixed_case(5)
    shuffled = {key: records[::-1] for key, records in truth.items()}
    assert compare(score(truth, found), score(shuffled, found)).difference == 0


def test_models_may_predict_on_different_unlabelled_images(tmp_path):
    def folder(name, **files):
        (tmp_path / name).mkdir()
        for image, text in files.items():
            (tmp_path / name / f"{image}.txt").write_text(text)
        return tmp_path / name

    box = "0 0.5 0.5 0.2 0.2"
    truth = folder("labels", b=box, d=box)
    first = score(truth, folder("first", a=f"{box} 0.9", b=f"{box} 0.8", d=f"{box} 0.8"))
    second = score(truth, folder("second", b=f"{box} 0.8", c=f"{box} 0.1", d=f"{box} 0.8"))
    comparison = compare(first, second)
    assert comparison.groups == 4 and comparison.difference == pytest.approx(1 / 3)
    assert [(own.id, own.change) for own in comparison.changed_images] == [("a", 1)]
