"""Instructions that a reader of SPIR-V for WebGPU takes for something else, or takes in only one form."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from itertools import groupby
from operator import or_
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.barriers import Scope, semantics_mask
from spirvgen.ir.builder import Builder
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.ops import PURE, SPIRV_ATOMICS
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import I1, I32, LOCAL, SIGNED_I32, STORAGE_BUFFER, VOID, Type, space_of
from spirvgen.ir.values import VOLATILE, Block, Function, Instruction, Value

_ORDERING: Final = {*SPIRV_ATOMICS, "spirv.MemoryBarrier", "spirv.ControlBarrier"}
_SCOPES: Final = {LOCAL: Scope.WORKGROUP, STORAGE_BUFFER: Scope.DEVICE}
_BOTH_WAYS: Final = semantics_mask("AcquireRelease")
_LOCAL_MEMORY: Final = semantics_mask("WorkgroupMemory")
_BUFFERS: Final = semantics_mask("UniformMemory")
_ANY_MEMORY: Final = semantics_mask("WorkgroupMemory", "UniformMemory", "ImageMemory")
_ACQUIRES, _RELEASES = (_BOTH_WAYS | semantics_mask(name) for name in ("Acquire", "Release"))


@function_pass("respell-operations")
def respell_operations(job: Job, function: Function) -> None:
    if any(map(_orders_across_workgroups, function.instructions())):
        _make_coherent(function)
    for block in function.blocks:
        _absorb_fences(block)
    rewrite(function, lambda b, one: _RULES[one.op](b, one) if one.op in _RULES else None)
    remove_dead_code(function)


@function_pass("drop-default-cases", ops={"switch"})
def drop_default_cases(job: Job, function: Function) -> None:
    """Naga runs nothing for a case that has the default's target."""
    for switch in (block.instructions[-1] for block in function.blocks):
        if switch.op == "switch":
            default, *targets = switch.blocks
            cases = {case: to for case, to in zip(switch.literals, targets, strict=True) if to is not default}
            switch.payload, switch.blocks = tuple(cases), [default, *cases.values()]


def _absorb_fences(block: Block) -> None:
    """WGSL has no fence, but a barrier can order for the workgroup what the fences next to it do."""
    absorbed: set[Instruction] = set()
    effects = [one for one in block.instructions if one.op not in PURE or one.op in ("load", "spirv.ImageRead")]
    for _, group in groupby(effects, lambda one: one.op == "spirv.ControlBarrier" or _is_workgroup_fence(one)):
        run = list(group)
        fences = list(filter(_is_workgroup_fence, run))
        for barrier in (one for one in run if one.op == "spirv.ControlBarrier"):
            barrier.operands[2] = i32(reduce(or_, [known_bits(one.operands[-1]) or 0 for one in (barrier, *fences)]))
            absorbed.update(fences)
            fences = []
    block.instructions = [one for one in block.instructions if one not in absorbed]


def _is_workgroup_fence(instruction: Instruction) -> bool:
    return instruction.op == "spirv.MemoryBarrier" and known_bits(instruction.operands[0]) == Scope.WORKGROUP


def _orders_across_workgroups(instruction: Instruction) -> bool:
    if instruction.op not in _ORDERING:
        return False
    scope, semantics = map(known_bits, instruction.operands[instruction.op != "spirv.MemoryBarrier" :][:2])
    return scope == Scope.DEVICE and bool((semantics or 0) & _BUFFERS)


def _make_coherent(function: Function) -> None:
    """No buffer can be declared so, and only atomics go past a workgroup's caches."""
    for access in function.instructions():
        if access.op in ("load", "store") and space_of(access.operands[-1].type) == STORAGE_BUFFER:
            is_written = ("NonWritable",) not in traced_back(access.operands[-1], "getelementptr").decorations
            access.flags |= VOLATILE * is_written


def _signed_type(type: Type) -> Type:
    return type.with_scalar(SIGNED_I32) if type.scalar is I32 else type


def _signed(b: Builder, instruction: Instruction) -> Value:
    """For naga, it is an integer's type that has a sign, and not the operation."""
    count = 1 if instruction.op == "spirv.BitFieldSExtract" else len(instruction.operands)
    operands = [b.bitcast(one, _signed_type(one.type)) for one in instruction.operands[:count]]
    result = b.emit(instruction.copy(_signed_type(instruction.type), [*operands, *instruction.operands[count:]]))
    return b.bitcast(result, instruction.type)


def _logical(b: Builder, instruction: Instruction) -> Value | None:
    """Naga has neither `and` nor `or` for vectors of truth values."""
    if instruction.type.bits != 1 or instruction.type is I1:
        return None
    left, right = instruction.operands
    return b.select(left, right, left) if instruction.op == "and" else b.select(left, left, right)


def _fence(b: Builder, scope: Value, order: int) -> Value:
    return b.op("spirv.MemoryBarrier", VOID, scope, i32(_BOTH_WAYS | order & _ANY_MEMORY))


def _barrier(b: Builder, barrier: Instruction) -> Value:
    """It orders some memory, and only within the workgroup."""
    execution, scope, semantics = barrier.operands
    order = (known_bits(semantics) or 0) & _ANY_MEMORY
    is_wider = known_bits(scope) != Scope.WORKGROUP and order & ~_LOCAL_MEMORY
    if is_wider:
        _fence(b, scope, order)
    b.emit(barrier.copy(VOID, [execution, i32(Scope.WORKGROUP), i32(_BOTH_WAYS | (order or _LOCAL_MEMORY))]))
    return _fence(b, scope, order) if is_wider else barrier


def _relaxed(b: Builder, op: str, type: Type, pointer: Value, *values: Value) -> Value:
    """Dawn takes an access chain for only one atomic."""
    assert isinstance(pointer, Instruction)
    own = b.emit(pointer.copy(pointer.type, pointer.operands))
    orders = [i32(0)] * (1 + (op == "spirv.AtomicCompareExchange"))
    return b.op(op, type, own, i32(_SCOPES[space_of(pointer.type)]), *orders, *values, payload={0: I32})


def _atomic(b: Builder, atomic: Instruction) -> Value:
    """All are relaxed, so fences give the order."""
    pointer, scope, semantics, *values = atomic.operands
    order = known_bits(semantics) or 0
    if order & _RELEASES:
        _fence(b, scope, order)
    if atomic.op in ("spirv.AtomicSMin", "spirv.AtomicSMax"):
        result = _signed_extremum(b, pointer, values[0], "slt" if atomic.op == "spirv.AtomicSMin" else "sgt")
    else:
        result = _relaxed(b, atomic.op, atomic.type, pointer, *values[atomic.op == "spirv.AtomicCompareExchange" :])
    if order & _ACQUIRES:
        _fence(b, scope, order)
    return result


def _signed_extremum(b: Builder, pointer: Value, value: Value, predicate: str) -> Value:
    """The memory's type is unsigned."""

    def iteration(state: list[Value]) -> tuple[list[Value], Value]:
        desired = b.select(b.icmp(predicate, value, state[0]), value, state[0])
        seen = _relaxed(b, "spirv.AtomicCompareExchange", I32, pointer, desired, state[0])
        return [seen], b.icmp("ne", seen, state[0])

    return b.repeat([_relaxed(b, "spirv.AtomicLoad", I32, pointer)], iteration)[0]


def _access(b: Builder, access: Instruction) -> Value | None:
    """Nothing is volatile, but an atomic is never left out either."""
    *values, pointer = access.operands
    is_volatile, access.flags = access.flags & VOLATILE, 0
    if not (is_volatile and space_of(pointer.type) in _SCOPES):
        return None
    return _relaxed(b, "spirv.AtomicStore" if values else "spirv.AtomicLoad", access.type, pointer, *values)


_RULES: Final[dict[str, Callable[[Builder, Instruction], Value | None]]] = {
    **dict.fromkeys(["sdiv", "ashr", "sitofp", "fptosi", "spirv.BitFieldSExtract"], _signed),
    **dict.fromkeys([f"glsl.{name}" for name in ("SMin", "SMax", "SClamp", "SAbs", "SSign", "FindSMsb")], _signed),
    **dict.fromkeys(SPIRV_ATOMICS, _atomic),
    **dict.fromkeys(["load", "store"], _access),
    **dict.fromkeys(["and", "or"], _logical),
    "spirv.ControlBarrier": _barrier,
}
