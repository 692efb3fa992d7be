"""The operations for which it matters which work-items run them together. By now no callee holds one."""

from __future__ import annotations

from spirvgen.ir.ops import CONVERGENT
from spirvgen.ir.values import Block


def is_convergent(block: Block) -> bool:
    return any(instruction.op in CONVERGENT for instruction in block.instructions)


def has_barrier(block: Block) -> bool:
    return any(instruction.op == "spirv.ControlBarrier" for instruction in block.instructions)
