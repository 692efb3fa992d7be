"""Warps as subgroups of the same width, and barriers as SPIR-V's own.

Everything is built from two instructions, a shuffle and a ballot, since more drivers have these than the others.
"""

from __future__ import annotations

from functools import reduce
from operator import or_

from spirvgen.ir.barriers import Scope, barrier
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import constant, i32
from spirvgen.ir.kernels import builtin_read
from spirvgen.ir.ops import MEETINGS, OF_BLOCK, OPS
from spirvgen.ir.terms import Term, joined, repeat, split_lanes
from spirvgen.ir.types import I1, I32, int_type, vector_type
from spirvgen.ir.values import Instruction, Value
from spirvgen.simt.scratch import neutral
from spirvgen.simt.threads import Threads, lanes_of
from spirvgen.spirv import grammar

THREAD_IDS = ("LocalInvocationId", "GlobalInvocationId", "LocalInvocationIndex")


def lower_barrier(b: Builder, instruction: Instruction) -> Value | None:
    if instruction.op not in OF_BLOCK:
        return None
    result = barrier(b)
    if instruction.op == "block.sum":
        how = i32(Scope.WORKGROUP), i32(grammar.mask_of("GroupOperation", "Reduce"))
        return b.op("spirv.GroupIAdd", I32, *how, *instruction.operands)
    return result


def lower(threads: Threads, b: Builder, instruction: Instruction) -> Value | None:
    name, (width, combine) = OPS[instruction.op].name, lanes_of(instruction)
    if not width:
        return lower_barrier(b, instruction)
    if instruction.op not in MEETINGS:
        return threads.read(b, "SubgroupLocalInvocationId" if name == "lane" else "SubgroupId")
    if name == "sync":
        return barrier(b, Scope.SUBGROUP)
    mask, word, *source = (Term(b, one) for one in instruction.operands)
    if name == "shuffle":
        words = split_lanes(word)
        return joined([_shuffle(one, lane) for lane in split_lanes(*source) for one in words]).value
    members = mask.resized(int_type(width))
    if name == "match":
        return (_matching(word, width) & members).value
    if name == "reduce":
        members &= ballot(Term(b, constant(I1, 1)), width)
        return _reduced(word, members, combine, Term(b, neutral(instruction))).value
    return (ballot(word.differs(0), width) & members).value


def _shuffle(word: Term, source: Term) -> Term:
    return Term(word.x, word.x.op("spirv.GroupNonUniformShuffle", I32, i32(Scope.SUBGROUP), word.value, source.value))


def ballot(vote: Term, width: int) -> Term:
    b = vote.x
    words = b.op("spirv.GroupNonUniformBallot", vector_type(I32, 4), i32(Scope.SUBGROUP), vote.value)
    return reduce(
        or_, (Term(b, b.resize(b.member(words, at), int_type(width))) << 32 * at for at in range(width // 32))
    )


def _matching(word: Term, width: int) -> Term:
    """The lanes that agree in every bit."""

    def iteration(lanes: Term, bit: Term) -> tuple[list[Term], Term]:
        is_set = (word & bit).differs(0)
        others, following = ballot(is_set, width), bit << 1
        return [lanes & is_set.choose(others, ~others), following], following.differs(0)

    return repeat([word.like(-1), word.like(1)], iteration)[0]


def _reduced(word: Term, members: Term, combine: str, start: Term) -> Term:
    """Each lane takes every iteration, so that none diverges."""

    def iteration(total: Term, source: Term) -> tuple[list[Term], Term]:
        is_member = (members.shifted_down(source.resized(members.type)) & 1).differs(0)
        total = total.apply(combine, is_member.choose(_shuffle(word, source), start))
        return [total, source + 1], source + 1 < members.type.bits

    return repeat([start, word.like(0)], iteration)[0]


def renumber_thread(threads: Threads, width: int, b: Builder, load: Instruction) -> Value | None:
    """Neither API says which work-items share a subgroup. So the place in the subgroups says which thread one is."""
    name = builtin_read(load)
    if name not in THREAD_IDS:
        return None
    index = Term(b, threads.read(b, "SubgroupId")) * width + Term(b, threads.read(b, "SubgroupLocalInvocationId"))
    if name == "LocalInvocationIndex":
        return index.resized(load.type).value
    columns, rows, _ = threads.sizes(b)
    line = index / columns
    ids = index - line * columns, line - line / rows * rows, line / rows
    ours = b.compose(load.type, [one.resized(load.type.scalar).value for one in ids])
    if name == "LocalInvocationId":
        return ours
    return b.add(b.sub(b.emit(load.copy(load.type, load.operands)), threads.read(b, THREAD_IDS[0], load.type)), ours)
