"""Work-group and sub-group functions, and asynchronous copies.

Vulkan has collective instructions only for subgroups. For a workgroup, each subgroup leaves its result in local memory.
"""

from __future__ import annotations

from functools import partial, reduce
from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.ir.barriers import Scope, barrier
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.kernels import WORKGROUP_ITEMS, most_threads, new_builtin
from spirvgen.ir.types import I1, I8, I32, LOCAL, Type, array_type, space_of, vector_type
from spirvgen.ir.values import Instruction, Undef, Value, Variable
from spirvgen.spirv import grammar
from spirvgen.vulkan.builtins.lone_items import has_subgroups

_MOST_SUBGROUPS: Final = 256  # 1,024 work-items in subgroups of 4
_REDUCE, _EXCLUSIVE = (grammar.mask_of("GroupOperation", name) for name in ("Reduce", "ExclusiveScan"))
# The operation that joins two results of each instruction.
JOINS: Final = {
    **{"IAdd": "add", "FAdd": "fadd", "FMin": "llvm.minnum", "FMax": "llvm.maxnum"},
    **{"SMin": "llvm.smin", "SMax": "llvm.smax", "UMin": "llvm.umin", "UMax": "llvm.umax"},
    **{"IMulKHR": "mul", "FMulKHR": "fmul", "BitwiseAndKHR": "and", "BitwiseOrKHR": "or", "BitwiseXorKHR": "xor"},
    **{"LogicalAndKHR": "and", "LogicalOrKHR": "or", "LogicalXorKHR": "xor"},
}


def _input(x: Expander, name: str, type: Type = I32) -> Value:
    x.job.module.variables.append(variable := new_builtin(name, type))
    return x.load(type, variable, 0)


def _scratch(x: Expander, type: Type, count: int) -> Value:
    """Every use ends with a barrier, so those of one type can share it, and it keeps that type."""
    made, whole = x.job.shader.scratch, array_type(type, count)
    if whole not in made:
        variable = made[whole] = Variable("scratch", array_type(I8, x.layout.size(whole)), LOCAL)
        variable.initializer, variable.align = Undef(variable.value_type), x.layout.align(type)
        x.job.module.variables.append(variable)
    return made[whole]


def _local_barrier(x: Expander) -> Value:
    return barrier(x, is_local=True, order="AcquireRelease")


def _combine(x: Expander, name: str, scope: Value, operation: Value, value: Value) -> Value:
    op, type = f"spirv.GroupNonUniform{name.removesuffix('KHR')}", value.type
    own = x.op(op, type, i32(Scope.SUBGROUP), operation, value)
    if known_bits(scope) == Scope.SUBGROUP:
        return own
    if not has_subgroups(x.job):
        return _scan_by_doubling(x, JOINS[name], known_bits(operation), value, own)
    is_reduction, align = known_bits(operation) == _REDUCE, x.layout.align(type)
    total = own if is_reduction else x.op(op, type, i32(Scope.SUBGROUP), i32(_REDUCE), value)
    totals, subgroup = _scratch(x, type, _MOST_SUBGROUPS), _input(x, "SubgroupId")
    is_first = x.op("spirv.GroupNonUniformElect", I1, i32(Scope.SUBGROUP))
    x.when(is_first, lambda: x.store(total, x.advance(totals, subgroup, type), align))
    _local_barrier(x)
    start, end = (x.load(type, totals, align), _input(x, "NumSubgroups")) if is_reduction else (own, subgroup)

    def turn(state: list[Value]) -> tuple[list[Value], Value]:
        index, following = state[0], x.add(state[0], 1)
        joined = x.apply(JOINS[name], state[1], x.load(type, x.advance(totals, index, type), align))
        return [following, joined], x.icmp("ult", following, end)

    first = i32(is_reduction)
    result = x.when(x.icmp("ult", first, end), lambda: x.repeat([first, start], turn)[1], start)
    _local_barrier(x)  # or a fast subgroup could come round again and overwrite its total
    return result


def _scan_by_doubling(x: Expander, join: str, extent: int | None, value: Value, of_first: Value) -> Value:
    """Each work-item has a slot, and in each turn takes in the one that is twice as far back as before."""
    type, most = value.type, most_threads(x.function)
    x.function.attributes = {WORKGROUP_ITEMS: (1, most)} | x.function.attributes
    size, index = _place_in(x, i32(Scope.WORKGROUP), I32)
    slots, align = _scratch(x, type, most), x.layout.align(type)

    def publish(total: Value, source: Value) -> Value:
        """Returns what the work-item `source` has published, or the last one if there is no such."""
        x.store(total, x.advance(slots, index, type), align)
        _local_barrier(x)
        other = x.load(type, x.advance(slots, x.apply("llvm.umin", source, x.sub(size, 1)), type), align)
        _local_barrier(x)
        return other

    def turn(state: list[Value]) -> tuple[list[Value], Value]:
        (reach, total), further = state, x.shl(state[0], 1)
        joined = x.apply(join, publish(total, x.sub(index, reach)), total)
        return [further, x.select(x.icmp("uge", index, reach), joined, total)], x.icmp("ult", further, size)

    total = x.repeat([i32(1), value], turn)[1]
    if extent == _EXCLUSIVE:
        return x.select(x.icmp("eq", index, 0), of_first, publish(total, x.sub(index, 1)))
    return publish(total, size) if extent == _REDUCE else total


def combine(name: str, x: Expander, instruction: Instruction) -> Value:
    return _combine(x, name, *instruction.operands)


def vote(name: str, x: Expander, instruction: Instruction) -> Value:
    scope, predicate = instruction.operands
    if known_bits(scope) == Scope.SUBGROUP:
        return x.op(f"spirv.GroupNonUniform{name}", I1, scope, predicate)
    return x.icmp(
        "ne", _combine(x, "UMax" if name == "Any" else "UMin", scope, i32(_REDUCE), x.resize(predicate, I32)), 0
    )


def broadcast(x: Expander, instruction: Instruction) -> Value:
    (scope, value, source), type = instruction.operands, instruction.type
    if known_bits(scope) == Scope.SUBGROUP:
        return x.op("spirv.GroupNonUniformShuffle", type, scope, value, x.resize(source, I32))
    own = x.lanes(_input(x, "LocalInvocationId", vector_type(I32, 3)))
    wanted = [*(x.resize(lane, I32) for lane in x.lanes(source)), i32(0), i32(0)]
    is_source = reduce(x.and_, [x.icmp("eq", *pair) for pair in zip(own, wanted, strict=False)])
    slot, align = _scratch(x, type, 1), x.layout.align(type)
    x.when(is_source, lambda: x.store(value, slot, align))
    _local_barrier(x)
    result = x.load(type, slot, align)
    _local_barrier(x)
    return result


def _place_in(x: Expander, scope: Value, type: Type) -> tuple[Value, Value]:
    """How many work-items the group has, and this one's index among them."""
    if known_bits(scope) == Scope.SUBGROUP:
        return x.resize(_input(x, "SubgroupSize"), type), x.resize(_input(x, "SubgroupLocalInvocationId"), type)
    size = x.resize(reduce(x.mul, x.lanes(_input(x, "WorkgroupSize", vector_type(I32, 3)))), type)
    return size, x.resize(_input(x, "LocalInvocationIndex"), type)


def copy_together(x: Expander, copy: Instruction) -> Value:
    """The work-items take turns over the elements. The stride is for the side that is in global memory."""
    scope, target, source, count, stride, event = copy.operands
    element = copy.pointees.get(1, I8)
    size, is_gather = x.layout.size(element), space_of(target.type) == LOCAL
    moved = element if element.lanes != 3 else vector_type(element.scalar, 4)
    step, first = _place_in(x, scope, count.type)

    def turn(state: list[Value]) -> tuple[list[Value], Value]:
        near, following = x.mul(state[0], size), x.add(state[0], step)
        far = x.mul(near, x.resize(stride, count.type))
        value = x.load(moved, x.advance(source, far if is_gather else near), size)
        x.store(value, x.advance(target, near if is_gather else far), size)
        return [following], x.icmp("ult", following, count)

    x.when(x.icmp("ult", first, count), lambda: x.repeat([first], turn)[0])
    return event


def wait_for_copies(x: Expander, wait: Instruction) -> Value:
    scope = Scope.SUBGROUP if known_bits(wait.operands[0]) == Scope.SUBGROUP else Scope.WORKGROUP
    return barrier(x, scope, order="AcquireRelease")


def read_clock(x: Expander, clock: Instruction) -> Value | None:
    """Vulkan has no clock for a workgroup, but the device's serves."""
    if known_bits(clock.operands[0]) != Scope.WORKGROUP:
        return None
    return x.op(clock.op, clock.type, i32(Scope.DEVICE))


RULES: Final[dict[str, Rule]] = {
    **{f"spirv.Group{name}": partial(combine, name) for name in JOINS},
    **{f"spirv.Group{name}": partial(vote, name) for name in ("Any", "All")},
    "spirv.GroupBroadcast": broadcast,
    "spirv.ReadClockKHR": read_clock,
    "spirv.GroupAsyncCopy": copy_together,
    "spirv.GroupWaitEvents": wait_for_copies,
}
