"""pycocotools' interface, on boxscore's engine.

Import `COCO`, `COCOeval` and `mask` from here, or call `install()` for code that you do not own.
"""

import sys

from boxscore.compat.pycocotools import coco, cocoeval, mask
from boxscore.compat.pycocotools.coco import COCO
from boxscore.compat.pycocotools.cocoeval import COCOeval
from boxscore.compat.pycocotools.params import Params

__all__ = ["COCO", "COCOeval", "Params", "install", "mask"]

_mask = mask  # Some callers import pycocotools' compiled half by this name.


def install() -> None:
    """Make `import pycocotools` and its submodules resolve to this package, in this process.

    Call it before importing the code that uses them: names already imported stay as they are.
    """
    sys.modules["pycocotools"] = sys.modules[__name__]
    for name, module in {"coco": coco, "cocoeval": cocoeval, "mask": mask, "_mask": mask}.items():
        sys.modules[f"pycocotools.{name}"] = module
