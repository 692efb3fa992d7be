"""A copy of a kernel to analyse and to lower, in which each meeting and each trap begins a block."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from typing import Final

from spirvgen.diagnostics import error
from spirvgen.driver.job import Job
from spirvgen.ir.builder import Builder
from spirvgen.ir.call_graph import callees_of
from spirvgen.ir.cfg import order_blocks
from spirvgen.ir.cleanup import drop_debug_records
from spirvgen.ir.ops import LIFETIME_MARKS, MEETINGS, TRAPS
from spirvgen.ir.rewrite import rewrite
from spirvgen.ir.types import VOID
from spirvgen.ir.values import Block, Function, Instruction, Module, Value
from spirvgen.simplify.inlining import inline_calls
from spirvgen.simplify.splitting import promote_variables
from spirvgen.simt.waits import waiting_loops

_MOST_INLINED: Final = 1_000_000  # instructions


def is_trap(block: Block) -> bool:
    return block.instructions[0].op in TRAPS


def copy_blocks(blocks: Sequence[Block]) -> dict[Block, Block]:
    twins = {block: Block(block.name) for block in blocks}
    values: dict[Value, Value] = {}
    for block, twin in twins.items():
        twin.instructions = [one.copy(one.type, one.operands) for one in block.instructions]
        values.update(zip(block.instructions, twin.instructions, strict=True))
    for block, twin in twins.items():
        for original, one in zip(block.instructions, twin.instructions, strict=True):
            one.name, one.operands = original.name, [values.get(value, value) for value in one.operands]
            one.blocks = [twins.get(target, target) for target in one.blocks] if one.blocks else ()
    return twins


def copy_function(function: Function) -> Function:
    """It shares the arguments."""
    twin = Function(function.name, function.result, function.arguments)
    twin.convention, twin.attributes, twin.modes = function.convention, function.attributes, copy(function.modes)
    twin.blocks = list(copy_blocks(function.blocks).values())
    return twin


def inline(job: Job, kernel: Function, is_wanted: Callable[[Function], bool]) -> None:
    if not any(map(is_wanted, callees_of(kernel))):
        return
    alone = Module()
    alone.layout, alone.functions = job.module.layout, [kernel]
    inline_calls(alone, is_wanted, _MOST_INLINED)
    if any(map(is_wanted, callees_of(kernel))):
        message = f"inlining barriers and warp operations would copy over {_MOST_INLINED:,} instructions"
        raise error("limit", message, "call the functions that have them from fewer places")


def prepared_copy(job: Job, original: Function, is_wanted: Callable[[Function], bool]) -> Function:
    kernel = copy_function(original)
    drop_debug_records(kernel)
    inline(job, kernel, is_wanted)
    for block in kernel.blocks:
        instructions = [one for one in block.instructions if one.op not in LIFETIME_MARKS]
        # Triton for AMDGPU has a barrier before a trap, where only the threads that failed come.
        is_stray = block is not kernel.blocks[0] and any(one.op in TRAPS for one in instructions)
        block.instructions = [one for one in instructions if not (is_stray and one.op == "block.sync")]
    if any(one.op == "alloca" for one in kernel.instructions()):
        promote_variables(job, kernel)
    for header in waiting_loops(kernel) if job.module.has_flat_pointers else ():
        pause = Instruction("block.pause", VOID, []).standing_for(header.instructions[-1])
        header.instructions.insert(len(header.phis()), pause)
    isolate_meetings(kernel)
    return kernel


def adopt(original: Function, kernel: Function) -> None:
    original.drop_body()
    original.blocks, original.observed = kernel.blocks, {}
    order_blocks(original)


def isolate_meetings(kernel: Function) -> None:
    def split(b: Builder, instruction: Instruction) -> Value | None:
        op = instruction.op
        if op in MEETINGS or op in TRAPS:
            b.jump(following := Block())
            b.enter(following)
            b.emit(instruction)
        if op in TRAPS or op == "block.exit":
            b.terminate("unreachable" if op in TRAPS else "ret", [])
            b.enter(Block())
        return instruction

    rewrite(kernel, split, {*MEETINGS, *TRAPS, "block.exit"})
    order_blocks(kernel)
