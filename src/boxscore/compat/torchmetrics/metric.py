"""The `torchmetrics.Metric` itself."""

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis import misreading
from boxscore.compat.torchmetrics import documents, figures, state
from boxscore.protocols import Protocol
from boxscore.results import score_dataset
from boxscore.support.errors import InputError, choose, show
from boxscore.support.files import atomic_path

Batch = Sequence[Mapping[str, Any]]


class MeanAveragePrecision(Metric):
    """COCO's figures, with the arguments and the output of torchmetrics' class of this name.

    Like the original, it takes predictions first, knows an image only by its position, and keeps
    its input until `reset`. `backend` is checked, and changes nothing.
    """

    is_differentiable: bool = False
    higher_is_better: bool = True
    full_state_update: bool = True
    plot_lower_bound: float = 0.0
    plot_upper_bound: float = 1.0
    warn_on_many_detections: bool = True

    def __init__(
        self,
        box_format: str = "xyxy",
        iou_type: str | Sequence[str] = "bbox",
        iou_thresholds: list[float] | None = None,
        rec_thresholds: list[float] | None = None,
        max_detection_thresholds: list[int] | None = None,
        class_metrics: bool = False,
        extended_summary: bool = False,
        average: str = "macro",
        backend: str = "pycocotools",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.box_format = _one_of("box_format", box_format, "xyxy", "xywh", "cxcywh")
        self.iou_type = _iou_types(iou_type)
        self.average = _one_of("average", average, "macro", "micro")
        self.backend = _one_of("backend", backend, "pycocotools", "faster_coco_eval")
        self.class_metrics = _flag("class_metrics", class_metrics)
        self.extended_summary = _flag("extended_summary", extended_summary)
        # The original's grids are float32, which decides where a value on a grid point falls.
        self.iou_thresholds = _listed("iou_thresholds", iou_thresholds) or _grid(0.5, 0.95, 10)
        self.rec_thresholds = _listed("rec_thresholds", rec_thresholds) or _grid(0, 1, 101)
        caps = _listed("max_detection_thresholds", max_detection_thresholds)
        if caps is not None and len(caps) != 3:
            raise InputError(f"max_detection_thresholds must have length 3, not {len(caps)}.")
        self.max_detection_thresholds = caps or [1, 10, 100]
        self.max_detection_thresholds = list(self._protocol("bbox").caps)
        self._state_types = state.state_types(self.iou_type)
        for name in self._state_types:
            self.add_state(name, default=[], dist_reduce_fx="cat")

    def update(self, preds: Batch, target: Batch) -> None:
        """Add one dict of tensors per image. A batch that is refused adds nothing."""
        arrays = state.flatten(preds, target, self.box_format, self.iou_type)
        cap = self.max_detection_thresholds[-1]
        if self.warn_on_many_detections and arrays["detection_counts"].max(initial=0) > cap:
            warnings.warn(
                f"Encountered more than {cap} detections in a single image. Only the best {cap} of "
                "each class are scored. Raise max_detection_thresholds, or set "
                "warn_on_many_detections = False on the metric.",
                stacklevel=3,
            )
        for name, array in arrays.items():
            getattr(self, name).append(torch.from_numpy(array))

    def compute(self) -> dict[str, Any]:
        """The figures as float32 tensors, with -1 for any that is undefined."""
        dataset = self._dataset()
        output: dict[str, Any] = {}
        for iou_type in self.iou_type:
            prefix = f"{iou_type}_" if len(self.iou_type) > 1 else ""
            output |= {prefix + key: value for key, value in self._score(dataset, iou_type).items()}
        ids = dataset.truth.classes.ids
        output["classes"] = narrow if ((narrow := ids.astype(np.int32)) == ids).all() else ids
        tensors: dict[str, Any] = _tensors(output)
        return tensors

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Draw one result or several with Matplotlib. Default: the current one."""
        return self._plot(val, ax)

    def tm_to_coco(self, name: str = "tm_map_input") -> None:
        """Write the input so far to `<name>_target.json` and `<name>_preds.json`."""
        both = documents.to_coco(self._dataset())
        for side, document in zip(("target", "preds"), both, strict=True):
            with atomic_path(f"{name}_{side}.json") as draft:
                draft.write_text(json.dumps(document), "ascii")

    @staticmethod
    def coco_to_tm(
        coco_preds: str,
        coco_target: str,
        iou_type: str | Sequence[str] = ("bbox",),
        backend: str = "pycocotools",
    ) -> tuple[list[dict[str, Tensor]], list[dict[str, Tensor]]]:
        """Read two COCO files as the arguments of `update`, with xywh boxes."""
        preds, target = documents.from_coco(coco_preds, coco_target, _iou_types(iou_type))
        return list(map(_tensors, preds)), list(map(_tensors, target))

    def _protocol(self, iou_type: str) -> Protocol:
        grids = self.iou_thresholds, self.rec_thresholds, self.max_detection_thresholds
        return figures.protocol_of(iou_type, *grids)

    def _joined(self, name: str) -> Any:
        parts = getattr(self, name)
        if isinstance(parts, Tensor):  # While synchronised.
            return parts.numpy(force=True)
        arrays = [part.numpy(force=True) for part in parts]
        return np.concatenate([np.empty(0, self._state_types[name]), *arrays])

    def _dataset(self) -> Dataset:
        arrays = {name: self._joined(name) for name in self._state_types}
        return state.tables(arrays, self.box_format)

    def _score(self, by_class: Dataset, iou_type: str) -> dict[str, Any]:
        protocol = self._protocol(iou_type)
        dataset = figures.as_one_class(by_class) if self.average == "micro" else by_class
        result = score_dataset(dataset, protocol, {})
        is_one_step = self._enable_grad  # `forward` sets it.
        if not is_one_step and (misread := misreading(result)):
            advice = "This metric takes only box_format, so correct the rest before update()."
            warnings.warn(f"{misread} {advice}", stacklevel=4)
        output: dict[str, Any] = figures.summary(result)
        if self.extended_summary:
            output |= figures.extended(result, dataset)
        if self.class_metrics and dataset is not by_class:
            result = score_dataset(by_class, protocol, {})
        return output | figures.per_class(result if self.class_metrics else None, protocol.caps[-1])

    def _sync_dist(self, dist_sync_fn: Any = None, process_group: Any = None) -> None:
        """Send one tensor of each state, so that ranks need not have had as many batches."""
        arrays = {name: self._joined(name) for name in self._state_types}
        arrays[state.TURNS] = np.arange(len(arrays["detection_counts"]))
        for name, array in arrays.items():
            setattr(self, name, [torch.from_numpy(array).to(self.device)])
        super()._sync_dist(dist_sync_fn, process_group)

    def _apply(self, fn: Callable[..., Any], exclude_state: Sequence[str] = "") -> torch.nn.Module:
        """The state stays on the CPU at full precision, wherever the model is moved."""
        return super()._apply(fn, exclude_state=tuple(self._state_types))

    def _copy_state_dict(self) -> dict[str, Any]:
        """Stored tensors never change, so `forward` need not copy an epoch's worth at each step."""
        return {name: copy(value) for name, value in self.metric_state.items()}


def _tensors(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tensors(item) for key, item in value.items()}
    return torch.from_numpy(value) if isinstance(value, np.ndarray) else value


def _grid(first: float, last: float, steps: int) -> list[float]:
    return torch.linspace(first, last, steps, dtype=torch.float32, device="cpu").tolist()


def _one_of(argument: str, given: object, *allowed: str) -> str:
    return choose(argument, given, dict(zip(allowed, allowed, strict=True)))


def _iou_types(given: str | Sequence[str]) -> tuple[str, ...]:
    several = given if isinstance(given, list | tuple) and given else [given]
    return tuple(dict.fromkeys(_one_of("iou_type", one, *figures.GEOMETRIES) for one in several))


def _flag(argument: str, given: bool) -> bool:
    if not isinstance(given, bool):
        raise InputError(f"{argument} must be a boolean, not {show(given)}.")
    return given


def _listed(argument: str, given: list[Any] | None) -> list[Any] | None:
    if given is not None and not isinstance(given, list):
        raise InputError(f"{argument} must be a list or None, not {show(given)}.")
    return given
