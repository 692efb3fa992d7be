"""Barriers and fences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spirvgen.dialects.call import Call, enumerant
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32
from spirvgen.ir.types import I32
from spirvgen.ir.values import Value

# By the bit of cl_mem_fence_flags, and by the value of memory_scope.
_FENCED_MEMORY: Final = ("WorkgroupMemory", "CrossWorkgroupMemory", "ImageMemory")
_SCOPES: Final = ("Invocation", "Workgroup", "Device", "CrossDevice", "Subgroup")
# By the value of memory_order.
_ORDERS: Final = ("Relaxed", "Acquire", "Acquire", "Release", "AcquireRelease", "SequentiallyConsistent")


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


def _memory_operands(call: Call, default_scope: str, ordering: str) -> list[Value]:
    """The scope and semantics of a barrier, which takes flags and perhaps a scope."""
    b, (flags, *scope) = call.builder, call.arguments
    memory = translate(b, scope[0], "Scope", _SCOPES) if scope else enumerant("Scope", default_scope)
    return [memory, fence_semantics(b, flags, enumerant("MemorySemantics", ordering))]


def barrier(call: Call, execution: str, instruction: str = "", ordering: str = "SequentiallyConsistent") -> Value:
    operands = [enumerant("Scope", execution), *_memory_operands(call, execution, ordering)]
    return call.emit(f"spirv.ControlBarrier{instruction}", operands)


def arrive(call: Call) -> Value:
    """Without split barriers, all the waiting is left to the second half."""
    if call.has("ControlBarrierArriveINTEL"):
        return barrier(call, "Workgroup", "ArriveINTEL", "Release")
    return fence(call, "Release")


def wait(call: Call) -> Value:
    if call.has("ControlBarrierWaitINTEL"):
        return barrier(call, "Workgroup", "WaitINTEL", "Acquire")
    return barrier(call, "Workgroup")


def fence(call: Call, ordering: str) -> Value:
    return call.emit("spirv.MemoryBarrier", _memory_operands(call, "Workgroup", ordering))


def work_item_fence(call: Call) -> Value:
    b, (flags, order, scope) = call.builder, call.arguments
    semantics = fence_semantics(b, flags, translate(b, order, "MemorySemantics", _ORDERS))
    return call.emit("spirv.MemoryBarrier", [translate(b, scope, "Scope", _SCOPES), semantics])


FORMS = (barrier, arrive, wait, fence, work_item_fence)
