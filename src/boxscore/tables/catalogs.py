"""The images and the classes that a table's rows point into."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError, show
from boxscore.tables.conversion import to_numpy
from boxscore.tables.ids import encode, id_array, positions
from boxscore.tables.origin import Origin

ROW_SHAPES = {"sizes": (2,)}
ADD_SIZES = "Give image sizes with --images: a folder of images, or a JSON file of sizes."


@dataclass(frozen=True, eq=False)
class Catalog:
    """Distinct ids, and columns that describe them. Build one with `of`.

    Attributes:
        ids: int64, or Python ints and strs.
        names: Strings, or None where the source has none.
    """

    ids: Array
    names: Array | None = None

    def __post_init__(self) -> None:
        """Whatever is not already checked columns goes through `of`."""
        ids, given = self.ids, {field.name: getattr(self, field.name) for field in fields(self)}
        is_ids = isinstance(ids, np.ndarray) and ids.ndim == 1 and ids.dtype in (np.int64, object)
        if not is_ids or not all(
            column.shape == (len(ids), *ROW_SHAPES.get(name, ()))
            if isinstance(column, np.ndarray)
            else column is None
            for name, column in given.items()
            if name != "complete"  # The one field that is no column.
        ):
            vars(self).update(vars(self.of(**given)))

    @classmethod
    def of(
        cls,
        ids: Any,
        names: Sequence[str] | None = None,
        *,
        origin: Origin | None = None,
        **columns: Any,
    ) -> Self:
        """Check the ids. One that is repeated must have the same name each time."""
        origin = origin or Origin(cls.__name__.lower())
        codes, distinct = encode(ids, "id", origin)
        if names is not None and len(names) != len(codes):
            raise InputError(f"{origin.name}: found {len(codes)} ids but {len(names)} names.")
        named = None if names is None else np.array(list(map(str, names)), object)
        columns = cls._checked(columns, len(codes), origin)
        if len(distinct) == len(codes):
            return cls(distinct, named, **columns)
        first = np.unique(codes, return_index=True)[1]
        if named is not None and len(clashes := np.flatnonzero(named != named[first][codes])):
            row = clashes[0]
            raise origin.error(
                row,
                f"id {show(distinct.tolist()[codes[row]])} stands for both "
                f"{show(named[first[codes[row]]])} and {show(named[row])}. Give each its own id.",
            )
        return cls(distinct[codes], named, **columns).take(first)

    @staticmethod
    def _checked(columns: dict[str, Any], rows: int, origin: Origin) -> dict[str, Any]:
        """The further columns, as arrays with one row for each id."""
        for name, dtype in ("sizes", np.float64), ("frequency", str):
            shape = rows, *ROW_SHAPES.get(name, ())
            if (given := columns.get(name)) is not None:
                try:
                    column = to_numpy(given).astype(dtype, order="C")
                except TypeError, ValueError, OverflowError:
                    column = None
                if column is None or (column.shape != shape and (rows or column.size)):
                    raise InputError(
                        f"{origin.name}: {name} must have shape {list(shape)}, "
                        f"but found {show(given)}."
                    )
                columns[name] = column.reshape(shape)
        return columns

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Array) -> Self:
        """The entries at `rows`."""
        return replace(self, **{name: column[rows] for name, column in self._columns().items()})

    def extended(self, others: Catalog) -> Self:
        """These entries, then `others`. A new entry whose id is taken gets a marked one."""
        taken = positions(others.ids, self.ids) >= 0
        new_ids = zip(others.ids.tolist(), taken, strict=True)
        ids = [*self.ids.tolist(), *(f"{own} (new)" if clash else own for own, clash in new_ids)]
        columns = {"ids": id_array(ids)}
        if self.names is not None:
            columns["names"] = np.array(self.titles() + others.titles(), object)
        for name, column in self._columns().items():
            if name not in columns:
                added = getattr(others, name, None)
                if added is None:
                    blank = np.nan if column.dtype.kind == "f" else ""
                    added = np.full((len(others), *column.shape[1:]), blank, column.dtype)
                columns[name] = np.concatenate([column, added])
        return replace(self, **columns)

    def titles(self) -> list[str]:
        """What to call each entry: its name, else its id."""
        return list(map(str, (self.ids if self.names is None else self.names).tolist()))

    def _columns(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


@dataclass(frozen=True, eq=False)
class Images(Catalog):
    """Images. Their names are file names.

    Attributes:
        sizes: [N, 2] width and height in pixels, NaN where unknown.
        complete: False where the source leaves out images without objects, as YOLO labels do.
            A prediction on an unlisted image is then a false alarm instead of an error.
    """

    sizes: Floats | None = None
    complete: bool = True


@dataclass(frozen=True, eq=False)
class Classes(Catalog):
    """Classes. Where a source names classes without numbering them, the names are the ids.

    Attributes:
        frequency: LVIS's "r", "c" or "f" for each class.
    """

    frequency: Array | None = None
