"""Restoring SSA form. The given blocks run in the same order as before, so a variable can stand in for any value."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import Dominators, predecessors
from spirvgen.ir.cleanup import remove_dead_code
from spirvgen.ir.opcodes import DEBUG_RECORDS
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.types import Type
from spirvgen.ir.values import Block, Function, Instruction, Undef, Value

# Many variables that meet at a block with many parents would make quadratically many phi entries. Past this many for
# each instruction, the variables stay, for the driver to promote.
_MOST_ENTRIES: Final = 8


class Variables:
    """Allocas that wait to be put in the entry block."""

    def __init__(self, function: Function) -> None:
        self._builder = Builder(function)
        self.allocas = self._builder.block.instructions

    def new(self, type: Type, name: str) -> Value:
        variable = self._builder.alloca(type, 0)
        variable.name = name
        return variable


@contextmanager
def before_branch(builder: Builder, block: Block) -> Iterator[None]:
    """Build at the end of `block`, but before its terminator and what declares its construct."""
    instructions = block.instructions
    size = 2 if len(instructions) > 1 and instructions[-2].op in ("loop", "selection") else 1
    ending = instructions[-size:]
    del instructions[-size:]
    builder.block, builder.source = block, ending[-1].source
    yield
    instructions += ending


def repair_values(function: Function, given: set[Block], variables: Variables) -> None:
    """`given` are the blocks that phis name as their parents."""
    parents = predecessors(function.blocks)
    _repair_phis(function, parents, given, variables)
    _repair_uses(function, variables)
    if variables.allocas:
        function.blocks[0].instructions[:0] = variables.allocas
        size = sum(len(block.instructions) for block in function.blocks)
        if len(variables.allocas) * max(map(len, parents.values())) <= _MOST_ENTRIES * size:
            promote_allocas(function)
            remove_dead_code(function)


def _repair_phis(
    function: Function, parents: dict[Block, list[Block]], given: set[Block], variables: Variables
) -> None:
    builder = Builder(function)
    origins: dict[Block, Block | None] = {}  # the given block that ran last, where only one can have
    for block in function.blocks:
        origins[block] = block if block in given else origins[parents[block][0]] if len(parents[block]) == 1 else None
    for block in function.blocks:
        sources = [origins[parent] for parent in parents[block]]
        for phi in list(block.phis()):
            entries = dict(zip(phi.blocks, phi.operands, strict=True))
            known = [entries[source] for source in sources if source in entries]
            if len(known) == len(sources):
                phi.operands, phi.blocks = known, list(parents[block])
                continue
            variable = variables.new(phi.type, phi.name)
            phi.op, phi.operands, phi.blocks = "load", [variable], ()
            for parent, value in entries.items():
                if not isinstance(value, Undef):
                    with before_branch(builder, parent):
                        builder.store(value, variable, 0)


def _repair_uses(function: Function, variables: Variables) -> None:
    """Where a definition no longer dominates a use, store it and load it again."""
    builder, dominators = Builder(function), Dominators(function)
    homes: dict[Value, Block] = {one: block for block in function.blocks for one in block.instructions}
    spilled: dict[Value, Value] = {}

    def is_cut_off(value: Value, block: Block) -> bool:
        home = homes.get(value, block)
        return home is not block and not dominators.dominates(home, block)

    def reload(value: Value) -> Value:
        if value not in spilled:
            spilled[value] = variables.new(value.type, value.name)
        return builder.load(value.type, spilled[value], 0)

    phis: list[Instruction] = []
    for block in function.blocks:
        instructions, block.instructions, builder.block = block.instructions, [], block
        for instruction in instructions:
            if instruction.op == "phi":
                phis.append(instruction)
            elif instruction.op not in DEBUG_RECORDS and any(is_cut_off(one, block) for one in instruction.operands):
                # A condition is loaded before what declares the construct.
                last = block.instructions[-1:]
                declaration = [block.instructions.pop()] if last and last[0].op in ("loop", "selection") else []
                instruction.operands = [reload(one) if is_cut_off(one, block) else one for one in instruction.operands]
                block.instructions += declaration
            block.instructions.append(instruction)
    for phi in phis:
        for index, (value, parent) in enumerate(zip(phi.operands, phi.blocks, strict=True)):
            if is_cut_off(value, parent):
                with before_branch(builder, parent):
                    phi.operands[index] = reload(value)
    for value, variable in spilled.items():
        with before_branch(builder, homes[value]):
            builder.store(value, variable, 0)
