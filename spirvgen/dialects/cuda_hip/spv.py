"""The `llvm.spv.*` intrinsics that compute kernels use. Their waves are the device's own subgroups, however wide.

Like warps, they are built from a ballot and a shuffle, since not every OpenCL driver has the other instructions.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Final

from spirvgen.dialects.call import Call, enumerant
from spirvgen.dialects.cuda_hip import memory
from spirvgen.dialects.cuda_hip.formulas import Formula, Row, row
from spirvgen.dialects.cuda_hip.launch import query
from spirvgen.ir.barriers import barrier
from spirvgen.ir.constants import i32
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I1, I32, FloatType, VectorType, vector_type
from spirvgen.ir.values import Value

# For integers and for floats: SPIR-V's reduction, and the operation that joins two values.
_REDUCTIONS: Final = {
    "sum": (("IAdd", "add"), ("FAdd", "fadd")),
    "min": (("SMin", "llvm.smin"), ("FMin", "llvm.minnum")),
    "max": (("SMax", "llvm.smax"), ("FMax", "llvm.maxnum")),
    "umin": (("UMin", "llvm.umin"), ("FMin", "llvm.minnum")),
    "umax": (("UMax", "llvm.umax"), ("FMax", "llvm.maxnum")),
}


def _subgroup_ballot(call: Call, predicate: Value) -> Value:
    scope = enumerant("Scope", "Subgroup")
    return call.builder.op("spirv.GroupNonUniformBallot", vector_type(I32, 4), scope, call.condition(predicate))


def _count_in_subgroup(call: Call, predicate: Term) -> Term:
    b = call.builder
    return Term(b, reduce(b.add, b.lanes(b.apply("llvm.ctpop", _subgroup_ballot(call, predicate.value)))))


def _is_first_lane(call: Call) -> Value:
    return call.builder.icmp("eq", call.read_input("SubgroupLocalInvocationId", I32), _first_lane(call))


def _first_lane(call: Call) -> Value:
    """Of those that are active."""
    b, first = call.builder, i32(0)
    for index, word in reversed(list(enumerate(b.lanes(_subgroup_ballot(call, i32(1)))))):
        first = b.select(b.icmp("ne", word, 0), b.add(b.apply("llvm.cttz", word), 32 * index), first)
    return first


def _on_each_element(call: Call, value: Value, work: Callable[[Value], Value]) -> Value:
    """Drivers have the instructions only for scalars, and not for truth values."""
    b = call.builder
    results = [b.resize(work(b.resize(one, I32)), I1) if one.type is I1 else work(one) for one in b.lanes(value)]
    return b.compose(value.type, results) if isinstance(value.type, VectorType) else results[0]


def _read_lane(call: Call, value: Value, source: Value) -> Value:
    b, scope = call.builder, enumerant("Scope", "Subgroup")
    return _on_each_element(call, value, lambda one: b.op("spirv.GroupNonUniformShuffle", one.type, scope, one, source))


def _reduce_subgroup(call: Call, term: Term, name: str) -> Value:
    """Over the active lanes. In the loop each takes every iteration, so that none diverges."""
    b, value = call.builder, term.value
    instruction, join = _REDUCTIONS[name][isinstance(value.type.scalar, FloatType)]
    if not call.job.profile.has_opencl_library:
        how = enumerant("Scope", "Subgroup"), enumerant("GroupOperation", "Reduce")
        return _on_each_element(
            call, value, lambda one: b.op(f"spirv.GroupNonUniform{instruction}", one.type, *how, one)
        )
    active, first = _subgroup_ballot(call, i32(1)), _first_lane(call)
    size = call.read_input("SubgroupMaxSize", I32)

    def iteration(state: list[Value]) -> tuple[list[Value], Value]:
        total, source = state
        word = b.op("extractelement", I32, active, b.lshr(source, 5))
        counts = b.and_(b.resize(b.lshr(word, b.and_(source, 31)), I1), b.icmp("ne", source, first))
        joined = b.apply(join, total, _read_lane(call, value, b.select(counts, source, first)))
        following = b.add(source, 1)
        return [b.select(counts, joined, total), following], b.icmp("ult", following, size)

    return b.repeat([_read_lane(call, value, first), first], iteration)[0]


def _variable(name: str) -> Formula:
    return lambda call: call.read_input(name, I32)


_INTRINSICS: Final = (
    row("thread.id", "i:i", query("get_global_id")),
    row("thread.id.in.group", "i:i", query("get_local_id")),
    row("flattened.thread.id.in.group", "i:", query("get_local_linear_id")),
    row("group.id", "i:i", query("get_group_id")),
    row("num.workgroups", "i:i", query("get_num_groups")),
    row("workgroup.size", "i:i", query("get_local_size")),
    row("global.size", "i:i", query("get_global_size")),
    row("global.offset", "i:i", query("get_global_offset")),
    row("subgroup.size wave.get.lane.count", "i:", _variable("SubgroupSize")),
    row("subgroup.max.size", "i:", _variable("SubgroupMaxSize")),
    row("subgroup.id", "i:", _variable("SubgroupId")),
    row("subgroup.local.invocation.id", "i:", _variable("SubgroupLocalInvocationId")),
    row("num.subgroups", "i:", _variable("NumSubgroups")),
    row("generic.cast.to.ptr.explicit", "p:p", memory.checked_cast),
    row("group.memory.barrier.with.group.sync", "v:", lambda call: barrier(call.builder)),
    row("wave.ballot", "i:i", lambda call, a: _subgroup_ballot(call, a.value)),
    row("wave.all", "i:i", lambda call, a: _count_in_subgroup(call, a.equals(0)).equals(0)),
    row("wave.any", "i:i", lambda call, a: _count_in_subgroup(call, a).differs(0)),
    row("wave.is.first.lane", "i:", _is_first_lane),
    row("wave.active.countbits", "i:i", _count_in_subgroup),
    row("wave.readlane", "i:ii|f:fi", lambda call, a, b: _read_lane(call, a.value, b.value)),
    *(
        row(f"wave.reduce.{name}", "i:i|f:f", partial(_reduce_subgroup, name=name))
        for name in ("sum", "min", "max", "umin", "umax")
    ),
)
TABLES: dict[str, tuple[Row, ...]] = {"llvm.spv.": _INTRINSICS}
