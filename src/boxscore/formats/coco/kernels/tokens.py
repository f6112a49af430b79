"""Checks and skips JSON values, accepting what `json.loads` accepts.

Functions take a position and return the one after the value, or NULL with `notes.failed_at` set.
The text ends in zero bytes, which nothing accepts, so no function needs to know its length.
"""

import cython
from cython import NULL, Py_ssize_t, address, bint, cfunc, declare, exceptval, nogil, pointer
from cython.cimports.boxscore.formats.coco.kernels.numbers import skip_number
from cython.cimports.boxscore.formats.coco.kernels.tokens import Notes
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Text, trailing_zeros
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcmp, memcpy, strlen

PADDING = 32
MAX_DEPTH = 200

DEPTH_LIMIT = declare(cython.int, MAX_DEPTH)
LOW_BITS = declare(uint64_t, 0x0101010101010101)
HIGH_BITS = declare(uint64_t, 0x8080808080808080)


def find_value_end(text: Bytes, start: Py_ssize_t) -> tuple:
    """`(position, complete, too_deep)`: where the value at `start` ends, or where it fails."""
    notes = declare(Notes, Notes(NULL, False, False, False))
    origin: Text = address(text[0])
    with nogil:
        end: Text = skip_value(origin + start, address(notes))
    return (notes.failed_at if end == NULL else end) - origin, end != NULL, notes.too_deep


@cfunc
@nogil
@exceptval(check=False)
def skip_space(at: Text) -> Text:
    while at[0] <= ord(" ") and at[0] in b" \n\r\t":
        at += 1
    return at


@cfunc
@nogil
@exceptval(check=False)
def _fail(at: Text, notes: pointer[Notes]) -> Text:
    notes.failed_at = at
    return NULL


@cfunc
@nogil
@exceptval(check=False)
def skip_value(at: Text, notes: pointer[Notes]) -> Text:
    return _skip_nested(at, notes, 0)


@cfunc
@nogil
@exceptval(check=False)
def _skip_nested(at: Text, notes: pointer[Notes], depth: cython.int) -> Text:
    if at[0] == ord('"'):
        return skip_string(at, notes)
    if at[0] == ord("[") or at[0] == ord("{"):
        return _skip_container(at, notes, depth + 1)
    end: Text = skip_number(at)
    return _skip_literal(at, notes) if end == NULL else end


@cfunc
@nogil
@exceptval(check=False)
def _skip_container(at: Text, notes: pointer[Notes], depth: cython.int) -> Text:
    if depth > DEPTH_LIMIT:
        notes.too_deep = True
        return _fail(at, notes)
    keyed: bint = at[0] == ord("{")
    closer: cython.uchar = ord("}") if keyed else ord("]")
    at = skip_space(at + 1)
    if at[0] == closer:
        return at + 1
    while True:
        at = _skip_key(at, notes) if keyed else _skip_numbers(at)
        if at != NULL:
            at = _skip_nested(at, notes, depth)
        if at == NULL:
            return NULL
        at = skip_space(at)
        if at[0] != ord(","):
            return at + 1 if at[0] == closer else _fail(at, notes)
        at = skip_space(at + 1)


@cfunc
@nogil
@exceptval(check=False)
def _skip_numbers(at: Text) -> Text:
    """Hurries through polygons and poses, up to an item that is not a number before a comma."""
    while True:
        end: Text = skip_number(at)
        if end == NULL or end[0] != ord(","):
            return at
        if end[1] > ord(" "):
            at = end + 1
        elif end[1] == ord(" ") and end[2] > ord(" "):
            at = end + 2
        else:
            at = skip_space(end + 1)


@cfunc
@nogil
@exceptval(check=False)
def _skip_key(at: Text, notes: pointer[Notes]) -> Text:
    at = skip_string(at, notes)
    if at == NULL:
        return NULL
    at = skip_space(at)
    return skip_space(at + 1) if at[0] == ord(":") else _fail(at, notes)


@cfunc
@nogil
@exceptval(check=False)
def _skip_literal(at: Text, notes: pointer[Notes]) -> Text:
    literals = declare(
        cython.p_const_char[6], [b"null", b"true", b"false", b"NaN", b"Infinity", b"-Infinity"]
    )
    i: Py_ssize_t
    for i in range(6):
        if memcmp(at, literals[i], strlen(literals[i])) == 0:
            return at + strlen(literals[i])
    # Point past any part of a number, so that one cut short by the end of a block shows as such.
    while at[0] in b"0123456789+-.eE":
        at += 1
    return _fail(at, notes)


@cfunc
@nogil
@exceptval(check=False)
def _special_bytes(at: Text) -> uint64_t:
    """Of 8 bytes, marks the first quote, backslash, control or non-ASCII one, and maybe more."""
    word: uint64_t = 0
    memcpy(address(word), at, 8)
    quotes: uint64_t = word ^ (LOW_BITS * ord('"'))
    backslashes: uint64_t = word ^ (LOW_BITS * ord("\\"))
    below: uint64_t = (quotes - LOW_BITS) | (backslashes - LOW_BITS) | (word - LOW_BITS * ord(" "))
    return (below | word) & HIGH_BITS


@cfunc
@nogil
@exceptval(check=False)
def skip_string(at: Text, notes: pointer[Notes]) -> Text:
    """Leaves the check of non-ASCII bytes to the caller, and notes that there are some."""
    if at[0] != ord('"'):
        return _fail(at, notes)
    at += 1
    while True:
        special: uint64_t = _special_bytes(at)
        if not special:
            at += 8
            continue
        at += trailing_zeros(special) >> 3
        if at[0] == ord('"'):
            return at + 1
        if at[0] >= 0x80:
            notes.non_ascii = True
            at += 1
        elif at[0] == ord("\\") and _escape_length(at):
            notes.escaped = True
            at += _escape_length(at)
        else:
            return _fail(at, notes)


@cfunc
@nogil
@exceptval(check=False)
def _escape_length(at: Text) -> Py_ssize_t:
    """0 if the escape is not valid."""
    if at[1] != ord("u"):
        return 2 if at[1] in b'"\\/bfnrt' else 0
    i: Py_ssize_t
    for i in range(2, 6):
        if at[i] not in b"0123456789abcdefABCDEF":
            return 0
    return 6
