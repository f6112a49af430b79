"""Image and class ids: whole numbers or strings, stored as codes into their distinct values."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from boxscore.support.arrays import Array, Indices
from boxscore.support.errors import InputError, show
from boxscore.support.kernels.codes import translate
from boxscore.support.options import Id
from boxscore.tables.conversion import to_numpy
from boxscore.tables.kernels.interning import Interner
from boxscore.tables.origin import Origin


class Encoded(NamedTuple):
    """A column of ids, as `values[codes]`. Readers pass one to skip a second encoding."""

    codes: Indices
    values: Sequence[Any] | Array


def plain_id(value: Any) -> Id | None:
    """`value` as an int or a str, so that 1.0 is 1. None if it cannot be an id."""
    if type(value) is int or isinstance(value, str):
        return value if type(value) is int else str(value)
    if getattr(value, "shape", None) in ((), (1,)) and not isinstance(value, np.longdouble):
        return plain_id(value.item())
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer():
        return int(float(value))
    return None


def id_array(ids: Iterable[Any]) -> Array:
    """int64 where every id fits, so that joins are vectorised, else Python objects."""
    ids = list(ids)
    if set(map(type, ids)) <= {int} and (not ids or -(2**63) <= min(ids) <= max(ids) < 2**63):
        return np.array(ids, np.int64)
    return np.array(ids, object)


def sorting_order(ids: Array) -> Array:
    """The order that puts ids in rising order, numbers before strings."""
    if ids.dtype != object:
        return np.argsort(ids, kind="stable")
    keys = [(isinstance(value, str), value) for value in ids.tolist()]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def positions(ids: Array, among: Array) -> Indices:
    """Where each of `ids` is in `among`, whose values are distinct. -1 where it is absent."""
    if object in (ids.dtype, among.dtype) or not len(among):
        place = {value: index for index, value in enumerate(among.tolist())}
        return np.array([place.get(value, -1) for value in ids.tolist()], np.int32)
    order = np.argsort(among, kind="stable")
    nearest = order[np.minimum(np.searchsorted(among[order], ids), len(among) - 1)]
    return np.where(among[nearest] == ids, nearest, -1).astype(np.int32)


def recode(codes: Indices, new_code: Array) -> Indices:
    """`new_code[codes]`, without a copy where that would change nothing."""
    if np.array_equal(new_code, np.arange(len(new_code))):
        return codes
    recoded: Indices = translate(*(np.ascontiguousarray(c, np.int32) for c in (codes, new_code)))
    return recoded


def encode(values: Any, name: str, origin: Origin) -> tuple[Indices, Array]:
    """A column of ids as codes, and its distinct ids in order of first appearance."""
    codes, distinct = values if isinstance(values, Encoded) else _factorise(values, name, origin)
    codes = np.ascontiguousarray(codes, np.int32)
    if len(codes) and codes.view(np.uint32).max() >= len(distinct):  # Negative codes wrap around.
        raise InputError(f"{origin.name}: the codes of {name} point outside its values.")
    if isinstance(distinct, np.ndarray):
        if distinct.dtype == np.int64:
            return codes, distinct
        distinct = distinct.tolist()
    if not set(map(type, distinct)) <= {int, str}:
        given, distinct = distinct, [plain_id(value) for value in distinct]
        if None in distinct:
            code = distinct.index(None)
            raise origin.error(
                int(np.argmax(codes == code)),
                f"{name} must be a whole number or a string, but found {show(given[code])}.",
            )
    # Two spellings can be one id: 1 and 1.0, or a character and its JSON escape.
    merged = dict.fromkeys(distinct)
    ids = id_array(merged)
    if len(merged) < len(distinct):
        codes = recode(codes, positions(id_array(distinct), ids))
    return codes, ids


def _factorise(values: Any, name: str, origin: Origin) -> Encoded:
    if isinstance(values, list | tuple) and not set(map(type, values)) <= {int}:
        return _factorise_objects(values)  # NumPy would turn [1, "a"] into strings.
    column = id_array(values) if isinstance(values, list | tuple) else to_numpy(values)
    if column.ndim != 1:
        raise InputError(f"{origin.name}: {name} must have shape [N], not {list(column.shape)}.")
    if column.dtype.kind in "iuf" and column.dtype.itemsize < 8:
        column = column.astype(np.float64 if column.dtype.kind == "f" else np.int64)
    if column.dtype.kind not in "iufU" or column.dtype.itemsize < 8:
        return _factorise_objects(column.tolist())
    interner, codes = Interner(), np.empty(len(column), np.int32)
    interner.encode_items(np.ascontiguousarray(column).view(np.uint8), column.itemsize, codes)
    return Encoded(codes, np.frombuffer(interner.stored(), column.dtype))


def _factorise_objects(values: Sequence[Any]) -> Encoded:
    if not set(map(type, values)) <= {int, str}:
        given, values = values, [plain_id(value) for value in values]
        if None in values:
            return Encoded(np.arange(len(given), dtype=np.int32), given)  # `encode` refuses it.
    return factorised(values)


def factorised(values: Sequence[Any]) -> Encoded:
    """Hashable values as codes into the distinct ones, in order of first appearance."""
    code_of = {value: code for code, value in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(code_of.__getitem__, values), np.int32, len(values))
    return Encoded(codes, list(code_of))


def without_unused(codes: Array, values: Any) -> Encoded:
    """The same column, less the values that no row has, as after a filter."""
    used = np.bincount(codes, minlength=len(values)) > 0
    if used.all():
        return Encoded(codes, values)
    kept = [value for value, is_used in zip(values, used.tolist(), strict=True) if is_used]
    return Encoded((np.cumsum(used, dtype=np.int32) - 1)[codes], kept)
