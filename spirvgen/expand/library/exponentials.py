"""Exponentials, logarithms, powers and hyperbolic functions."""

from __future__ import annotations

import math
from typing import Final

from spirvgen.expand.library.exact import is_negligible, scaled, sqrt
from spirvgen.expand.library.pairs import Pair, exact_sum, halves, in_pieces, multiple
from spirvgen.expand.math.fusing import mad
from spirvgen.expand.math.packing import is_ordinary
from spirvgen.expand.math.routines import routine
from spirvgen.ir.terms import Term, joined, split_lanes
from spirvgen.ir.types import FLOAT, I32
from spirvgen.tablegen_data import math_coefficients as table

# By the float's width
_SATURATED: Final = {32: 20.0, 64: 40.0}  # from here on, e^-a is lost beside 1
_LARGE: Final = {32: 2.0**20, 64: 2.0**40}  # from here on, 1 is lost beside a^2


def _clamped(a: Term, limit: float) -> Term:
    """By the bits, so that a NaN needs no care: it gives one of the limits."""
    return a.bits.at_most(a.like(limit).bits).apply("llvm.umin", a.like(-limit).bits).as_float(a)


def _doublings(a: Term) -> Term:
    return (a * table.LOG2_E[0]).nearest()


def _excess(rest: Term) -> Term:
    """exp(rest) - 1, within half of log 2."""
    return mad(rest * rest, rest.polynomial(table.EXP), rest)


def _reduce(a: Term) -> tuple[Term, Term]:
    """An integer k and a small m, with exp a = 2^k (1 + m)."""
    bounded = _clamped(a, a.format.bias)
    count, (short, long) = _doublings(bounded), in_pieces(table.LN_2, a)
    return count.to_integer(), _excess(mad(count, -long, mad(count, -short, bounded)))


def _scaled(power: Term, excess: Term) -> Term:
    return scaled(1 + excess, power)


def reduce_pair(a: Pair) -> tuple[Term, Term]:
    """As `_reduce`. The low part may be as much as a thousandth of the high one."""
    total = a.high + a.low
    bounded = _clamped(total, total.format.bias)
    count, (short, long) = _doublings(bounded), in_pieces(table.LN_2, total)
    head, tail = mad(count, -short, a.high), mad(count, -long, a.low)
    rest = head + tail
    excess = head + mad(rest * rest, rest.polynomial(table.EXP), tail)
    return count.to_integer(), excess.unless(bounded.bits.differs(total.bits), 0)


def exp_of_pair(a: Pair) -> Term:
    return _scaled(*reduce_pair(a))


@routine
def exp(a: Term) -> Term:
    return _scaled(*_reduce(a)).unless(a.is_nan, a)


@routine
def exp2(a: Term) -> Term:
    bounded = _clamped(a, 1.5 * a.format.bias)
    count = bounded.nearest()
    return _scaled(count.to_integer(), _excess((bounded - count) * table.LN_2[0])).unless(a.is_nan, a)


@routine
def exp10(a: Term) -> Term:
    return exp_of_pair(Pair.constant(table.LN_10, a) * _clamped(a, a.format.bias)).unless(a.is_nan, a)


@routine
def expm1(a: Term) -> Term:
    power, excess = _reduce(a.at_least(-_SATURATED[a.type.bits]))
    scale = power.power_of_two(a)
    result = mad(scale, excess, scale - 1).unless(a > _SATURATED[a.type.bits], _scaled(power, excess))
    return result.unless(a.is_nan | is_negligible(a), a)


def _decompose(a: Term) -> tuple[Term, Term]:
    """A whole k and an exact f, with |a| = 2^k (1 + f) and 1 + f between the roots of 1/2 and 2."""
    format, size = a.format, abs(a).bits
    is_denormal = size < 1 << format.fraction_bits  # then the bits, as an integer, are a multiple of it
    normal = size.unless(is_denormal, size.to_float(a).bits)
    power = normal - a.like(math.sqrt(0.5)).bits >> format.fraction_bits
    start = a.like(0).unless(is_denormal, 1 - format.bias - format.fraction_bits)
    return power.resized(I32).to_float(a) + start, (normal - (power << format.fraction_bits)).as_float(a) - 1


def _shortfall(f: Term) -> Term:
    """f - log(1 + f). The logarithm is 2 atanh s for s = f / (2 + f), and 2s = f - sf."""
    s = f / (2 + f)
    square = s * s
    return s * mad(-square, square.polynomial(table.LOG), f)


def _log_at_the_edges(a: Term, result: Term) -> Term:
    return result.unless(~a.is_finite, a).unless(a.has_sign, math.nan).unless(a.is_zero, -math.inf)


def _natural_log(a: Term, correction: Term | None = None) -> Term:
    count, f = _decompose(a)
    short, long = in_pieces(table.LN_2, a)
    low = mad(count, long, -_shortfall(f) if correction is None else correction - _shortfall(f))
    return _log_at_the_edges(a, mad(count, short, f + low))


@routine
def log(a: Term) -> Term:
    return _natural_log(a)


@routine
def log2(a: Term) -> Term:
    (count, f), factor = _decompose(a), Pair.constant(table.LOG2_E, a)
    return _log_at_the_edges(a, count + mad(f, factor.high, mad(f, factor.low, -_shortfall(f) * factor.high)))


@routine
def log10(a: Term) -> Term:
    """In pairs, so that a power of ten gives a whole number."""
    count, f = _decompose(a)
    fraction = Pair.constant(table.LOG10_E, a) * Pair(f, -_shortfall(f)).normalized()
    return _log_at_the_edges(a, (multiple(count, table.LOG10_2) + fraction).high)


@routine
def log1p(a: Term) -> Term:
    total = exact_sum(a, a.like(1))
    return _natural_log(total.high, total.low / total.high).unless(is_negligible(a), a)


@routine
def _long_log(a: Term) -> Term:
    count, f = _decompose(a)
    s = Pair.of(f) / Pair(f.like(2), f).normalized()
    square = s * s
    tail = Pair.constant(table.TWO_THIRDS, a).plus_small(square.high * square.high.polynomial(table.LONG_LOG))
    total = s * (square * tail + a.like(2)) + multiple(count, table.LN_2).normalized()
    return joined([total.high, total.low])


def long_log(a: Term) -> Pair:
    """log |a| for a finite scalar other than zero, with enough extra bits to be the argument of `exp_of_pair`."""
    return Pair(*split_lanes(_long_log(a)))


def _short_log(a: Term) -> Pair:
    """log |a| of a float to 28 bits, of which the high part has 12. Its tail is too large a part of a double's."""
    count, f = _decompose(a)
    inverse = 1 / (2 + f)
    s = f * inverse
    (s_high, _), (f_high, f_low) = halves(s), halves(f)
    s_low = mad(-s_high, f_low, mad(-s_high, f_high, mad(s_high, -2, f))) * inverse
    s = s_high + s_low
    square, (short, long) = s * s, in_pieces(table.LN_2, a)
    small = mad(s * square, mad(square, square.polynomial(table.LONG_LOG), 2 / 3), mad(count, long, 2 * s_low))
    high, _ = halves(mad(count, short, mad(s_high, 2, small)))
    return Pair(high, mad(s_high, 2, mad(count, short, -high)) + small)


def _power(a: Term, exponent: Term, low: Term | None = None) -> Term:
    """|a| to the power exponent + low, which is neither zero nor NaN."""
    bounded = _clamped(exponent, 2.0 ** (a.format.fraction_bits + 16))
    if a.format is FLOAT:
        logarithm, (head, tail) = _short_log(a), halves(bounded)
        tail = tail if low is None else tail + low
        product = Pair(logarithm.high * head, mad(logarithm.high, tail, logarithm.low * bounded))
    else:
        product = long_log(a) * (bounded if low is None else Pair(bounded, low))
    extreme = a.like(0).unless(a.is_zero ^ ~exponent.has_sign, math.inf).unless(a.is_nan, a)
    return exp_of_pair(product).unless(~is_ordinary(a), extreme)


def _as_pair(integer: Term, model: Term) -> Pair:
    return exact_sum((integer & -256).to_float(model), (integer & 255).to_float(model))


@routine
def pow(a: Term, b: Term) -> Term:
    result = _power(a, b).negated_if(a.has_sign & b.is_odd)
    is_undefined = b.is_nan | a.is_negative & a.is_finite & ~b.is_whole
    return result.unless(is_undefined, math.nan).unless(b.is_zero | a.equals(1), 1)


@routine
def powr(a: Term, b: Term) -> Term:
    is_undefined = a.is_negative | a.is_nan | b.is_zero & (a.is_zero | a.is_infinite) | a.equals(1) & ~b.is_finite
    return pow(abs(a), b).unless(is_undefined, math.nan)


@routine
def pown(a: Term, n: Term) -> Term:
    exponent = _as_pair(n, a)
    return _power(a, exponent.high, exponent.low).negated_if(a.has_sign & (n & 1).equals(1)).unless(n.equals(0), 1)


@routine
def rootn(a: Term, n: Term) -> Term:
    exponent, is_odd = Pair.of(a.like(1)) / _as_pair(n, a), (n & 1).equals(1)
    result = _power(a, exponent.high, exponent.low).negated_if(a.has_sign & is_odd)
    return result.unless(n.equals(0) | a.is_negative & ~is_odd, math.nan)


@routine
def cbrt(a: Term) -> Term:
    third = Pair.constant(table.THIRD, a)
    return _power(a, third.high, third.low).with_sign(a)


@routine
def _half_exp(a: Term) -> Term:
    power, excess = _reduce(abs(a))
    return _scaled(power - 1, excess).unless(a.is_nan, a)


@routine
def sinh(a: Term) -> Term:
    grown, is_saturated = expm1(abs(a)), abs(a) > _SATURATED[a.type.bits]
    return (0.5 * (grown + grown / (grown + 1))).unless_rarely(is_saturated, lambda: _half_exp(a)).with_sign(a)


@routine
def cosh(a: Term) -> Term:
    half = _half_exp(a)
    return half + 0.25 / half


@routine
def tanh(a: Term) -> Term:
    grown = expm1(2 * abs(a))
    return (grown / (grown + 2)).unless(abs(a) > _SATURATED[a.type.bits], 1).with_sign(a)


def _inverse_hyperbolic(size: Term, argument: Term) -> Term:
    """log(1 + argument), where the argument tends to twice `size`, and so may have overflowed."""
    is_large = size > _LARGE[size.type.bits]
    return log1p(argument.unless(is_large, size - 1)) + size.like(0).unless(is_large, table.LN_2[0])


@routine
def asinh(a: Term) -> Term:
    size, square = abs(a), a * a
    return _inverse_hyperbolic(size, size + square / (1 + sqrt(1 + square))).with_sign(a)


@routine
def acosh(a: Term) -> Term:
    above = a - 1
    return _inverse_hyperbolic(a, above + sqrt(above * above + 2 * above)).unless(a < 1, math.nan)


@routine
def atanh(a: Term) -> Term:
    size = abs(a)
    return (0.5 * log1p(2 * size / (1 - size))).unless(size > 1, math.nan).with_sign(a)
