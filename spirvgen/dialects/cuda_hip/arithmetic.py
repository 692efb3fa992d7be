"""The arithmetic that is too long for a row."""

from __future__ import annotations

from functools import reduce
from operator import add, or_
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.call import Call, decorate
from spirvgen.dialects.cuda_hip.formulas import flushed, ocl
from spirvgen.dialects.cuda_hip.precision import may_approximate
from spirvgen.ir.constants import constant, i32, known_bits
from spirvgen.ir.rounding import sum_to_odd
from spirvgen.ir.terms import MixedWidths, Term
from spirvgen.ir.types import DOUBLE, FLOAT, I1, I8, I32, I64
from spirvgen.ir.values import Instruction, Value

# By LLVM's numbers for them.
_PREDICATES: Final = dict(enumerate(("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"), 32))
_TO_WHOLE: Final = {"RTE": "rint", "RTZ": "trunc", "RTP": "ceil", "RTN": "floor", "away": "round"}


def to_float(call: Call, a: Term, op: str, mode: str) -> Value:
    result = a.cast(op, FLOAT if op == "fptrunc" else call.type).value
    is_converted = isinstance(result, Instruction) and result is not a.value
    return decorate(result, "FPRoundingMode", mode) if is_converted and mode != "RTE" else result


def to_integer(call: Call, a: Term, sign: str, mode: str) -> Term:
    """PTX's `cvt` to an integer saturates. A NaN gives 0 from 32 bits to 32, and else just the top bit."""
    whole = ocl(_TO_WHOLE[mode], a)
    result = whole.cast(f"llvm.fpto{sign}i.sat", call.type)
    return result if max(a.type.bits, call.type.bits) <= 32 else result.unless(whole.is_nan, 1 << call.type.bits - 1)


def directed(call: Call, *operands: Term, op: str, mode: str) -> Value:
    """Arithmetic on floats that doesn't round to nearest, which in SPIR-V only a conversion can do: so go by doubles.

    A product, quotient or root of floats is, as a double, never rounded onto a float or past one. A sum may be.
    """
    if any(operand.type is not FLOAT for operand in operands):
        raise unsupported(f"{call.name}, which doesn't round to nearest, on any type but float")
    if op == "rcp":
        op, operands = "div", (operands[0].like(1), *operands)
    b, wide = call.builder, [operand.cast("fpext", DOUBLE) for operand in operands]
    if op in ("mul", "div", "sqrt"):
        return to_float(call, wide[0].apply("ocl.sqrt" if op == "sqrt" else f"f{op}", *wide[1:]), "fptrunc", mode)
    left, right = (wide[0] * wide[1], wide[2]) if op == "fma" else (wide[0], -wide[1]) if op == "sub" else wide
    if mode == "RTN":  # which alone makes an exact zero negative
        return to_float(call, -Term(b, sum_to_odd(b, (-left).value, (-right).value)), "fptrunc", mode)
    return to_float(call, Term(b, sum_to_odd(b, left.value, right.value)), "fptrunc", mode)


def root(call: Call, square: Term) -> Value:
    b = call.builder
    op = "llvm.sqrt" if may_approximate(b.function, "sqrt", call.flags) else "ieee.sqrt"
    return b.op(op, square.type, square.value, flags=call.flags)


def flushed_if_single(a: Term) -> Term:
    return flushed(a) if a.type.scalar is FLOAT else a


def saturated(_: Call, a: Term) -> Term:
    """Clamped to between +0 and 1. As unsigned bits, a NaN and all that is negative lie above infinity."""
    bits, one = a.bits, a.like(1).bits
    return bits.compared("ule", a.format.infinity).choose(bits.apply("llvm.umin", one), bits.like(0)).as_float(a)


def exponent(a: Term, of_zero: int, of_nan: int) -> Term:
    """`ilogb`, whose special results each library chooses for itself."""
    magnitude = a.bits & a.format.sign_bit - 1
    result = magnitude.equals(0).choose(of_zero, a.cast("ocl.ilogb", I32))
    return result.unless(magnitude.compared("ugt", a.format.infinity), of_nan)


def fraction(_: Call, a: Term) -> Term:
    below_one = Term(a.x, constant(a.type, (a.format.bias << a.format.fraction_bits) - 1))
    return (a - ocl("floor", a)).apply("llvm.minimum", below_one)


def median(_: Call, a: Term, b: Term, c: Term) -> Term:
    """AMDGPU's `v_med3` in IEEE mode: the larger of what is left without the largest, or with a NaN the least."""

    def is_largest(one: Term) -> Term:  # `oeq`, on a device that takes denormals for zeros too
        left, right = one.bits, largest.bits
        return left.equals(right) | ((left | right) << 1).equals(0)

    front = a.apply("llvm.maximumnum", b)
    largest = front.apply("llvm.maximumnum", c)
    result = front.unless(is_largest(b), a.apply("llvm.maximumnum", c))
    result = result.unless(is_largest(a), b.apply("llvm.maximumnum", c))
    least = a.apply("llvm.minimumnum", b).apply("llvm.minimumnum", c)
    result = result.unless(Term(a.x, a.x.fcmp("uno", a.value, b.value)) | c.is_nan, least)
    signaling = (Term(a.x, a.x.op("llvm.is.fpclass", I1, one.value, i32(1))) for one in (a, b, c))
    return result.unless(reduce(or_, signaling), c)


def normal_distribution(_: Call, a: Term) -> Term:
    """Its tail falls as exp(-scaled^2), which magnifies the rounding of `scaled`. `excess` makes up for that."""
    estimate = ocl("erfc", a * -0.7071067811865476) * 0.5
    scaled, half = a * -0.7071067811865476, a * 0.5
    square, one = -(half * a), a.like(1)
    excess = scaled.apply("llvm.fma", scaled, square) - half.apply("llvm.fma", a, square)
    return estimate * one.unless((scaled > 1) & (scaled < 32), one + excess)


def norm(call: Call, *terms: Term, is_inverse: bool = False) -> Term:
    """Large operands are scaled down, so that no partial result overflows."""
    if any(term.type is not call.type for term in terms):
        raise MixedWidths
    largest = reduce(lambda a, b: a.apply("llvm.maxnum", b), [term.apply("llvm.fabs") for term in terms])
    scale = largest.like(1).unless(largest > 1, 0.125)
    length = reduce(lambda a, b: a.apply("ocl.hypot", b), [term * scale for term in terms])
    return scale / length if is_inverse else length * (1 / scale)


def compare(call: Call, a: Term, b: Term, predicate: Term) -> Term:
    number = known_bits(predicate.value)
    if number not in _PREDICATES:
        raise unsupported(f"{call.name} with the predicate {number}")
    return a.compared(_PREDICATES[number], b)


def unsigned64(a: Term) -> Term:
    return a.resized(I64, signed=False)


def permute_bytes(_: Call, low: Term, high: Term, selectors: Term) -> Term:
    """Each nibble of `selectors` picks one of eight bytes, or with its top bit that byte's sign."""
    source = unsigned64(low) | unsigned64(high) << 32

    def pick(index: int) -> Term:
        selector = selectors.shifted_down(4 * index)
        byte = source.shifted_down(unsigned64((selector & 7) << 3)).resized(I8)
        return byte.unless((selector & 8).differs(0), byte >> 7).resized(I32, signed=False) << 8 * index

    return reduce(or_, map(pick, range(4)))


def dot_bytes(_: Call, a: Term, b: Term, addend: Term, signs: str) -> Term:
    """The dot product of two words of four bytes. `signs` has s or u for each word."""

    def byte(word: Term, shift: int, sign: str) -> Term:
        return word.shifted_down(shift).resized(I8).resized(I32, sign == "s")

    products = (byte(a, shift, signs[0]) * byte(b, shift, signs[1]) for shift in range(0, 32, 8))
    total: Term = reduce(add, products)
    return total + addend
