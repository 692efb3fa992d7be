"""Math, integer, common, geometric and relational functions. `expand` deals with what the target lacks."""

from __future__ import annotations

from spirvgen.dialects.call import Call, enumerant
from spirvgen.ir.types import FLOAT, I1, PointerType, VectorType
from spirvgen.ir.values import Value


def apply(call: Call, operation: str) -> Value:
    """The operation on the arguments as they are, but for a scalar among vectors, which fills each lane."""
    b = call.builder
    operands = [one if isinstance(one.type, PointerType) else b.splat(one, call.type) for one in call.arguments]
    return call.emit(operation, operands, pointees=call.callee.pointees or None)


def dot(call: Call) -> Value:
    return call.emit("spirv.Dot" if isinstance(call.arguments[0].type, VectorType) else "fmul", call.arguments)


def bfloat_dot(call: Call) -> Value:
    if call.job.requirements.allows("Capability", "BFloat16DotProductKHR"):
        return dot(call)
    widened = [call.builder.resize_float(one, one.type.with_scalar(FLOAT)) for one in call.arguments]
    return call.builder.resize_float(call.emit("spirv.Dot", widened, FLOAT), call.type)


def compare(call: Call, predicate: str) -> Value:
    return call.truth(call.builder.fcmp(predicate, *call.arguments))


def classify(call: Call, operation: str) -> Value:
    return call.truth(call.emit(operation, call.arguments, call.arguments[0].type.with_scalar(I1)))


def sign_bits(call: Call, reduction: str) -> Value:
    negative = call.builder.icmp("slt", call.arguments[0], 0)
    return call.truth(call.emit(reduction, [negative], I1) if isinstance(negative.type, VectorType) else negative)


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


FORMS = (apply, dot, bfloat_dot, compare, classify, sign_bits, insert_field, extract_field, integer_dot)
