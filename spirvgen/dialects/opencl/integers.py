"""Bit fields and integer dot products: an instruction if its extension is on, else plain arithmetic."""

from __future__ import annotations

from functools import reduce

from spirvgen.dialects.call import Call, enumerant
from spirvgen.ir.constants import constant
from spirvgen.ir.types import I8, I32, vector_type
from spirvgen.ir.values import Value


def _amount(call: Call, bits: Value) -> Value:
    """A number of bits as the operand of a shift. The whole width counts as none, where a shift would give poison."""
    b = call.builder
    return b.splat(b.resize(b.and_(bits, call.type.bits - 1), call.type.scalar), call.type)


def insert_field(call: Call) -> Value:
    if call.has("BitFieldInsert"):
        return call.emit("spirv.BitFieldInsert", call.arguments)
    b, (base, field, offset, count) = call.builder, call.arguments
    mask = b.shl(b.lshr(constant(call.type, -1), _amount(call, b.negate(count))), _amount(call, offset))
    merged = b.or_(b.and_(base, b.not_(mask)), b.and_(b.shl(field, _amount(call, offset)), mask))
    return b.select(b.icmp("ne", count, 0), merged, base)


def extract_field(call: Call, sign: str) -> Value:
    if call.has(f"BitField{sign}Extract"):
        return call.emit(f"spirv.BitField{sign}Extract", call.arguments)
    b, (base, offset, count) = call.builder, call.arguments
    at_top = b.shl(base, _amount(call, b.negate(b.add(offset, count))))
    field = b.binary("ashr" if sign == "S" else "lshr", at_top, _amount(call, b.negate(count)))
    return b.select(b.icmp("ne", count, 0), field, 0)


def integer_dot(call: Call) -> Value:
    """Of two vectors of four bytes, which may be packed in an int. A third argument is added with saturation."""
    b, (left, right, *accumulator), is_packed = call.builder, call.arguments, "packed" in call.name
    signs = call.name.split("_")[-2].upper() if is_packed else "".join("SU"[call.is_unsigned(i)] for i in (0, 1))
    if signs == "US":
        left, right, signs = right, left, "SU"
    instruction = {"SS": "SDot", "UU": "UDot", "SU": "SUDot"}[signs] + "AccSat" * len(accumulator)
    if call.has(instruction):
        call.require("DotProductInput4x8BitPacked" if is_packed else "DotProductInput4x8Bit")
        format = [enumerant("PackedVectorFormat", "PackedVectorFormat4x8Bit")] * is_packed
        return call.emit(f"spirv.{instruction}", [left, right, *accumulator, *format])
    left, right = (
        b.resize(b.bitcast(value, vector_type(I8, 4)), vector_type(I32, 4), signed=sign == "S")
        for value, sign in zip((left, right), signs, strict=True)
    )
    total = reduce(b.add, b.lanes(b.mul(left, right)))
    return b.apply(f"ocl.{signs[0].lower()}_add_sat", total, *accumulator) if accumulator else total


FORMS = (insert_field, extract_field, integer_dot)
