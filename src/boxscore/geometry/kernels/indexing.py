"""Finds the boxes that can meet another, without trying them all.

A *grid* has 32 bins along each axis. For each bin it holds a bit set of the boxes that start in or
before the bin, and one of those that end in or after it. The boxes that can meet a query are then
the intersection of four sets. Many boxes are first tiled into blocks of neighbours. Each block has
a grid, and one more grid finds the blocks.
"""

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, cfunc, double, exceptval, nogil, pointer, sizeof
from cython.cimports.boxscore.geometry.kernels.indexing import (
    BINS,
    BLOCK,
    BOTTOMS,
    LEFTS,
    RIGHTS,
    TABLES,
    TOPS,
    Axis,
    Box,
    Grid,
)
from cython.cimports.boxscore.support.kernels.intrinsics import trailing_zeros
from cython.cimports.boxscore.support.kernels.sorting import Entry, sort_by_score
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import int32_t, uint64_t
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memset

Boxes = cython.typedef(pointer[cython.const[Box]])
BOX = np.dtype("f8,f8,f8,f8,f8")


@cython.final
@cython.cclass
class BoxIndex:
    """Room to index up to `most` boxes. `pixel` is 1 where both ends lie inside a box, else 0."""

    def __init__(self, most: Py_ssize_t, pixel: double) -> None:
        blocks: Py_ssize_t = most // BLOCK + 1
        self.pixel = pixel
        self.memory = np.empty((blocks + 1) * sizeof(Grid) + 2 * most * sizeof(Entry), np.uint8)
        self.grids = cast(pointer[Grid], address(self.memory[0]))
        self.scratch = cast(pointer[Entry], self.grids + blocks + 1)
        self.sets = np.empty(TABLES * BINS * (_words(most) + _words(blocks)), np.uint64)
        self.order = np.empty(most + 1, np.int32)
        self.near_blocks = np.empty(blocks, np.int32)
        self.hulls, self.keys = np.empty(blocks, BOX), np.empty(most + 1)

    @cfunc
    @nogil
    @exceptval(check=False)
    def build(self, boxes: Boxes, count: Py_ssize_t) -> cython.void:
        """Index one or more boxes, in place of the last ones."""
        self.blocks = (count + BLOCK - 1) // BLOCK
        self._arrange(boxes, count)
        sets: pointer[uint64_t] = address(self.sets[0])
        block: Py_ssize_t
        for block in range(self.blocks):
            members: pointer[int32_t] = address(self.order[block * BLOCK])
            size: Py_ssize_t = min(BLOCK, count - block * BLOCK)
            self.hulls[block] = _hull(boxes, members, size)
            self.grids[block] = _grid(self.hulls[block], size, sets)
            sets = _fill(address(self.grids[block]), boxes, members, size, self.pixel)
            self.near_blocks[block] = block
        if self.blocks > 1:
            boxes, members = address(self.hulls[0]), address(self.near_blocks[0])
            self.grids[self.blocks] = _grid(_hull(boxes, members, self.blocks), self.blocks, sets)
            _fill(address(self.grids[self.blocks]), boxes, members, self.blocks, self.pixel)

    @cfunc
    @nogil
    @exceptval(check=False)
    def find(self, reach: Box, found: pointer[int32_t]) -> Py_ssize_t:
        """Write the rising positions of the boxes that start by `reach`'s right and bottom, and
        end no sooner than its left and top, and perhaps of others. Returns how many."""
        if self.blocks == 1:
            return _members(self.grids, reach, found)
        count: Py_ssize_t = 0
        near: pointer[int32_t] = address(self.near_blocks[0])
        block: Py_ssize_t
        i: Py_ssize_t
        for block in range(_members(self.grids + self.blocks, reach, near)):
            start: Py_ssize_t = count
            count += _members(self.grids + near[block], reach, found + start)
            for i in range(start, count):
                found[i] = self.order[near[block] * BLOCK + found[i]]
        qsort(found, count, sizeof(int32_t), _compare)
        return count

    @cfunc
    @nogil
    @exceptval(check=False)
    def _arrange(self, boxes: Boxes, count: Py_ssize_t) -> cython.void:
        """Cut the boxes into upright strips, and order each strip so that its blocks are tiles."""
        i: Py_ssize_t
        for i in range(count):
            self.order[i], self.keys[i] = i, boxes[i].left
        if self.blocks == 1:
            return
        self._sort(0, count)
        for i in range(count):
            self.keys[i] = boxes[i].top
        strip: Py_ssize_t = BLOCK * cast(Py_ssize_t, sqrt(self.blocks) + 1)
        for i in range((count + strip - 1) // strip):
            self._sort(i * strip, min(i * strip + strip, count))

    @cfunc
    @nogil
    @exceptval(check=False)
    def _sort(self, start: Py_ssize_t, end: Py_ssize_t) -> cython.void:
        sort_by_score(address(self.order[start]), end - start, address(self.keys[0]), self.scratch)


@cfunc
@nogil
@exceptval(check=False)
def _words(count: Py_ssize_t) -> Py_ssize_t:
    return (count + 63) // 64


@cfunc
@nogil
@exceptval(check=False)
def _compare(a: cython.p_const_void, b: cython.p_const_void) -> cython.int:
    return cast(pointer[int32_t], a)[0] - cast(pointer[int32_t], b)[0]


@cfunc
@nogil
@exceptval(check=False)
def _hull(boxes: Boxes, members: pointer[int32_t], count: Py_ssize_t) -> Box:
    hull: Box = boxes[members[0]]
    i: Py_ssize_t
    for i in range(1, count):
        box: Box = boxes[members[i]]
        hull.left, hull.right = min(hull.left, box.left), max(hull.right, box.right)
        hull.top, hull.bottom = min(hull.top, box.top), max(hull.bottom, box.bottom)
    return hull


@cfunc
@nogil
@exceptval(check=False)
def _axis(lowest: double, highest: double) -> Axis:
    return Axis(lowest, BINS / (highest - lowest) if highest > lowest else 0.0)


@cfunc
@nogil
@exceptval(check=False)
def _grid(hull: Box, count: Py_ssize_t, sets: pointer[uint64_t]) -> Grid:
    return Grid(_axis(hull.left, hull.right), _axis(hull.top, hull.bottom), _words(count), sets)


@cfunc
@nogil
@exceptval(check=False)
def _bin(axis: Axis, value: double) -> Py_ssize_t:
    """Never falls as `value` rises, which is all that a grid relies on."""
    position: double = (value - axis.origin) * axis.bins_per_unit
    return cast(Py_ssize_t, min(position, BINS - 1.0)) if position > 0 else 0


@cfunc
@nogil
@exceptval(check=False)
def _set(grid: pointer[Grid], table: Py_ssize_t, place: Py_ssize_t) -> pointer[uint64_t]:
    return grid.sets + (table * BINS + place) * grid.words


@cfunc
@nogil
@exceptval(check=False)
def _fill(
    grid: pointer[Grid], boxes: Boxes, members: pointer[int32_t], count: Py_ssize_t, pixel: double
) -> pointer[uint64_t]:
    """Returns where the grid's sets end."""
    memset(grid.sets, 0, TABLES * BINS * grid.words * sizeof(uint64_t))
    i: Py_ssize_t
    for i in range(count):
        box: Box = boxes[members[i]]
        bit: uint64_t = cast(uint64_t, 1) << (i % 64)
        _set(grid, LEFTS, _bin(grid.across, box.left))[i // 64] |= bit
        _set(grid, TOPS, _bin(grid.down, box.top))[i // 64] |= bit
        _set(grid, RIGHTS, _bin(grid.across, box.right + pixel))[i // 64] |= bit
        _set(grid, BOTTOMS, _bin(grid.down, box.bottom + pixel))[i // 64] |= bit
    place: Py_ssize_t
    for place in range(1, BINS):
        back: Py_ssize_t = BINS - 1 - place
        for i in range(grid.words):
            _set(grid, LEFTS, place)[i] |= _set(grid, LEFTS, place - 1)[i]
            _set(grid, TOPS, place)[i] |= _set(grid, TOPS, place - 1)[i]
            _set(grid, RIGHTS, back)[i] |= _set(grid, RIGHTS, back + 1)[i]
            _set(grid, BOTTOMS, back)[i] |= _set(grid, BOTTOMS, back + 1)[i]
    return _set(grid, TABLES, 0)


@cfunc
@nogil
@exceptval(check=False)
def _members(grid: pointer[Grid], reach: Box, found: pointer[int32_t]) -> Py_ssize_t:
    lefts: pointer[uint64_t] = _set(grid, LEFTS, _bin(grid.across, reach.right))
    tops: pointer[uint64_t] = _set(grid, TOPS, _bin(grid.down, reach.bottom))
    rights: pointer[uint64_t] = _set(grid, RIGHTS, _bin(grid.across, reach.left))
    bottoms: pointer[uint64_t] = _set(grid, BOTTOMS, _bin(grid.down, reach.top))
    count: Py_ssize_t = 0
    word: Py_ssize_t
    for word in range(grid.words):
        near: uint64_t = lefts[word] & tops[word] & rights[word] & bottoms[word]
        while near:
            found[count] = 64 * word + trailing_zeros(near)
            count += 1
            near &= near - 1
    return count
