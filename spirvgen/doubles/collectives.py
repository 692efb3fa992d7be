"""Group operations and atomics on doubles in software, from those on integers."""

from __future__ import annotations

from functools import partial
from typing import Final

from spirvgen.expand.expander import Expander, Rule
from spirvgen.expand.library.comparisons import is_nan, rank
from spirvgen.ir.constants import i32
from spirvgen.ir.terms import Term, repeat
from spirvgen.ir.types import I32, I64, vector_type
from spirvgen.ir.values import Instruction, Value
from spirvgen.spirv import grammar

# The operation that joins two values, and its identity.
_JOINS: Final = {
    "Add": ("fadd", 0.0),
    "Mul": ("fmul", 1.0),
    "Min": ("glsl.NMin", float("inf")),
    "Max": ("glsl.NMax", float("-inf")),
}
_WORDS: Final = vector_type(I32, 2)


def combine(family: str, name: str, x: Expander, instruction: Instruction) -> Value:
    """In each iteration, one member's bits are the only ones that are not zero. The same kind of reduction or scan, of
    integers, then gives them to just the members whose result includes them, and zero to the others."""
    (scope, operation, value, *cluster), (join, neutral) = instruction.operands, _JOINS[name]

    def total(operation: Value, word: Value, *cluster: Value) -> Value:
        return x.op(f"spirv.{family}IAdd", I32, scope, operation, word, *cluster)

    count, own = (total(i32(grammar.mask_of("GroupOperation", one)), i32(1)) for one in ("Reduce", "ExclusiveScan"))

    def combined(lane: Term) -> Value:
        identity = lane.like(neutral)
        words = x.lanes(x.bitcast((lane.bits ^ identity.bits).value, _WORDS))

        def iteration(member: Term, result: Term) -> tuple[list[Term], Term]:
            is_chosen = x.icmp("eq", own, member.value)
            passed = [total(operation, x.select(is_chosen, word, 0), *cluster) for word in words]
            bits = Term(x, x.bitcast(x.compose(_WORDS, passed), I64)) ^ identity.bits
            return [member + 1, result.apply(join, bits.as_float(lane))], member + 1 < Term(x, count)

        return repeat([Term(x, i32(0)), identity], iteration)[1].value

    lanes = [combined(Term(x, lane)) for lane in x.lanes(value)]
    return x.from_lanes(lanes)


def all_equal(x: Expander, vote: Instruction) -> Value:
    *scope, value = vote.operands
    result = x.op(vote.op, vote.type, *scope, rank(Term(x, value)).value)
    for lane in x.lanes(is_nan(Term(x, value)).value):
        result = x.and_(result, x.not_(lane))
    return result


def update(join: str, x: Expander, atomic: Instruction) -> Value:
    pointer, scope, semantics, value = atomic.operands

    def on_bits(name: str, *operands: Value) -> Term:
        return Term(x, x.op(f"spirv.Atomic{name}", I64, pointer, scope, *operands, payload={0: I64}))

    def iteration(expected: Term) -> tuple[list[Term], Term]:
        desired = expected.cast("bitcast", value.type).apply(join, Term(x, value)).bits
        seen = on_bits("CompareExchange", semantics, i32(0), desired.value, expected.value)
        return [seen], seen.differs(expected)

    return x.bitcast(repeat([on_bits("Load", i32(0))], iteration)[0].value, value.type)


RULES: Final[dict[str, Rule]] = {
    **{f"spirv.GroupNonUniformF{name}": partial(combine, "GroupNonUniform", name) for name in _JOINS},
    **{f"spirv.GroupF{name}": partial(combine, "Group", name) for name in ("Add", "Min", "Max")},
    **{f"spirv.AtomicF{name}EXT": partial(update, _JOINS[name][0]) for name in ("Add", "Min", "Max")},
    **dict.fromkeys(["spirv.GroupNonUniformAllEqual", "spirv.SubgroupAllEqualKHR"], all_equal),
    "spirv.GroupFMulKHR": partial(combine, "Group", "Mul"),
}
