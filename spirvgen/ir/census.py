"""What a module holds, found in one sweep, so that a pass with nothing to do need not make its own."""

from __future__ import annotations

from spirvgen.ir import values
from spirvgen.ir.cfg import postorder
from spirvgen.ir.types import Type
from spirvgen.ir.values import Compound, Constant, Expression, Function, Global, Instruction, Module, Value


class Census:
    def __init__(self, module: Module) -> None:
        self.ops: set[str] = set()  # of instructions and of constant expressions
        self.types: set[Type] = set()  # that instructions give, allocate or index
        self.attachments: set[str] = set()  # the kinds that instructions have
        self.calls: dict[Function, dict[Function, None]] = {}  # what each function calls plainly
        self.has_other_calls = False
        used: set[Value] = {variable.initializer for variable in module.variables if variable.initializer}
        for function in module.functions:
            callees = self.calls[function] = {}
            for block in function.blocks:
                self._sweep(block.instructions, used, callees)
        # Those in instructions and initializers, and what they are made of. A plain call's callee doesn't count.
        compounds: list[Value] = [one for one in used if isinstance(one, Compound)]
        self.constants = used.union(postorder(compounds, _members))
        self.ops.update([constant.op for constant in self.constants if isinstance(constant, Expression)])

    def _sweep(self, instructions: list[Instruction], used: set[Value], callees: dict[Function, None]) -> None:
        ops, types = self.ops, self.types
        for instruction in instructions:
            ops.add(instruction.op)
            types.add(instruction.type)
            if isinstance(instruction.payload, Type):
                types.add(instruction.payload)
            if instruction.attachments is not values.NO_ATTACHMENTS:
                self.attachments.update(instruction.attachments)
            operands = instruction.operands
            if instruction.op == "call":
                callee = operands[0]
                if isinstance(callee, Function) and is_plain_call(instruction):
                    callees[callee] = None
                    operands = operands[1:]
                else:
                    self.has_other_calls = True
            for operand in operands:
                if isinstance(operand, Constant):
                    used.add(operand)

    def used_globals(self) -> set[Value]:
        used: set[Value] = {constant for constant in self.constants if isinstance(constant, Global)}
        return used.union(*self.calls.values())


def _members(constant: Value) -> list[Value]:
    return constant.operands if isinstance(constant, Compound) else []


def is_plain_call(call: Instruction) -> bool:
    """Whether it is direct, and has the very types of its callee."""
    callee = call.operands[0]
    if not isinstance(callee, Function) or callee.variadic or callee.result is not call.type:
        return False
    return [parameter.type for parameter in callee.arguments] == [argument.type for argument in call.operands[1:]]
