"""`bfloat`, as the top half of a float.

A float has more than twice the precision, so arithmetic in float and then rounding gives what rounding once would.
Where that doesn't hold, the first rounding is to odd: it sets the last bit if it loses any, and so can't make a tie.
"""

from __future__ import annotations

from typing import Final

from spirvgen.expand.aggregates import ANY_KIND
from spirvgen.expand.bits import load_bits, store_bits
from spirvgen.expand.expander import Expander, Parts, Rule
from spirvgen.expand.wide_integers import negate_if
from spirvgen.ir.constants import constant, float_constant
from spirvgen.ir.types import BFLOAT, DOUBLE, FLOAT, I1, I16, I32, bits_type
from spirvgen.ir.values import Instruction, Scalar, Value

_DROPPED_BITS: Final = 16
_FLOAT_PRECISION: Final = FLOAT.fraction_bits + 1


def _widen(x: Expander, value: Value) -> Value:
    if value.type is not BFLOAT:
        return value
    return x.bitcast(x.shl(x.resize(x.parts(value)[0], I32), _DROPPED_BITS), FLOAT)


def _round(x: Expander, value: Value) -> Value:
    bits = x.bitcast(value, I32)
    rounded = x.add(bits, x.add(x.and_(x.lshr(bits, _DROPPED_BITS), 1), 0x7FFF))
    kept = x.select(x.fcmp("uno", value, value), x.or_(bits, FLOAT.quiet_nan), rounded)
    return Parts(BFLOAT, [x.resize(x.lshr(kept, _DROPPED_BITS), I16)])


def _to_odd(x: Expander, rounded: Value, is_inexact: Value, is_too_large: Value) -> Value:
    """Turn a result that was rounded to nearest into the one rounded to odd."""
    bits = x.bitcast(rounded, bits_type(rounded.type))
    return x.bitcast(
        x.or_(x.sub(bits, x.resize(is_too_large, bits.type)), x.resize(is_inexact, bits.type)), rounded.type
    )


def through_float(x: Expander, instruction: Instruction) -> Value:
    operands = [_widen(x, operand) for operand in instruction.operands]
    if instruction.type is not BFLOAT:
        return x.redo(instruction, instruction.type, *operands)
    return _round(x, x.redo(instruction, FLOAT, *operands))


def reinterpret(x: Expander, cast: Instruction) -> Value:
    (value,) = cast.operands
    return Parts(BFLOAT, [x.bitcast(value, I16)]) if cast.type is BFLOAT else x.bitcast(x.parts(value)[0], cast.type)


def flip_sign(x: Expander, instruction: Instruction) -> Value:
    return Parts(BFLOAT, [x.xor(x.parts(instruction.operands[0])[0], BFLOAT.sign_bit)])


def copy_sign(x: Expander, instruction: Instruction) -> Value:
    magnitude, *sign = (x.parts(operand)[0] for operand in instruction.operands)
    cleared = x.and_(magnitude, BFLOAT.sign_bit - 1)
    return Parts(BFLOAT, [x.or_(cleared, x.and_(sign[0], BFLOAT.sign_bit)) if sign else cleared])


def extend(x: Expander, cast: Instruction) -> Value:
    return x.resize_float(_widen(x, cast.operands[0]), cast.type)


def truncate(x: Expander, cast: Instruction) -> Value:
    (value,) = cast.operands
    if value.type is FLOAT:
        return _round(x, value)
    nearest = x.resize_float(value, FLOAT)
    back = x.resize_float(nearest, value.type)
    is_too_large = x.fcmp("ogt", x.apply("llvm.fabs", back), x.apply("llvm.fabs", value))
    return _round(x, _to_odd(x, nearest, x.fcmp("one", back, value), is_too_large))


def from_integer(x: Expander, cast: Instruction) -> Value:
    (value,) = cast.operands
    if value.type.bits <= _FLOAT_PRECISION:
        return through_float(x, cast)
    negative = x.icmp("slt", value, 0) if cast.op == "sitofp" else Scalar(I1, 0)
    magnitude = negate_if(x, negative, value)
    most = constant(value.type, value.type.bits - _FLOAT_PRECISION)
    last_kept = x.shl(constant(value.type, 1), x.sub(most, x.apply("llvm.umin", x.apply("llvm.ctlz", magnitude), most)))
    lost = x.and_(magnitude, x.sub(last_kept, 1))
    odd = x.cast("uitofp", x.or_(x.xor(magnitude, lost), x.select(x.icmp("ne", lost, 0), last_kept, 0)), FLOAT)
    return _round(x, x.select(negative, x.apply("fneg", odd), odd))


def fused_multiply_add(x: Expander, instruction: Instruction) -> Value:
    """In double the product is exact, and the error of the sum can be had exactly (Knuth's two-sum)."""
    left, right, addend = (x.resize_float(operand, DOUBLE) for operand in instruction.operands)
    product, nothing = x.binary("fmul", left, right), float_constant(DOUBLE, 0)
    total = x.binary("fadd", product, addend)
    seen = x.binary("fsub", total, product)
    lost = x.binary("fsub", product, x.binary("fsub", total, seen))
    lost = x.binary("fadd", lost, x.binary("fsub", addend, seen))
    is_inexact = x.fcmp("one", lost, nothing)
    is_too_large = x.and_(is_inexact, x.xor(x.fcmp("olt", lost, nothing), x.fcmp("olt", total, nothing)))
    return x.resize_float(_to_odd(x, total, is_inexact, is_too_large), BFLOAT)


RULES: Final[dict[str, Rule]] = {
    **ANY_KIND,
    **dict.fromkeys(["ocl.fabs", "ocl.copysign"], copy_sign),
    **dict.fromkeys(["uitofp", "sitofp"], from_integer),
    "*": through_float,
    "bitcast": reinterpret,
    "fneg": flip_sign,
    "fpext": extend,
    "fptrunc": truncate,
    "ocl.fma": fused_multiply_add,
    "load": load_bits,
    "store": store_bits,
}
