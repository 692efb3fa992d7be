"""Constant expressions in functions become instructions, so that no later pass has to know both forms."""

from __future__ import annotations

from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass
from spirvgen.ir.ops import SPIRV
from spirvgen.ir.values import Composite, Compound, Expression, Function, Global, Instruction, Null, Value


def _is_computed(constant: Value) -> bool:
    if isinstance(constant, Composite):
        return any(isinstance(member, Global) for member in constant.operands)
    return isinstance(constant, Expression) and constant.op not in SPIRV


@function_pass("unfold-constants", when=lambda job: any(map(_is_computed, job.census().constants)))
def unfold_constants(job: Job, function: Function) -> None:
    """They can't trap, so each is computed once, at the entry."""
    unfolded: dict[Value, Value] = {}
    computed: list[Instruction] = []

    def unfold(value: Value) -> Value:
        if not isinstance(value, Compound) or (isinstance(value, Expression) and value.op in SPIRV):
            return value
        operands = [unfold(operand) for operand in value.operands]
        if isinstance(value, Expression) and value.op == "addrspacecast" and isinstance(operands[0], Null):
            return Null(value.type)  # clang spells every null pointer so, even for a target that has no generic ones
        if isinstance(value, Expression):
            computed.append(Instruction(value.op, value.type, operands, value.payload, value.flags))
        elif operands != value.operands or _is_computed(value):
            computed.append(Instruction("compose", value.type, operands))
        else:
            return value
        return computed[-1]

    for value in function.constant_operands():
        if (result := unfold(value)) is not value:
            unfolded[value] = result
    if unfolded:
        for instruction in function.instructions():
            instruction.operands = [unfolded.get(value, value) for value in instruction.operands]
        function.blocks[0].instructions[:0] = computed
