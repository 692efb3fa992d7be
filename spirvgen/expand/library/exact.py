"""Functions whose result is exact or rounded once, and roots. Those that work on the bits never flush a denormal."""

from __future__ import annotations

import math
from typing import Final

from spirvgen.expand.math.packing import is_ordinary, pack, unpack
from spirvgen.expand.math.routines import routine
from spirvgen.ir.constants import float_value
from spirvgen.ir.terms import Term, joined, repeat, split_lanes
from spirvgen.ir.types import FLOAT, I32
from spirvgen.ir.values import Instruction, Scalar, Value

_FAR: Final = 1 << 14  # as an exponent: beyond the range of any product
_DEEPEST: Final = 6  # of the operands that are searched for a bound


def is_negligible(a: Term) -> Term:
    """Whether `a` is lost beside 1, with some bits to spare."""
    return abs(a) < 2.0 ** -(a.format.fraction_bits + 7)


def scaled(a: Term, power: Term) -> Term:
    """a 2^power, which overflows and underflows as it should. OpenCL and CUDA let only a float be flushed."""
    if a.format is not FLOAT:
        return ldexp(a, power)
    half = power >> 1
    return a * half.power_of_two(a) * (power - half).power_of_two(a)


def round_away(a: Term) -> Term:
    whole = a.truncated()
    return whole.unless(abs(a - whole) >= 0.5, abs(whole) + 1).with_sign(a)


@routine
def ldexp(a: Term, power: Term) -> Term:
    significand, exponent = unpack(a)
    result = pack(significand, exponent + power.at_least(-_FAR).at_most(_FAR).resized(exponent.type), a)
    return a.unless(is_ordinary(a), result)


def frexp(a: Term) -> tuple[Term, Term]:
    (significand, exponent), point, ordinary = unpack(a), a.format.fraction_bits, is_ordinary(a)
    fraction = (significand + (a.format.bias - 2 << point)).as_float(a).with_sign(a)
    return a.unless(ordinary, fraction), (exponent + (point + 1)).unless(~ordinary, 0).resized(I32)


def ilogb(a: Term) -> Term:
    return (frexp(a)[1] - 1).unless(a.is_zero, -(1 << 31)).unless(~a.is_finite, (1 << 31) - 1)


def logb(a: Term) -> Term:
    return ilogb(a).to_float(a).unless(a.is_zero, -math.inf).unless(~a.is_finite, abs(a))


def modf(a: Term) -> tuple[Term, Term]:
    whole = a.truncated()
    return a.unless(abs(a) >= 1, a - whole).unless(a.is_infinite, 0).with_sign(a), whole


def fract(a: Term) -> tuple[Term, Term]:
    whole = a.apply("glsl.Floor")
    below_one = 1 - 2.0 ** -(a.format.fraction_bits + 1)
    fraction = (a - whole).at_most(below_one).unless(a.is_infinite | a.is_zero, a.like(0).with_sign(a))
    return fraction.unless(a.is_nan, a), whole


def nextafter(a: Term, target: Term) -> Term:
    is_outward = (a.has_sign ^ ~target.has_sign) & (abs(target).bits > abs(a).bits)
    step = (a.bits - 1).unless(is_outward, a.bits + 1).unless(a.is_zero, target.bits & a.format.sign_bit | 1)
    is_there = a.bits.equals(target.bits) | a.is_zero & target.is_zero
    return step.as_float(a).unless(is_there, target).unless(a.is_nan | target.is_nan, math.nan)


def _divide(a: Term, b: Term, to_nearest: bool) -> tuple[Term, Term]:
    """Long division: the remainder, and the last bits of the quotient's magnitude."""
    (dividend, high), (half_divisor, low) = unpack(a), unpack(b)
    divisor, places, room = half_divisor << 1, high - low + 1, a.format.bits - a.format.fraction_bits - 2

    def iteration(rest: Term, quotient: Term, left: Term) -> tuple[list[Term], Term]:
        step = left.at_most(room)
        digit = (rest << step) / divisor
        return [(rest << step) - digit * divisor, (quotient << step) + digit, left - step], left > room

    rest, quotient, _ = repeat([dividend, dividend.like(0), places.at_least(0)], iteration)
    sign = a
    if to_nearest:
        is_over = rest + (quotient & 1) > half_divisor
        rest, quotient = rest.unless(is_over, divisor - rest), quotient.unless(is_over, quotient + 1)
        sign = (a.bits ^ a.bits.like(0).unless(is_over, a.format.sign_bit)).as_float(a)
    is_small, is_undefined = (places < 0) | b.is_infinite, ~a.is_finite | b.is_zero | b.is_nan
    result = pack(rest, low - 1, sign).unless(is_small, a).unless(is_undefined, math.nan)
    return result, quotient.unless(is_small | is_undefined, 0)


@routine
def fmod(a: Term, b: Term) -> Term:
    return _divide(a, b, to_nearest=False)[0]


@routine
def _remquo(a: Term, b: Term) -> Term:
    rest, quotient = _divide(a, b, to_nearest=True)
    return joined([rest.bits, (quotient & 0x7F).negated_if(a.has_sign ^ b.has_sign)])


def remquo(a: Term, b: Term) -> tuple[Term, Term]:
    bits, quotient = split_lanes(_remquo(a, b))
    return bits.as_float(a), quotient.resized(I32)


@routine
def remainder(a: Term, b: Term) -> Term:
    return remquo(a, b)[0]


def _at_least(value: Value, depth: int = _DEEPEST) -> float:
    """A bound on a sum of squares and constants, which a root is most often taken of."""
    if isinstance(value, Scalar) and (number := float_value(value.bits, FLOAT)) >= 0:
        return number
    if not (isinstance(value, Instruction) and depth):
        return -math.inf
    if value.op in ("fmul", "glsl.Fma", "spirv.FmaKHR", "spirv.Dot") and value.operands[0] is value.operands[1]:
        return sum(_at_least(addend, depth - 1) for addend in value.operands[2:])
    return sum(_at_least(one, depth - 1) for one in value.operands) if value.op == "fadd" else -math.inf


def sqrt(a: Term) -> Term:
    """Vulkan promises a double only the precision of a float, and nothing for a negative number."""
    if a.format is not FLOAT:
        return a.apply("ieee.sqrt")
    root = a.apply("glsl.Sqrt")
    return root if _at_least(a.value) >= 0 else root.unless(a < 0, math.nan)


def rsqrt(a: Term) -> Term:
    if a.format is not FLOAT:
        return 1 / sqrt(a)
    root = a.apply("glsl.InverseSqrt")
    if _at_least(a.value) >= 2.0**-126:
        return root
    return root.unless(a < 0, math.nan).unless(a.is_zero, a.like(math.inf).with_sign(a))


def fdim(a: Term, b: Term) -> Term:
    return (a - b).unless(a <= b, 0)


def maxmag(a: Term, b: Term) -> Term:
    return a.at_least(b).unless(abs(a) > abs(b), a).unless(abs(b) > abs(a), b)


def minmag(a: Term, b: Term) -> Term:
    return a.at_most(b).unless(abs(a) < abs(b), a).unless(abs(b) < abs(a), b)


def sign(a: Term) -> Term:
    return a.like(1).with_sign(a).unless(a.is_zero, a).unless(a.is_nan, 0)
