"""Access chains, and what the opaque pointer of a call points at."""

from __future__ import annotations

from spirvgen.diagnostics import error
from spirvgen.dialects.call import Call
from spirvgen.dialects.spirv_friendly.notation import is_matrix, lane_of
from spirvgen.dialects.spirv_friendly.operands import Operands
from spirvgen.ir.addresses import traced_back
from spirvgen.ir.constants import i32
from spirvgen.ir.types import I8, ArrayType, StructType, Type, VectorType, member_type
from spirvgen.ir.values import INBOUNDS, Argument, Expression, Instruction, Scalar, Value, Variable
from spirvgen.tablegen_data.selected_opcodes import RESULT


def known_pointee(call: Call, index: int) -> Type | None:
    """By the mangled name, or else by what made the pointer."""
    pointer = traced_back(call.arguments[index], "addrspacecast")
    if stated := call.pointee(index):
        return stated
    if isinstance(pointer, Variable):
        return pointer.value_type
    if isinstance(pointer, Argument):
        passed: Type | None = pointer.attributes.get("byval") or pointer.attributes.get("sret")
        return passed
    if not isinstance(pointer, (Instruction, Expression)) or pointer.op not in ("alloca", "getelementptr"):
        return None
    if pointer.op == "getelementptr" and pointer.value_type is I8:  # an offset in bytes says nothing of what is there
        return None
    type: Type = pointer.value_type
    for step in pointer.operands[2:]:
        type = member_type(type, step.bits if isinstance(step, Scalar) else 0)
    return type


def member_at(type: Type, index: int | None) -> Type:
    """`index` is None if it is computed."""
    if is_matrix(type):
        return lane_of(type)
    if not isinstance(type, (StructType, ArrayType, VectorType)):
        raise error("operands", f"an index goes into {type}, which has no members")
    if index is None and isinstance(type, StructType):
        raise error("operands", f"an index into {type} must be a constant")
    if index is not None and index >= (len(type.fields) if isinstance(type, StructType) else type.count):
        raise error("operands", f"{type} has no member {index}")
    return member_type(type, index or 0)


def access_chain(use: Operands, pointees: dict[int, Type]) -> Value:
    """A getelementptr, and one step more for the element of a cooperative matrix, which LLVM can't index."""
    b, (pointer, *indices), whole = use.call.builder, use.values, pointees[0]
    # SYCL's `joint_matrix` is a class with one member, and an optimizer drops the step into that.
    matrix = unwrapped(whole) if len(indices) == 1 and "Ptr" not in use.name and is_matrix(unwrapped(whole)) else None
    type = whole = matrix or whole
    steps = [indices.pop(0) if "Ptr" in use.name else i32(0)]
    last: list[Value] = []
    for index in indices:
        known = index.bits if isinstance(index, Scalar) else None
        outer, type = type, member_at(type, known)
        if is_matrix(outer):
            matrix, last = outer, [index]
        else:
            steps.append(i32(known or 0) if isinstance(outer, StructType) else index)
    if len(steps) > 1 or "Ptr" in use.name:
        flags = INBOUNDS if "InBounds" in use.name else 0
        pointer = b.op("getelementptr", use.type, pointer, *steps, payload=whole, flags=flags)
    if matrix is None:
        return pointer
    return use.call.emit("spirv.AccessChain", [pointer, *last], pointees={0: matrix, RESULT: type})


def unwrapped(type: Type) -> Type:
    """A class with one member, such as SYCL's `half`, stands for that member."""
    while isinstance(type, StructType) and len(type.fields) == 1:
        type = type.fields[0]
    return type
