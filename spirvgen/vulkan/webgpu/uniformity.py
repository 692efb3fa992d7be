"""WGSL's rule that a barrier must be in control flow that is uniform by a simple analysis, which Dawn enforces.

A kernel may break that rule and still be right, as when a loop ends on a flag in local memory. SPIR-V has no way to say
that such a load is uniform, so all that we can do is to tell.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Final

from spirvgen.ir.addresses import traced_back
from spirvgen.ir.cfg import postorder, predecessors
from spirvgen.ir.kernels import builtin_name
from spirvgen.ir.ops import SPIRV_ATOMICS
from spirvgen.ir.types import DESCRIPTOR, PRIVATE, UNIFORM, space_of
from spirvgen.ir.values import Block, Function, Instruction, Value
from spirvgen.ir.variables import DECLARATIONS

_UNIFORM_INPUTS: Final = ("WorkgroupId", "NumWorkgroups")


def unproven_barrier(kernel: Function) -> Instruction | None:
    """One of them, if there is one."""
    barriers = {x: one for x in kernel.blocks for one in x.instructions if one.op == "spirv.ControlBarrier"}
    if not barriers:
        return None
    affected: defaultdict[Value, list[Value]] = defaultdict(list)
    headers = _joins(kernel)
    for block in kernel.blocks:
        for target in block.successors:
            affected[headers.get(target, block.instructions[-1])].append(target)
        for instruction in block.instructions:
            ways_in = [one.instructions[-1] for one in instruction.blocks] if instruction.op == "phi" else []
            for cause in (block, *instruction.operands, *ways_in):
                affected[cause].append(instruction)
            variable = traced_back(instruction.operands[1], "getelementptr") if instruction.op == "store" else None
            if variable and space_of(variable.type) == PRIVATE:
                affected[instruction].append(variable)
    sources: list[Value] = [one for one in kernel.instructions() if _may_vary(one)]
    varying = set(postorder(sources, affected.__getitem__))
    return next((barrier for block, barrier in barriers.items() if block in varying), None)


def _may_vary(instruction: Instruction) -> bool:
    if instruction.op != "load":
        return instruction.op in SPIRV_ATOMICS or instruction.op == "spirv.ImageRead"
    variable = traced_back(instruction.operands[0], "getelementptr")
    is_fixed = space_of(variable.type) in (PRIVATE, UNIFORM, DESCRIPTOR) or ("NonWritable",) in variable.decorations
    return not is_fixed and builtin_name(variable) not in _UNIFORM_INPUTS


def _joins(kernel: Function) -> dict[Block, Value]:
    """For the merge block of each construct that has no other way out, the block from which control enters it."""
    places = {block: at for at, block in enumerate(kernel.blocks)}
    parents = predecessors(kernel.blocks)  # of a loop's header, the latch comes second
    joins: dict[Block, Value] = {}
    stack: list[tuple[Block, Block]] = []  # the header and the merge block of each open construct
    furthest = [0]  # where control may go from inside each
    for block in kernel.blocks:
        while stack and places[stack[-1][1]] <= places[block]:
            (header, merge), reach = stack.pop(), furthest.pop()
            furthest[-1] = max(furthest[-1], reach)
            if reach <= places[merge]:
                joins[merge] = header
        declaration = block.instructions[-2:][0]
        if declaration.op in DECLARATIONS:
            stack.append((parents[block][0] if declaration.op == "loop" else block, declaration.blocks[0]))
            furthest.append(0)
        furthest[-1] = max(furthest[-1], *([places[one] for one in block.successors] or [len(places)]))
    return joins
