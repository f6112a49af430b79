"""The named protocols."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from boxscore.protocols import integrals
from boxscore.protocols.protocol import Protocol, SizeRange, Treatment

COCO = Protocol(
    name="coco",
    thresholds=tuple(np.linspace(0.5, 0.95, 10).tolist()),
    integral=integrals.HUNDRED_AND_ONE_POINT,
    box_form="xywh",
    second_choice=True,
    last_object_wins=True,
    crowds=Treatment.REGION,
    difficult=Treatment.ORDINARY,
    caps=(1, 10, 100),
    size_ranges=(
        SizeRange("all", 0, 1e10),
        SizeRange("small", 0, 32**2),
        SizeRange("medium", 32**2, 96**2),
        SizeRange("large", 96**2, 1e10),
    ),
    tie_order="image",
    precision_epsilon=2.0**-52,
    named_thresholds=(0.5, 0.75),
)

VOC07 = Protocol("voc07", (0.5,), integrals.ELEVEN_POINT, inclusive_pixels=True)
VOC12 = replace(VOC07, name="voc12", integral=integrals.ALL_POINT)
VOC07_PY = replace(VOC07, name="voc07-py", strict=True, integral=integrals.ELEVEN_POINT_NUMPY)
VOC12_PY = replace(VOC12, name="voc12-py", strict=True)

PROTOCOLS = {protocol.name: protocol for protocol in (COCO, VOC07, VOC12, VOC07_PY, VOC12_PY)}
