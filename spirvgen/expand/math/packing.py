"""Floats as a significand and an exponent, and back. These work on the bits, so they never flush a denormal."""

from __future__ import annotations

from spirvgen.ir.terms import Term


def unpack(a: Term) -> tuple[Term, Term]:
    """Integers with |a| = significand * 2^exponent. The significand of a denormal is as long as any other."""
    point, magnitude = a.format.fraction_bits, a.bits & a.format.sign_bit - 1
    shift = (magnitude.apply("llvm.ctlz") - (a.format.bits - point - 1)).at_least(0)
    normal = magnitude << shift
    return normal & (1 << point) - 1 | 1 << point, (normal >> point) - shift - (a.format.bias + point)


def shifted_to_odd(number: Term, count: Term) -> Term:
    """Shift down, and set the last bit if any is lost."""
    count = count.at_most(number.type.bits - 1).resized(number.type)
    kept = number >> count
    return kept | (kept << count).differs(number).resized(number.type, signed=False)


def pack(significand: Term, exponent: Term, sign: Term) -> Term:
    """The float nearest to significand * 2^exponent, with the sign of the float `sign`."""
    format = sign.format
    spare, shift = format.bits - format.fraction_bits - 2, significand.apply("llvm.ctlz") - 1
    field = exponent - shift + (format.bits - 3 + format.bias)  # one less, as the leading bit is added to it
    aligned = shifted_to_odd(significand << shift, (-field).at_least(0))
    fraction = (aligned + ((1 << spare - 1) - 1) + (aligned >> spare & 1)).shifted_down(spare)
    bits = (fraction + (field.at_least(0) << format.fraction_bits)).unless(field >= 2 * format.bias, format.infinity)
    return bits.unless(significand.equals(0), 0).as_float(sign).with_sign(sign)


def is_ordinary(a: Term) -> Term:
    return a.is_finite & ~a.is_zero
