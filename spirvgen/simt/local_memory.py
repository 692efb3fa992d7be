"""Warps through local memory: the whole workgroup goes through the meetings in order, with a barrier at each.

Up to the first meeting that some threads miss, control flow stays as it is. From there on the kernel is a row of
stretches, and a loop repeats while any thread is in it. Threads thus meet wherever structured control flow lets them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Final

from spirvgen.ir.barriers import barrier
from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import postorder
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.constants import constant, known_bits
from spirvgen.ir.ops import MEETINGS, OPS, ORDERS_MEMORY, SHUFFLES
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.terms import Term, joined, split_lanes
from spirvgen.ir.types import I1, I32, VOID, int_type
from spirvgen.ir.values import VOLATILE, Block, Instruction, Value
from spirvgen.simt.choice import is_way_out
from spirvgen.simt.nest import arrange
from spirvgen.simt.scratch import Scratch, add_to, neutral, peek, put
from spirvgen.simt.stretches import Repeat, Row, Step, Stretch, cut
from spirvgen.simt.uniformity import Uniformity

_KEEPS_EVERY_BIT: Final = ("add", "sub", "xor", "fadd", "bitcast")


def lower(scratch: Scratch, analysis: Uniformity, rows: int, may_skip: bool) -> None:
    """With two `rows` of words, which exchanges use in turn, each needs one barrier. With one row it needs two.

    `may_skip` leaves a barrier in its branch, if the whole block takes that.
    """
    kernel, attendance = scratch.kernel, analysis.attendance(is_way_out)
    certain = analysis.meetings if may_skip else analysis.on_every_path()
    missed = [block for block, meeting in analysis.meetings.items() if attendance[meeting] or block not in certain]
    later = set(postorder(missed, lambda block: block.successors)) & analysis.ahead
    kept = {meeting for block, meeting in analysis.meetings.items() if block not in later}
    others = set(kernel.blocks) - analysis.ahead | later

    settled = set() if later else {one for at, one in analysis.meetings.items() if _is_used_in_time(at, analysis)}

    def in_place(b: Builder, meeting: Instruction) -> Value | None:
        if meeting not in kept:
            return None
        operands = [Term(b, one) for one in meeting.operands]
        if OPS[meeting.op].name in ("ballot", "active") and known_bits(meeting.operands[1]) == 1:  # all are here
            return (scratch.threads.present_mask(b, scratch.width) & operands[0].resized(meeting.type)).value
        return _Exchange(b, scratch, rows).run(meeting, operands, Term(b, constant(I1, 1)), meeting in settled)

    rewrite(kernel, in_place, MEETINGS)
    if not later:
        scratch.finish()
        promote_allocas(kernel)
        remove_dead_code(kernel)
        return
    first = Stretch(None, [block for block in kernel.blocks if block not in others])
    steps = [first, *cut(arrange([block for block in kernel.blocks if block in later]))]
    ordering = analysis.leading_to(block for block, one in analysis.meetings.items() if one.op in ORDERS_MEMORY)
    row = Row(scratch, steps, lambda one: any(to in ordering for block in one.blocks for to in block.successors))
    row.run(first, is_guarded=False)
    _run(row, rows, steps[1:])
    row.finish()


def _is_used_in_time(block: Block, analysis: Uniformity) -> bool:
    """Whether no barrier follows the block's meeting, or the very next exchange needs its result, as in a reduction."""
    derived: set[Value] = {block.instructions[0]}
    for one in block.instructions:
        derived.update([one] * (one.op in _KEEPS_EVERY_BIT and not derived.isdisjoint(one.operands)))
    following = [analysis.meetings.get(one) for one in block.successors]
    is_needed = all(one and not derived.isdisjoint(one.operands[1:2]) for one in following)
    return is_needed or analysis.ahead.isdisjoint(block.successors)


def _run(row: Row, rows: int, steps: Sequence[Step], is_loop: bool = False) -> Value:
    """For the steps of a loop, returns whether to repeat them. The vote on that shares the first meeting's barrier.

    The last iteration is thus idle from there on. To leave in the middle would save that, but it crashes PoCL.
    """
    voting: _Exchange | None = None
    for step in steps:
        if isinstance(step, Repeat):
            row.repeat([], partial(_iteration, row, rows, step.steps))
            continue
        if step.meeting:
            meeting = row.model = row.meetings[step.blocks[0]]
            is_here = row.get("next").equals(row.numbers[step.blocks[0]])
            exchange = _Exchange(row, row.scratch, rows, row.is_in(steps) if is_loop and not voting else None)
            result = exchange.run(meeting, row.brought(meeting), is_here)
            voting = voting or exchange
            if meeting.type is not VOID:
                row.scratch.set(row, "result", result)
        row.run(step)
    if is_loop and not voting:
        (voting := _Exchange(row, row.scratch, rows, row.is_in(steps))).barrier()
    return voting.any_stays if voting else constant(I1, 0)


def _iteration(row: Row, rows: int, steps: Sequence[Step], _: list[Value]) -> tuple[list[Value], Value]:
    return [], _run(row, rows, steps, is_loop=True)


def enclose_in_loop(scratch: Scratch) -> None:
    """It repeats while the launch has no workgroups, which a driver can't rule out."""
    kernel, latch, end = scratch.kernel, Block(), Block()
    b, blocks, kernel.blocks = Builder(kernel), kernel.blocks, []
    for last in (block.instructions[-1] for block in blocks if block.instructions[-1].op == "ret"):
        last.op, last.blocks = "br", [latch]
    b.enter(Block())
    b.jump(blocks[0])
    kernel.blocks += blocks
    b.enter(latch)
    b.branch(scratch.threads.triple(b, "NumWorkgroups")[0].equals(0).value, blocks[0], end)
    b.enter(end)
    b.terminate("ret", [])


class _Exchange:
    """One meeting, which every thread goes through, whether it takes part or not."""

    def __init__(self, b: Builder, scratch: Scratch, rows: int, stays: Term | None = None) -> None:
        self.b, self.scratch, self.rows, self.stays = b, scratch, rows, stays
        self.any_stays: Value = constant(I1, 0)

    def run(self, meeting: Instruction, operands: list[Term], is_here: Term, is_used_in_time: bool = False) -> Value:
        if meeting.op == "block.sum":
            return self._sum(operands[0], is_here)
        if meeting.type is VOID:
            self.barrier(is_local=False)
            return meeting
        b, scratch = self.b, self.scratch
        mask, word = operands[:2]
        start = scratch.get(b, "row") ^ scratch.slots * scratch.depth * (self.rows - 1)
        scratch.set(b, "row", start)

        def slot(thread: Term, place: int) -> Value:
            return scratch.slot("words", thread + place * scratch.slots, self.rows * scratch.depth)

        own = start + scratch.threads.index(b)
        for place, one in enumerate(b.lanes(word.value)):
            b.store(b.select(is_here.value, one, neutral(meeting)), slot(own, place), 4)
        self.barrier()
        first = start + (scratch.threads.index(b) & -scratch.width)  # again, so that no CPU driver has to save it

        def word_of(lane: Term, place: int = 0, flags: int = 0) -> Term:
            return Term(b, b.load(I32, slot(first + lane, place), 4, flags))

        if meeting.op in SHUFFLES:
            flags, places = VOLATILE * (scratch.pins_loads and not is_used_in_time), range(word.type.lanes)
            result = joined([word_of(lane, place, flags) for lane in split_lanes(operands[2]) for place in places])
        else:
            members = mask.resized(int_type(scratch.width))
            nothing = Term(b, constant(meeting.type, 0))
            result = nothing.unless_rarely(is_here, lambda: scratch.gather(meeting, word_of, members, word))
        if self.rows == 1:
            barrier(b, is_local=True)
        return result.value

    def _sum(self, word: Term, is_here: Term) -> Value:
        """The counter only grows, so nobody has to clear it."""
        b, scratch = self.b, self.scratch
        b.when((is_here & word.differs(0)).value, lambda: add_to(b, scratch.counter(b, "sum"), word.value))
        self.barrier(is_local=False)
        total, before = peek(b, scratch.counter(b, "sum")), scratch.get(b, "summed")
        scratch.set(b, "summed", total)
        barrier(b, is_local=True)
        return (total - before).value

    def barrier(self, is_local: bool = True) -> None:
        """With a vote, if one is due. Votes have numbers, and use two words in turn."""
        b, scratch = self.b, self.scratch
        if not self.stays:
            barrier(b, is_local=is_local)
            return
        number = scratch.get(b, "vote") + 1
        scratch.set(b, "vote", number)
        b.when(self.stays.value, lambda: put(b, scratch.counter(b, "votes", number & 1, 2), number.value))
        barrier(b, is_local=is_local)
        self.any_stays = peek(b, scratch.counter(b, "votes", number & 1, 2)).equals(number).value
