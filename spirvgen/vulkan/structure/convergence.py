"""The operations for which it matters which work-items run them together. By now no callee holds one."""

from __future__ import annotations

from typing import Final

from spirvgen.ir.values import Block

_CONVERGENT: Final = ("spirv.ControlBarrier", "spirv.Group", "spirv.Subgroup", "spirv.CooperativeMatrix")


def is_convergent(block: Block) -> bool:
    return any(instruction.op.startswith(_CONVERGENT) for instruction in block.instructions)


def has_barrier(block: Block) -> bool:
    return any(instruction.op == "spirv.ControlBarrier" for instruction in block.instructions)
