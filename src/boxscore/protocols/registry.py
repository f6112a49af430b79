"""The named protocols."""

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
COCO_KEYPOINTS = replace(
    COCO,
    geometry="keypoints",
    caps=(20,),
    size_ranges=tuple(size for size in COCO.size_ranges if size.name != "small"),
    named_recalls=True,
)

LVIS = replace(
    COCO,
    name="lvis",
    crowds=Treatment.ORDINARY,
    difficult=Treatment.IGNORED,
    federated=True,
    drops_empty_objects=True,
    drops_empty_detections=True,
    caps=(300,),
    cap_scope="image",
    by_frequency=True,
)

VOC07 = Protocol("voc07", (0.5,), integrals.ELEVEN_POINT, inclusive_pixels=True)
VOC12 = replace(VOC07, name="voc12", integral=integrals.ALL_POINT)
VOC07_PY = replace(VOC07, name="voc07-py", strict=True, integral=integrals.ELEVEN_POINT_NUMPY)
VOC12_PY = replace(VOC12, name="voc12-py", strict=True)

DOTA = replace(VOC07_PY, name="dota", inclusive_pixels=False, geometry="oriented")

OPEN_IMAGES = Protocol(
    name="openimages",
    thresholds=(0.5,),
    integral=integrals.ALL_POINT,
    crowds=Treatment.GROUP,
    difficult=Treatment.ORDINARY,
    federated=True,
    drops_empty_detections=True,
    caps=(10_000,),
)

# Release 8.4.190. Its thresholds are float32, but so are its IoUs: an IoU of exactly 3/5 passes
# 0.6 there, as it does with COCO's float64 thresholds here.
ULTRALYTICS = Protocol(
    name="ultralytics",
    thresholds=COCO.thresholds,
    integral=integrals.TRAPEZOID,
    second_choice=True,
    crowds=Treatment.DROPPED,
    difficult=Treatment.ORDINARY,
    caps=(300,),
    cap_scope="image",
    named_thresholds=COCO.named_thresholds,
)
ULTRALYTICS_8_3 = replace(
    ULTRALYTICS,
    name="ultralytics-8.3",
    integral=integrals.TRAPEZOID_SLOPED,
    second_choice=False,
    last_object_wins=True,
)
ULTRALYTICS_8_4_277 = replace(ULTRALYTICS, name="ultralytics-8.4.277", integral=COCO.integral)

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        *(COCO, VOC07, VOC12, VOC07_PY, VOC12_PY),
        *(LVIS, OPEN_IMAGES, DOTA, ULTRALYTICS, ULTRALYTICS_8_3, ULTRALYTICS_8_4_277),
    )
}
