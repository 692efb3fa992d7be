"""The scheduler, which is right for any kernel. All work-items stay in one loop, whose iterations are rounds:

1. Each thread runs up to its next meeting, or to its end, and publishes a key that says what it waits for.
2. After a barrier, it reads the keys of its warp to see whether its partners have come, and publishes its word.
3. After another barrier, a thread whose partners have come gathers its result, and may go on.

The key of a lane that waits for a mask is that mask, which has the lane's own bit. Any other key is the place where it
waits, rotated so that this bit is clear, or zero if it has exited.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Final

from spirvgen.ir.barriers import barrier
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import constant, i32
from spirvgen.ir.ops import IN_STEP, OF_BLOCK, OF_MASK, SHUFFLES, Lanes
from spirvgen.ir.terms import Term, joined, repeat, split_lanes
from spirvgen.ir.types import I1, I32, VOID, int_type
from spirvgen.ir.values import VOLATILE, Block, Instruction, Value
from spirvgen.simt.bulk import narrow_shuffles
from spirvgen.simt.nest import Loop, arrange, loops_in, meeting_at
from spirvgen.simt.preparation import is_trap
from spirvgen.simt.scratch import Scratch, add_to, peek, put
from spirvgen.simt.stretches import EXITED, Row, Stretch, cut, flatten
from spirvgen.simt.threads import lanes_of

_ORDERED: Final = 2  # the bit of a place at which lanes wait for those at earlier ones
_PLACE_BITS: Final = 2  # below the number of the block


def lower(scratch: Scratch, hides_place: bool) -> None:
    """`hides_place` keeps a driver from jumping straight to a thread's next stretch, into the middle of the loop."""
    kernel = scratch.kernel
    narrow_shuffles(kernel, 1)
    row = arrange([block for block in kernel.blocks if not is_trap(block)])
    if any(one.op in IN_STEP for one in kernel.instructions()):
        _keep_in_step(scratch, row)
    _Scheduler(scratch, list(flatten(cut(row))), hides_place).build()


def _keep_in_step(scratch: Scratch, row: list[Block | Loop]) -> None:
    """The lanes of a wave wait for each other at the end of an iteration, and those that pause hold up the others."""
    b, lanes = Builder(scratch.kernel), Lanes(scratch.width)
    for pause in (one for one in scratch.kernel.instructions() if one.op == "block.pause"):
        pause.op, pause.operands, pause.payload = "wave.sync", [i32(-1)], lanes
    for loop in list(loops_in(row)):
        if not any(meeting.op in IN_STEP for meeting in filter(None, map(meeting_at, loop.blocks))):
            continue
        latch, end, latches = Block(), Block(), set(loop.latches)
        b.enter(latch)
        for phi in loop.header.phis():
            entries, merged = list(zip(phi.operands, phi.blocks, strict=True)), b.phi(phi.type)
            phi.operands, phi.blocks = [merged], [end]
            for value, parent in entries:
                b.add_incoming(merged if parent in latches else phi, value, parent)
        for last in (block.instructions[-1] for block in loop.latches):
            last.blocks = [latch if target is loop.header else target for target in last.blocks]
        b.jump(end)
        b.enter(end)
        b.op("wave.sync", VOID, i32(-1), payload=lanes)
        b.jump(loop.header)
        loop.body.extend([latch, end])


def _kind_of(meeting: Instruction) -> tuple[str, object]:
    return meeting.op, (lanes_of(meeting).combine, meeting.type)


class _Scheduler(Row):
    """While a thread waits, its `next` is negative, and its `kind` has the bit of the meeting's kind."""

    def __init__(self, scratch: Scratch, stretches: Sequence[Stretch], hides_place: bool) -> None:
        super().__init__(scratch, stretches, lambda _: False)
        self.stretches, self.hides_place = stretches, hides_place
        self.kinds = {_kind_of(one): one for one in self.meetings.values()}
        self.bits = {kind: 1 << place for place, kind in enumerate(self.kinds)}
        self.of_warp = {op for (op, _), one in self.kinds.items() if lanes_of(one).width}
        self.mask_type = int_type(scratch.width or 32)

    def number_to_go(self, target: Block) -> Value:
        meeting = self.meetings.get(target)
        if not meeting:
            return super().number_to_go(target)
        self.scratch.set(self, "kind", i32(self.bits[_kind_of(meeting)]))
        if meeting.op == "block.sum":
            add_to(self, self.scratch.counter(self, "sum"), self.get("word").value)
        return i32(-self.numbers[target])

    def build(self) -> None:
        self.repeat([], self._round)
        self.finish()

    def _round(self, _: list[Value]) -> tuple[list[Value], Value]:
        scratch = self.scratch
        self.repeat([], self._sweep)
        number, is_live = self.get("round") + 1, self.get("next") < EXITED
        scratch.set(self, "round", number)
        # What all threads need to know, each of which holds if any thread says so.
        claims = {"live": is_live}
        claims |= {"busy": is_live & ~self._waits_at(OF_BLOCK)} if self._has(OF_BLOCK) else {}
        claims |= {"trapped": self.get("next") > EXITED} if self.last.blocks else {}
        for name, holds in claims.items():
            self._claim(name, holds, number)
        key = self._publish_key(is_live) if self.of_warp else number
        barrier(self)
        known = {name: peek(self, scratch.counter(self, name)).equals(number) for name in claims}
        goes_on = self._waits_at(["block.pause", "warp.active"])
        if self._has(OF_BLOCK):
            goes_on |= self._waits_at(OF_BLOCK) & ~known["busy"]
        if self._has(["block.sum"]):
            self._only_if(is_live & goes_on & self._waits_at(["block.sum"]), self._take_sum)
        if self.of_warp:
            scratch.set(self, "has_met", constant(I1, 0))
            self._only_if(is_live & self._waits_at(self.of_warp), lambda: self._find_partners(key))
            goes_on |= scratch.get(self, "has_met", I1)
        barrier(self, is_local=True)
        self._only_if(is_live & goes_on, self._resume)
        return [], (known["live"] & ~known["trapped"] if "trapped" in known else known["live"]).value

    def _sweep(self, _: list[Value]) -> tuple[list[Value], Value]:
        if self.hides_place:
            hidden = self.scratch.variable("hidden", I32)
            self.store(self.get("next").value, hidden, 4, VOLATILE)
            self.scratch.set(self, "next", self.load(I32, hidden, 4, VOLATILE))
        for stretch in self.stretches:
            self.run(stretch)
        return [], self.is_in(self.stretches).value

    def _has(self, ops: Collection[str]) -> bool:
        return any(op in ops for op, _ in self.kinds)

    def _waits_at(self, ops: Collection[str]) -> Term:
        return (self.get("kind") & sum(bit for (op, _), bit in self.bits.items() if op in ops)).differs(0)

    def _only_if(self, condition: Term, work: Callable[[], object]) -> None:
        self.when(condition.value, lambda: (work(), condition.value)[1])

    def _claim(self, name: str, holds: Term, number: Term) -> None:
        self.when(holds.value, lambda: put(self, self.scratch.counter(self, name), number.value))

    def _take_sum(self) -> None:
        total = peek(self, self.scratch.counter(self, "sum"))
        self.scratch.set(self, "result", total - self.get("summed"))
        self.scratch.set(self, "summed", total)

    def _place(self) -> Term:
        return -self.get("next") << _PLACE_BITS | self._waits_at(IN_STEP).resized(I32, signed=False) * _ORDERED

    def _publish_key(self, is_live: Term) -> Term:
        index, key = self.scratch.threads.index(self), self._place()
        if self._has(OF_MASK):
            lane = index & 31
            key = self._waits_at(OF_MASK).choose(
                self.get("mask") | 1 << lane, key << lane | key.shifted_down(-lane & 31)
            )
        key = key.unless(~is_live, 0)
        self.store(key.value, self.scratch.slot("keys", index), 4)
        return key

    def _word_of(self, array: str, lane: Term) -> Term:
        first = self.scratch.threads.index(self) & -self.scratch.width
        return Term(self, self.load(I32, self.scratch.slot(array, first + lane), 4))

    def _find_partners(self, key: Term) -> None:
        scratch, place, has_mask = self.scratch, self._place(), self._waits_at(OF_MASK)
        count, nobody = scratch.threads.lanes_present(self, scratch.width), Term(self, constant(self.mask_type, 0))

        def iteration(alike: Term, elsewhere: Term, is_first: Term, lane: Term) -> tuple[list[Term], Term]:
            other, bit = self._word_of("keys", lane), nobody.like(1) << lane.resized(self.mask_type)
            there = other.shifted_down(lane & 31) | other << (-lane & 31) if self._has(OF_MASK) else other
            is_alike = has_mask.choose(other, there).equals(has_mask.choose(key, place))
            is_first &= ~((there & _ORDERED + 1).equals(_ORDERED) & (there < place))
            elsewhere = elsewhere.unless(~is_alike & other.differs(0), elsewhere | bit)
            return [alike.unless(is_alike, alike | bit), elsewhere, is_first, lane + 1], lane + 1 < count

        alike, elsewhere, is_first, _ = repeat([nobody, nobody, has_mask.like(1), key.like(0)], iteration)
        mask = self.get("mask").resized(self.mask_type)
        scratch.set(self, "members", alike & mask)
        scratch.set(self, "has_met", has_mask.choose((elsewhere & mask).equals(0), is_first))
        if any(one.type is not VOID and one.op in self.of_warp for one in self.kinds.values()):
            self.store(self.get("word").value, scratch.slot("words", scratch.threads.index(self)), 4)

    def _resume(self) -> None:
        self.scratch.set(self, "next", -self.get("next"))
        for kind, meeting in self.kinds.items():
            if meeting.type is not VOID and meeting.op in self.of_warp:
                self._gather(self.get("kind").equals(self.bits[kind]), meeting)

    def _gather(self, is_its_kind: Term, meeting: Instruction) -> None:
        def result() -> Term:
            if meeting.op in SHUFFLES:
                return joined([self._word_of("words", lane) for lane in split_lanes(self.brought(meeting)[2])])
            members = self.scratch.get(self, "members", self.mask_type)
            return self.scratch.gather(meeting, lambda lane: self._word_of("words", lane), members, self.get("word"))

        self._only_if(is_its_kind, lambda: self.scratch.set(self, "result", result()))
