"""The `pred_resize` option: predictions that are still in the frame of the model's input."""

import math
import re
from typing import NamedTuple

import numpy as np

from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options

_NUMBER = r"\d{1,9}(?:\.\d{1,17})?"
FRAME = re.compile(
    rf"(?:(stretch|letterbox|fit|shorter):)?({_NUMBER})(?:x({_NUMBER}))?"
    rf"|scale:({_NUMBER})(?:/({_NUMBER}))?"
)


class Frame(NamedTuple):
    """How each image was resized for the model.

    Attributes:
        kind: "stretch" fills the frame. "letterbox" and "fit" keep the aspect ratio, and put the
            image in the frame's middle or top left. "shorter" sets the shorter side to `width`,
            unless the longer would then pass `height`. "scale" multiplies by `width / height`.
    """

    kind: str
    width: float
    height: float

    @staticmethod
    def of(options: Options) -> Frame | None:
        """The frame that `pred_resize` names, if any."""
        if str(text := options.get("pred_resize", "none")) == "none":
            return None
        if match := FRAME.fullmatch(str(text).lower()):
            kind, width, height, factor, divisor = match.groups()
            if factor:
                frame = Frame("scale", float(factor), float(divisor or 1))
            else:
                usual = math.inf if kind == "shorter" else width
                frame = Frame(kind or "stretch", float(width), float(height or usual))
            if frame.width and frame.height:
                return frame
        raise InputError(
            "The predictions' frame is like 640x640, letterbox:640x640, fit:640x640, "
            f"shorter:800x1333 or scale:0.5, but found {show(text)}."
        )

    def __str__(self) -> str:
        if self.kind == "scale":
            decimal = f"{self.width / self.height:.6f}".rstrip("0").rstrip(".")
            exact = float(decimal) == self.width / self.height
            return f"scale:{decimal}" if exact else f"scale:{self.width:g}/{self.height:g}"
        size = f"{self.width:g}" + f"x{self.height:g}" * (self.height < math.inf)
        return size if self.kind == "stretch" else f"{self.kind}:{size}"

    def placement(self, sizes: Floats) -> tuple[Floats, Floats]:
        """The [N, 2] scale and offset that take points of images of these sizes into the frame."""
        frame, offset = np.array([self.width, self.height]), np.zeros_like(sizes)
        if self.kind == "scale":
            return offset + self.width / self.height, offset
        if self.kind == "stretch":
            return frame / sizes, offset
        sides = np.sort(sizes, axis=1) if self.kind == "shorter" else sizes
        scale = offset + (frame / sides).min(axis=1, keepdims=True)
        return scale, (frame - scale * sizes) / 2 if self.kind == "letterbox" else offset


UNRESIZED = Frame("scale", 1, 1)
