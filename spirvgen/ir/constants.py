"""Making constants and taking them apart."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterable

from spirvgen.ir.types import I8, I32, FloatType, Type, VectorType, float_format, member_type, member_types
from spirvgen.ir.values import Bytes, Composite, Compound, Expression, Null, Scalar, Undef, Value


def constant(type: Type, bits: int) -> Value:
    """An integer, or a float given by its bits; in every lane if `type` is a vector."""
    if isinstance(type, VectorType):
        return Composite(type, [Scalar(type.element, bits)] * type.count)
    return Scalar(type, bits)


def i32(number: int) -> Value:
    return Scalar(I32, number)


def zero(type: Type) -> Value:
    return Scalar(type, 0) if type.bits and not isinstance(type, VectorType) else Null(type)


def float_constant(type: Type, number: float) -> Value:
    """`number`, which the format must hold exactly."""
    return constant(type, narrow_double(int.from_bytes(struct.pack("<d", number), "little"), float_format(type)))


def narrow_double(bits: int, format: FloatType) -> int:
    """The bits in `format` of a double that it holds exactly. Unlike a cast, this keeps the payload of a NaN."""
    sign, exponent, fraction = bits >> 63, bits >> 52 & 0x7FF, bits & (1 << 52) - 1
    shift = 52 - format.fraction_bits
    biased = exponent - 1023 + format.bias
    if exponent == 0x7FF:
        magnitude = format.infinity | fraction >> shift
    elif biased > 0 or not exponent:
        magnitude = (biased if exponent else 0) << format.fraction_bits | fraction >> shift
    else:
        magnitude = (1 << 52 | fraction) >> (shift + 1 - biased)
    return sign * format.sign_bit | magnitude


def float_value(bits: int, format: FloatType) -> float:
    exponent, fraction = divmod(bits & ~format.sign_bit, 1 << format.fraction_bits)
    if bits & format.infinity == format.infinity:
        magnitude = math.nan if fraction else math.inf
    else:
        significand = fraction | bool(exponent) << format.fraction_bits
        magnitude = math.ldexp(significand, max(exponent, 1) - format.bias - format.fraction_bits)
    return -magnitude if bits & format.sign_bit else magnitude


def member(value: Value, index: int) -> Value | None:
    """One member of a composite constant, or None if `value` is not spelled out."""
    if isinstance(value, Composite):
        return value.operands[index]
    if isinstance(value, Bytes):
        return Scalar(I8, value.data[index])
    if isinstance(value, Null):
        return zero(member_type(value.type, index))
    return Undef(member_type(value.type, index)) if isinstance(value, Undef) else None


def members(value: Value) -> list[Value]:
    found = [member(value, index) for index in range(len(member_types(value.type)))]
    assert None not in found, "not a plain constant"
    return [one for one in found if one is not None]


def known_bits(value: Value) -> int | None:
    """The bits of a scalar constant, or those that all the lanes of a constant vector share."""
    if isinstance(value, Scalar):
        return value.bits
    if isinstance(value, Composite) and isinstance(value.type, VectorType):
        lanes = {known_bits(lane) for lane in value.operands}
        return lanes.pop() if len(lanes) == 1 else None
    return 0 if isinstance(value, Null) else None


def leaves(values: Iterable[Value]) -> list[Value]:
    """`values`, with each composite and expression replaced by what it is made of."""
    found, pending = [], list(values)
    while pending:
        value = pending.pop()
        if isinstance(value, Compound):
            pending += value.operands
        else:
            found.append(value)
    return found[::-1]


def substitute(value: Value, replace: Callable[[Value], Value]) -> Value:
    """`value` with `replace` applied to each of its leaves."""
    if not isinstance(value, Compound):
        return replace(value)
    operands = [substitute(operand, replace) for operand in value.operands]
    if operands == value.operands:
        return value
    if not isinstance(value, Expression):
        return Composite(value.type, operands)
    return Expression(value.op, value.type, operands, value.payload, value.flags)
