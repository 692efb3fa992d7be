"""The error and gamma functions."""

from __future__ import annotations

import math
from typing import Final

from spirvgen.expand.library.exact import is_negligible, scaled
from spirvgen.expand.library.exponentials import exp_of_pair, log, long_log, reduce_pair
from spirvgen.expand.library.pairs import Pair, exact_product, exact_sum
from spirvgen.expand.library.trigonometry import sinpi
from spirvgen.expand.math.routines import routine
from spirvgen.ir.terms import Term, joined, split_lanes
from spirvgen.ir.types import I32
from spirvgen.tablegen_data import math_coefficients as table

_ERFC_VANISHES: Final = {32: 11.0, 64: 28.0}  # by the float's width
_STIRLING_START: Final = 4
_HUGE: Final = {32: 2.0**40, 64: 2.0**70}  # above this, lgamma a = a (log a - 1)


@routine
def erfc(a: Term) -> Term:
    size = abs(a).at_most(_ERFC_VANISHES[a.type.bits])
    factor = ((size - 2) / (size + 2)).polynomial(table.ERFC) / (1 + 2 * size)
    power, excess = reduce_pair(-exact_product(size, size))
    tail = scaled((1 + excess) * factor, power).unless(is_negligible(a), 1)
    return tail.unless(a.has_sign, 2 - tail).unless(a.is_nan, a)


@routine
def erf(a: Term) -> Term:
    size = abs(a)
    near = (size + size * (a * a).polynomial(table.ERF)).unless(is_negligible(a), size * (2 / math.sqrt(math.pi)))
    return near.unless(size > 1, 1 - erfc(size)).with_sign(a)


def _log_of_pair(a: Pair) -> Pair:
    return long_log(a.high) + a.low / a.high


@routine
def _log_gamma(a: Term) -> Term:
    """log |gamma a| as a pair, by Stirling's series.

    A small argument is first stepped up, by gamma(a + 1) = a gamma a, and a negative one is reflected, by
    gamma(a) gamma(-a) = -pi / (a sinpi a).
    """
    size = abs(a).at_most(_HUGE[a.type.bits])
    is_small, steps = size < _STIRLING_START, Pair.of(size)
    for step in range(1, _STIRLING_START):
        steps = steps * exact_sum(size, a.like(step))
    large = exact_sum(size, a.like(0).unless(is_small, _STIRLING_START))
    inverse = 1 / large.high
    total = (large - a.like(0.5)) * _log_of_pair(large) - large + Pair.constant(table.LN_ROOT_TWO_PI, a)
    total = total + inverse * (inverse * inverse).polynomial(table.STIRLING)
    total = total.unless(is_small, total - _log_of_pair(steps))
    reflected = _log_of_pair(Pair.constant(table.PI, a) / exact_product(size, sinpi(size))) - total
    total = total.unless(a.has_sign, reflected)
    return joined([total.high, total.low])


def _is_pole(a: Term) -> Term:
    return (a <= 0) & a.is_whole


@routine
def tgamma(a: Term) -> Term:
    result = exp_of_pair(Pair(*split_lanes(_log_gamma(a)))).negated_if(a.has_sign & sinpi(a).has_sign)
    return result.unless(a.is_nan | _is_pole(a), math.nan).unless(is_negligible(a), 1 / a)


@routine
def lgamma(a: Term) -> Term:
    size, offset, logarithm = abs(a), a - 1.75, log(abs(a))
    near_roots = ((a - 1) * (a - 2) * offset.polynomial(table.LGAMMA)).unless(a.is_whole, 0)
    result = split_lanes(_log_gamma(a))[0].unless(abs(offset) < 1, near_roots).unless(is_negligible(a), -logarithm)
    result = result.unless(size > _HUGE[a.type.bits], size * (logarithm - 1))
    return result.unless(_is_pole(a), math.inf).unless(a.is_nan, a)


def lgamma_r(a: Term) -> tuple[Term, Term]:
    sign = a.bits.like(1).unless(a.has_sign & sinpi(a).has_sign, -1).resized(I32)
    return lgamma(a), sign.unless(_is_pole(a), 0)
