"""IEEE 754's operations on doubles in integer arithmetic, rounded to nearest, with denormals.

A double appears here only to be taken apart or put together. An exponent is an i32, as 64 bits may be emulated too.
Division, the square root and `fma` are the math library's, which already work in integers.
"""

from __future__ import annotations

from typing import Final

from spirvgen.expand.library.comparisons import compare, is_nan, magnitude
from spirvgen.expand.math.packing import pack, shifted_to_odd, unpack
from spirvgen.expand.math.routines import routine
from spirvgen.ir.terms import Term
from spirvgen.ir.types import DOUBLE, FLOAT, I32, I64

_POINT: Final = DOUBLE.fraction_bits
_SPARE: Final = 62 - _POINT  # the bits that decide the rounding, when the leading one is bit 62
_WORD: Final = (1 << 32) - 1
_QUIET: Final = DOUBLE.quiet_nan - DOUBLE.infinity


def _long(number: Term) -> Term:
    return number.resized(I64, signed=False)


def _leading_zeros(number: Term) -> Term:
    return number.apply("llvm.ctlz").resized(I32)


def _split(size: Term) -> tuple[Term, Term]:
    """The significand and the biased exponent of a magnitude. A denormal has the exponent 1 and no leading bit."""
    below = (size >> _POINT).resized(I32).at_least(1) - 1
    return size - (_long(below) << _POINT), below + 1


def _rounded(significand: Term, exponent: Term) -> Term:
    """The inverse of `_split`, with `_SPARE` more bits. The leading bit and any carry add to the exponent's field."""
    nearest = (significand + ((1 << _SPARE - 1) - 1) + (significand >> _SPARE & 1)).shifted_down(_SPARE)
    return (nearest + (_long(exponent - 1) << _POINT)).unless(exponent > 2 * DOUBLE.bias, DOUBLE.infinity)


def _double(size: Term, signed: Term) -> Term:
    """With the top bit of `signed` as its sign."""
    return (size | signed & DOUBLE.sign_bit).cast("bitcast", DOUBLE)


def _by_size(a: Term, b: Term) -> tuple[Term, Term, Term]:
    """The larger magnitude, the smaller one, and whether the larger is that of `b`."""
    first, second = magnitude(a), magnitude(b)
    is_second = second > first
    return first.unless(is_second, second), second.unless(is_second, first), is_second


def _or_special(size: Term, large: Term, is_invalid: Term) -> Term:
    """An infinity stays one unless the operation is invalid, and a NaN keeps its payload."""
    special = large.unless(is_invalid | (large > DOUBLE.infinity), large | _QUIET)
    return size.unless(large >= DOUBLE.infinity, special)


@routine
def add(a: Term, b: Term) -> Term:
    large, small, is_second = _by_size(a, b)
    (left, exponent), (right, lower), is_difference = _split(large), _split(small), (a.bits ^ b.bits) < 0
    total = (left << _SPARE - 1) + shifted_to_odd(right << _SPARE - 1, exponent - lower).negated_if(is_difference)
    shift, is_zero = (_leading_zeros(total) - 1).at_most(exponent), total.equals(0)
    size = _rounded(total << _long(shift), exponent + 1 - shift).unless(is_zero, 0)
    sign = a.bits.unless(is_second, b.bits).unless(is_zero, a.bits & b.bits)
    return _double(_or_special(size, large, is_zero), sign)


@routine
def multiply(a: Term, b: Term) -> Term:
    """Only the smaller factor is normalized: if the larger is a denormal too, the product vanishes anyway."""
    large, small, _ = _by_size(a, b)
    (left, exponent), (right, lower) = _split(large), _split(small)
    shift = _leading_zeros(right) - (63 - _POINT)
    (left_high, left_low), (right_high, right_low) = ((one >> 32, one & _WORD) for one in (left, right << _long(shift)))
    low = left_low * right_low
    middle = left_high * right_low + left_low * right_high + low.shifted_down(32)
    is_inexact = (low.resized(I32) | middle.resized(I32) & (1 << _SPARE) - 1).differs(0)
    product = (left_high * right_high << 32 - _SPARE) + (middle >> _SPARE) | _long(is_inexact)  # in 63 or 64 bits
    is_long = product < 0
    product = product.unless(is_long, product.shifted_down(1) | product & 1)
    exponent += lower - shift - DOUBLE.bias + is_long.resized(I32, signed=False)
    size = _rounded(shifted_to_odd(product, (1 - exponent).at_least(0)), exponent.at_least(1))
    return _double(_or_special(size.unless(small.equals(0), 0), large, small.equals(0)), a.bits ^ b.bits)


@routine
def floor(a: Term) -> Term:
    size = magnitude(a)
    exponent = (size >> _POINT).resized(I32) - DOUBLE.bias
    fraction = a.bits.like((1 << _POINT) - 1) >> _long(exponent.at_least(0).at_most(_POINT))
    whole = size.unless(a.has_sign, size + fraction) & ~fraction
    small = size.like(0).unless(a.is_negative, a.like(1).bits)
    return _double(whole.unless(exponent < 0, small), a.bits)


def minimum(a: Term, b: Term) -> Term:
    return a.unless(compare("olt", b, a) | is_nan(a), b)


def maximum(a: Term, b: Term) -> Term:
    return a.unless(compare("ogt", b, a) | is_nan(a), b)


# Conversions


@routine
def from_unsigned(number: Term) -> Term:
    zeros, width = _leading_zeros(number | 1), number.type.bits
    normal, exponent = number << zeros.resized(number.type), DOUBLE.bias + width - 1 - zeros
    if width <= _POINT:
        size = (_long(normal) << _POINT + 1 - width) + (_long(exponent - 1) << _POINT)
    else:
        size = _rounded(normal.shifted_down(1) | normal & 1, exponent)
    return size.unless(number.equals(0), 0).cast("bitcast", DOUBLE)


@routine
def to_integer(a: Term) -> Term:
    """Toward zero, and modulo 2^64. What is out of range gives some number."""
    exponent = (magnitude(a) >> _POINT).resized(I32) - DOUBLE.bias
    whole = (a.bits << 63 - _POINT | DOUBLE.sign_bit).shifted_down(_long(63 - exponent & 63))
    return whole.unless(exponent < 0, 0).negated_if(a.has_sign)


@routine
def extend(a: Term) -> Term:
    (significand, exponent), point = unpack(a), a.format.fraction_bits
    below = (exponent + (point + DOUBLE.bias - 1)).unless(magnitude(a) >= a.format.infinity, 2 * DOUBLE.bias)
    size = (_long(significand) << _POINT - point) + (_long(below) << _POINT)
    return _double(size.unless(is_nan(a), size | _QUIET).unless(a.is_zero, 0), a.bits.resized(I64))


@routine
def truncate(a: Term) -> Term:
    (significand, exponent), dropped = _split(magnitude(a)), _POINT - 30
    short = (significand >> dropped).resized(I32) | (significand.resized(I32) & (1 << dropped) - 1).at_most(1)
    sign = (a.bits >> 32).resized(I32).cast("bitcast", FLOAT)
    nan = ((significand >> _POINT - FLOAT.fraction_bits).resized(I32) | FLOAT.quiet_nan).as_float(sign).with_sign(sign)
    return pack(short, exponent + (dropped - DOUBLE.bias - _POINT), sign).unless(is_nan(a), nan)
