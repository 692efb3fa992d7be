"""Math, integer, common, geometric and relational functions."""

from __future__ import annotations

from spirvgen.dialects.call import Call
from spirvgen.ir.types import FLOAT, I1, PointerType, VectorType
from spirvgen.ir.values import Value


def apply(call: Call, operation: str) -> Value:
    """The operation on the arguments as they are, but for a scalar among vectors, which fills each lane."""
    operands = [
        argument if isinstance(argument.type, PointerType) else call.builder.splat(argument, call.type)
        for argument in call.arguments
    ]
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


FORMS = (apply, dot, bfloat_dot, compare, classify, sign_bits)
