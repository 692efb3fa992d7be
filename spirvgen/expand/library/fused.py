"""`fma` without `SPV_KHR_fma`."""

from __future__ import annotations

from spirvgen.expand.library.exact import scaled
from spirvgen.expand.library.pairs import Pair, exact_product, exact_sum
from spirvgen.expand.math import sums
from spirvgen.expand.math.fusing import fuses, mad, rounds_as_usual
from spirvgen.expand.math.routines import expander_of, routine
from spirvgen.ir.terms import Term
from spirvgen.ir.types import FLOAT

_ABOVE, _BELOW = 30, 60  # so many binades from the product, an addend hides it, or only breaks its ties


@routine
def fused(a: Term, b: Term, c: Term) -> Term:
    job = expander_of(a).job
    keeps_denormals = any(mode[0] == "DenormPreserve" for kernel in job.module.kernels() for mode in kernel.modes)
    emulated = _in_floats if a.format is FLOAT and rounds_as_usual(job) and not keeps_denormals else sums.fma
    if not job.profile.heeds_no_contraction:
        return emulated(a, b, c)
    return mad(a, b, c).unless_rarely(~fuses(a, b, c), lambda: emulated(a, b, c))


def _in_floats(a: Term, b: Term, c: Term) -> Term:
    """Boldo and Melquiond's way, on significands, so that nothing leaves the range. A denormal may count as zero."""
    point, bias = a.format.fraction_bits, a.format.bias
    left, right, addend = (one.bits >> point & 2 * bias + 1 for one in (a, b, c))
    power = (left + right - 2 * bias).at_least(addend - (bias + _ABOVE))

    def with_field(number: Term, field: Term) -> Term:
        return (number.bits & ~a.format.infinity | field << point).as_float(a)

    product = exact_product(with_field(a, left.like(bias)), with_field(b, left.like(bias)))
    total = exact_sum(product.high, with_field(c, (addend - power).at_least(bias - _BELOW)).unless(addend.equals(0), 0))
    result = scaled(total.high + _to_odd(exact_sum(total.low, product.low)), power)
    is_plain = (left - 1).apply("llvm.umax", right - 1).compared("uge", 2 * bias)  # a product that needs no rounding
    return result.unless(addend > 2 * bias, c).unless(is_plain, mad(a, b, c))


def _to_odd(total: Pair) -> Term:
    """Rounded so that a second rounding, to fewer bits, is still right."""
    toward_zero = total.high.bits + ((total.high.bits ^ total.low.bits) >> total.high.type.bits - 1)
    return (toward_zero | 1).as_float(total.high).unless(total.low.is_zero, total.high)
