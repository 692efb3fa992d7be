"""SPIR-V's rules for the shape of a function."""

from __future__ import annotations

from spirvgen.context import Context
from spirvgen.ir.values import Function


def shape_blocks(context: Context, function: Function) -> None:
    """Variables open the entry block, a phi has one entry for each parent, and a branch has distinct targets."""
    allocas = []
    for block in function.blocks:
        found = [instruction for instruction in block.instructions if instruction.op == "alloca"]
        if found:
            allocas += found
            block.instructions = [instruction for instruction in block.instructions if instruction.op != "alloca"]
        for phi in block.phis():
            entries = dict(zip(phi.blocks, phi.operands, strict=True))
            phi.blocks, phi.operands = list(entries), list(entries.values())
        last = block.instructions[-1]
        if last.op == "br" and last.operands and last.blocks[0] is last.blocks[1]:
            last.operands, last.blocks = [], last.blocks[:1]
    function.blocks[0].instructions[:0] = allocas
