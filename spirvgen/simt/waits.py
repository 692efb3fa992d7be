"""Finding the loops that wait for another thread, as a lock does. From Volta on, that thread is sure to run.

Such a loop may read one address again and again, and branches on what it finds. A loop that makes progress by itself
doesn't count: one that retries a compare-and-swap, draws from a counter, probes a table, or counts its iterations.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import known_bits
from spirvgen.ir.ops import CASTS, OF_BLOCK, SPIRV_ATOMICS
from spirvgen.ir.values import VOLATILE, Block, Function, Instruction, Value
from spirvgen.simt.nest import DEEPEST, components

_COUNTING: Final = ("add", "sub", "fadd", "fsub", "uinc_wrap", "udec_wrap")
_STEPS: Final = ("add", "sub", "mul", "shl", "lshr", "ashr", "udiv", "sdiv", "getelementptr")
_COPIES: Final = frozenset({*CASTS, "phi", "freeze", "extractvalue"})


def is_poll(instruction: Instruction) -> bool:
    """Whether it may see what another thread writes meanwhile."""
    if instruction.op == "load":
        return bool(instruction.payload or instruction.flags & VOLATILE)
    return instruction.op in ("atomicrmw", "cmpxchg") or instruction.op in SPIRV_ATOMICS


def waiting_loops(kernel: Function) -> list[Block]:
    """Their headers."""
    headers: list[Block] = []
    pending = [(kernel.blocks, 0)]
    for blocks, depth in pending:
        for loop in components(blocks):
            is_cycle = len(loop) > 1 or loop[0] in loop[0].successors
            polling = [block for block in loop if is_cycle and any(map(is_poll, block.instructions))]
            if depth > DEEPEST:
                headers += polling
            elif polling:
                headers += loop[:1] * _Loop(loop).is_waiting()
                pending.append((loop[1:], depth + 1))
    return headers


class _Loop:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks, self.header = blocks, blocks[0]
        self.instructions = [one for block in blocks for one in block.instructions]
        self.inside: set[Value] = set(self.instructions)
        self.users: dict[Value, list[Instruction]] = defaultdict(list)
        for instruction in self.instructions:
            for operand in instruction.operands:
                self.users[operand].append(instruction)

    def is_waiting(self) -> bool:
        polls = list(filter(is_poll, self.instructions))
        updates = Counter(one.operands[0] for one in polls if one.op == "atomicrmw")
        counters = {one for one in polls if _counts(one) and updates[one.operands[0]] == 1}
        varying = self._depending_on([*self._advancing(polls), *counters])
        seen = self._copies_of(one for one in self.instructions if one.op in ("load", "cmpxchg"))
        members = set(self.blocks)
        seen -= self._copies_of(
            phi
            for phi in seen
            if any(at in members and one not in seen for one, at in zip(phi.operands, phi.blocks, strict=False))
        )
        retries = {one for one in polls if one.op == "cmpxchg" and one.operands[1] in seen}
        polled = self._depending_on(x for x in set(polls) - counters - retries if x.operands[0] not in varying)
        decides = any(block.instructions[-1] in polled for block in self.blocks)
        return decides and self._can_repeat_without(retries) and not self._is_counted(polled)

    def _advancing(self, polls: list[Instruction]) -> list[Instruction]:
        """The header's phis, but for those that an iteration may leave as they are, as `if (flags[i]) i++` does."""
        found = self._depending_on(polls)

        def unchanged(value: Instruction) -> list[Instruction]:
            return [one for one in self.users[value] if one.op in ("phi", "select") or is_step_found(one, value)]

        def is_step_found(user: Instruction, value: Value) -> bool:
            return user.op in _STEPS and any(one in found for one in user.operands if one is not value)

        phis = self.header.phis()
        addressing = set(postorder([one.operands[0] for one in polls], self._operands_of))
        return [x for x in phis if x in addressing and x not in postorder(unchanged(x), unchanged)]

    def _operands_of(self, value: Value) -> Sequence[Value]:
        return value.operands if isinstance(value, Instruction) and value in self.inside else ()

    def _depending_on(self, values: Iterable[Instruction]) -> set[Instruction]:
        return set(postorder(values, self.users.__getitem__))

    def _copies_of(self, values: Iterable[Instruction]) -> set[Instruction]:
        return set(postorder(values, lambda value: [user for user in self.users[value] if user.op in _COPIES]))

    def _can_repeat_without(self, retries: set[Instruction]) -> bool:
        """And without a barrier, at which all other threads get their turn."""
        idle = {x for x in self.blocks if not any(one in retries or one.op in OF_BLOCK for one in x.instructions)}
        first = self.header.successors if self.header in idle else ()
        return self.header in postorder(first, lambda block: block.successors if block in idle else ())

    def _is_counted(self, polled: set[Instruction]) -> bool:
        """Whether each iteration compares a counter with a limit, to leave."""
        counters: set[Value] = set()
        for phi in self.header.phis():
            steps = [one for one in phi.operands if one in self.inside]
            if steps and all(
                isinstance(one, Instruction) and one.op in _STEPS and phi in one.operands for one in steps
            ):
                counters.update([phi, *steps])
        latches = [block for block in self.blocks if self.header in block.successors]
        for block in [self.header, *latches * (len(latches) == 1)]:
            test = next(iter(block.instructions[-1].operands), None)
            is_limit = isinstance(test, Instruction) and test not in polled and not counters.isdisjoint(test.operands)
            if is_limit and not set(block.successors).issubset(self.blocks):
                return True
        return False


def _counts(update: Instruction) -> bool:
    return update.op == "atomicrmw" and update.atomic.operation in _COUNTING and known_bits(update.operands[1]) != 0
