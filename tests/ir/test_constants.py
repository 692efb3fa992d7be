"""Floats against numpy, and taking constants apart."""

import random

import numpy as np
import pytest

from spirvgen.ir.constants import float_value, i32, leaves, members, narrow_double, substitute
from spirvgen.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, I8, I32, array_type, pointer_type, struct_type
from spirvgen.ir.values import Bytes, Composite, Null, Scalar


def samples(format):
    """Zeros, denormals, the ends of each range, infinities and NaNs, then random bits."""
    rng, one = random.Random(format.text), 1 << format.fraction_bits
    edges = [0, 1, one - 1, one, format.infinity - 1, format.infinity, format.infinity + 1, format.quiet_nan]
    return edges + [bits | format.sign_bit for bits in edges] + [rng.getrandbits(format.bits) for _ in range(2000)]


def as_double(bits, format):
    if format is BFLOAT:
        bits, format = bits << 16, FLOAT
    with np.errstate(invalid="ignore"):
        return np.float64(np.array(bits, f"uint{format.bits}").view(f"float{format.bits}"))


@pytest.mark.parametrize("format", [HALF, BFLOAT, FLOAT, DOUBLE], ids=str)
def test_a_float_survives_the_trip_through_a_double(format):
    for bits in samples(format):
        double = as_double(bits, format)
        assert float_value(bits, format).hex() == double.hex()
        assert np.isnan(double) or narrow_double(int(double.view(np.uint64)), format) == bits


def test_a_signalling_nan_keeps_its_payload():
    assert narrow_double(0xFFF4_0000_2000_0000, FLOAT) == 0xFFA0_0001


def test_members():
    assert [one.bits for one in members(Bytes(array_type(I8, 2), b"\x01\xff"))] == [1, 255]
    number, pointer = members(Null(struct_type([I32, pointer_type(1)])))
    assert (type(number), number.bits, type(pointer)) == (Scalar, 0, Null)


def test_substitution_copies_only_what_changes():
    a, b, c, new = map(i32, range(4))
    pair = array_type(I32, 2)
    whole = Composite(array_type(pair, 2), [Composite(pair, [a, b]), Composite(pair, [b, c])])
    changed = substitute(whole, lambda leaf: new if leaf is c else leaf)
    assert (list(leaves([whole])), list(leaves([changed]))) == ([a, b, b, c], [a, b, b, new])
    assert changed.operands[0] is whole.operands[0]
    assert substitute(whole, lambda leaf: leaf) is whole
