"""Tensors, whatever their type and whether or not they require grad."""

import weakref

import pytest

from boxscore import Evaluator, InputError
from tests.helpers.cases import random_case
from tests.helpers.streams import as_tensors, feed, figures, one_shot, per_image

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_any_float_with_grad(dtype):
    truth, results = random_case(3, images=6)  # Its boxes are exact in every one of these types.
    images = []
    for target, prediction in per_image(truth, results):
        true, found = as_tensors(target), as_tensors(prediction)
        true["image_id"] = torch.tensor([target["image_id"]])
        true["labels"] = true["labels"].to(torch.uint8)
        true["iscrowd"] = true["iscrowd"].bool()
        for key in "boxes", "scores":
            found[key] = found[key].to(getattr(torch, dtype)).requires_grad_() * 1
        images.append((true, found))
    evaluator = Evaluator(layout="xywh", categories=truth["categories"], as_is=True)
    expected = one_shot(truth, results, as_is=True)
    assert figures(feed(evaluator, images, 4).compute()) == figures(expected)


def test_what_torchvisions_models_return():
    tv_tensors = pytest.importorskip("torchvision.tv_tensors")
    pixels = torch.zeros(1, 30, 40, dtype=torch.uint8)
    pixels[0, 5:20, 5:25] = 1
    box = torch.tensor([[5.0, 5, 25, 20]])
    target = {
        "boxes": tv_tensors.BoundingBoxes(box, format="XYXY", canvas_size=(30, 40)),
        "masks": tv_tensors.Mask(pixels),
        "labels": torch.tensor([1]),
    }
    for geometry in "box", "mask":
        probabilities = (0.2 + 0.6 * pixels[:, None]).bfloat16().requires_grad_()
        found = {"boxes": box, "masks": probabilities, "labels": [1], "scores": torch.ones(1)}
        evaluator = Evaluator(geometry=geometry)
        evaluator.update([target], [found], image_ids=torch.tensor([5]))
        held = weakref.ref(probabilities)
        del found, probabilities
        assert held() is None
        assert evaluator.compute().metrics["mAP"] == pytest.approx(1)


def test_sparse_tensors_are_read_and_those_without_data_are_refused():
    image = {"boxes": torch.tensor([[0.0, 0, 9, 9]]), "labels": torch.tensor([2**40 + 1])}
    found = {key: value.to_sparse() for key, value in image.items()} | {"scores": [1]}
    assert feed(Evaluator(), [(image, found)]).compute().metrics["mAP"] == pytest.approx(1)
    for key, value in image.items():
        with pytest.raises(InputError, match="cannot be read"):
            Evaluator().update([image | {key: value.to("meta")}], [found])
