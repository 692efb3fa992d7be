"""Who reaches each meeting together.

A thread that can reach no further meeting is as good as gone, so only the blocks `ahead` of one count. Among those,
threads that part at a branch are together again at its post-dominator. Up to there they may reach a block apart, and a
value differs if it comes from a choice of their paths, or from a loop that they leave in different iterations.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Final

from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import Dominators, postorder
from spirvgen.ir.ops import OF_BLOCK, OF_MASK
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Block, Constant, Function, Instruction, Value
from spirvgen.simt.nest import components, meeting_at
from spirvgen.simt.spreads import Shape, Sources, Spread

# Many branches with long ways to one join take quadratic time. Past so many steps, and so many more for each block,
# every branch counts as divergent.
_MOST_STEPS: Final = 100_000
_STEPS_PER_BLOCK: Final = 32


class Uniformity:
    def __init__(self, kernel: Function, shape: Shape, impure: set[Function]) -> None:
        self._dominators = Dominators(kernel)
        self._parents = self._dominators.predecessors
        self.meetings = {block: meeting for block in kernel.blocks if (meeting := meeting_at(block))}
        self.ahead = self.leading_to(self.meetings)
        self._targets = {
            block: [one for one in dict.fromkeys(block.successors) if one in self.ahead]
            for block in kernel.blocks
            if block in self.ahead
        }
        self._joins = _post_dominators(self._targets)
        self._steps = _MOST_STEPS + _STEPS_PER_BLOCK * len(kernel.blocks)
        # Where more than one arm of a branch leads to a mask before any barrier, lanes may meet from different places.
        masked = [block for block, meeting in self.meetings.items() if meeting.op in OF_MASK]
        barriers = {block for block, meeting in self.meetings.items() if meeting.op in OF_BLOCK}
        self._before_mask = set(postorder(masked, lambda x: [one for one in self._parents[x] if one not in barriers]))
        self.split: set[Block] = set()  # the blocks under such a branch, if it parts the lanes of a warp
        self.control = dict.fromkeys(self._targets, Spread.BLOCK)  # among the threads that are not gone
        self._spreads: dict[Value, Spread] = {}  # but for those that the whole block shares
        self._pending: list[Value] = []
        sources = Sources(kernel, shape, impure)
        self._ramps = sources.ramps
        self._propagate(sources)

    def spread_of(self, value: Value) -> Spread:
        return Spread.LANE if value in self._ramps else self._spreads.get(value, Spread.BLOCK)

    def leading_to(self, blocks: Iterable[Block]) -> set[Block]:
        return set(postorder(blocks, self._parents.__getitem__))

    def on_every_path(self) -> set[Block]:
        """The meetings that come before every return."""
        tree, ends = self._dominators, [block for block in self._parents if block.instructions[-1].op == "ret"]
        common = ends[0] if ends else None
        for end in ends:
            while common and not tree.dominates(common, end):
                common = tree.parent[common]
        return {block for block in self.meetings if common and tree.dominates(block, common)}

    def attendance(self, is_exit: Callable[[Block], bool] = lambda _: True) -> dict[Instruction, Spread]:
        """For each meeting, the threads of which all reach it together or none does."""
        worst = dict(self.control)
        for spread in (Spread.WARP, Spread.LANE):
            exits = [
                block
                for block in self._targets
                if max(self.control[block], self.spread_of(block.instructions[-1])) == spread
                and any(one not in self.ahead and is_exit(one) for one in block.successors)
            ]
            for block in postorder([one for exit in exits for one in self._targets[exit]], self._targets.__getitem__):
                worst[block] = max(worst[block], spread)
        return {meeting: worst[block] for block, meeting in self.meetings.items()}

    def _propagate(self, sources: Sources) -> None:
        users: dict[Value, list[Instruction]] = defaultdict(list)
        for block in self._targets:
            for instruction in block.instructions:
                spread, operands = sources.of(instruction)
                if spread:
                    self._raise([instruction], spread)
                for operand in operands:
                    if not isinstance(operand, Constant):
                        users[operand].append(instruction)
        for ramp in sources.ramps:
            self._raise([one for one in users[ramp] if one not in sources.coarse], Spread.LANE)
        self._raise(sources.private, Spread.LANE)
        forks: dict[Value, Block] = {x.instructions[-1]: x for x, targets in self._targets.items() if len(targets) > 1}
        while self._pending and self._steps > 0:
            value = self._pending.pop()
            self._raise(users[value], self._spreads[value])
            if value in forks:
                self._part(forks[value], self._spreads[value])
        if self._steps <= 0:
            self.control, self.split = dict.fromkeys(self._targets, Spread.LANE), set(self._targets)

    def _raise(self, values: Iterable[Value], spread: Spread) -> None:
        for value in values:
            known = self._spreads.get(value)
            if known is None or known < spread:
                self._spreads[value] = spread
                self._pending.append(value)

    def _part(self, fork: Block, spread: Spread) -> None:
        join, tree = self._joins[fork], self._dominators
        reached = postorder(self._targets[fork], lambda block: () if block is join else self._targets[block])
        is_split = spread == Spread.LANE and len(self._before_mask.intersection(self._targets[fork])) > 1
        self._steps -= len(reached)
        for block in reached:
            if block is not join:
                self.control[block] = max(self.control[block], spread)
                self.split.update([block] * is_split)
            if block is not join and tree.dominates(block, fork):
                self._raise(block.instructions[:-1], spread)
            elif tree.dominates(tree.parent[block], fork):
                self._raise(block.phis(), spread)


def _post_dominators(targets: Mapping[Block, Collection[Block]]) -> dict[Block, Block | None]:
    """A loop that has no way out ends, for this purpose, where its next iteration begins."""
    end, mirrors = Block(), {block: Block() for block in targets}
    originals = {mirror: block for block, mirror in mirrors.items()}
    backwards: dict[Block, list[Block]] = {one: [] for one in (end, *mirrors.values())}
    for members in components(list(targets)):
        inside, renamed = set(members), {}
        if all(inside.issuperset(targets[block]) for block in members):
            again = renamed[members[0]] = Block()
            originals[again], backwards[again] = members[0], []
            backwards[end].append(again)
        for block in members:
            for target in [renamed.get(one) or mirrors[one] for one in targets[block]] or [end]:
                backwards[target].append(mirrors[block])
    b = Builder(Function("", VOID, []))
    for mirror, sources in backwards.items():
        b.enter(mirror)
        b.terminate("br", [], sources)
    after = Dominators(b.function)
    return {block: originals.get(after.parent[mirror]) for block, mirror in mirrors.items()}
