"""Reads JSON numbers to the same bits as Python's `float`.

Short numbers take Clinger's exact path, up to 19 digits take Eisel and Lemire's, and Python reads
the rare rest. Every function may look 8 bytes ahead, so the text must be padded with zeros.
"""

import cython
from cython import NULL, Py_ssize_t, address, bint, cast, cfunc, declare, double, exceptval, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import (
    Text,
    leading_zeros,
    multiply_high,
    trailing_zeros,
)
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcpy

EXACT_DIGITS = declare(Py_ssize_t, 15)  # Any 15 digits fit in a double,
EXACT_POWER = declare(Py_ssize_t, 22)  # and so does 10**22.
WORD_DIGITS = declare(Py_ssize_t, 19)
TABLE_POWER = declare(Py_ssize_t, 64)
HUGE_EXPONENT = declare(int64_t, 10**12)  # Above any count of digits that could offset it.
MANTISSA_BITS = declare(cython.int, 52)
EXPONENT_BIAS = declare(int64_t, 1023)

TENS = declare(double[23])
WHOLE_TENS = declare(uint64_t[9])
# At index power + 64: 10**power is (UPPER + LOWER / 2**64) * 2**EXPONENT, rounded down.
POWER_UPPER = declare(uint64_t[129])
POWER_LOWER = declare(uint64_t[129])
POWER_EXPONENTS = declare(int64_t[129])


def _fill_tables() -> None:
    ten: object = 10  # A Python int, so that its powers are exact.
    for power in range(EXACT_POWER + 1):
        TENS[power] = ten ** cast(object, power)
    for power in range(9):
        WHOLE_TENS[power] = ten ** cast(object, power)
    for power in range(-TABLE_POWER, TABLE_POWER + 1):
        above, below = ten ** cast(object, max(power, 0)), ten ** cast(object, max(-power, 0))
        scaled = (above << 512) // below
        surplus = scaled.bit_length() - 64
        POWER_UPPER[power + TABLE_POWER] = scaled >> surplus
        POWER_LOWER[power + TABLE_POWER] = (scaled >> (surplus - 64)) & 0xFFFFFFFFFFFFFFFF
        POWER_EXPONENTS[power + TABLE_POWER] = surplus - 512


_fill_tables()


@cfunc
@nogil
@exceptval(check=False)
def _is_digit(character: cython.uchar) -> bint:
    return cast(cython.uchar, character - ord("0")) < 10


@cfunc
@nogil
@exceptval(check=False)
def _digit_values(at: Text) -> uint64_t:
    """Eight characters, first in the low byte, with "0" to "9" turned into 0 to 9."""
    word: uint64_t = 0
    memcpy(address(word), at, 8)
    return word ^ cast(uint64_t, 0x3030303030303030)


@cfunc
@nogil
@exceptval(check=False)
def _non_digits(values: uint64_t) -> uint64_t:
    """The top bit of each byte that is not a digit. After a non-ASCII byte, maybe of others too."""
    above_nine: uint64_t = values | (values + cast(uint64_t, 0x7676767676767676))
    return above_nine & cast(uint64_t, 0x8080808080808080)


@cfunc
@nogil
@exceptval(check=False)
def _leading_digits(values: uint64_t) -> cython.int:
    """How many of the eight characters are digits before the first that is not."""
    marks: uint64_t = _non_digits(values)
    return trailing_zeros(marks) >> 3 if marks else 8


@cfunc
@nogil
@exceptval(check=False)
def _eight_digits(values: uint64_t) -> uint64_t:
    """Joins neighbours into pairs, then fours, then the whole."""
    values = ((values * (10 * 0x100 + 1)) >> 8) & cast(uint64_t, 0x00FF00FF00FF00FF)
    values = ((values * (100 * 0x10000 + 1)) >> 16) & cast(uint64_t, 0x0000FFFF0000FFFF)
    return (values * cast(uint64_t, 0x271000000001)) >> 32  # 10,000 * 2**32 + 1


@cfunc
@nogil
@exceptval(check=False)
@cython.inline
def _append_digits(at: Text, whole: cython.pointer[uint64_t]) -> Text:
    """Append a run of digits to `whole`, which wraps around past 19 of them."""
    while True:
        values: uint64_t = _digit_values(at)
        count: cython.int = _leading_digits(values)
        if count < 8:
            # Two shifts, because one shift by 64 is undefined.
            values = (values << (56 - 8 * count)) << 8
            whole[0] = whole[0] * WHOLE_TENS[count] + _eight_digits(values)
            return at + count
        whole[0] = whole[0] * WHOLE_TENS[8] + _eight_digits(values)
        at += 8


@cfunc
@nogil
@exceptval(check=False)
def _skip_digits(at: Text) -> Text:
    while True:
        count: cython.int = _leading_digits(_digit_values(at))
        if count < 8:
            return at + count
        at += 8


@cfunc
@nogil
@exceptval(check=False)
def _read_exponent(at: Text, exponent: cython.pointer[int64_t]) -> Text:
    """`at` is just past the "e"."""
    negative: bint = at[0] == ord("-")
    at += negative or at[0] == ord("+")
    if not _is_digit(at[0]):
        return NULL
    size: int64_t = 0
    while _is_digit(at[0]):
        size = min(10 * size + (at[0] - ord("0")), HUGE_EXPONENT)
        at += 1
    exponent[0] += -size if negative else size
    return at


@cfunc
@nogil
@exceptval(check=False)
def _is_whole_part(start: Text, end: Text) -> bint:
    """JSON wants at least one digit, and no leading zero."""
    return (end - start == 1) | ((end > start) & (start[0] != ord("0")))


@cfunc
@nogil
@exceptval(check=False)
def skip_number(at: Text) -> Text:
    """The end of the number at `at`, or NULL if there is none."""
    # An id ends within one word. So does a short decimal, as in a polygon.
    marks: uint64_t = _non_digits(_digit_values(at))
    point: Text = at + (trailing_zeros(marks) >> 3 if marks else 0)
    if _is_whole_part(at, point):
        if point[0] == ord(","):
            return point
        later: uint64_t = marks & (marks - 1)
        if later and point[0] == ord("."):
            end: Text = at + (trailing_zeros(later) >> 3)
            if end[0] == ord(",") and end > point + 1:
                return end
    return _skip_any_number(at)


@cfunc
@nogil
@exceptval(check=False)
def _skip_any_number(at: Text) -> Text:
    if at[0] == ord("-"):
        return skip_number(at + 1) if _is_digit(at[1]) else NULL
    start: Text = at
    at = _skip_digits(start)
    if not _is_whole_part(start, at):
        return NULL
    if at[0] == ord("."):
        if not _is_digit(at[1]):
            return NULL
        at = _skip_digits(at + 1)
    unused: int64_t = 0
    return _read_exponent(at + 1, address(unused)) if at[0] | 0x20 == ord("e") else at


@cfunc
@nogil
@exceptval(check=False)
def read_number(at: Text, value: cython.pointer[double]) -> Text:
    """Like `skip_number`, and writes the value."""
    # The usual number has a point within its first word. Closing that gap leaves one run of digits.
    values: uint64_t = _digit_values(at)
    point: cython.int = _leading_digits(values)
    if not 0 < point < 8 or (point > 1) & (at[0] == ord("0")):
        return _read_any_number(at, value)
    if at[point] != ord("."):
        if at[point] | 0x20 == ord("e"):
            return _read_any_number(at, value)
        value[0] = cast(int64_t, _eight_digits(values << (64 - 8 * point)))
        return at + point
    before: uint64_t = (cast(uint64_t, 1) << (8 * point)) - 1
    values = (values & before) | (_digit_values(at + 1) & ~before)
    count: cython.int = _leading_digits(values)
    whole: uint64_t
    end: Text
    if count < 8:
        whole, end = _eight_digits(values << (64 - 8 * count)), at + count + 1
    else:
        whole = _eight_digits(values)
        end = _append_digits(at + 9, address(whole))
    digits: Py_ssize_t = end - at - 1
    if digits > point and end[0] | 0x20 != ord("e"):
        value[0] = _scale(whole, digits, point - digits)
        if value[0] >= 0:
            return end
    return _read_any_number(at, value)


@cfunc
@nogil
@exceptval(check=False)
def _read_any_number(at: Text, value: cython.pointer[double]) -> Text:
    if at[0] == ord("-"):
        return _read_negative(at + 1, value)
    start: Text = at
    whole: uint64_t = 0
    at = _append_digits(start, address(whole))
    if not _is_whole_part(start, at):
        return NULL
    whole_end: Text = at
    exponent: int64_t = 0
    if at[0] == ord("."):
        at = _append_digits(at + 1, address(whole))
        exponent = whole_end + 1 - at
        if exponent == 0:
            return NULL
    digits: Py_ssize_t = whole_end - start - exponent
    if at[0] | 0x20 == ord("e"):
        at = _read_exponent(at + 1, address(exponent))
        if at == NULL:
            return NULL
    if digits > WORD_DIGITS:
        digits -= _leading_zero_digits(start)
    value[0] = _scale(whole, digits, exponent)
    if value[0] < 0:
        value[0] = _python_float(start, at)
    return at


@cfunc
@nogil
@exceptval(check=False)
def _read_negative(digits: Text, value: cython.pointer[double]) -> Text:
    end: Text = read_number(digits, value) if _is_digit(digits[0]) else NULL
    # "-0" is an integer, and so has no sign, while "-0.0" keeps its own.
    if end != NULL and not (digits[0] == ord("0") and end == digits + 1):
        value[0] = -value[0]
    return end


@cfunc
@nogil
@exceptval(check=False)
def _leading_zero_digits(at: Text) -> Py_ssize_t:
    zeros: Py_ssize_t = 0
    while at[0] == ord("0") or at[0] == ord("."):
        zeros += at[0] == ord("0")
        at += 1
    return zeros


@cfunc
@nogil
@exceptval(check=False)
@cython.inline
def _scale(whole: uint64_t, digits: Py_ssize_t, exponent: int64_t) -> double:
    """`whole * 10**exponent`, correctly rounded, or -1 where that takes more than a word."""
    if digits <= EXACT_DIGITS and -EXACT_POWER <= exponent <= 0:
        return cast(int64_t, whole) / TENS[-exponent]
    if digits > WORD_DIGITS or not -TABLE_POWER <= exponent <= TABLE_POWER:
        return -1
    if whole == 0:
        return 0
    zeros: cython.int = leading_zeros(whole)
    whole <<= zeros
    upper: uint64_t = POWER_UPPER[exponent + TABLE_POWER]
    product: uint64_t = multiply_high(whole, upper)
    # The top 53 bits are kept and the rest round them. The true product is less than 2 higher.
    dropped: cython.int = 10 + (product >> 63)
    half: uint64_t = cast(uint64_t, 1) << (dropped - 1)
    remainder: uint64_t = product & (2 * half - 1)
    if half - remainder <= 1:
        # So near halfway, 64 more bits are needed. They too are low, by less than 2.
        tail: uint64_t = multiply_high(whole, POWER_LOWER[exponent + TABLE_POWER])
        fraction: uint64_t = whole * upper + tail
        remainder += fraction < tail
        if fraction + 1 <= 1 and remainder + (fraction != 0) == half:
            return -1
    mantissa: uint64_t = (product >> dropped) + (remainder >= half)
    power: int64_t = POWER_EXPONENTS[exponent + TABLE_POWER] + 64 - zeros + dropped + MANTISSA_BITS
    # The mantissa's leading bit, and any carry from rounding, add into the exponent field.
    bits: uint64_t = (cast(uint64_t, power + EXPONENT_BIAS - 1) << MANTISSA_BITS) + mantissa
    result: double = 0
    memcpy(address(result), address(bits), 8)
    return result


@cfunc
@cython.with_gil
@exceptval(check=False)
def _python_float(start: Text, end: Text) -> double:
    return float(cast(cython.p_char, start)[: end - start])
