"""The nest of loops, found as strongly connected components, level by level."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Final

from spirvgen.diagnostics import error
from spirvgen.driver.job import Job
from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import cyclic_components, edges_back, postorder
from spirvgen.ir.constants import i32
from spirvgen.ir.types import I32
from spirvgen.ir.values import Block, Function
from spirvgen.ir.variables import Variables
from spirvgen.spirv.loop_controls import loop_controls
from spirvgen.vulkan.structure.back_edges import Edges, back_edges, is_convergent, retreating_edges

# A loop at this depth takes over the back edges of all loops inside it. That also bounds the work of finding them.
DEEPEST_LOOP: Final = 16
# Work-items would not meet again in such a loop, so those round a convergent operation nest further, up to this.
_DEEPEST_CONVERGENT_LOOP: Final = 32


@dataclass(eq=False)
class Loop:
    """It is entered only at `header`, and repeated only from `latch`. The function counts as the loop of depth 0."""

    header: Block
    latch: Block
    parent: Loop | None = None
    depth: int = 0
    controls: tuple[int, ...] = (0,)


def find_loops(job: Job, function: Function, variables: Variables) -> dict[Block, Loop]:
    """The innermost loop of each block. Adds blocks out of order, and leaves phis for `repair`."""
    finder = _Finder(job, function, variables)
    pending = [finder.loop_of[function.blocks[0]]] if edges_back(function.blocks) else []
    while pending:
        pending += finder.loops_in(pending.pop())
    return finder.loop_of


def retarget(block: Block, targets: Mapping[Block, Block]) -> None:
    last = block.instructions[-1]
    last.blocks = [targets.get(target, target) for target in last.blocks]


def _redirect(edges: Edges, detours: Mapping[Block, Block]) -> None:
    changes: dict[Block, dict[Block, Block]] = {}
    for source, target in edges:
        changes.setdefault(source, {})[target] = detours[target]
    for source, change in changes.items():
        retarget(source, change)


def _may_nest(loop: Loop, members: list[Block]) -> bool:
    has_meeting = loop.depth >= DEEPEST_LOOP and any(map(is_convergent, members))
    if has_meeting and loop.depth > _DEEPEST_CONVERGENT_LOOP:
        message = f"a barrier or a subgroup operation is in loops nested over {_DEEPEST_CONVERGENT_LOOP} deep"
        raise error("limit", message, "nest fewer loops round it")
    return loop.depth < DEEPEST_LOOP or has_meeting


class _Finder(Builder):
    def __init__(self, job: Job, function: Function, variables: Variables) -> None:
        super().__init__(function)
        self.job = job
        self.variables = variables
        self.loop_of = dict.fromkeys(function.blocks, Loop(function.blocks[0], Block()))

    def loops_in(self, outer: Loop) -> Iterator[Loop]:
        """The cycles of `outer` without its back edge."""

        def successors(block: Block) -> list[Block]:
            inside = [one for one in block.successors if self.loop_of[one] is outer and one is not outer.header]
            return list(dict.fromkeys(inside))[::-1] if len(inside) > 1 else inside

        order = postorder([outer.header], successors)[::-1]
        rank = {block: place for place, block in enumerate(order)}
        parents: dict[Block, list[Block]] = {block: [] for block in order}
        for block in order:
            for successor in successors(block):
                parents[successor].append(block)
        for members in cyclic_components(order, parents):
            members.sort(key=rank.__getitem__)
            yield self._make_loop(outer, members, [(one, to) for to in members for one in parents[to]])

    def _make_loop(self, outer: Loop, members: list[Block], edges: Edges) -> Loop:
        """`members` are in reverse postorder, and `edges` are all that lead to them."""
        loop = Loop(members[0], Block("continue"), outer, outer.depth + 1)
        self.loop_of.update(dict.fromkeys(members, loop))
        entering = [(source, target) for source, target in edges if self.loop_of[source] is not loop]
        entries = dict.fromkeys(target for _, target in entering)
        repeating = back_edges(members, entries) if _may_nest(loop, members) else retreating_edges(members)
        hints = (loop_controls(self.job.module.metadata, self.job.requirements, latch) for latch, _ in repeating)
        loop.controls = next(filter(None, hints), loop.controls)
        targets = list(dict.fromkeys(target for _, target in entering + repeating))
        if len(targets) > 1:
            self._dispatch(loop, outer, targets, entering, repeating)
        else:
            if len(entering) + len(repeating) < sum(target is loop.header for _, target in edges):
                loop.header = self._add(Block(), loop)  # the old one heads an inner loop
                self.jump(members[0])
                _redirect(entering, {members[0]: loop.header})
            _redirect(repeating, {members[0]: loop.latch})
        self._add(loop.latch, loop)
        self.jump(loop.header)
        return loop

    def _dispatch(self, loop: Loop, outer: Loop, targets: list[Block], entering: Edges, repeating: Edges) -> None:
        """Give `loop` a header that switches to one of `targets`."""
        choice, numbers = self.variables.new(I32, "entry"), {target: place for place, target in enumerate(targets)}
        loop.header = self._add(Block("dispatch"), loop)
        self.terminate("switch", [self.load(I32, choice, 0)], targets, tuple(range(1, len(targets))))
        for edges, home, onward in ((entering, outer, loop.header), (repeating, loop, loop.latch)):
            detours = {}
            for target in dict.fromkeys(target for _, target in edges):
                detours[target] = self._add(Block(), home)
                self.store(i32(numbers[target]), choice, 0)
                self.jump(onward)
            _redirect(edges, detours)

    def _add(self, block: Block, loop: Loop) -> Block:
        self.enter(block)
        self.loop_of[block] = loop
        return block
