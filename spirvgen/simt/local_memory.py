"""Warps through local memory: the whole workgroup goes through the meetings in order, with a barrier at each.

Up to the first meeting that some threads miss, control flow stays as it is. From there on the kernel is a row of
stretches, and a loop repeats while any thread is in it. Threads thus meet wherever structured control flow lets them.
"""

from __future__ import annotations

from collections.abc import Sequence

from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import postorder
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.constants import constant
from spirvgen.ir.ops import OPS, ORDERS_MEMORY
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.terms import Term
from spirvgen.ir.types import I1, I32, VOID, int_type
from spirvgen.ir.values import Block, Instruction, Value
from spirvgen.simt.choice import is_way_out
from spirvgen.simt.nest import arrange
from spirvgen.simt.scratch import Scratch, add_to, neutral, peek, put
from spirvgen.simt.stretches import OPERANDS, Repeat, Row, Step, Stretch, cut
from spirvgen.simt.threads import barrier
from spirvgen.simt.uniformity import Uniformity


def lower(scratch: Scratch, analysis: Uniformity, rows: int) -> None:
    """With two `rows` of words, which exchanges use in turn, each needs one barrier. With one row it needs two."""
    kernel, attendance = scratch.kernel, analysis.attendance(is_way_out)
    missed = [block for block, meeting in analysis.meetings.items() if attendance[meeting]]
    later = set(postorder(missed, lambda block: block.successors)) & analysis.ahead
    kept = {meeting for block, meeting in analysis.meetings.items() if block not in later}
    others = set(kernel.blocks) - analysis.ahead | later

    def in_place(b: Builder, meeting: Instruction) -> Value | None:
        operands = [Term(b, one) for one in meeting.operands]
        return _Exchange(b, scratch, rows).run(meeting, operands, Term(b, constant(I1, 1))) if meeting in kept else None

    rewrite(kernel, in_place)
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


def _run(row: Row, rows: int, steps: Sequence[Step], after: Block | None = None) -> None:
    """`after` follows the loop whose steps these are. The vote to leave it shares its first meeting's barrier."""
    voting = next((step for step in steps if isinstance(step, Stretch) and step.meeting), None)
    if after and not voting:
        _Exchange(row, row.scratch, rows).vote(row.is_in(steps), after)
    for step in steps:
        if isinstance(step, Repeat):
            top, end = Block(), Block()
            row.jump(top)
            row.enter(top)
            _run(row, rows, step.steps, end)
            row.jump(top)
            row.enter(end)
            continue
        if step.meeting:
            meeting = row.model = row.meetings[step.blocks[0]]
            is_here = row.get("next").equals(row.numbers[step.blocks[0]])
            exchange = _Exchange(
                row, row.scratch, rows, (row.is_in(steps), after) if after and step is voting else None
            )
            result = exchange.run(meeting, list(map(row.get, OPERANDS[meeting.op == "block.sum" :])), is_here)
            if meeting.type is not VOID:
                row.scratch.set(row, "result", result)
        row.run(step)


class _Exchange:
    """One meeting, which every thread goes through, whether it takes part or not."""

    def __init__(self, b: Builder, scratch: Scratch, rows: int, ballot: tuple[Term, Block] | None = None) -> None:
        self.b, self.scratch, self.rows, self.ballot = b, scratch, rows, ballot

    def run(self, meeting: Instruction, operands: list[Term], is_here: Term) -> Value:
        if meeting.op == "block.sum":
            return self._sum(operands[0], is_here)
        if meeting.type is VOID:
            self._barrier(is_local=False)
            return meeting
        b, scratch = self.b, self.scratch
        mask, word = operands[:2]
        start = scratch.get(b, "row") ^ scratch.slots * (self.rows - 1)
        scratch.set(b, "row", start)
        own = scratch.slot("words", start + scratch.threads.index(b), self.rows)
        b.store(b.select(is_here.value, word.value, neutral(meeting)), own, 4)
        self._barrier()
        first = start + (scratch.threads.index(b) & -scratch.width)

        def word_of(lane: Term) -> Term:
            return Term(b, b.load(I32, scratch.slot("words", first + lane, self.rows), 4))

        if OPS[meeting.op].name == "shuffle":
            result = word_of(operands[2])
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
        self._barrier(is_local=False)
        total, before = peek(b, scratch.counter(b, "sum")), scratch.get(b, "summed")
        scratch.set(b, "summed", total)
        barrier(b, is_local=True)
        return (total - before).value

    def _barrier(self, is_local: bool = True) -> None:
        if self.ballot:
            self.vote(*self.ballot, is_local)
        else:
            barrier(self.b, is_local=is_local)

    def vote(self, stays: Term, after: Block, is_local: bool = True) -> None:
        """All go to `after` unless one `stays`. Votes have numbers, and use two words in turn."""
        b, scratch = self.b, self.scratch
        number = scratch.get(b, "vote") + 1
        scratch.set(b, "vote", number)
        b.when(stays.value, lambda: put(b, scratch.counter(b, "votes", number & 1, 2), number.value))
        barrier(b, is_local=is_local)
        b.branch(peek(b, scratch.counter(b, "votes", number & 1, 2)).equals(number).value, onward := Block(), after)
        b.enter(onward)
