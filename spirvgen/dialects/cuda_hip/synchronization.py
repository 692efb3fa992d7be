"""Barriers, fences and atomics. A scope has LLVM's name for it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.dialects.call import Call
from spirvgen.ir.ops import Atomic
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I1, I32, VOID, struct_type
from spirvgen.ir.values import Value

# By PTX's names.
SCOPES: Final = {"cta": "block", "gl": "device", "gpu": "device", "cluster": "device", "sys": "system"}


def block_barrier(call: Call, *number: Term) -> Value:
    """Among the threads that have not exited."""
    return call.builder.op("block.sync", VOID, *(one.resized(I32).value for one in number))


def counted_barrier(call: Call, number: Term, count: Term, op: str) -> Value:
    return call.builder.op(op, VOID, number.resized(I32).value, count.resized(I32).value)


def add_in_group(call: Call, value: Term) -> Term:
    """A barrier that also sums `value` over the threads."""
    return value.resized(I32).apply("block.sum")


def count_in_group(call: Call, *terms: Term) -> Term:
    """Of the work-items in which the last argument holds."""
    return add_in_group(call, Term(call.builder, call.condition(terms[-1].value)).resized(I32, signed=False))


def any_in_group(call: Call, *terms: Term) -> Term:
    return count_in_group(call, *terms).differs(0)


def all_in_group(call: Call, *terms: Term) -> Term:
    return count_in_group(call, terms[-1].equals(0)).equals(0)


BARRIER_RESULTS: Final[dict[str, Callable[[Call, Term], Term]]] = {
    "popc": count_in_group,
    "or": any_in_group,
    "and": all_in_group,
}


def fence(call: Call, scope: str, ordering: str = "seq_cst") -> Value:
    return call.builder.op("fence", VOID, payload=Atomic(ordering, scope))


def atomic(call: Call, *terms: Term, operation: str, scope: str = "device", ordering: str = "monotonic") -> Value:
    """The terms are a pointer and the operands. Gives what was in memory."""
    b, type, values = call.builder, terms[1].type, [term.value for term in terms]
    align = type.bits * type.lanes // 8
    if operation != "cmpxchg":
        return b.op("atomicrmw", type, *values, payload=Atomic(ordering, scope, operation), align=align)
    payload = Atomic(ordering, scope, failure="acquire" if ordering in ("acquire", "acq_rel") else "monotonic")
    return b.member(b.op("cmpxchg", struct_type([type, I1]), *values, payload=payload, align=align), 0)
