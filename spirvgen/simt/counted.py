"""Barriers with a number and a count, built from meetings of a warp and a loop that waits.

A warp arrives once all its lanes have, and counts as 32 threads however many it has. A barrier's word holds how many
have arrived, and above that how often it has opened.
"""

from __future__ import annotations

from typing import Final

from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import i32
from spirvgen.ir.ops import Atomic, Lanes
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.terms import Term, repeat
from spirvgen.ir.types import I1, I32, VOID, struct_type
from spirvgen.ir.values import Instruction, Value
from spirvgen.simt.preparation import isolate_meetings
from spirvgen.simt.scratch import Scratch, peek

COUNTED: Final = ("block.arrive", "block.wait")
_BARRIERS: Final = 16
_ARRIVED: Final = 0xFFFF
_WARP: Final = Lanes(32)
_RELAXED: Final = Atomic("monotonic", "workgroup", failure="monotonic")


def expand_counted_barriers(scratch: Scratch) -> None:
    def expand(b: Builder, barrier: Instruction) -> Value | None:
        if barrier.op not in COUNTED:
            return None
        lanes = Term(b, b.op("warp.ballot", I32, i32(-1), i32(1), payload=_WARP))
        is_first = (lanes & -lanes).equals(1 << (scratch.threads.index(b) & 31))
        b.when(is_first.value, lambda: _arrive(b, scratch, barrier))
        return b.op("warp.sync", VOID, i32(-1), payload=_WARP) if barrier.op == "block.wait" else barrier

    rewrite(scratch.kernel, expand)
    isolate_meetings(scratch.kernel)


def _arrive(b: Builder, scratch: Scratch, barrier: Instruction) -> Value:
    number, count = (Term(b, one) for one in barrier.operands)
    word = scratch.counter(b, "barriers", number & _BARRIERS - 1, _BARRIERS)

    def attempt(old: Term) -> tuple[list[Term], Term]:
        new = (old + 32).unless((old & _ARRIVED) + 32 >= count, (old | _ARRIVED) + 1)
        swap = b.op("cmpxchg", struct_type([I32, I1]), word, old.value, new.value, payload=_RELAXED, align=4)
        return [Term(b, b.member(swap, 0))], ~Term(b, b.member(swap, 1))

    def wait(before: Term) -> tuple[list[Term], Term]:
        b.op("block.pause", VOID)
        return [before], (peek(b, word) | _ARRIVED).equals(before | _ARRIVED)

    before = repeat([peek(b, word)], attempt)
    return (repeat(before, wait) if barrier.op == "block.wait" else before)[0].value
