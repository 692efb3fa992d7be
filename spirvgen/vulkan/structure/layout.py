"""Arranging the blocks of a graph whose loops have one entry each as nested sequences of steps."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Final

from spirvgen.ir.cfg import Dominators, postorder
from spirvgen.ir.values import Block, Function
from spirvgen.vulkan.structure.back_edges import is_convergent
from spirvgen.vulkan.structure.loops import Loop, retarget

# From this depth on only arms with at most half of the blocks are nested, which also bounds the recursion here and in
# `wiring`. A guard may double each level, and lavapipe is silently wrong past 80.
DEEPEST_BRANCH: Final = 16


@dataclass
class Branch:
    """A block, with the sequences that are nested in its branch, by their first blocks."""

    position: int
    block: Block
    arms: dict[Block, list[Step]]
    end: int  # the first position after the arms


@dataclass
class Repeat:
    """A loop. Its body starts with the header and leaves out the latch."""

    position: int
    loop: Loop
    body: list[Step]


Step = Branch | Repeat


class Layout:
    """`steps` is the function's sequence, and `positions` numbers the blocks in the order in which they stand."""

    def __init__(self, function: Function, loop_of: dict[Block, Loop]) -> None:
        self._loop_of = loop_of
        self._dominators = Dominators(function)
        self._order, self._parents = self._dominators.order, self._dominators.predecessors
        self._weigh()
        self._tails: set[Block] = set()
        for loop, exits in self._exits().items():
            self._take_in_tails(loop, exits)
        for block in self._order:
            if block is loop_of[block].latch:
                self._adopt_latch(loop_of[block])
        self._arms: set[Block] = set()
        self._followers: dict[Block | Loop, list[Block]] = defaultdict(list)
        for block in self._order[1:]:
            if self._parents[block] and block is not loop_of[block].latch:
                self._attach(block)
        self.positions: dict[Block, int] = {}
        self.steps = self._sequence(self._order[0], 0, loop_of[self._order[0]])

    def _weigh(self) -> None:
        """Sum up what each block dominates."""
        self._size: dict[Block, int] = {}
        self._outflow: dict[Block, int] = {}  # the edges that leave it, less those that enter
        self._plain: set[Block] = set()  # it is all in one loop, and has no loop or convergent operation of its own
        for block in reversed(self._order):
            below, loop = self._dominators.children[block], self._loop_of[block]
            self._size[block] = 1 + sum(self._size[one] for one in below)
            outflow = len(set(block.successors)) - len(self._parents[block])
            self._outflow[block] = outflow + sum(self._outflow[one] for one in below)
            is_flat = all(one in self._plain and self._loop_of[one] is loop for one in below)
            if is_flat and block not in (loop.header, loop.latch) and not is_convergent(block):
                self._plain.add(block)

    def _home(self, block: Block) -> Loop:
        """The loop among whose steps `block` stands. A header stands for its whole loop."""
        loop = self._loop_of[block]
        return loop.parent if loop.parent and block is loop.header else loop

    def _exits(self) -> dict[Loop, list[Block]]:
        """Where each loop's own blocks leave it for."""
        exits: dict[Loop, dict[Block, None]] = defaultdict(dict)
        for block in self._order:
            loop = self._loop_of[block]
            for target in block.successors:
                if self._home(target) is not loop and target is not loop.header:
                    exits[loop][target] = None
        return {loop: list(targets) for loop, targets in exits.items()}

    def _take_in_tails(self, loop: Loop, exits: list[Block]) -> None:
        """The code before a `break` is in no cycle, but costs no test of the route if it stays inside the loop.

        Work-items run it in whichever turn they leave, so what follows the loop's own test stays outside.
        """
        tests = (*self._parents[loop.latch], loop.header)
        own = (target for test in tests for target in test.successors)
        main = next(filter(set(exits).__contains__, own), None) or max(exits, key=self._size.__getitem__)
        is_stub = len(exits) > 1 and self._size[main] == len(main.successors) == 1
        for target in exits:
            if target in self._plain and len(self._parents[target]) == 1 and (target is not main or is_stub):
                self._tails.add(target)
                self._loop_of.update(dict.fromkeys(postorder([target], self._dominators.children.__getitem__), loop))

    def _adopt_latch(self, loop: Loop) -> None:
        """Where all ways round a loop meet in one block, that is the continue target, if it can be."""
        last, *others = self._parents[loop.latch]
        if others or last is loop.header or self._loop_of[last] is not loop or len(self._parents[last]) == 1:
            return
        stays = [one for one in last.successors if self._home(one) is loop]
        if last.instructions[-1].op == "br" and stays == [loop.latch] and not is_convergent(last):
            retarget(last, {loop.latch: loop.header})
            self._parents[loop.latch], loop.latch = [], last

    def _attach(self, block: Block) -> None:
        above, home = self._dominators.parent[block], self._home(block)
        left = self._loop_of[above]
        if left is not home:
            while left.parent and left.parent is not home:
                left = left.parent
            self._followers[left].append(block)
        elif len(self._parents[block]) == 1 + (block is self._loop_of[block].header):
            self._arms.add(block)
        else:
            self._followers[above].append(block)

    def _sequence(self, first: Block, depth: int, inside: Loop) -> list[Step]:
        steps: list[Step] = []
        pending = [first]
        while pending:
            block = pending.pop()
            position, loop = self.positions.setdefault(block, len(self.positions)), self._loop_of[block]
            if loop is not inside:
                steps.append(Repeat(position, loop, self._sequence(block, depth + 1, loop)))
                self.positions[loop.latch] = len(self.positions)
                pending += reversed(self._followers[loop])
                continue
            nested = [target for target in dict.fromkeys(block.successors) if target in self._arms]
            sequel = self._sequel(block, nested, depth) if nested else None
            arms = {arm: self._sequence(arm, depth + 1, loop) for arm in nested if arm is not sequel}
            steps.append(Branch(position, block, arms, len(self.positions)))
            pending += reversed(self._followers.get(block, []))
            pending += [sequel] if sequel else []
        return steps

    def _sequel(self, block: Block, arms: list[Block], depth: int) -> Block | None:
        """The arm that is better placed after the branch than in it, as is what follows `if (...) break;`."""
        staying = [target for target in dict.fromkeys(block.successors) if not self._leaves(block, target)]
        if depth >= DEEPEST_BRANCH or not staying:
            return max(reversed(arms), key=self._size.__getitem__)
        return staying[0] if len(staying) == 1 and staying[0] in self._arms else None

    def _leaves(self, block: Block, target: Block) -> bool:
        """Whether all that goes from `block` to `target` then breaks or returns."""
        if target in self._arms:
            return target in self._tails or self._outflow[target] < 0
        return self._home(target) is not self._loop_of[block]
