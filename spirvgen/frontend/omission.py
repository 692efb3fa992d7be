"""Leaving out what has been refused, so that another attempt can find the errors behind it."""

from __future__ import annotations

from collections.abc import Collection

from spirvgen.ir.blame import quote
from spirvgen.ir.builder import Builder
from spirvgen.ir.constants import leaves
from spirvgen.ir.opcodes import TERMINATORS
from spirvgen.ir.rewrite import replace_constants, rewrite
from spirvgen.ir.values import Instruction, Module, Undef, Value


def omit(module: Module, omitted: Collection[str]) -> None:
    """`omitted` holds the text of instructions, and `@name` for symbols, whose users go with them."""
    gone: dict[Value, Value] = {one: Undef(one.type) for one in module.symbols() if f"@{one.name}" in omitted}
    module.functions = [function for function in module.functions if function not in gone]
    module.variables = [variable for variable in module.variables if variable not in gone]

    def leave_out(_: Builder, instruction: Instruction) -> Value | None:
        is_refused = quote(instruction) in omitted or any(one in gone for one in leaves(instruction.operands))
        return Undef(instruction.type) if is_refused and instruction.op not in TERMINATORS else None

    for function in module.definitions():
        rewrite(function, leave_out)
    replace_constants(module, gone)
    for alias in module.aliases:
        alias.aliasee = gone.get(alias.aliasee, alias.aliasee)
