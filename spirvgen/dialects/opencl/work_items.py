"""Work-item functions, which read builtin variables."""

from __future__ import annotations

from spirvgen.dialects.call import Call
from spirvgen.ir.constants import constant, known_bits
from spirvgen.ir.types import I32, vector_type
from spirvgen.ir.values import Value


def dimension(call: Call, variable: str, beyond: int) -> Value:
    b, (index,), size_type = call.builder, call.arguments, call.context.size_type
    known = known_bits(index)
    if known is not None and known > 2:
        return constant(call.type, beyond)
    vector = call.read_input(variable, vector_type(size_type, 3))
    if known is not None:
        return b.resize(b.member(vector, known), call.type)
    in_range = b.icmp("ult", index, 3)
    lane = b.op("extractelement", size_type, vector, b.select(in_range, index, 0))
    return b.resize(b.select(in_range, lane, beyond), call.type)


def size_input(call: Call, variable: str) -> Value:
    return call.builder.resize(call.read_input(variable, call.context.size_type), call.type)


def int_input(call: Call, variable: str) -> Value:
    return call.builder.resize(call.read_input(variable, I32), call.type)


FORMS = (dimension, size_input, int_input)
