# cython: boundscheck=True
"""Writes the entries of `evalImgs`. A cell is one image and category.

A cell's rows are tuples, in which bytes hold a flag for each size range or each of their lanes:
- an object is `(id, counted)`;
- a detection is `(id, score, ignored)`, and they come best first;
- a match is `(detection, object, won)`, with positions in those lists, in order of detection.
"""

from functools import lru_cache

import cython
import numpy as np
from cython import Py_ssize_t, bint, cast, cfunc, declare, double, exceptval, pointer
from cython.cimports.boxscore.compat.pycocotools.kernels.buffers import data_of
from cython.cimports.cpython.buffer import PyBUF_SIMPLE
from cython.cimports.libc.float import DBL_MIN
from cython.cimports.libc.math import isnan

_zeros = declare(object, np.zeros)
_bool = declare(object, np.dtype(np.bool_))
_intp = declare(object, np.dtype(np.intp))


@cfunc
@exceptval(-1, check=True)
def _mark(own) -> double:
    """An id as the match arrays hold it, where 0 means no match.

    The id 0 becomes a number that tests as true, and that `int` turns back. No number becomes 1.
    """
    try:
        mark: double = float(own)
    except (TypeError, ValueError, OverflowError):
        return 1
    return 1 if isnan(mark) else DBL_MIN if mark == 0 else mark


@lru_cache(maxsize=16)
def _no_objects(thresholds: int) -> tuple:
    """Most cells have none. Sharing these makes their entries quicker to build and to pickle."""
    return np.zeros((thresholds, 0)), np.zeros(0, np.intp)


@cython.ccall
def write_entry(
    image, category, ends, cap, cell: tuple, size: Py_ssize_t, thresholds: Py_ssize_t
) -> dict:
    """The entry of a cell's `(objects, detections, matches)` in one size range."""
    objects: list
    detections: list
    objects, detections, matches = cell
    rows: Py_ssize_t = len(detections)
    columns: Py_ssize_t = len(objects)
    found, ignored = _zeros((thresholds, rows)), _zeros((thresholds, rows), _bool)
    finders, object_ignored = (
        (_zeros((thresholds, columns)), _zeros(columns, _intp))
        if columns
        else _no_objects(thresholds)
    )
    flags: bytes
    row: Py_ssize_t
    t: Py_ssize_t

    # The objects that count come first.
    object_ids: list = []
    places: list = [0] * columns
    for is_ignored in range(2):
        for row in range(columns):
            own, flags = objects[row]
            if (not flags[size]) == is_ignored:
                places[row] = len(object_ids)
                object_ids.append(own)
                if is_ignored:
                    object_ignored[places[row]] = 1

    detection_ids: list = []
    scores: list = []
    is_excused: cython.p_uchar = cython.NULL
    for row in range(rows):
        own, score, flags = detections[row]
        detection_ids.append(own)
        scores.append(score)
        for t in range(thresholds):
            if flags[size * thresholds + t]:
                if not is_excused:
                    is_excused = cast(cython.p_uchar, data_of(ignored, PyBUF_SIMPLE))
                is_excused[t * rows + row] = True

    partner: pointer[double] = cython.NULL
    finder: pointer[double] = cython.NULL
    if matches:
        is_excused = cast(cython.p_uchar, data_of(ignored, PyBUF_SIMPLE))
        partner = cast(pointer[double], data_of(found, PyBUF_SIMPLE))
        finder = cast(pointer[double], data_of(finders, PyBUF_SIMPLE))
    for row, target, flags in matches:
        column: Py_ssize_t = places[target]
        object_mark: double = _mark(object_ids[column])
        detection_mark: double = _mark(detection_ids[row])
        counts: bint = objects[target][1][size]
        for t in range(thresholds):
            if flags[size * thresholds + t]:
                partner[t * rows + row] = object_mark
                finder[t * columns + column] = detection_mark  # A crowd keeps its last.
                is_excused[t * rows + row] = not counts
    return {
        "image_id": image,
        "category_id": category,
        "aRng": ends,
        "maxDet": cap,
        "dtIds": detection_ids,
        "gtIds": object_ids,
        "dtMatches": found,
        "gtMatches": finders,
        "dtScores": scores,
        "gtIgnore": object_ignored,
        "dtIgnore": ignored,
    }
