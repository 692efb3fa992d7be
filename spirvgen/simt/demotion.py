"""Taking values out of SSA form, so that blocks can be copied and edges moved freely."""

from __future__ import annotations

from typing import Final

from spirvgen.ir.builder import Builder
from spirvgen.ir.kernels import builtin_read
from spirvgen.ir.ops import PURE
from spirvgen.ir.values import Block, Constant, Function, Instruction, Value
from spirvgen.ir.variables import Variables, demote_phis

# An id or an address of up to so many instructions is computed again. A driver then still sees how it varies by thread.
_MOST_RECOMPUTED: Final = 16
_UNREPEATABLE: Final = ("phi", "alloca", "freeze")


def demote_values(kernel: Function) -> None:
    """Afterwards no phi is left, and no value is used in another block but for those of a new entry block."""
    b, entry = Builder(kernel), Block()
    for block in kernel.blocks:
        entry.instructions += [one for one in block.instructions if _is_variable(one)]
        block.instructions = [one for one in block.instructions if not _is_variable(one)]
    variables = Variables(kernel)
    demote_phis(kernel, variables)
    _Demotion(Builder(kernel), variables).run()
    entry.instructions += variables.allocas
    b.block = entry
    b.jump(kernel.blocks[0])
    kernel.blocks.insert(0, entry)


def _is_variable(instruction: Instruction) -> bool:
    return instruction.op == "alloca" and all(isinstance(one, Constant) for one in instruction.operands)


class _Demotion:
    def __init__(self, b: Builder, variables: Variables) -> None:
        self.b, self.variables = b, variables
        self.homes: dict[Value, Block] = {one: block for block in b.function.blocks for one in block.instructions}
        self.spilled: dict[Value, Value] = {}
        self.recipes: dict[Value, tuple[int, list[Value]]] = {}  # the cost of each, and its operands as they were
        self.local: dict[Value, Value] = {}  # what stands for each value in the block in hand
        for one in b.function.instructions():
            parts = [self.recipes.get(value) for value in one.operands if value in self.homes]
            if (one.op in PURE or builtin_read(one)) and one.op not in _UNREPEATABLE and all(parts):
                cost = 1 + sum(part[0] for part in parts if part)
                self.recipes.update({one: (cost, one.operands)} if cost <= _MOST_RECOMPUTED else {})

    def run(self) -> None:
        b = self.b
        for block in b.function.blocks:
            instructions, block.instructions, b.block, self.local = block.instructions, [], block, {}
            for one in instructions:
                b.model = one
                one.operands = [self._here(value) for value in one.operands]
                b.emit(one)
                self.local[one] = one
        for value, variable in self.spilled.items():
            b.block = self.homes[value]
            b.model = b.block.instructions.pop()
            b.store(value, variable, 0)
            b.emit(b.model)

    def _here(self, value: Value) -> Value:
        if value not in self.local and value in self.homes and isinstance(value, Instruction):
            if value in self.recipes:
                self.local[value] = self.b.emit(value.copy(value.type, list(map(self._here, self.recipes[value][1]))))
            else:
                if value not in self.spilled:
                    self.spilled[value] = self.variables.new(value.type, value.name)
                self.local[value] = self.b.load(value.type, self.spilled[value], 0)
        return self.local.get(value, value)
