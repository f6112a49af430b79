"""A column of masks, each held as a COCO run-length string or as polygons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from boxscore.support.arrays import Array, Counts, Flags, Floats, Indices, spans_of
from boxscore.support.collector import collector_paused
from boxscore.support.errors import InputError, show
from boxscore.support.threads import parallel_map, row_tasks
from boxscore.tables.masks.kernels.encoding import MAX_CROSSINGS, Encoder, encode_edges
from boxscore.tables.masks.kernels.runs import (
    BROKEN,
    MAX_COORDINATE,
    MAX_SIDE,
    measure,
    paint,
    read_edges,
)
from boxscore.tables.masks.packing import NO_POINTS, NO_TEXT, pack_masks
from boxscore.tables.origin import Origin
from boxscore.tables.shapes import Shapes, moved_points

MASKS_PER_TASK = 1 << 12
IN_MEMORY = Origin("masks", unit="mask")


@dataclass(frozen=True, eq=False)
class Masks(Shapes):
    """Build one with `of`. Polygons stay polygons until `rasterised`, which needs image sizes.

    Attributes:
        text: The run-length strings' bytes.
        points: [P, 2] polygon vertices. A row of NaN ends each polygon.
        spans: [N, 2] where each row starts and ends, in `text` or in `points`.
        sizes: [N, 2] height and width, or -1 for polygons.
        areas: Pixel counts, or NaN for polygons.
        boxes: [N, 4] tight boxes as xywh. An empty mask's is all zero.
    """

    text: Array
    points: Floats
    spans: Counts
    sizes: Indices
    areas: Floats
    boxes: Floats

    GEOMETRY = "mask"

    def __post_init__(self) -> None:
        rows = np.size(self.areas)
        self._require(self.text, np.uint8, (np.size(self.text),))
        self._require(self.points, np.float64, (np.size(self.points) // 2, 2))
        self._require(self.spans, np.int64, (rows, 2))
        self._require(self.sizes, np.int32, (rows, 2))
        self._require(self.areas, np.float64, (rows,))
        self._require(self.boxes, np.float64, (rows, 4))

    @classmethod
    def of(cls, values: Any, origin: Origin | None = None) -> Masks:
        """From one [N, H, W] array, or per row a list of polygons, an RLE or an [H, W] array."""
        if isinstance(values, Masks):
            return values
        origin = origin or IN_MEMORY
        return cls.measured(*pack_masks(values, origin)).checked(origin)

    @classmethod
    def of_outlines(cls, points: Floats, lengths: Array, origin: Origin) -> Masks:
        """From one polygon for each row, or none: [P, 2] points, and how many each row has."""
        ends, drawn = np.cumsum(lengths), lengths > 0
        if len(unknown := np.flatnonzero(np.isnan(points))):
            row = int(ends.searchsorted(unknown[0] // 2, "right"))
            raise origin.error(row, "polygon coordinates must be finite, but found NaN.")
        # As complex numbers, points move whole, which is several times quicker.
        whole = np.ascontiguousarray(points).view(np.complex128)[:, 0]
        ended = np.insert(whole, ends[drawn], complex(np.nan, np.nan)).view(np.float64)
        spans, sizes = spans_of(lengths + drawn), np.full((len(lengths), 2), -1, np.int32)
        return cls.measured(NO_TEXT, ended.reshape(-1, 2), spans, sizes).checked(origin)

    @classmethod
    def of_edges(
        cls, edges: Counts, size: tuple[int, int], origin: Origin, needed: int = 1
    ) -> Masks:
        """One mask: the pixels that lie between at least `needed` pairs of `edges`."""
        counts = encode_edges(edges, size[0] * size[1], needed)
        return cls.of([{"size": size, "counts": counts}], origin)

    @classmethod
    def measured(cls, text: Array, points: Floats, spans: Counts, sizes: Indices) -> Masks:
        """Add the areas and boxes. The result is not safe to use until it is `checked`."""
        areas, boxes = np.empty(len(spans)), np.zeros((len(spans), 4))
        parallel_map(
            lambda rows: measure(text, points, spans[rows], sizes[rows], areas[rows], boxes[rows]),
            row_tasks(len(spans), MASKS_PER_TASK),
        )
        return cls(text, points, spans, sizes, areas, boxes)

    def checked(self, origin: Origin) -> Masks:
        """These masks, unless one is broken."""
        if not len(broken := np.flatnonzero(self.areas == BROKEN)):
            return self
        row = int(broken[0])
        if self.is_polygon[row]:
            problem = (
                f"polygon coordinates must lie within {MAX_COORDINATE:,.0f} of 0, "
                f"but found {show(self[row : row + 1].segmentations()[0])}."
            )
        else:
            height, width = self.sizes[row].tolist()
            problem = (
                f"the RLE is broken: its counts, {show(self._string(row))}, are not runs that add "
                f"up to its height of {height} times its width of {width}. Encode the mask again."
            )
        raise origin.error(row, problem)

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: Array | slice, /) -> Masks:
        columns: list[Any] = [self.spans, self.sizes, self.areas, self.boxes]
        columns = [np.ascontiguousarray(column[rows]) for column in columns]
        masks = Masks(self.text, self.points, *columns)
        # A small selection must not carry the whole column into a pickle or a concatenation.
        small = 2 * np.diff(masks.spans).sum() < len(self.text) + len(self.points)
        return masks._compacted() if small else masks

    @property
    def is_polygon(self) -> Flags:
        """Per row, whether it is still polygons."""
        return self.sizes[:, 0] < 0

    def hulls(self) -> Floats:
        return self.boxes

    def moved(self, scale: Any, shift: Any = 0.0) -> Masks:
        """Only polygons move. Pixels are never resampled, so they must have the image's size."""
        if not self.is_polygon.any():
            return self
        is_polygon = self.is_polygon[:, None]
        points = moved_points(self.points, self.spans * is_polygon, scale, shift)
        spans = spans_of((np.diff(self.spans) * is_polygon)[:, 0])
        return self.measured(self.text, points, np.where(is_polygon, spans, self.spans), self.sizes)

    @classmethod
    def concatenate(cls, parts: Sequence[Masks]) -> Masks:
        if len(parts) == 1:
            return parts[0]
        shifted, characters, points = [], 0, 0
        for part in parts:
            shift = np.where(part.is_polygon, points, characters)[:, None]
            shifted.append(vars(replace(part, spans=part.spans + shift)).values())
            characters, points = characters + len(part.text), points + len(part.points)
        return cls(*map(np.concatenate, zip(*shifted, strict=True)))

    def with_rows(self, rows: Array, others: Masks) -> Masks:
        """These masks, with `others` in place of those at `rows`."""
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(others))
        return self.concatenate([self, others])[order]

    def rasterised(self, sizes: Any, origin: Origin | None = None) -> Masks:
        """Polygons turned into COCO's pixels. `sizes` is (height, width), or one such per row."""
        origin = origin or IN_MEMORY
        if not len(rows := np.flatnonzero(self.checked(origin).is_polygon)):
            return self
        wanted = np.broadcast_to(np.asarray(sizes, np.float64), (len(self), 2))[rows]
        if len(bad := np.argwhere(~((wanted >= 0) & (wanted <= MAX_SIDE) & (wanted % 1 == 0)))):
            raise origin.error(
                rows[bad[0, 0]],
                f"a mask's image must have whole sides of at most {MAX_SIDE:,} pixels, "
                f"but its height and width are {wanted[bad[0, 0]].tolist()}.",
            )
        spans, whole = self.spans[rows], wanted.astype(np.int32, order="C")

        def rasterise(task: slice) -> Masks:
            encoder = Encoder()
            written = encoder.add_polygons(self.points, spans[task], whole[task])
            if len(written) < len(rows[task]):
                problem = f"its polygons cross pixel columns over {MAX_CROSSINGS:,} times."
                raise origin.error(rows[task][len(written)], problem)
            return self.measured(encoder.text(), NO_POINTS, written, whole[task])

        drawn = self.concatenate(parallel_map(rasterise, row_tasks(len(rows), MASKS_PER_TASK)))
        if len(rows) == len(self):
            return drawn
        return replace(self, points=NO_POINTS).with_rows(rows, drawn)

    def segmentations(self) -> list[Any]:
        """Each row as COCO JSON holds it: a list of polygons, or an RLE whose counts are a str."""
        ends = np.flatnonzero(np.isnan(self.points[:, 0]))
        with collector_paused():
            polygons = [
                self.points[last + 1 : end].ravel().tolist()
                for last, end in pairwise([-1, *ends.tolist()])
            ]
            rows = zip(self.sizes.tolist(), ends.searchsorted(self.spans).tolist(), strict=True)
            return [
                polygons[first:stop] if size[0] < 0 else {"size": size, "counts": self._string(row)}
                for row, (size, (first, stop)) in enumerate(rows)
            ]

    def edges(self, rows: Array | slice = slice(None)) -> tuple[Counts, Counts]:
        """`(edges, starts)`: the `m`th mask starts and stops at `edges[starts[m]:starts[m + 1]]`.
        Those offsets count down each column in turn."""
        if (self.sizes[rows] < 0).any():
            raise InputError("Polygons have no pixels until they are rasterised at an image size.")
        found: tuple[Counts, Counts] = read_edges(self.text, self.spans[rows], self.sizes[rows])
        return found

    def decoded(self) -> Array:
        """[N, H, W] uint8 pixels. Transposed to [H, W, N], they are in Fortran order."""
        (edges, starts), (height, width) = self.edges(), self.common_size()
        pixels = np.zeros((len(self), width * height), np.uint8)
        for row, canvas in enumerate(pixels):
            paint(edges[starts[row] : starts[row + 1]], canvas)
        return pixels.reshape(len(self), width, height).transpose(0, 2, 1)

    def merged(self, intersect: bool = False) -> Masks:
        """One mask: the union of them all, or their intersection."""
        needed = len(self) if intersect else 1
        return self.of_edges(self.edges()[0], self.common_size(), IN_MEMORY, needed)

    def common_size(self) -> tuple[int, int]:
        """The height and width that all the masks must share. Zeros if there are none."""
        height, width = self.sizes[0].tolist() if len(self) else (0, 0)
        if len(others := self.sizes[(self.sizes != (height, width)).any(axis=1)]):
            raise InputError(
                "The masks must have one height and width, "
                f"but found {[height, width]} and {others[0].tolist()}."
            )
        return height, width

    def _compacted(self) -> Masks:
        """The same masks, with only their own strings and points, in row order."""
        spans, kept = np.empty_like(self.spans), []
        for store, rows in (self.text, ~self.is_polygon), (self.points, self.is_polygon):
            bounds = self.spans[rows].ravel()
            joints = np.flatnonzero(bounds[1:-1:2] == bounds[2::2])  # Neighbours are one piece.
            stretches = np.delete(bounds, [2 * joints + 1, 2 * joints + 2]).reshape(-1, 2)
            pieces = [store[start:end] for start, end in stretches.tolist()]
            kept.append(np.concatenate([store[:0], *pieces]))
            spans[rows] = spans_of(np.diff(self.spans[rows])[:, 0])
        return replace(self, text=kept[0], points=kept[1], spans=spans)

    def _string(self, row: int) -> str:
        return self.text[slice(*self.spans[row])].tobytes().decode(errors="replace")
