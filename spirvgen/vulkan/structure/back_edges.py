"""Choosing the edges at which a loop's next turn begins. Work-items meet at a block only if they are in the same turn.

`members` are the blocks of a strongly connected component, in reverse postorder.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from spirvgen.ir.cfg import edges_back, postorder
from spirvgen.ir.ops import CONVERGENT
from spirvgen.ir.values import Block

Edges = list[tuple[Block, Block]]


def retreating_edges(members: list[Block]) -> Edges:
    return list(dict.fromkeys(edges_back(members)))


def back_edges(members: list[Block], entries: Collection[Block]) -> Edges:
    """Some of the edges that lead back to an entry. The cycles that these leave become inner loops.

    Where some ways back lie after a barrier, the others are left: all must arrive at the barrier in one turn, however
    often they go round before it. With several entries the graph doesn't say what a turn is, so there we do the same
    for every convergent operation.
    """
    if len(entries) > 1:
        members = _from_best_entry(members, entries)
    edges = [(block, target) for block, target in retreating_edges(members) if target in entries]
    if len(edges) == 1:
        return edges
    is_meeting, after = is_convergent if len(entries) > 1 else has_barrier, set[Block]()
    late: set[Block] = set()
    for block in members:
        if block in after or is_meeting(block):
            late.add(block)
            after.update(block.successors)
    return [(block, target) for block, target in edges if block in late] or edges


def _from_best_entry(members: list[Block], entries: Collection[Block]) -> list[Block]:
    """Reorder `members`, so that those who enter at different blocks reach the next convergent one in the same turn."""
    inside, convergent = set(members), set(filter(is_convergent, members))

    def successors(block: Block) -> list[Block]:
        return [target for target in reversed(block.successors) if target in inside]

    def reached(starts: Iterable[Block], is_end: Callable[[Block], bool]) -> set[Block]:
        first = [target for block in starts for target in successors(block)]
        return set(postorder(first, lambda block: () if is_end(block) else successors(block)))

    after_meeting = reached(convergent, entries.__contains__)
    on_the_way = reached((entry for entry in entries if entry not in convergent), convergent.__contains__)
    best = min(entries, key=lambda entry: (entry not in after_meeting, entry in on_the_way))
    return postorder([best], successors)[::-1]


def is_convergent(block: Block) -> bool:
    return any(instruction.op in CONVERGENT for instruction in block.instructions)


def has_barrier(block: Block) -> bool:
    return any(instruction.op == "spirv.ControlBarrier" for instruction in block.instructions)
