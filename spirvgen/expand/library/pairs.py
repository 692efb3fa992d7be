"""Numbers of twice the precision, as the sum of two floats. Nothing here needs a fused multiply-add.

A pair is of no use near the ends of the range: its product doesn't survive overflow, and its low part may be flushed.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from spirvgen.expand.library.strictness import has_format
from spirvgen.expand.math.fusing import has_fma, mad
from spirvgen.expand.math.routines import expander_of
from spirvgen.ir.terms import Term, rounded

Constant = tuple[float, float]


@dataclass(frozen=True)
class Pair:
    high: Term
    low: Term

    @staticmethod
    def of(value: Term) -> Pair:
        return Pair(value, value.like(0))

    @staticmethod
    def constant(number: Constant, model: Term) -> Pair:
        high = rounded(number[0], model.format)
        return Pair(model.like(high), model.like(number[0] - high + number[1]))

    def __neg__(self) -> Pair:
        return Pair(-self.high, -self.low)

    def __add__(self, other: Pair | Term) -> Pair:
        if isinstance(other, Term):
            return exact_sum(self.high, other).plus_small(self.low)
        return exact_sum(self.high, other.high).plus_small(self.low + other.low)

    def __sub__(self, other: Pair | Term) -> Pair:
        return self + -other

    def __mul__(self, other: Pair | Term) -> Pair:
        if isinstance(other, Term):
            return exact_product(self.high, other).plus_small(self.low * other)
        return exact_product(self.high, other.high).plus_small(mad(self.low, other.high, self.high * other.low))

    def __truediv__(self, other: Pair) -> Pair:
        estimate = self.high / other.high
        back = exact_product(estimate, other.high)
        rest = self.high - back.high - back.low + (self.low - estimate * other.low)
        return Pair(estimate, rest / other.high).normalized()

    def plus_small(self, small: Term) -> Pair:
        return Pair(self.high, self.low + small).normalized()

    def normalized(self) -> Pair:
        """With the float nearest to the sum as its high part."""
        high = self.high + self.low
        return Pair(high, self.low - (high - self.high))

    def unless(self, condition: Term, other: Pair) -> Pair:
        return Pair(self.high.unless(condition, other.high), self.low.unless(condition, other.low))


def exact_sum(a: Term, b: Term) -> Pair:
    """Knuth's two-sum."""
    total = a + b
    seen = total - a
    return Pair(total, a - (total - seen) + (b - seen))


def exact_product(a: Term, b: Term) -> Pair:
    """Dekker's product: halves of the significands multiply without rounding. A fused operation is shorter."""
    product, job = a * b, expander_of(a).job
    if has_fma(job, a.type) or not has_format(job, a.format):
        return Pair(product, a.apply("ocl.fma", b, -product))
    (a_high, a_low), (b_high, b_low) = halves(a), halves(b)
    return Pair(product, mad(a_low, b_low, mad(a_low, b_high, mad(a_high, b_low, mad(a_high, b_high, -product)))))


def halves(a: Term) -> tuple[Term, Term]:
    high = (a.bits & -1 << a.format.fraction_bits // 2 + 1).as_float(a)
    return high, a - high


def in_pieces(number: Constant, model: Term) -> Constant:
    """The first is so short that its product with a whole number no larger than an exponent is exact."""
    kept = model.format.fraction_bits - model.format.bias.bit_length()
    fraction, exponent = math.frexp(number[0])
    short = math.ldexp(round(math.ldexp(fraction, kept)), exponent - kept)
    return short, number[0] - short + number[1]


def multiple(count: Term, number: Constant) -> Pair:
    """For such a `count`. The pair is not normalized."""
    return Pair(*(count * piece for piece in in_pieces(number, count)))
