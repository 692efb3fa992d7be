"""Readings of a clock that decide nothing, so that a device without one can run the code.

`cuda::barrier`, `cuda::pipeline` and the waits of `cuda::atomic` read the time only to choose how long to sleep, and
`nanosleep` is no instruction here.
"""

from __future__ import annotations

from typing import Final

from spirvgen.ir.cfg import order_blocks
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.ops import DEBUG_RECORDS, PURE
from spirvgen.ir.values import Block, Function, Instruction, Value, phis_in

CLOCK: Final = "spirv.ReadClockKHR"
_Edge = tuple[Block, Block]


def drop_idle_clocks(function: Function) -> None:
    _drop_idle_branches(function)
    order_blocks(function)
    remove_dead_code(function)
    used = set(function.operands())
    for block in function.blocks:
        block.instructions = [one for one in block.instructions if one.op != CLOCK or one in used]


def _drop_idle_branches(function: Function) -> None:
    """Those whose two sides do nothing, and then come to the same block with the same values."""
    incoming = {phi: dict(zip(phi.blocks, phi.operands, strict=True)) for phi in phis_in(function.blocks)}
    exits: dict[Block, _Edge] = {}  # of a block that does nothing, the edge on which something may next happen

    def outcome(start: Block, side: Block) -> list[Value]:
        last, target = exits.get(side, (start, side))
        return [target, *(incoming[phi][last] for phi in target.phis())]

    for block in reversed(function.blocks):
        *body, branch = block.instructions
        if branch.op != "br":
            continue
        kept, dropped = branch.blocks[0], branch.blocks[-1]
        if kept is not dropped and outcome(block, kept) == outcome(block, dropped):
            branch.operands, branch.blocks = [], [kept]
            for phi in dropped.phis():
                del incoming[phi][block]
                phi.blocks, phi.operands = list(incoming[phi]), list(incoming[phi].values())
        if len(branch.blocks) == 1 and all(map(_is_idle, body)):
            exits[block] = exits.get(kept, (block, kept))


def _is_idle(instruction: Instruction) -> bool:
    return instruction.op != "phi" and (instruction.op in PURE or instruction.op in (CLOCK, *DEBUG_RECORDS))
