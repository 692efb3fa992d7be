"""Roundings other than to nearest.

Rounding to odd sets the last bit if any is lost. Such a result is never a tie when it is rounded again, to a format at
least two bits shorter, so the two roundings give what one would.
"""

from __future__ import annotations

from typing import Final

from spirvgen.expand.expander import Expander
from spirvgen.ir.constants import constant, zero
from spirvgen.ir.types import FLOAT, I1, Type, bits_type
from spirvgen.ir.values import Value

_FLOAT_PRECISION: Final = FLOAT.fraction_bits + 1


def _to_odd(x: Expander, nearest: Value, is_inexact: Value, is_too_large: Value) -> Value:
    bits = x.bitcast(nearest, bits_type(nearest.type))
    toward_zero = x.sub(bits, x.resize(is_too_large, bits.type))
    return x.bitcast(x.or_(toward_zero, x.resize(is_inexact, bits.type)), nearest.type)


def truncate_to_odd(x: Expander, double: Value) -> Value:
    """A double as a float."""
    nearest = x.resize_float(double, double.type.with_scalar(FLOAT))
    back = x.resize_float(nearest, double.type)
    is_too_large = x.fcmp("ogt", x.apply("llvm.fabs", back), x.apply("llvm.fabs", double))
    return _to_odd(x, nearest, x.fcmp("one", back, double), is_too_large)


def integer_to_odd(x: Expander, value: Value, signed: bool) -> Value:
    """An integer as a float."""
    type = value.type.with_scalar(FLOAT)
    if value.type.bits <= _FLOAT_PRECISION:
        return x.cast("sitofp" if signed else "uitofp", value, type)
    negative = x.icmp("slt", value, 0) if signed else constant(value.type.with_scalar(I1), 0)
    magnitude = x.select(negative, x.negate(value), value) if signed else value
    most = constant(value.type, value.type.bits - _FLOAT_PRECISION)
    last_kept = x.shl(constant(value.type, 1), x.apply("llvm.usub.sat", most, x.apply("llvm.ctlz", magnitude)))
    lost = x.and_(magnitude, x.sub(last_kept, 1))
    odd = x.cast("uitofp", x.or_(x.xor(magnitude, lost), x.select(x.icmp("ne", lost, 0), last_kept, 0)), type)
    return x.select(negative, x.apply("fneg", odd), odd) if signed else odd


def sum_to_odd(x: Expander, left: Value, right: Value) -> Value:
    """The error of a sum can be had exactly (Knuth's two-sum)."""
    total, nothing = x.binary("fadd", left, right), zero(left.type)
    seen = x.binary("fsub", total, left)
    lost = x.binary("fadd", x.binary("fsub", left, x.binary("fsub", total, seen)), x.binary("fsub", right, seen))
    is_inexact = x.fcmp("one", lost, nothing)
    is_too_large = x.and_(is_inexact, x.xor(x.fcmp("olt", lost, nothing), x.fcmp("olt", total, nothing)))
    return _to_odd(x, total, is_inexact, is_too_large)


def truncate_directed(x: Expander, value: Value, type: Type, mode: str) -> Value:
    """Round to nearest, and step to the neighbour if that went the wrong way. `mode` is SPIR-V's RTZ, RTP or RTN."""
    nearest = x.resize_float(value, type)
    back, bits = x.resize_float(nearest, value.type), x.bitcast(nearest, bits_type(type))
    is_too_large = x.fcmp("ogt", x.apply("llvm.fabs", back), x.apply("llvm.fabs", value))
    bits = x.sub(bits, x.resize(is_too_large, bits.type))
    if mode != "RTZ":
        is_outward = x.fcmp("ogt" if mode == "RTP" else "olt", value, zero(value.type))
        bits = x.add(bits, x.resize(x.and_(is_outward, x.fcmp("one", back, value)), bits.type))
    return x.bitcast(bits, type)
