"""`printf`."""

from __future__ import annotations

from spirvgen.dialects.call import Call
from spirvgen.ir.addresses import constant_at
from spirvgen.ir.types import CONSTANT, I32, PointerType
from spirvgen.ir.values import Bytes, Value, Variable


def printf(call: Call) -> Value:
    format, *values = (_in_constant_memory(call, argument) for argument in call.arguments)
    written = call.emit("ocl.printf", [format, *values], I32)
    return call.builder.resize(written, call.type, signed=True) if call.type.bits else written


def _in_constant_memory(call: Call, argument: Value) -> Value:
    """A string literal that a front end put elsewhere, copied to where OpenCL wants it. Anything else as it is."""
    if not isinstance(argument.type, PointerType) or argument.type.space == CONSTANT:
        return argument
    string = constant_at(argument)
    if string is None or not isinstance(string.initializer, Bytes):
        return argument
    copy = Variable(f"{string.name}.constant", string.value_type, CONSTANT)
    copy.initializer, copy.is_constant = string.initializer, True
    call.job.module.variables.append(copy)
    return copy


FORMS = (printf,)
