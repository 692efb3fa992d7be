"""Circular functions and their inverses."""

from __future__ import annotations

import math
from functools import reduce
from itertools import pairwise
from typing import Final, NamedTuple

from spirvgen.expand.library.exact import sqrt
from spirvgen.expand.library.pairs import Constant, Pair
from spirvgen.expand.math.fusing import mad
from spirvgen.expand.math.routines import routine
from spirvgen.ir.terms import Term, joined, split_lanes
from spirvgen.ir.types import I32, int_type
from spirvgen.tablegen_data import math_coefficients as table

_NEAR: Final = {32: 2.0**11, 64: 2.0**20}  # by the float's width: up to here, the pieces of pi/2 have exact multiples
_WINDOW_WORDS: Final = 3  # of 2/pi, each as wide as the float
_TWO_OVER_PI: Final = reduce(lambda number, word: number << 64 | word, table.TWO_OVER_PI_WORDS)
_PLACES: Final = 64 * (len(table.TWO_OVER_PI_WORDS) - 1)


def _reduce_near(size: Term) -> Term:
    """Cody and Waite's way to the rest of `size` after whole quarter turns, as two floats, and their number.

    The first two steps are exact. So is the third where much cancels, and elsewhere its error is recovered.
    """
    count = (size * (2 / math.pi)).nearest()
    first, second, third, last = (-piece for piece in table.HALF_PI_PIECES[size.type.bits])
    coarse = mad(count, second, mad(count, first, size))
    high = mad(count, third, coarse)
    return joined([high, mad(count, last, mad(count, third, coarse - high)), count])


def _window(size: Term) -> list[Term]:
    """The bits of 2/pi from the one that the last bit of `size` makes worth 2. Those above give only whole turns."""
    format, width = size.format, size.type.bits

    offset = width - 2 - format.bias - format.fraction_bits

    def word(index: int) -> int:
        return _TWO_OVER_PI >> _PLACES - width * index & (1 << width) - 1

    place = (size.bits >> format.fraction_bits) + offset
    first, shift = place.resized(I32) >> width.bit_length() - 1, place & width - 1
    chosen = [shift.like(word(at)) for at in range(_WINDOW_WORDS + 1)]
    for index in range(1, (2 * format.bias + offset) // width + 1):
        is_it = first.equals(index)
        chosen = [one.unless(is_it, word(index + at)) for at, one in enumerate(chosen)]
    return [high << shift | low.shifted_down(1).shifted_down(shift ^ width - 1) for high, low in pairwise(chosen)]


def _high_word(left: Term, right: Term) -> Term:
    wide = int_type(2 * left.type.bits)
    return (left.resized(wide, False) * right.resized(wide, False)).shifted_down(left.type.bits).resized(left.type)


def _reduce_far(size: Term) -> Term:
    """The same by Payne and Hanek's way: a product with 2/pi in two words, with two bits before the point."""
    width, point = size.type.bits, size.format.fraction_bits
    significand, (first, second, third) = size.bits & (1 << point) - 1 | 1 << point, _window(size)
    middle = significand * second
    low = middle + _high_word(significand, third)
    high = significand * first + _high_word(significand, second) + low.compared("ult", middle).resized(low.type, False)
    flip = high << 2 >> width - 1  # all ones if the next quarter turn is the nearer
    count = high.shifted_down(width - 2) - flip
    high, low = (high ^ flip) & (1 << width - 2) - 1, low ^ flip
    zeros = (high | 1).apply("llvm.ctlz")  # no float cancels much more than this word
    quarter_pi = high.like(table.QUARTER_PI_WORD >> 64 - width)
    radians = _high_word(high << zeros | low.shifted_down(width - zeros), quarter_pi)
    scale = (3 - width - zeros).power_of_two(size).times_sign(flip.as_float(size))
    last = radians & (1 << width - point) - 1
    parts = (one.cast("uitofp", size.type) * scale for one in (radians ^ last, last))
    return joined([*parts, count.resized(I32).to_float(size)])


def _turned(rest: Pair, quarters: Term) -> tuple[Term, Term]:
    """The sine and cosine of `rest`, which is within an eighth of a turn, plus so many quarter turns."""
    r, count = rest.high, quarters.to_integer()
    square = r * r
    sine = r + mad(r * square, square.polynomial(table.SIN), rest.low)
    cosine = 1 + mad(square, mad(square, square.polynomial(table.COS), -0.5), -r * rest.low)
    is_odd, place = (count & 1).equals(1), r.type.bits - 2
    return (
        sine.unless(is_odd, cosine).times_sign((count << place).as_float(r)),
        cosine.unless(is_odd, sine).times_sign((count + 1 << place).as_float(r)),
    )


@routine
def _sincos(a: Term) -> Term:
    size = abs(a)
    is_far = size.bits > a.like(_NEAR[a.type.bits]).bits
    high, low, count = split_lanes(_reduce_near(size).unless_rarely(is_far, lambda: _reduce_far(size)))
    sine, cosine = _turned(Pair(high, low).normalized(), count)
    return joined([one.unless(~a.is_finite, math.nan) for one in (sine.times_sign(a), cosine)])


def sincos(a: Term) -> tuple[Term, Term]:
    sine, cosine = split_lanes(_sincos(a))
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
    return joined([sine.times_sign(a), cosine])


@routine
def sinpi(a: Term) -> Term:
    return split_lanes(_sincospi(a))[0]


@routine
def cospi(a: Term) -> Term:
    return split_lanes(_sincospi(a))[1]


@routine
def tanpi(a: Term) -> Term:
    sine, cosine = split_lanes(_sincospi(a))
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
    return mad(sine * square, square.polynomial(table.ASIN), sine) * unit.per_radian, is_steep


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
    angle = mad(slope * square, square.polynomial(table.ATAN), slope) * unit.per_radian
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
