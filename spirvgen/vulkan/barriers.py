"""Barriers that have no access of a buffer to order.

CUDA's barrier orders all memory, and for buffers that makes a GPU wait for its caches and empty them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass
from spirvgen.ir.barriers import Scope, semantics_mask
from spirvgen.ir.cfg import postorder, predecessors
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.types import DEVICE, space_of
from spirvgen.ir.values import VOLATILE, Block, Function, Instruction
from spirvgen.vulkan.memory.device import is_invariant_pointer
from spirvgen.vulkan.memory.provenance import accessed_operand

_BUFFERS: Final = semantics_mask("UniformMemory")
_OTHER_MEMORY: Final = semantics_mask("WorkgroupMemory", "ImageMemory")
_READ, _WRITE = 1, 2  # an atomic or volatile load may take part in synchronization, so it counts as a write


@function_pass("relax-barriers", when=lambda job: not job.profile.binds_buffers)
def relax_barriers(job: Job, function: Function) -> None:
    """It takes an access on each side, of which one writes."""
    barriers = [one for one in function.instructions() if one.op == "spirv.ControlBarrier" and _orders_buffers(one)]
    if not barriers:
        return
    parents = predecessors(function.blocks)
    before = _strongest_passed(function.blocks, lambda block: block.successors, 1)
    after = _strongest_passed(function.blocks, parents.__getitem__, -1)
    for barrier in barriers:
        if before[barrier] + after[barrier] < _READ + _WRITE:
            rest = (known_bits(barrier.operands[2]) or 0) & ~_BUFFERS
            barrier.operands[2] = i32(rest if rest & _OTHER_MEMORY else 0)


def _orders_buffers(barrier: Instruction) -> bool:
    execution, _, semantics = map(known_bits, barrier.operands)
    return execution == Scope.WORKGROUP and bool((semantics or 0) & _BUFFERS)


def _strength(instruction: Instruction) -> int:
    at = accessed_operand(instruction)
    if (
        at is None
        or space_of(instruction.operands[at].type) != DEVICE
        or is_invariant_pointer(instruction.operands[at])
    ):
        return 0
    return _READ if instruction.op == "load" and not instruction.flags & VOLATILE else _WRITE


def _strongest_passed(
    blocks: list[Block], following: Callable[[Block], Sequence[Block]], direction: int
) -> dict[Instruction, int]:
    """For each barrier, the strongest access on any way to it, forwards or backwards."""
    own, entering = {block: max(map(_strength, block.instructions)) for block in blocks}, dict.fromkeys(blocks, 0)
    for strength in (_READ, _WRITE):
        starts = [next for block in blocks if own[block] == strength for next in following(block)]
        entering |= dict.fromkeys(postorder(starts, following), strength)
    found = {}
    for block, strongest in entering.items():
        for instruction in block.instructions[::direction]:
            strongest = max(strongest, _strength(instruction))
            if instruction.op == "spirv.ControlBarrier":
                found[instruction] = strongest
    return found
