"""The scanner against `json.loads`: the same bits, or both refuse."""

import json
import math
import random
import struct
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boxscore import InputError
from tests.helpers.json_reference import parsed, scan, scanned

DECOYS = ['}, {"image_id": 1, "bbox": [1, 2, 3, 4]}, {"image_id"', '"}]', "\\", "猫\u2028", "{"]
STYLES = [{}, {"separators": (",", ":")}, {"indent": "\t"}, {"separators": (" ,\r\n", "  :")}]
finite = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(10**25), 10**25)
texts = st.sampled_from(DECOYS) | st.text(max_size=4)
decoy_records = st.just([{"image_id": 9, "bbox": [9, 9, 9, 9]}] * 2)
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | texts | decoy_records,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
records = st.fixed_dictionaries(
    {"image_id": st.integers() | texts, "bbox": st.lists(finite, min_size=4, max_size=4)},
    optional={"area": finite, "bbox_mode": anything, "é": anything},
).flatmap(lambda record: st.permutations(list(record.items())).map(dict))
results = st.lists(records, max_size=4)
datasets = st.fixed_dictionaries({"info": anything, "annotations": results, "after": anything})
documents = st.builds(
    lambda document, style, escape: json.dumps(document, ensure_ascii=escape, **style).encode(),
    results | datasets,
    st.sampled_from(STYLES),
    st.booleans(),
)


@given(documents, st.integers(1, 300), st.sampled_from([1, 3]))
def test_valid_documents(text, block_size, threads):
    assert parsed(text) is not None
    assert scanned(text, block_size, threads) == parsed(text)


@given(documents, st.integers(1, 300), st.integers())
def test_damaged_documents(text, block_size, seed):
    rng = random.Random(seed)
    for _ in range(20):
        at = rng.randrange(len(text))
        patch = rng.choice([b"", *(bytes([c]) for c in b'{}[],:"\\-+.e01 \n\x00\x1f\xff\xc3tN')])
        damaged = text[:at] + patch + text[at + rng.randrange(2) :]
        if (expected := parsed(damaged)) is not NotImplemented:
            assert scanned(damaged, block_size) == expected, damaged


TRICKY = json.dumps(
    {
        "info": -1.5e-7,
        "annotations": [
            {"image_id": DECOYS[0], "bbox": [0.1, 2, -0.0, 1e22], "parts": [{"image_id": 3}] * 3},
            {"image_id": 2, "bbox": [1, 2, 3, 4], "note": "猫", "limit": -math.inf, "area": 7},
            {"bbox": [5, 6, 7, 8], "image_id": 2},
        ],
        "categories": [{"image_id": 0}],
    },
    ensure_ascii=False,
).encode()


@pytest.mark.parametrize("threads", [1, 2])
def test_every_block_size(threads):
    for block_size in range(1, len(TRICKY) + 2):
        assert scanned(TRICKY, block_size, threads) == parsed(TRICKY), block_size


@pytest.mark.parametrize("block_size", [7, 64, 4096])
def test_every_truncation_is_refused(block_size):
    for length in range(len(TRICKY)):
        assert scanned(TRICKY[:length], block_size) is None, length


def near_halfway(value, digits):
    """Decimals just below, and just above or on, the midpoint between two doubles."""
    midpoint = (Fraction(value) + Fraction(math.nextafter(value, math.inf))) / 2
    exponent = math.floor(math.log10(value)) + 1 - digits
    whole = math.ceil(midpoint / Fraction(10) ** exponent)
    return f"{whole - 1}e{exponent}", f"{whole}e{exponent}"


def hard_numbers():
    rng = random.Random(0)
    yield from ["0", "-0", "-0.0", "-0e0", "0e999999999999999999999", "1E+2", "4.9e-324", "1e-400"]
    yield from ["9007199254740993", "18446744073709551616", "1.7976931348623157e308", "1e23"]
    yield from ["0." + "0" * 40 + "123456789", "1" + "0" * 30, "0.1" + "0" * 30, "0." + "0" * 30]
    for _ in range(4000):
        value = rng.uniform(0, 1000) * 10 ** rng.choice([0, 0, -3, -20, 13, 30, -70])
        yield repr(value)
        yield repr(-float(np.float32(value)))
        yield f"{value:.{rng.randrange(25)}f}"
        yield repr(struct.unpack("<d", rng.randbytes(7) + bytes([rng.randrange(127)]))[0])
        yield from near_halfway(value, rng.choice([16, 17, 18, 19, 20, 60]))
        yield from near_halfway(float(rng.randrange(2**50, 2**63)), 19)


def test_numbers_round_as_pythons_do():
    tokens = list(hard_numbers())
    text = "[" + ",".join(f'{{"image_id":1,"bbox":[0,0,0,0],"area":{t}}}' for t in tokens) + "]"
    found = scan(text.encode()).columns["area"].tolist()
    wrong = [t for t, v in zip(tokens, found, strict=True) if v.hex() != float(json.loads(t)).hex()]
    assert not wrong


@pytest.mark.parametrize("token", ["01", "1.", ".5", "+1", "--1", "1e", "1e+", "-", "0x1", "1 2"])
@pytest.mark.parametrize("key", ["area", "other"])
def test_numbers_that_json_forbids(token, key):
    assert scanned(f'[{{"image_id":1,"bbox":[0,0,0,0],"{key}":{token}}}]'.encode()) is None


@pytest.mark.parametrize(
    "text",
    [
        b'[{"' + b"\\" + b'u0069mage_id": 1, "bbox": [1, 2, 3, 4]}]',
        b'[{"image_id": 1, "bbox": [1, 2, 3, 4], "b' + b"\\" + b'u0062ox": [5, 6, 7, 8]}]',
        b'[{"image_id": 1, "bbox": "no", "bbox": [1, 2, 3, 4], "image_id": 2}]',
        b'{"annotations": [{"image_id": 1, "bbox": [1, 2, 3, 4]}], "annotations": []}',
    ],
)
def test_escaped_and_repeated_keys(text):
    assert scanned(text) == parsed(text) is not None


@pytest.mark.parametrize("start", [b"[", b'[{"a":', b'{"info":'])
def test_deep_nesting_is_refused(start):
    with pytest.raises(InputError, match="more than 200 deep"):
        scan(start + b"[" * 1_000_000)


def test_a_syntax_error_is_located():
    good = b'{"image_id": 1, "bbox": [1, 2, 3, 4]}, '
    text = b"[" + good * 500 + b"{'image_id': 1}, " + good * 500
    place = text.index(b"'")
    with pytest.raises(InputError, match=f"byte {place:,}: found .+image_id"):
        scan(text, block_size=1000, threads=2)


def test_a_bad_record_is_refused_even_in_a_list_that_a_later_one_hides():
    with pytest.raises(InputError, match='annotation 1: "bbox" is missing'):
        scan(b'{"annotations": [{"image_id": 1}], "annotations": []}')
