"""Conversions that saturate, or that round otherwise than to nearest. A shader has neither decoration."""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import error
from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.intrinsics.integers import bounds
from spirvgen.ir.constants import constant, float_constant
from spirvgen.ir.rounding import truncate_directed, truncate_to_odd
from spirvgen.ir.types import DOUBLE, FLOAT, HALF, TargetType, bits_type, float_format
from spirvgen.ir.values import Instruction, Value
from spirvgen.spirv import grammar

_AS_CASTS: Final = {
    **{"spirv.ConvertFToU": "fptoui", "spirv.ConvertFToS": "fptosi", "spirv.FConvert": "fptrunc"},
    **{"spirv.ConvertUToF": "uitofp", "spirv.ConvertSToF": "sitofp"},
}
# The signs of the operand and of the result.
_INTEGER_CONVERSIONS: Final = {
    "spirv.SConvert": ("s", "s"),
    "spirv.UConvert": ("u", "u"),
    "spirv.SatConvertSToU": ("s", "u"),
    "spirv.SatConvertUToS": ("u", "s"),
}
_TO_INTEGRAL: Final = {"RTE": "llvm.rint", "RTP": "llvm.ceil", "RTN": "llvm.floor"}


def _rounding(cast: Instruction) -> str | None:
    for name, *mode in cast.decorations:
        if name == "FPRoundingMode":
            entry = grammar.find(name, mode[0]) if mode else None
            if entry is None:
                raise error("operands", f"{mode[0] if mode else 'nothing'} is no FPRoundingMode")
            return entry.name
    return None


def _saturates(cast: Instruction) -> bool:
    return cast.op in ("spirv.SatConvertSToU", "spirv.SatConvertUToS") or ("SaturatedConversion",) in cast.decorations


def _redirected(x: Expander, nearest: Value, is_above: Value, is_below: Value, mode: str) -> Value:
    """Move a result that was rounded to nearest by one step, if it went the wrong way."""
    bits = x.bitcast(nearest, bits_type(nearest.type))
    is_negative, outward, inward = x.icmp("slt", bits, 0), x.add(bits, 1), x.sub(bits, 1)
    if mode == "RTZ":
        return x.bitcast(x.select(x.select(is_negative, is_below, is_above), inward, bits), nearest.type)
    moved = x.select(is_negative, inward, outward) if mode == "RTP" else x.select(is_negative, outward, inward)
    return x.bitcast(x.select(is_below if mode == "RTP" else is_above, moved, bits), nearest.type)


def convert_float(x: Expander, cast: Instruction) -> Value | None:
    if isinstance(cast.type, TargetType):  # a cooperative matrix
        return None
    is_double_to_half = cast.operands[0].type.scalar is DOUBLE and cast.type.scalar is HALF
    if not (cast.decorations or cast.op in _AS_CASTS or is_double_to_half):
        return None
    (value,), op, mode = cast.operands, _AS_CASTS.get(cast.op, cast.op), _rounding(cast)
    if op in ("fptoui", "fptosi"):
        whole = x.apply(_TO_INTEGRAL[mode], value) if mode in _TO_INTEGRAL else value
        return x.op(f"llvm.{op}.sat" if _saturates(cast) else op, cast.type, whole)
    direction = None if mode == "RTE" else mode
    if op == "fptrunc":
        if is_double_to_half:  # drivers go through float too, but may round twice or overflow to NaN
            value = truncate_to_odd(x, value)
        return truncate_directed(x, value, cast.type, direction) if direction else x.resize_float(value, cast.type)
    nearest = x.cast(op, value, cast.type)
    if direction is None:
        return nearest
    # Converting back saturates, which would hide a result past the integer's range.
    sign, wide = op[0], nearest if nearest.type.bits >= 32 else x.resize_float(nearest, nearest.type.with_scalar(FLOAT))
    back = x.op(f"llvm.fpto{sign}i.sat", value.type, wide)
    limit = float_constant(wide.type, 2.0 ** (value.type.bits - (sign == "s")))
    minus_infinity = -1 << float_format(nearest.type).fraction_bits
    is_infinite = x.icmp("eq", x.bitcast(nearest, bits_type(nearest.type)), minus_infinity)
    is_above = x.or_(x.icmp(f"{sign}gt", back, value), x.fcmp("oge", wide, limit))
    return _redirected(x, nearest, is_above, x.or_(x.icmp(f"{sign}lt", back, value), is_infinite), direction)


def convert_integer(x: Expander, cast: Instruction) -> Value | None:
    if isinstance(cast.type, TargetType):  # a cooperative matrix
        return None
    (value,), (source, result) = cast.operands, _INTEGER_CONVERSIONS[cast.op]
    if _saturates(cast):
        (lowest, highest), (least, most) = bounds(cast.type.bits, result), bounds(value.type.bits, source)
        value = x.apply(f"llvm.{source}min", value, highest) if highest < most else value
        value = x.apply("llvm.smax", value, constant(value.type, lowest)) if lowest > least else value
    return x.resize(value, cast.type, source == "s")


RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys([*_AS_CASTS, *_AS_CASTS.values()], convert_float),
    **dict.fromkeys(_INTEGER_CONVERSIONS, convert_integer),
}
