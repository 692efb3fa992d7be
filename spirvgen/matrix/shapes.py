"""The shapes that the intrinsics state, and their propagation to the instructions around them."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from spirvgen.diagnostics import CompileError, error, unsupported
from spirvgen.ir.blame import blame
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.ops import FLOAT_BINARY, INTEGER_BINARY, MATRIX, NUMERIC_CASTS
from spirvgen.ir.types import VOID, IntType, PointerType, Type, VectorType
from spirvgen.ir.values import Instruction, Scalar, Value

MULTIPLY: Final = "llvm.matrix.multiply"
TRANSPOSE: Final = "llvm.matrix.transpose"
LOAD: Final = "llvm.matrix.column.major.load"
STORE: Final = "llvm.matrix.column.major.store"

_LANEWISE_INTRINSICS: Final = "abs fabs sqrt fma fmuladd copysign minnum maxnum minimum maximum smin smax umin umax"
LANEWISE: Final = frozenset(
    {*INTEGER_BINARY, *FLOAT_BINARY, *NUMERIC_CASTS, "bitcast", "fneg", "freeze", "icmp", "fcmp", "select"}
    | {f"llvm.{name}" for name in _LANEWISE_INTRINSICS.split()}
)

# The operands of each intrinsic, in order, and the kind of type that each has.
_DIMENSIONS: Final = {"rows": IntType, "columns": IntType}
_ACCESS: Final = {"pointer": PointerType, "stride": IntType, "volatile": IntType, **_DIMENSIONS}
_OPERANDS: Final[Mapping[str, Mapping[str, type[Type]]]] = {
    MULTIPLY: {"left": VectorType, "right": VectorType, "rows": IntType, "inner": IntType, "columns": IntType},
    TRANSPOSE: {"matrix": VectorType, **_DIMENSIONS},
    LOAD: _ACCESS,
    STORE: {"matrix": VectorType, **_ACCESS},
}


class Shape(NamedTuple):
    rows: int
    columns: int

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns}"

    @property
    def size(self) -> int:
        return self.rows * self.columns

    def transposed(self) -> Shape:
        return Shape(self.columns, self.rows)

    def lines(self, by_rows: bool) -> tuple[int, int]:
        """How many rows, or else columns, there are, and how long each is."""
        return self if by_rows else self.transposed()


def is_unpacked(element: Type, layout: DataLayout) -> bool:
    """Whether a vector of these lies in memory as an array does. One of `i1` or `i24` has no padding."""
    return element.bits == 8 * layout.size(element)


def operand_shapes(instruction: Instruction, shape: Shape) -> list[tuple[Value, Shape]]:
    """The operands that are matrices, and the shape that an instruction of this shape needs each in."""
    operands = instruction.operands
    if instruction.op == MULTIPLY:
        inner = _immediate(operands[3])
        return [(operands[0], Shape(shape.rows, inner)), (operands[1], Shape(inner, shape.columns))]
    needed = shape.transposed() if instruction.op == TRANSPOSE else shape
    return [(operand, needed) for operand in operands if isinstance(operand.type, VectorType)]


def propagate_shapes(
    instructions: Sequence[Instruction], users: Mapping[Value, Sequence[Instruction]], layout: DataLayout
) -> dict[Value, Shape]:
    """The shape of each result, or of what a store writes. The nearest intrinsic decides; other users re-split."""
    shapes: dict[Value, Shape] = {one: _stated_shape(one) for one in instructions if one.op in MATRIX}
    pending = deque(one for one in instructions if one in shapes)
    while pending:
        instruction = pending.popleft()
        shape = shapes[instruction]
        forward = [(user, shape) for user in users.get(instruction, ())]
        for value, implied in (*forward, *operand_shapes(instruction, shape)):
            if value not in shapes and isinstance(value, Instruction) and _can_have_shape(value, layout):
                shapes[value] = implied
                pending.append(value)
    return shapes


def _can_have_shape(instruction: Instruction, layout: DataLayout) -> bool:
    type = instruction.operands[0].type if instruction.op == "store" else instruction.type
    if not (isinstance(type, VectorType) and type.bits):
        return False
    if instruction.op in ("load", "store"):
        return instruction.payload is None and is_unpacked(type.element, layout)
    if instruction.op == "bitcast":
        return isinstance(instruction.operands[0].type, VectorType) and instruction.operands[0].type.bits == type.bits
    return instruction.op in LANEWISE or instruction.op == "phi"


def _stated_shape(intrinsic: Instruction) -> Shape:
    try:
        return _checked_shape(intrinsic)
    except CompileError as failure:
        blame(intrinsic, failure)
        raise


def _checked_shape(intrinsic: Instruction) -> Shape:
    """LLVM's verifier doesn't see a load or store outside address space 0, so nothing is taken on trust."""
    named = _named_operands(intrinsic)
    shape = Shape(_immediate(named["rows"]), _immediate(named["columns"]))
    if intrinsic.op == TRANSPOSE:
        shape = shape.transposed()
    matrices = operand_shapes(intrinsic, shape)
    if intrinsic.op != STORE:
        matrices.append((intrinsic, shape))
    for value, stated in matrices:
        if not (isinstance(value.type, VectorType) and value.type.bits):
            raise _misshapen(f"a matrix is a vector of integers or floats, not `{value.type}`")
        if value.type.count != stated.size:
            raise _misshapen(f"a {stated} matrix has {stated.size} elements, but its type is `{value.type}`")
    if len({value.type.scalar for value, _ in matrices}) > 1:
        raise _misshapen(f"the matrices of {intrinsic.op} differ in their element types")
    stride = named.get("stride")
    if isinstance(stride, Scalar) and stride.bits < shape.rows:
        raise _misshapen(f"the stride is {stride.bits}, less than a column of a {shape} matrix")
    return shape


def _named_operands(intrinsic: Instruction) -> dict[str, Value]:
    kinds = _OPERANDS.get(intrinsic.op)
    if kinds is None:
        raise unsupported(f"the intrinsic {intrinsic.op}")
    types = [type(operand.type) for operand in intrinsic.operands]
    if types != list(kinds.values()) or (intrinsic.op == STORE and intrinsic.type is not VOID):
        raise _misshapen(f"{intrinsic.op} has the wrong signature: its operands are {', '.join(kinds)}")
    named = dict(zip(kinds, intrinsic.operands, strict=True))
    if "volatile" in named:
        _immediate(named["volatile"])
    return named


def _immediate(operand: Value) -> int:
    if not isinstance(operand, Scalar):
        raise _misshapen("a matrix's dimensions, and whether an access is volatile, have to be constants")
    return operand.bits


def _misshapen(message: str) -> CompileError:
    return error("matrix-shape", message)
