"""Barriers, fences and atomics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spirvgen.dialects.call import Call, enumerant
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import constant, i32
from spirvgen.ir.types import I1, I32, LOCAL, space_of, struct_type
from spirvgen.ir.values import Atomic, Value

# By the bit of cl_mem_fence_flags, and by the value of memory_scope.
_FENCED_MEMORY: Final = ("WorkgroupMemory", "CrossWorkgroupMemory", "ImageMemory")
_SCOPES: Final = ("Invocation", "Workgroup", "Device", "CrossDevice", "Subgroup")


def translate(b: Builder, value: Value, kind: str, names: Sequence[str]) -> Value:
    """The enumerant that stands at `value` in `names`. It folds to a constant if `value` is one."""
    result = enumerant(kind, names[0])
    for number, name in enumerate(names[1:], 1):
        result = b.select(b.icmp("eq", value, number), enumerant(kind, name), result)
    return result


def fence_semantics(b: Builder, flags: Value, ordering: Value) -> Value:
    memory = i32(0)
    for bit, name in enumerate(_FENCED_MEMORY):
        memory = b.or_(memory, b.mul(b.and_(b.lshr(b.resize(flags, I32), bit), 1), enumerant("MemorySemantics", name)))
    return b.or_(memory, ordering)


def barrier(call: Call, execution: str) -> Value:
    b, (flags, *scope) = call.builder, call.arguments
    memory = translate(b, scope[0], "Scope", _SCOPES) if scope else enumerant("Scope", execution)
    semantics = fence_semantics(b, flags, enumerant("MemorySemantics", "SequentiallyConsistent"))
    return call.emit("spirv.ControlBarrier", [enumerant("Scope", execution), memory, semantics])


def fence(call: Call, ordering: str) -> Value:
    semantics = fence_semantics(call.builder, call.arguments[0], enumerant("MemorySemantics", ordering))
    return call.emit("spirv.MemoryBarrier", [enumerant("Scope", "Workgroup"), semantics])


def _old_scope(pointer: Value) -> str:
    return "workgroup" if space_of(pointer.type) == LOCAL else "device"


def old_atomic(call: Call, operation: str) -> Value:
    """These order nothing, and are atomic among all the work-items that can see the memory."""
    pointer, value = [*call.arguments, constant(call.type, 1)][:2]
    if operation in ("min", "max") and call.is_unsigned():
        operation = f"u{operation}"
    atomic = Atomic("monotonic", _old_scope(pointer), operation)
    return call.builder.op("atomicrmw", call.type, pointer, value, detail=atomic, align=call.type.bits // 8)


def old_compare_exchange(call: Call) -> Value:
    atomic = Atomic("monotonic", _old_scope(call.arguments[0]), failure="monotonic")
    type = struct_type([call.type, I1])
    return call.builder.member(
        call.builder.op("cmpxchg", type, *call.arguments, detail=atomic, align=call.type.bits // 8), 0
    )


FORMS = (barrier, fence, old_atomic, old_compare_exchange)
