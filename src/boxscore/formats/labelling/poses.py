"""Puts the points that were drawn for each object in one order."""

import numpy as np

from boxscore.formats.labelling.figures import AREAS, VISIBLE, Drawn
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show

COCO_KEYPOINTS = [
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
]


def poses_of(objects: list[Drawn], declared: list[str]) -> Floats:
    """[object, keypoint, 3]. Points without names are numbered in the order they were drawn."""
    poses = []
    for drawn in objects:
        pose: dict[str, list[float]] = {}
        for figure in drawn.parts("points"):
            numbered = [(str(len(pose) + k), VISIBLE) for k in range(len(figure.points))]
            marks = figure.keypoints or numbered
            for (name, seen), point in zip(marks, figure.points.tolist(), strict=True):
                if name in pose:
                    raise InputError(f"{drawn.place}: the object has two keypoints {show(name)}.")
                pose[name] = [*point, seen] if seen else [0, 0, 0]
        poses.append(pose)
    for drawn, pose in zip(objects, poses, strict=True):
        if drawn.label in pose and not (drawn.parts(*AREAS) or drawn.is_pose):
            raise InputError(
                f"{drawn.place}: the point {show(drawn.label)} belongs to no object. "
                "Group each object's points with its box."
            )
    names = _keypoint_order([*declared, *(name for pose in poses for name in pose)], bool(declared))
    rows = [[pose.get(name, [0, 0, 0]) for name in names] for pose in poses]
    return np.array(rows, np.float64).reshape(len(poses), len(names), 3)


def _keypoint_order(found: list[str], declared: bool) -> list[str]:
    """The same for any file of one project: COCO's, by number, as declared, or alphabetical."""
    names = list(dict.fromkeys(found))
    by_coco_name = {name.lower().replace(" ", "_").replace("-", "_"): name for name in names}
    if len(by_coco_name) == len(names) and by_coco_name.keys() <= set(COCO_KEYPOINTS):
        return [by_coco_name.get(name, name) for name in COCO_KEYPOINTS]
    if all(name.isdecimal() for name in names):
        return sorted(names, key=int)
    return names if declared else sorted(names)
