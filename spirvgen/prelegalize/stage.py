"""The stage's passes, in order."""

from __future__ import annotations

from typing import Final

from spirvgen.driver.job import Job
from spirvgen.driver.passes import Stage, function_pass, module_pass
from spirvgen.driver.quirks import Quirk
from spirvgen.ir.ops import CORE
from spirvgen.ir.types import I8, VOID, PointerType
from spirvgen.ir.values import Block, Constant, Function, Instruction, phis_in
from spirvgen.ir.verifier import require
from spirvgen.prelegalize.binding import bind_globals, bind_values
from spirvgen.prelegalize.casts import insert_casts
from spirvgen.prelegalize.loops import place_loop_hints


@function_pass("shape-blocks")
def shape_blocks(job: Job, function: Function) -> None:
    """Variables open the entry block, a phi has one entry for each parent, and a branch has distinct targets."""
    allocas = [one for block in function.blocks for one in block.instructions if one.op == "alloca"]
    for phi in phis_in(function.blocks):
        if len(set(phi.blocks)) < len(phi.blocks):
            entries = dict(zip(phi.blocks, phi.operands, strict=True))
            phi.blocks, phi.operands = list(entries), list(entries.values())
    for block in function.blocks:
        if allocas:
            block.instructions = [one for one in block.instructions if one.op != "alloca"]
        last = block.instructions[-1]
        if last.op == "br" and last.operands and last.blocks[0] is last.blocks[1]:
            last.operands, last.blocks = [], last.blocks[:1]
    function.blocks[0].instructions[:0] = allocas


def _returns_of(function: Function) -> list[Instruction]:
    return [block.instructions[-1] for block in function.blocks if block.instructions[-1].op == "ret"]


def _has_several_returns(job: Job) -> bool:
    return job.avoids(Quirk.SEVERAL_RETURNS) and any(len(_returns_of(one)) > 1 for one in job.module.kernels())


@module_pass("join-returns", when=_has_several_returns)
def join_returns(job: Job) -> None:
    for kernel in job.module.kernels():
        if len(returns := _returns_of(kernel)) > 1:
            kernel.blocks.append(end := Block())
            end.instructions.append(returns[-1].copy(VOID, []))
            for one in returns:
                one.op, one.blocks = "br", [end]


def _check(job: Job, function: Function) -> None:
    """Every value is bound, variables open the function, phis have one entry for each parent, and pointees agree."""
    instructions = function.instructions()
    allocas = [instruction for instruction in instructions if instruction.op == "alloca"]
    require(instructions[: len(allocas)] == allocas, "an alloca is not at the top")
    for instruction in instructions:
        is_bound = instruction.id and instruction.type_id
        require(is_bound or instruction.op == "words", "a value is not bound", instruction)
        operands = instruction.operands
        if instruction.op in CORE and instruction.op not in ("extractelement", "insertelement"):
            constants = [one for one in operands if isinstance(one, Constant)]
            require(all(one.id for one in constants), "a constant is not bound", instruction)
        if instruction.op == "phi":
            require(len(set(instruction.blocks)) == len(operands), "a parent has two entries", instruction)
            require(all(one.annotation is instruction.annotation for one in operands), "the types differ", instruction)
        elif instruction.op in ("load", "store"):
            pointer, value = operands[-1].annotation, operands[0] if instruction.op == "store" else instruction
            is_agreed = isinstance(pointer, PointerType) and (pointer.pointee or I8) is value.annotation
            require(is_agreed, "the pointer is to another type", instruction)


PRELEGALIZE: Final = Stage(
    "prelegalize", [join_returns, shape_blocks, insert_casts, place_loop_hints, bind_globals, bind_values], _check
)
