"""Turns what callers hold (lists, arrays, tensors) into checked NumPy columns."""

from typing import Any

import numpy as np

from boxscore.support.arrays import Array, Flags, Floats
from boxscore.support.errors import InputError, show
from boxscore.tables.origin import Origin


def to_numpy(values: Any) -> Array:
    """An array or a view of `values`. Tensors may be on any device, of any dtype, with grad."""
    if hasattr(values, "detach"):
        try:
            values = values.numpy(force=True)
        except TypeError, RuntimeError:
            values = _widened(values)
    return np.asarray(values)


def _widened(tensor: Any) -> Any:
    """NumPy has no sparse arrays, bfloat16 or float8."""
    try:
        dense = tensor.detach().to_dense().cpu()
        return (dense.float() if dense.element_size() < 4 else dense).numpy()
    except (TypeError, RuntimeError) as error:
        raise InputError(f"A tensor's numbers cannot be read: {error}") from error


def float_column(
    values: Any, name: str, shape: tuple[int, ...] | None, origin: Origin, copy: bool = True
) -> Floats:
    """A contiguous, finite float64 array. A length of -1 in `shape` accepts any, and a shape of
    None accepts any array of rows."""
    try:
        given = to_numpy(values)
        if given.dtype.kind in "cmM":
            raise TypeError(f"found {given.dtype}")
        column = given.astype(np.float64, order="C", copy=copy or not given.flags.aligned)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{origin.name}: {name} must hold real numbers ({error}).") from error
    if shape is None:
        shape = column.shape or (-1,)
    if not column.size and shape[0] <= 0 and not any(column.shape[:1]):
        return column.reshape([max(length, 0) for length in shape])
    if column.ndim != len(shape) or any(
        wanted not in (-1, found) for wanted, found in zip(shape, column.shape, strict=True)
    ):
        expected = ", ".join("N" if length < 0 else str(length) for length in shape)
        raise InputError(
            f"{origin.name}: {name} must have shape [{expected}], not {list(column.shape)}."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        # A finite sum proves that every term is finite, and needs no second array.
        suspect = not np.isfinite(column.sum())
    if suspect and len(bad := np.argwhere(~np.isfinite(column))):
        row = bad[0, 0]
        raise origin.error(row, f"{name} must be finite, but found {show(column[row].tolist())}.")
    return column


def flag_column(values: Any, name: str, rows: int, origin: Origin) -> Flags:
    """A boolean column. None means all false."""
    if values is None:
        return np.zeros(rows, np.bool_)
    if isinstance(values, np.ndarray) and values.dtype == np.bool_ and values.shape == (rows,):
        numbers: Array = np.asarray(values).view(np.uint8)
    else:
        numbers = float_column(values, name, (rows,), origin, copy=False)
    flags: Flags = numbers != 0  # Always a copy, in which true is exactly 1.
    return flags
