"""Promoting local variables first. Clang lowers matrices itself whenever it optimizes, so we get them unoptimized."""

from __future__ import annotations

from collections import defaultdict

from spirvgen.ir.cleanup import is_plain, remove_dead_code
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.ops import LIFETIME_MARKS
from spirvgen.ir.promotion import promote_allocas
from spirvgen.ir.types import Type
from spirvgen.ir.values import Function, Instruction, Value


def promote_matrices(function: Function, layout: DataLayout) -> None:
    """Clang allocates a matrix as an array but accesses it as a vector, and marks its lifetime. Both are undone."""
    accessed: defaultdict[Value, set[Type | None]] = defaultdict(set)  # None is for any other use
    instructions = function.instructions()
    for instruction in instructions:
        for place, operand in enumerate(instruction.operands if instruction.op not in LIFETIME_MARKS else ()):
            accessed[operand].add(_type_accessed(instruction, place))
    variables: set[Value] = set()
    for alloca in instructions:
        if alloca.op == "alloca" and not alloca.operands and len(accessed[alloca]) == 1:
            (type,) = accessed[alloca]
            if type and layout.store_size(type) <= layout.size(alloca.value_type):
                alloca.payload = type
                variables.add(alloca)
    if variables:
        marks = {one for one in instructions if one.op in LIFETIME_MARKS and one.operands[-1] in variables}
        for block in function.blocks:
            block.instructions = [one for one in block.instructions if one not in marks]
        promote_allocas(function)
        remove_dead_code(function)


def _type_accessed(instruction: Instruction, place: int) -> Type | None:
    if (instruction.op, place) not in (("load", 0), ("store", 1)) or not is_plain(instruction):
        return None
    return instruction.operands[0].type if place else instruction.type
