"""Circular functions and their inverses."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Final, NamedTuple

from spirvgen.expand.math.packing import unpack
from spirvgen.expand.math.routines import joined, lanes, routine
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I32, I64, int_type
from spirvgen.tablegen_data import math_coefficients as table
from spirvgen.vulkan.math.exact import sqrt
from spirvgen.vulkan.math.pairs import Constant, Pair, exact_sum

# By the float's width: up to where the pieces of pi/2 have exact multiples, and how much of 2/pi is needed beyond.
_NEAR: Final = {32: 2.0**11, 64: 2.0**20}
_WINDOW_WORDS: Final = {32: 2, 64: 3}


def _reduce_near(size: Term) -> Term:
    """Cody and Waite's way to the rest of `size` after whole quarter turns, as a pair, and their number."""
    count = (size * (2 / math.pi)).nearest()
    first, second, third, last = (count * -piece for piece in table.HALF_PI_PIECES[size.type.bits])
    coarse = exact_sum(size + first, second)
    rest = exact_sum(coarse.high, third).plus_small(coarse.low + last)
    return joined(rest.high, rest.low, count)


def _window(exponent: Term, words: int, highest_exponent: int) -> Term:
    """The bits of 2/pi from the one that 2^exponent makes worth 2. Those above it give only whole turns."""
    start = exponent.resized(I32) + 62
    first, shift = start >> 6, (start & 63).resized(I64)
    chosen = [shift.like(word) for word in table.TWO_OVER_PI_WORDS[: words + 1]]
    for index in range(1, (highest_exponent + 62) // 64 + 1):
        is_it = first.equals(index)
        chosen = [word.unless(is_it, table.TWO_OVER_PI_WORDS[index + at]) for at, word in enumerate(chosen)]
    window = shift.like(0).resized(int_type(64 * words))
    for word, following in pairwise(chosen):
        window = window << 64 | word.apply("llvm.fshl", following, shift).resized(window.type, signed=False)
    return window


def _reduce_far(size: Term) -> Term:
    """The same by Payne and Hanek's way: a product with 2/pi in fixed point, with two bits before the point."""
    (significand, exponent), precision = unpack(size), size.format.fraction_bits + 1
    window = _window(exponent, _WINDOW_WORDS[size.type.bits], size.format.bias + 1 - precision)
    turns, width, narrow = window * significand.resized(window.type, signed=False), window.type.bits, exponent.type
    fraction = turns << 2
    is_negative = fraction < 0
    count = turns.shifted_down(width - 2).resized(narrow) + is_negative.resized(narrow, signed=False)
    magnitude = fraction.negated_if(is_negative)
    zeros = (magnitude | 1).apply("llvm.ctlz")
    normal, scale = magnitude << zeros, (-zeros.resized(narrow)).power_of_two(size).negated_if(is_negative)
    high, low = (
        (normal.shifted_down(width - end).resized(narrow) & (1 << precision) - 1).to_float(size) * 2.0**-end * scale
        for end in (precision, 2 * precision)
    )
    rest = Pair(high, low) * Pair.constant(table.HALF_PI, size)
    return joined(rest.high, rest.low, count.to_float(size))


def _turned(rest: Pair, quarters: Term) -> tuple[Term, Term]:
    """The sine and cosine of `rest`, which is within an eighth of a turn, plus so many quarter turns."""
    r, count = rest.high, quarters.to_integer()
    square = r * r
    sine = r + (r * square * square.polynomial(table.SIN) + rest.low)
    cosine = 1 - (0.5 * square - (square * square * square.polynomial(table.COS) - r * rest.low))
    is_odd = (count & 1).equals(1)
    return (
        sine.unless(is_odd, cosine).negated_if((count & 2).equals(2)),
        cosine.unless(is_odd, sine).negated_if((count + 1 & 2).equals(2)),
    )


@routine
def _sincos(a: Term) -> Term:
    size = abs(a)
    high, low, count = lanes(_reduce_near(size).unless_rarely(size > _NEAR[a.type.bits], lambda: _reduce_far(size)))
    sine, cosine = _turned(Pair(high, low), count)
    return joined(*(one.unless(~a.is_finite, math.nan) for one in (sine.times_sign(a), cosine)))


def sincos(a: Term) -> tuple[Term, Term]:
    sine, cosine = lanes(_sincos(a))
    return sine, cosine


@routine
def sin(a: Term) -> Term:
    return sincos(a)[0]


@routine
def cos(a: Term) -> Term:
    return sincos(a)[1]


@routine
def tan(a: Term) -> Term:
    sine, cosine = sincos(a)
    return sine / cosine


@routine
def _sincospi(a: Term) -> Term:
    size = abs(a).at_most(2.0 ** (a.format.fraction_bits + 1))  # from there on, every float is even
    count = (2 * size).nearest()
    rest = (Pair.constant(table.PI, a) * (size - 0.5 * count)).unless(size < 2.0**-60, Pair.of(size * math.pi))
    sine, cosine = (one.unless(one.is_zero, 0).unless(~a.is_finite, math.nan) for one in _turned(rest, count))
    return joined(sine.times_sign(a), cosine)


@routine
def sinpi(a: Term) -> Term:
    return lanes(_sincospi(a))[0]


@routine
def cospi(a: Term) -> Term:
    return lanes(_sincospi(a))[1]


@routine
def tanpi(a: Term) -> Term:
    sine, cosine = lanes(_sincospi(a))
    return sine / cosine


class _Unit(NamedTuple):
    """What an angle is measured in."""

    per_radian: float
    quarter_turn: Constant

    def short_of(self, quarters: int, angle: Term) -> Term:
        whole = Pair.constant((quarters * self.quarter_turn[0], quarters * self.quarter_turn[1]), angle)
        return whole.high - (angle - whole.low)


_RADIANS: Final = _Unit(1, table.HALF_PI)
_HALF_TURNS: Final = _Unit(1 / math.pi, (0.5, 0))


def _small_arcsine(a: Term, unit: _Unit) -> tuple[Term, Term]:
    """asin |a| up to 1/2. Beyond that, as the second result says, it is half of acos |a|."""
    size = abs(a)
    is_steep = size > 0.5
    square = (a * a).unless(is_steep, 0.5 - 0.5 * size)
    sine = size.unless(is_steep, sqrt(square))
    return (sine + sine * square * square.polynomial(table.ASIN)) * unit.per_radian, is_steep


def _arcsine(a: Term, unit: _Unit) -> Term:
    angle, is_steep = _small_arcsine(a, unit)
    return angle.unless(is_steep, unit.short_of(1, 2 * angle)).with_sign(a)


def _arccosine(a: Term, unit: _Unit) -> Term:
    angle, is_steep = _small_arcsine(a, unit)
    steep = (2 * angle).unless(a.has_sign, unit.short_of(2, 2 * angle))
    return unit.short_of(1, angle.with_sign(a)).unless(is_steep, steep)


def _arctangent(y: Term, x: Term, unit: _Unit) -> Term:
    rise, run = abs(y), abs(x)
    small, large = rise.at_most(run), rise.at_least(run)
    scale = large.like(1).unless(large > 2.0**100, 0.25)  # Vulkan's division promises nothing for the largest divisors
    slope = (small * scale) / (large * scale)
    square = slope * slope
    angle = (slope + slope * square * square.polynomial(table.ATAN)) * unit.per_radian
    angle = angle.unless(rise.equals(run), unit.quarter_turn[0] / 2).unless(small.equals(0), 0)
    angle = angle.unless(rise > run, unit.short_of(1, angle))
    return angle.unless(x.has_sign, unit.short_of(2, angle)).with_sign(y).unless(y.is_nan | x.is_nan, math.nan)


@routine
def asin(a: Term) -> Term:
    return _arcsine(a, _RADIANS)


@routine
def asinpi(a: Term) -> Term:
    return _arcsine(a, _HALF_TURNS)


@routine
def acos(a: Term) -> Term:
    return _arccosine(a, _RADIANS)


@routine
def acospi(a: Term) -> Term:
    return _arccosine(a, _HALF_TURNS)


@routine
def atan2(y: Term, x: Term) -> Term:
    return _arctangent(y, x, _RADIANS)


@routine
def atan2pi(y: Term, x: Term) -> Term:
    return _arctangent(y, x, _HALF_TURNS)


def atan(a: Term) -> Term:
    return atan2(a, a.like(1))


def atanpi(a: Term) -> Term:
    return atan2pi(a, a.like(1))
