"""Bit fields and integer dot products. `expand` deals with these instructions where the target lacks them."""

from __future__ import annotations

from spirvgen.dialects.call import Call, enumerant
from spirvgen.ir.values import Value


def insert_field(call: Call) -> Value:
    return call.emit("spirv.BitFieldInsert", call.arguments)


def extract_field(call: Call, sign: str) -> Value:
    return call.emit(f"spirv.BitField{sign}Extract", call.arguments)


def integer_dot(call: Call) -> Value:
    """Of two vectors, or of four bytes that are packed in each int. A third argument is added with saturation."""
    (left, right, *accumulator), is_packed = call.arguments, "packed" in call.name
    signs = call.name.split("_")[-2].upper() if is_packed else "".join("SU"[call.is_unsigned(i)] for i in (0, 1))
    if signs == "US":
        left, right, signs = right, left, "SU"
    instruction = {"SS": "SDot", "UU": "UDot", "SU": "SUDot"}[signs] + "AccSat" * len(accumulator)
    format = [enumerant("PackedVectorFormat", "PackedVectorFormat4x8Bit")] * is_packed
    return call.emit(f"spirv.{instruction}", [left, right, *accumulator, *format])


FORMS = (insert_field, extract_field, integer_dot)
