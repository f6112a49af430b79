"""Passes over the values that the scanner has found but not read."""

import numpy as np
from cython import Py_ssize_t, address, cast, nogil, p_char, uchar
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Spans, Text
from cython.cimports.boxscore.tables.kernels.interning import fingerprint
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcpy


def as_json_list(text: Bytes, spans: Spans) -> bytes:
    """The text of a list of the values, with null for those that are absent."""
    out: uchar[::1] = np.empty(np.sum(spans[:, 1]) + len("null,") * len(spans) + 2, np.uint8)
    out[0] = ord("[")
    null: Text = b"null"
    end: Py_ssize_t = 1
    row: Py_ssize_t
    with nogil:
        for row in range(spans.shape[0]):
            value: Text = address(text[spans[row, 0]]) if spans[row, 1] else null
            length: Py_ssize_t = spans[row, 1] or 4
            memcpy(address(out[end]), value, length)
            out[end + length] = ord(",")
            end += length + 1
    end = max(end, 2)
    out[end - 1] = ord("]")
    return cast(p_char, address(out[0]))[:end]


def fingerprints(text: Bytes, spans: Spans):
    """A word for each value that is neither absent nor null."""
    result = np.empty(spans.shape[0], np.uint64)
    words: uint64_t[::1] = result
    count: Py_ssize_t = 0
    row: Py_ssize_t
    with nogil:
        for row in range(spans.shape[0]):
            value: Text = address(text[spans[row, 0]])
            if spans[row, 1] and value[0] != ord("n"):
                words[count] = fingerprint(value, spans[row, 1])
                count += 1
    return result[:count]
