"""The scopes and orders of atomics and barriers on OpenCL, after the validation rules of its SPIR-V environment.

A scope narrows only where no other work-item can see the difference: to the device, where devices share no atomics,
and to the workgroup for local memory. An order that atomics lack comes from fences round a relaxed one.
"""

from __future__ import annotations

from typing import Final

from spirvgen.diagnostics import CompileError, error
from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.barriers import Scope, semantics_mask
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.ops import SPIRV_ATOMICS, SPIRV_LOADS
from spirvgen.ir.types import LOCAL, VOID, space_of
from spirvgen.ir.values import Instruction, Value
from spirvgen.tablegen_data.devices import ACQUIRE_RELEASE, ALL_DEVICES, DEVICE_SCOPE, MEMORY_MODEL, SEQUENTIAL
from spirvgen.tablegen_data.environments import ENVIRONMENTS

_SEQUENTIAL: Final = semantics_mask("SequentiallyConsistent")
_BOTH_WAYS: Final = semantics_mask("AcquireRelease")
_ACQUIRES: Final = semantics_mask("Acquire") | _BOTH_WAYS | _SEQUENTIAL
_RELEASES: Final = semantics_mask("Release") | _BOTH_WAYS | _SEQUENTIAL
_ORDERS: Final = _ACQUIRES | _RELEASES
_MEMORIES: Final = semantics_mask("WorkgroupMemory", "CrossWorkgroupMemory")


def _has(x: Expander, feature: str) -> bool:
    target = x.job.profile.target
    return ENVIRONMENTS[target.environment].has_memory_orders and target.has(MEMORY_MODEL) and target.has(feature)


def _lacks(what: str, feature: str) -> CompileError:
    fix = "use a weaker order or a narrower scope, or compile for a device that has it"
    return error("capability", f"{what} needs {feature}, which the target's device lacks", fix)


def _scope(x: Expander, scope: Value) -> Value:
    """One that is not known until run time may be any."""
    known = known_bits(scope)
    if known in (None, Scope.CROSS_DEVICE) and not _has(x, ALL_DEVICES):
        return i32(Scope.DEVICE)
    has_subgroups = _has(x, "SubgroupDispatch") and ENVIRONMENTS[x.job.profile.target.environment].has_subgroup_scope
    return (
        i32(Scope.WORKGROUP) if known == Scope.INVOCATION or (known == Scope.SUBGROUP and not has_subgroups) else scope
    )


def _strongest(semantics: Value) -> int:
    known = known_bits(semantics)
    return _SEQUENTIAL | _MEMORIES if known is None else known


def barrier(x: Expander, instruction: Instruction) -> Value | None:
    *execution, stated, semantics = instruction.operands
    scope, bits = _scope(x, stated), _strongest(semantics)
    if not _has(x, MEMORY_MODEL):  # this is how OpenCL 1.2's one fence is spelled, which commits accesses to memory
        scope, semantics = i32(Scope.WORKGROUP), x.or_(x.and_(semantics, ~_ORDERS), _SEQUENTIAL)
    elif bits & _SEQUENTIAL and not _has(x, SEQUENTIAL):
        if not execution:
            raise _lacks("a sequentially consistent order", SEQUENTIAL)
        semantics = x.or_(x.and_(semantics, ~_ORDERS), _BOTH_WAYS)  # which is all that a barrier promises
    if known_bits(scope) in (Scope.DEVICE, Scope.CROSS_DEVICE) and not _has(x, DEVICE_SCOPE):
        if bits & _ORDERS and bits & ~_ORDERS != semantics_mask("WorkgroupMemory"):
            raise _lacks("ordering memory between workgroups", DEVICE_SCOPE)
        scope = i32(Scope.WORKGROUP)
    instruction.operands = [*execution, scope, semantics]
    return None


def atomic(x: Expander, instruction: Instruction) -> Value | None:
    """Every device has relaxed atomics of its own scope, since those are OpenCL 1.2's."""
    operands, bits = instruction.operands, _strongest(instruction.operands[2])
    is_narrowed = space_of(operands[0].type) == LOCAL and not _has(x, DEVICE_SCOPE)
    scope = i32(Scope.WORKGROUP) if is_narrowed else _scope(x, operands[1])
    operands[1] = scope if _has(x, MEMORY_MODEL) else i32(Scope.DEVICE)
    has_scope = known_bits(scope) in (Scope.WORKGROUP, Scope.SUBGROUP) or _has(x, DEVICE_SCOPE)
    if not bits & _ORDERS or (has_scope and _has(x, SEQUENTIAL if bits & _SEQUENTIAL else ACQUIRE_RELEASE)):
        return None
    for index in range(2, 4 if instruction.op == "spirv.AtomicCompareExchange" else 3):
        operands[index] = i32(0)
    if bits & _SEQUENTIAL or (bits & _RELEASES and instruction.op not in SPIRV_LOADS):
        x.op("spirv.MemoryBarrier", VOID, scope, i32(bits))
    x.keep(instruction)
    if bits & _ACQUIRES:
        x.op("spirv.MemoryBarrier", VOID, scope, i32(bits))
    return instruction


RULES: Final[dict[str, Rule]] = {
    **dict.fromkeys(sorted(SPIRV_ATOMICS), atomic),
    **dict.fromkeys(["spirv.MemoryBarrier", "spirv.ControlBarrier"], barrier),
}
