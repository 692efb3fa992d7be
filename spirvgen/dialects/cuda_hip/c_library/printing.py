"""`printf` as CUDA and HIP compile it. Both lose the types of the arguments, so the format has to tell them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.dialects.call import Call
from spirvgen.dialects.cuda_hip.launch import call_opencl
from spirvgen.ir.constants import known_bits, zero
from spirvgen.ir.layout import round_up
from spirvgen.ir.literals import bytes_at, for_the_literal_at, new_literal
from spirvgen.ir.terms import Term
from spirvgen.ir.types import DOUBLE, GENERIC, I32, I64, Type, pointer_type, struct_type
from spirvgen.ir.values import Instruction, Value

_CONVERSION: Final = re.compile(r"(%[-+ #0-9.*]*)(hh|h|ll|l|z|j|t|)([a-zA-Z%])")


def vprintf(call: Call, format: Term, buffer: Term) -> Value:
    """CUDA lays the arguments out like a struct."""

    def send(string: Value) -> Value:
        b, end = call.builder, 0

        def take(type: Type) -> Value:
            nonlocal end
            size = call.job.module.layout.size(type)
            end = round_up(end, size) + size
            return b.load(type, b.advance(buffer.value, end - size), size)

        return _printf(call, string, take)

    return for_the_literal_at(call.builder, format.value, send, zero(call.job.module.size_type)) or send(format.value)


def append_string(call: Call, message: Term, string: Term, _length: Term, is_last: Term) -> Value:
    """HIP threads a message through calls that each add to it. Until the last one, we only gather what they add."""
    parts = [*_parts(message.value), string.value]
    return _send(call, parts) if known_bits(is_last.value) else _gathered(call, parts)


def append_numbers(call: Call, message: Term, count: Term, *_: Term) -> Value:
    *numbers, is_last = call.arguments[2:]
    parts = _parts(message.value) + numbers[: known_bits(count.value)]
    return _send(call, parts) if known_bits(is_last) else _gathered(call, parts)


def _gathered(call: Call, parts: list[Value]) -> Value:
    """A stand-in for HIP's handle, from which `_parts` gets them back. It is dead code once the message is sent."""
    members = [zero(call.type), *parts]
    bundle = call.builder.op("compose", struct_type([member.type for member in members]), *members)
    return call.builder.op("extractvalue", call.type, bundle, payload=(0,))


def _parts(message: Value) -> list[Value]:
    if isinstance(message, Instruction) and message.op == "extractvalue":
        bundle = message.operands[0]
        if isinstance(bundle, Instruction) and bundle.op == "compose":
            return bundle.operands[1:]
    if known_bits(message) is None:
        raise unsupported("a printf whose message is put together at run time")
    return []


def _send(call: Call, parts: list[Value]) -> Value:
    b, (format, *numbers) = call.builder, parts or [zero(I64)]

    def send(string: Value) -> Value:
        return _printf(call, string, partial(take, iter(numbers)))

    def take(rest: Iterator[Value], type: Type) -> Value:
        value = next(rest, zero(I64))
        if not value.type.bits:
            return value
        return (
            b.resize(value, type) if type in (I32, I64) else b.cast("bitcast" if type.bits else "inttoptr", value, type)
        )

    return for_the_literal_at(b, format, send, zero(call.job.module.size_type)) or send(format)


def _printf(call: Call, format: Value, take: Callable[[Type], Value]) -> Value:
    values: list[Value] = []

    def convert(found: re.Match[str]) -> str:
        """OpenCL spells every 64-bit length `l`, and has none for a double."""
        start, length, kind = found.groups()
        values.extend([take(I32) for _ in range(start.count("*"))])
        if kind in "aAeEfFgG":
            values.append(take(DOUBLE))
            return start + kind
        is_long = length not in ("", "h", "hh")
        if kind != "%":
            values.append(take(pointer_type(GENERIC) if kind in "ps" else I64 if is_long else I32))
        return start + ("l" if is_long else length) + kind

    string = new_literal(call.job.module, _CONVERSION.sub(convert, _literal(format)).encode("latin-1"))
    return call_opencl(call, "printf", string, *values)


def _literal(pointer: Value) -> str:
    data = bytes_at(pointer)
    if data is None:
        raise unsupported("a printf format that is no string literal")
    return data.decode("latin-1")
