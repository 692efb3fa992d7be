"""The `__spirv_*` calls that are no single instruction, or not always: constants, and what the IR can say itself."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirvgen.diagnostics import error
from spirvgen.dialects.call import Call
from spirvgen.dialects.spirv_friendly.instructions import core
from spirvgen.ir.constants import i32
from spirvgen.ir.types import BFLOAT, I1, PointerType, StructType, struct_type
from spirvgen.ir.values import Atomic, Expression, Scalar, Value
from spirvgen.spirv import grammar
from spirvgen.spirv.operand_capabilities import has_float_atomic
from spirvgen.tablegen_data.instructions import FLOAT_ATOMICS

_WITH_CARRY: Final = {"IAddCarry": "llvm.uadd.with.overflow", "ISubBorrow": "llvm.usub.with.overflow"}


def _arguments(call: Call, name: str, count: int) -> list[Value]:
    if len(call.arguments) < count:
        raise error("operands", f"Op{name} has too few operands")
    return call.arguments[:count]


def _as_instruction(call: Call, name: str) -> Value:
    return core(call, grammar.get("Op", f"Op{name}"), ())


def specialization_constant(call: Call, name: str) -> Value:
    id, default = _arguments(call, name, 2)
    if not (isinstance(id, Scalar) and isinstance(default, Scalar) and call.type.bits and call.type.lanes == 1):
        raise error("operands", "a specialization constant is a number, whose id and default are constants")
    if call.type.bits > 64:
        raise error("operands", "a specialization constant has at most 64 bits")
    return Expression("spirv.SpecConstant", call.type, [i32(id.bits), default])


def composite(call: Call, name: str) -> Value:
    """A driver folds it once the members are known, and this way it may have any type."""
    return call.builder.op("compose", call.type, *call.arguments)


def double_width(call: Call, name: str) -> Value:
    """Drivers don't link these at 64 bits."""
    b, (left, right) = call.builder, _arguments(call, name, 2)
    if not (isinstance(call.type, StructType) and call.type.fields == (left.type, right.type) and left.type.bits > 1):
        raise error("operands", f"Op{name} gives a struct of two values of the type of its operands")
    if name in _WITH_CARRY:
        both = b.op(_WITH_CARRY[name], struct_type([left.type, left.type.with_scalar(I1)]), left, right)
        halves = [b.member(both, 0), b.resize(b.member(both, 1), left.type)]
    else:
        halves = [b.mul(left, right), b.apply(f"ocl.{name[0].lower()}_mul_hi", left, right)]
    return b.compose(call.type, halves)


def float_atomic(call: Call, name: str) -> Value:
    """Without the extension, a loop with the widest scope and the strongest ordering serves for any."""
    if has_float_atomic(call.context.requirements, name, call.type):
        return _as_instruction(call, name)
    pointer, _, _, value = _arguments(call, name, 4)
    atomic = Atomic("seq_cst", "", next(op for op, instruction in FLOAT_ATOMICS.items() if instruction == name))
    size = call.context.module.layout.size(call.type)
    return call.builder.op("atomicrmw", call.type, pointer, value, detail=atomic, align=size)


def bfloat_bits(call: Call, name: str) -> Value:
    if call.context.requirements.allows("Op", f"Op{name}"):
        return _as_instruction(call, name)
    b, (value,), type = call.builder, _arguments(call, name, 1), call.type.with_scalar(BFLOAT)
    if (call.type if name == "ConvertFToBF16INTEL" else value.type).bits != BFLOAT.bits:
        raise error("operands", f"Op{name} holds a bfloat in 16 bits")
    if name == "ConvertFToBF16INTEL":
        return b.bitcast(b.resize_float(value, type), call.type)
    return b.resize_float(b.bitcast(value, type), call.type)


def predicated_access(call: Call, name: str) -> Value:
    """The Khronos grammar doesn't have these instructions, so they are always a branch."""
    b, (pointer, second, third), layout = call.builder, _arguments(call, name, 3), call.context.module.layout
    if not isinstance(pointer.type, PointerType):
        raise error("operands", f"the first operand of Op{name} must be a pointer")
    if name == "PredicatedLoadINTEL":
        if third.type is not call.type:
            raise error("operands", f"the default value of Op{name} must have the type of its result")
        return b.when(call.condition(second), lambda: b.load(call.type, pointer, layout.align(call.type.scalar)), third)
    return b.when(call.condition(third), lambda: b.store(second, pointer, layout.align(second.type.scalar)))


FORMS: Final[dict[str, Callable[..., Value]]] = {
    "SpecConstant": specialization_constant,
    "SpecConstantComposite": composite,
    **dict.fromkeys([*_WITH_CARRY, "UMulExtended", "SMulExtended"], double_width),
    **dict.fromkeys(FLOAT_ATOMICS.values(), float_atomic),
    **dict.fromkeys(["ConvertFToBF16INTEL", "ConvertBF16ToFINTEL"], bfloat_bits),
    **dict.fromkeys(["PredicatedLoadINTEL", "PredicatedStoreINTEL"], predicated_access),
}
