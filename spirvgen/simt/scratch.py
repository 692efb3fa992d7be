"""The local memory through which a kernel's threads exchange values, and the variables that each keeps for that."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.ir.barriers import barrier
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import constant, i32, zero
from spirvgen.ir.kernels import most_threads
from spirvgen.ir.layout import round_up
from spirvgen.ir.ops import OPS, Atomic
from spirvgen.ir.terms import Term, repeat
from spirvgen.ir.types import I32, LOCAL, VOID, Type, array_type
from spirvgen.ir.values import Function, Instruction, Undef, Value, Variable
from spirvgen.simt.threads import Threads, lanes_of

_RELAXED: Final = Atomic("monotonic", "workgroup")
_NEUTRAL: Final = {"and": -1, "llvm.umin": -1, "llvm.smin": 0x7FFF_FFFF, "llvm.smax": 0x8000_0000}


def neutral(meeting: Instruction) -> Value:
    """The word of a lane that takes no part."""
    return i32(_NEUTRAL.get(lanes_of(meeting).combine, 0))


class Scratch:
    def __init__(self, kernel: Function, threads: Threads, width: int, pins_loads: bool) -> None:
        self.kernel, self.threads, self.width = kernel, threads, width
        self.pins_loads = pins_loads  # so that no driver moves a shuffle's load past a later barrier
        self.slots = round_up(most_threads(kernel), width or 1)
        self.depth = 1  # the words that a thread may offer at a time
        self.shared: dict[str, Variable] = {}
        self._own: dict[tuple[str, Type], Value] = {}
        self._prologue = Builder(kernel)
        self._zeroed: dict[str, int] = {}

    def get(self, b: Builder, name: str, type: Type = I32) -> Term:
        """A variable of the thread's own, which starts as zero."""
        return Term(b, b.load(type, self.variable(name, type), 0))

    def set(self, b: Builder, name: str, value: Term | Value) -> None:
        value = value.value if isinstance(value, Term) else value
        b.store(value, self.variable(name, value.type), 0)

    def variable(self, name: str, type: Type) -> Value:
        if (name, type) not in self._own:
            variable = self._own[name, type] = self._prologue.alloca(type, 4)
            variable.name = name
            self._prologue.store(zero(type), variable, 0)
        return self._own[name, type]

    def slot(self, name: str, index: Term, rows: int = 1) -> Value:
        """In an array with `rows` words for each thread."""
        return self._element(index.x, name, index.value, rows * self.slots)

    def counter(self, b: Builder, name: str, index: Term | None = None, count: int = 1) -> Value:
        """One of `count` words that start as zero. Threads race for these, so only atomics touch them."""
        self._zeroed[name] = count
        return self._element(b, name, index.value if index else i32(0), count)

    def _element(self, b: Builder, name: str, index: Value, count: int) -> Value:
        if name not in self.shared:
            variable = self.shared[name] = Variable(f"{self.kernel.name}.{name}", array_type(I32, count), LOCAL)
            variable.initializer, variable.align = Undef(variable.value_type), 4
        array = self.shared[name]
        return b.op("getelementptr", array.type, array, i32(0), index, payload=array.value_type)

    def finish(self) -> None:
        b = self._prologue
        for name, count in self._zeroed.items():
            for index in range(count):
                put(b, self._element(b, name, i32(index), count), i32(0))
        if self._zeroed:
            barrier(b, is_local=True)
        self.kernel.blocks[0].instructions[:0] = b.block.instructions

    def gather(self, meeting: Instruction, word_of: Callable[[Term], Term], members: Term, own: Term) -> Term:
        """The result of a ballot, a match or a reduction, from the words of those lanes that are in `members`."""
        b, name, combine = own.x, OPS[meeting.op].name, lanes_of(meeting).combine
        start = Term(b, neutral(meeting) if combine else constant(meeting.type, 0))
        # The loop reads absent lanes too: one whose length varies by thread is slower, and has crashed Intel's driver.
        members &= self.threads.present_mask(b, self.width)

        def iteration(total: Term, lane: Term) -> tuple[list[Term], Term]:
            word = word_of(lane)
            if combine:
                is_member = (members.shifted_down(lane.resized(members.type)) & 1).differs(0)
                total = total.apply(combine, is_member.choose(word, start))
            else:
                bit = word.equals(own) if name == "match" else word & 1  # others' words may be anything
                total |= bit.resized(total.type, signed=False) << lane.resized(total.type)
            return [total, lane + 1], lane + 1 < self.width

        total = repeat([start, own.like(0)], iteration)[0]
        return total if combine else total & members


def peek(b: Builder, counter: Value) -> Term:
    return Term(b, b.op("load", I32, counter, payload=_RELAXED, align=4))


def put(b: Builder, counter: Value, word: Value) -> Value:
    return b.op("store", VOID, word, counter, payload=_RELAXED, align=4)


def add_to(b: Builder, counter: Value, word: Value) -> Value:
    return b.op("atomicrmw", I32, counter, word, payload=_RELAXED._replace(operation="add"), align=4)
