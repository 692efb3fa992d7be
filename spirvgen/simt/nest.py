"""Blocks in a row, in which only the back edges of loops lead backwards, and each loop is in one piece."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Final, NamedTuple

from spirvgen.diagnostics import error
from spirvgen.ir.cfg import cyclic_components, postorder
from spirvgen.ir.ops import MEETINGS
from spirvgen.ir.values import Block, Instruction

DEEPEST: Final = 64  # of loops, which bounds the work and the recursion


class Loop(NamedTuple):
    """One with a meeting in it. A cycle that goes round no meeting is left as it is, even through `header`."""

    header: Block
    latches: list[Block]
    blocks: list[Block]
    body: list[Block | Loop]


def meeting_at(block: Block) -> Instruction | None:
    return block.instructions[0] if block.instructions[0].op in MEETINGS else None


def components(blocks: Sequence[Block], cut: Collection[tuple[Block, Block]] = ()) -> list[list[Block]]:
    """The strongly connected ones, in topological order, without the edges in `cut`. Each begins with an entry."""
    parents: dict[Block, list[Block]] = {block: [] for block in blocks}
    targets = {x: [to for to in x.successors[::-1] if to in parents and (x, to) not in cut] for x in blocks}
    for block in blocks:
        for target in targets[block]:
            parents[target].append(block)
    order = postorder(blocks, targets.__getitem__)[::-1]
    first = {block: cycle[-1] for cycle in cyclic_components(order, parents) for block in cycle}
    found: dict[Block, list[Block]] = {}
    for block in order:
        found.setdefault(first.get(block, block), []).append(block)
    return list(found.values())


def arrange(blocks: Sequence[Block], cut: Collection[tuple[Block, Block]] = (), depth: int = 0) -> list[Block | Loop]:
    if depth > DEEPEST:
        message = f"a barrier or a warp operation is in loops nested over {DEEPEST} deep"
        raise error("limit", message, "nest fewer loops round it")
    row: list[Block | Loop] = []
    for members in components(blocks, cut):
        if len(members) == 1 or not any(map(meeting_at, members)):
            row += members
        else:
            header, latches = members[0], _latches(members, cut)
            body = arrange(members, {*cut, *((latch, header) for latch in latches)}, depth + 1)
            row.append(Loop(header, latches, members, body))
    return row


def _latches(members: list[Block], cut: Collection[tuple[Block, Block]]) -> list[Block]:
    header, inside = members[0], set(members[1:])
    late = postorder(
        filter(meeting_at, members), lambda x: [y for y in x.successors if y in inside and (x, y) not in cut]
    )
    return [block for block in late if header in block.successors]


def loops_in(row: Sequence[Block | Loop]) -> Iterator[Loop]:
    for item in row:
        if isinstance(item, Loop):
            yield item
            yield from loops_in(item.body)
