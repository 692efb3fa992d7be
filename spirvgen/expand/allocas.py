"""Allocas in loops. SPIR-V's variables belong to the function, so each turn gets the same memory, not new memory."""

from __future__ import annotations

from typing import Final

from spirvgen.context import Context
from spirvgen.diagnostics import unsupported
from spirvgen.ir.blame import blame
from spirvgen.ir.cfg import Dominators, blocks_in_cycles
from spirvgen.ir.types import PointerType
from spirvgen.ir.values import Block, Function, Instruction, Scalar, Value

_FIX: Final = "move the alloca to the entry block, with room for every turn"


def check_allocas(context: Context, function: Function) -> None:
    """That matters only if the address outlives its turn: surely so through the loop's phis, perhaps so in memory."""
    late = {one: block for block in function.blocks[1:] for one in block.instructions if one.op == "alloca"}
    if not late or any(one.op == "llvm.stackrestore" for one in function.instructions()):
        return
    looping, dominators = blocks_in_cycles(function), Dominators(function)
    homes: dict[Value, Block] = {
        alloca: block for alloca, block in late.items() if block in looping and _has_fixed_size(alloca)
    }
    for block in function.blocks:
        for instruction in block.instructions:
            home = next((homes[operand] for operand in instruction.operands if operand in homes), None)
            if home and isinstance(instruction.type, PointerType) and instruction.op != "load":
                homes[instruction] = home
            elif instruction.op == "store" and instruction.operands[0] in homes:
                context.warn(
                    "alloca-in-loop", "an alloca in a loop has the same address, which is stored, in each turn", _FIX
                )
    for block in function.blocks:
        for phi in block.phis():
            if any(value in homes and dominators.dominates(block, homes[value]) for value in phi.operands):
                raise blame(phi, unsupported("an alloca in a loop whose memory is kept for a later turn", _FIX))


def _has_fixed_size(alloca: Instruction) -> bool:
    return all(isinstance(count, Scalar) for count in alloca.operands)
