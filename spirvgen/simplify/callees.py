"""Which functions an indirect call can reach, where the caller's own code shows it.

A dispatch over all functions of the right type can look like recursion, which OpenCL forbids.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Final

from spirvgen.ir.cfg import postorder
from spirvgen.ir.values import Composite, Expression, Function, Instruction, Null, Scalar, Undef, Value, Variable

_PASSED_ON: Final = {
    **dict.fromkeys(["load", "freeze", "getelementptr", "addrspacecast"], slice(1)),
    "select": slice(1, None),
    "phi": slice(None),
}


class Callees:
    def __init__(self, function: Function) -> None:
        instructions = function.instructions()
        # For each alloca that is only loaded from and stored to, what is stored.
        self.slots: dict[Value, dict[Value, None]] = {one: {} for one in instructions if one.op == "alloca"}
        for instruction in instructions:
            if instruction.op != "load" and not instruction.op.startswith("llvm.lifetime."):
                for operand in instruction.operands[: 1 if instruction.op == "store" else None]:
                    self.slots.pop(operand, None)
            if instruction.op == "store" and instruction.operands[1] in self.slots:
                self.slots[instruction.operands[1]][instruction.operands[0]] = None

    def of(self, pointer: Value) -> list[Function] | None:
        """None if it could be any."""
        reached = postorder([pointer], lambda value: self._sources(value) or ())
        if any(self._sources(value) is None for value in reached):
            return None
        return [value for value in reached if isinstance(value, Function)]

    def _sources(self, value: Value) -> Collection[Value] | None:
        """The values that `value` is one of, or holds, or points into."""
        if isinstance(value, (Function, Null, Undef, Scalar)):
            return []
        if isinstance(value, Variable):
            return [value.initializer] if value.is_constant and value.initializer else None
        if isinstance(value, Composite):
            return value.operands
        if isinstance(value, (Instruction, Expression)) and value.op in _PASSED_ON:
            return value.operands[_PASSED_ON[value.op]]
        return self.slots.get(value)
