"""Private variables, which stand in for values while the edges change."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from spirvgen.ir.builder import Builder
from spirvgen.ir.types import Type
from spirvgen.ir.values import Block, Function, Value, phis_in

DECLARATIONS: Final = ("loop", "selection")  # each stands just before the terminator of its construct's header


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
    size = 2 if len(instructions) > 1 and instructions[-2].op in DECLARATIONS else 1
    ending = instructions[-size:]
    del instructions[-size:]
    builder.block, builder.model = block, ending[-1]
    yield
    instructions += ending


def demote_phis(function: Function, variables: Variables) -> None:
    b = Builder(function)
    for phi in phis_in(function.blocks):
        variable = variables.new(phi.type, phi.name)
        for parent, value in dict(zip(phi.blocks, phi.operands, strict=True)).items():
            with before_branch(b, parent):
                b.store(value, variable, 0)
        phi.op, phi.operands, phi.blocks = "load", [variable], ()
