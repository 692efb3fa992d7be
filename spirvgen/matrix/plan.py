"""What is known of a function before it is lowered: the shapes, who uses each value, and which values can wait."""

from __future__ import annotations

from collections import defaultdict
from typing import Final

from spirvgen.ir.constants import known_bits, member
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.ops import CASTS, DEBUG_RECORDS, OPS
from spirvgen.ir.types import VOID, PointerType, VectorType
from spirvgen.ir.values import Block, Constant, Function, Instruction, Scalar, Undef, Value
from spirvgen.matrix.shapes import LANEWISE, LOAD, propagate_shapes

_NEVER_WRITE: Final = LANEWISE | {
    *(*CASTS, LOAD, "phi", "alloca", "getelementptr", "compose"),
    *("extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue"),
}


class Plan:
    def __init__(self, function: Function, layout: DataLayout) -> None:
        self.instructions = function.instructions()
        self.users: defaultdict[Value, list[Instruction]] = defaultdict(list)
        for instruction in self.instructions:
            for operand in dict.fromkeys(instruction.operands):
                if isinstance(operand.type, VectorType):
                    self.users[operand].append(instruction)
        self.shapes = propagate_shapes(self.instructions, self.users, layout)
        self.terminators: dict[Block, Instruction] = {block: block.instructions[-1] for block in function.blocks}
        # What each terminator hands to shaped phis.
        self.edges: defaultdict[Instruction, dict[Instruction, Value]] = defaultdict(dict)
        for phi in self.instructions:
            if phi.op == "phi" and phi in self.shapes:
                for value, parent in zip(phi.operands, phi.blocks, strict=True):
                    self.edges[self.terminators[parent]][phi] = value
        self.outlives_memory = self._used_after_a_write()

    def needs_flat(self, value: Value) -> bool:
        return any(user not in self.shapes and element_read_by(user) is None for user in self.users[value])

    def _used_after_a_write(self) -> set[Value]:
        """The values with a use in another block, or where memory may have changed. A phi's use is on its edge."""
        late: set[Value] = set()
        fresh: set[Value] = set()
        for instruction in self.instructions:
            used = () if instruction.op == "phi" else instruction.operands
            late.update(value for value in (*used, *self.edges.get(instruction, {}).values()) if value not in fresh)
            if _may_write(instruction):
                fresh.clear()
            else:
                fresh.add(instruction)
        return late


def _may_write(instruction: Instruction) -> bool:
    """Or let another work-item's writes be seen, as a barrier or an atomic load does. A terminator counts too."""
    if instruction.op == "load":
        return instruction.payload is not None
    if instruction.op in _NEVER_WRITE or instruction.op in DEBUG_RECORDS:
        return False
    has_pointer = any(isinstance(operand.type.scalar, PointerType) for operand in instruction.operands)
    return has_pointer or instruction.type is VOID or OPS[instruction.op].family not in ("llvm", "ocl")


def element_read_by(instruction: Instruction) -> int | None:
    """The index of an `extractelement`, if it is constant and in range."""
    if instruction.op != "extractelement":
        return None
    vector, index = instruction.operands
    return index.bits if isinstance(index, Scalar) and index.bits < vector.type.lanes else None


def splat_scalar(vector: Value) -> Value | None:
    """What every lane holds, if the vector is a splat as LLVM writes them."""
    if isinstance(vector, Constant):
        return member(vector, 0) if isinstance(vector, Undef) or known_bits(vector) is not None else None
    if not (isinstance(vector, Instruction) and vector.op == "shufflevector" and set(vector.literals) <= {0, -1}):
        return None
    first = vector.operands[0]
    if isinstance(first, Instruction) and first.op == "insertelement" and known_bits(first.operands[2]) == 0:
        return first.operands[1]
    return None
